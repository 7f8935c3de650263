#!/usr/bin/env bash
# What --coverage costs, and what a distilled pack saves. Each ratio is of CPU time, in one run.
#
#   coverage.sh cost CORPUS [FLAG...]     the two sweeps run at once, since a shared machine drifts
#   coverage.sh distil CORPUS [FLAG...]   with LATER=22, both forms are also swept on that LLVM
#
# LLVM names the build (default: 19).
set -euo pipefail

PATH=${CG_BUILD:?run this through ./dev bench}/bin:$PATH
part=${1:?name cost or distil}
corpus=${2:?name a corpus}
[ ! -e "$corpus" ] || corpus=$(realpath "$corpus")
flags=("${@:3}")
llvm=${LLVM:-19}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# timed NAME COMMAND...: leaves its CPU seconds in NAME.cpu.
timed() {
    env time -o "$1.time" -f '%U %S' "${@:2}" >"$1.log" 2>&1 || { cat "$1.log" >&2 && exit 1; }
    awk '{ print $1 + $2 }' "$1.time" >"$1.cpu"
}

# sweep NAME LLVM ARGUMENT...
sweep() {
    timed "$1" cgsweep --state "$1" --llvm "$2" --compare none "${flags[@]}" "${@:3}"
}

# ratio NAME OTHER
ratio() {
    jq -rn --argjson a "$(cat "$1.cpu")" --argjson b "$(cat "$2.cpu")" \
        '"\($a | round) CPU s against \($b | round), a ratio of \($a / $b * 1000 | round / 1000)"'
}

outcomes() {
    cgcorpus results --state "$1" | jq -c '[.module, .triple, .opt, .cpu, .features, .outcome]' | sort
}

run_cost() {
    cgcorpus doctor --state plain --llvm "$llvm" >/dev/null 2>&1 || true # links a static build
    [ ! -d plain/cache ] || { mkdir -m 700 covered && cp -al plain/cache covered; }
    sweep plain "$llvm" --no-diagnose -j 1 "$corpus" &
    sweep covered "$llvm" --no-diagnose -j 1 --coverage "$corpus"
    wait $!
    echo "with coverage: $(ratio covered plain)"
    echo "jobs with another outcome: $(comm -13 <(outcomes plain) <(outcomes covered) | wc -l) of $(outcomes plain | wc -l)"
}

run_distil() {
    sweep whole "$llvm" --coverage "$corpus"
    timed distil cgcorpus distil --state whole --coverage -o small.pack
    sweep small "$llvm" --coverage small.pack
    echo "distilling: $(ratio distil whole)"
    echo "the pack: $(ratio small whole)"
    jq -rs '"its blocks: \(.[0].reached) of \(.[1].reached), \(.[0].reached / .[1].reached * 1e4 | round / 100)%"' \
        <(cgcorpus coverage --json --state small) <(cgcorpus coverage --json --state whole)
    [ -n "${LATER:-}" ] || return 0
    sweep later-whole "$LATER" "$corpus"
    sweep later-small "$LATER" small.pack
    echo "the pack on $LATER: $(ratio later-small later-whole)"
    jq -rs 'map(map(.id)) as [$whole, $small]
        | "its bugs: \($whole - ($whole - $small) | length) of \($whole | length)"' \
        <(cgcorpus bugs --json --state later-whole) <(cgcorpus bugs --json --all --state later-small)
}

"run_$part"
