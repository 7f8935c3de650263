#!/usr/bin/env bash
# A raw sweep beside parallel llc processes and a bare in-process loop: same cores, same jobs.
#
#   speed.sh [stress|tests|postgres|one|again|early|contained]...   (default: all that have their input)
#
# LLVM_TESTS names an unpacked tree of LLVM's tests (default: from ../shared), POSTGRES a folder of
# PostgreSQL's bitcode, LLVM the version (default: 19). "tests" takes every TESTS_STEP-th file
# (default: 130). The sweep and the bare loop take turns for ROUNDS (default: 3), since one run of a
# shared machine is off by more than they differ; the median by CPU time counts. With
# HIDE=llvm::, the library lacks the C++ functions whose names start so, which is all of them.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
llvm=${LLVM:-19}
archive=$here/../../../shared/corpora/llvm15-tests.tar.zst
baseline=${CG_BUILD:?run this through ./dev bench}/tests/baseline
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
swept=$llvm
if [ -n "${HIDE:-}" ]; then
    # shellcheck source=tests/altered-llvm.bash
    . "$here/../altered-llvm.bash"
    altered_llvm "$llvm" "$HIDE"
    swept=$scratch/tree
fi

# stress FOLDER COUNT
stress() {
    mkdir -p "$1"
    seq "$2" | xargs -P "$(nproc)" -I{} "llvm-stress-$llvm" -seed={} -size=20 -o "$1/{}.ll"
}

# sample FOLDER SOURCE PATTERN STEP: every STEP-th file, by name.
sample() {
    local file
    mkdir "$1"
    (cd "$2" && find . -name "$3" ! -name '*.index.bc' | LC_ALL=C sort) |
        awk -v step="$4" 'NR % step == 0' | while read -r file; do
        install -D -m 644 "$2/$file" "$1/$file"
    done
}

find_tests() {
    [ -z "${LLVM_TESTS:-}" ] || return 0
    [ -f "$archive" ] || return 1
    tar xf "$archive"
    LLVM_TESTS=$scratch/llvm15-tests
}

# sweep STATE ARGUMENT...: prints its cost as JSON. The private Redis is not in the CPU time.
sweep() {
    env time -o cost -f '{"wall": %e, "user": %U, "system": %S, "peak_kb": %M}' \
        cgsweep --llvm "$swept" --state "$@" >/dev/null 2>log || { cat log >&2 && exit 1; }
    jq -c '.cpu = .user + .system' cost
}

# compare CORPUS TIMEOUT ARGUMENT...
compare() {
    local corpus=$1 limits=(--timeout "$2") way
    for _ in $(seq "${ROUNDS:-3}"); do
        rm -rf "$corpus.state"
        sweep "$corpus.state" --raw "${limits[@]}" "${@:3}" "$corpus" >>cgsweep.rounds
        cgcorpus results --state "$corpus.state" >jobs.jsonl
        "$baseline" bare --llvm "$llvm" "${limits[@]}" <jobs.jsonl >>bare.rounds
    done
    "$baseline" llc --llvm "$llvm" "${limits[@]}" <jobs.jsonl >llc.rounds
    for way in cgsweep llc bare; do
        jq -s 'sort_by(.cpu) | .[length / 2 | floor] + {cpus: map(.cpu)}' "$way.rounds" >"$way.json"
        rm "$way.rounds"
    done
    jq -rs --arg corpus "$corpus" --argjson bugs "$(cgcorpus bugs --json --state "$corpus.state" | jq length)" '
        def two: . * 100 | round / 100;
        .[1] as $llc
        | "\($corpus): \($llc.jobs) jobs, \($bugs) distinct bugs, \($llc.disagreements | length) disagree with llc",
          ([., ["cgsweep", "llc", "bare loop"]] | transpose[] | .[1] as $name | .[0]
           | "  \($name): \(.wall | two) s wall, \(.cpu | two) s CPU (of \(.cpus | map(two))), \(.peak_kb / 1024 | round) MB peak;"
             + " \($llc.wall / .wall | two) times llc by wall, \($llc.cpu / .cpu | two) by CPU"),
          ($llc.disagreements[] | "  llc disagrees: \(.module) \(.triple) -O\(.opt) \(.outcome)")
    ' cgsweep.json llc.json bare.json
}

# early CORPUS ARGUMENT...: the bugs that a sweep has when stopped after a tenth of its time.
early() {
    local wall
    wall=$(sweep "$1.whole" "$@" | jq .wall)
    cgsweep --llvm "$swept" --state "$1.tenth" --time-limit "$(jq -n "$wall * 100 | round / 1000")" "$@" \
        >/dev/null 2>&1 || [ $? = 75 ]
    cgcorpus bugs --json --state "$1.whole" >whole.json
    cgcorpus bugs --json --all --state "$1.tenth" >tenth.json
    jq -rs --arg corpus "$1" --arg wall "$wall" 'map(map(.id)) as [$whole, $tenth]
        | ($whole - ($whole - $tenth) | length) as $found
        | "\($corpus): \($found) of \($whole | length) bugs (\(100 * $found / ($whole | length) | round)%) in a tenth of \($wall) s"
    ' whole.json tenth.json
}

run_stress() {
    stress stress 100
    compare stress 10
}

run_tests() {
    find_tests || return 0
    sample tests "$LLVM_TESTS" '*.ll' "${TESTS_STEP:-130}"
    compare tests 3
}

run_postgres() {
    [ -n "${POSTGRES:-}" ] || return 0
    sample postgres "$POSTGRES" '*.bc' 8
    compare postgres 30 --target x86
}

run_one() {
    stress one 1
    sweep one.state one | jq -r '"one module, whole command: \(.wall) s"'
}

# Two backends keep the first run short, which can only make the share larger.
run_again() {
    stress again 10000
    local first second arguments=(again.state --raw --target "${AGAIN_TARGETS:-x86,amdgpu}" again)
    first=$(sweep "${arguments[@]}" | jq .wall)
    second=$(sweep "${arguments[@]}" | jq .wall)
    jq -rn "\"10,000 modules: $first s, and again $second s: \($second / $first * 10000 | round / 100)%\""
}

run_early() {
    stress early-stress 1000
    early early-stress --raw
    find_tests || return 0
    sample early-tests "$LLVM_TESTS" '*.ll' 52
    early early-tests --raw --timeout 3
}

# sweep_contained MODE NAME ARGUMENT...
sweep_contained() (
    mkdir -p "$1" && cd "$1"
    rm -rf state
    sweep state --containment "$1" --no-diagnose "${@:3}" >>"$2"
    cgcorpus results --state state | jq -c 'del(.cut_short)' | sort >jobs.jsonl
)

# contained NAME ARGUMENT...: the cost of containment, and the jobs whose result it changes. The two
# sweeps run at once, since a shared machine drifts by more than they differ.
contained() {
    for _ in $(seq "${ROUNDS:-3}"); do
        sweep_contained off "$@" &
        sweep_contained strict "$@"
        wait $!
    done
    jq -rn --arg name "$1" --slurpfile off "off/$1" --slurpfile strict "strict/$1" --slurpfile jobs off/jobs.jsonl '
        def median: map(.cpu) | sort | .[length / 2 | floor] * 100 | round / 100;
        "\($name): \($jobs | length) jobs, \($strict | median) s CPU contained, \($off | median) s not"'
    comm -13 off/jobs.jsonl strict/jobs.jsonl | sed 's/^/  differs: /'
}

run_contained() {
    stress small 20
    contained fast --raw "$PWD/small"
    find_tests || return 0
    sample written "$LLVM_TESTS" '*.ll' "${TESTS_STEP:-130}"
    contained tools --as-written --timeout 3 "$PWD/written"
}

[ $# -gt 0 ] || set -- stress tests postgres one again early contained
for part; do
    "run_$part"
done
