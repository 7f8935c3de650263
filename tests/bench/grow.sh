#!/usr/bin/env bash
# Usage: grow.sh TESTS [SECONDS [WAY...]]
# Sweeps 1,000 of the .ll files below TESTS. Then, each time from that state and on one core, spends
# SECONDS (default: 1200) in each WAY, and counts the confirmed bugs that it adds to the list.
# A WAY is grow:SEED, blind:SEED, stress or tests. KEEP names a folder that keeps the states.
set -euo pipefail

PATH=${CG_BUILD:?run this through ./dev bench}/bin:$PATH
tests=$(realpath "${1:?name a folder of LLVM tests}")
seconds=${2:-1200}
ways=("${@:3}")
((${#ways[@]})) || ways=(grow:{1,2,3} blind:{1,2,3} stress tests)
folder=${KEEP:-$(mktemp -d)}
[ -n "${KEEP:-}" ] || trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder" && cd "$folder"

matrix=(--llvm 22 -j 1 --opt '0,2' --verify --timeout 2 --target 'x86,aarch64,arm,amdgpu,nvptx,powerpc'
    --target x86_64-unknown-linux-gnu:x86-64-v4 --target wasm32-unknown-unknown::+simd128
    --target 'riscv64-unknown-linux-gnu::+m,+a,+f,+d,+c,+v')

# sweep STATE ARGUMENT...: leaves its CPU seconds and its largest process's size in STATE.time.
sweep() {
    /usr/bin/time -f '%U %S %M' -o "$1.time" cgsweep "${matrix[@]}" --state "$@" &>"$1.log"
}

cpu_seconds() {
    awk 'END { printf "%.0f", $1 + $2 }' "$1.time"
}

# The size of a corpus that takes SECONDS, going by STATE, which swept COUNT modules.
size_like() {
    echo $(($2 * seconds / $(cpu_seconds "$1") + 1))
}

if [ ! -e base.export ]; then
    find "$tests" -name '*.ll' | sort | shuf --random-source=<(yes grow) >shuffled
    head -n 1000 shuffled >base.list
    sweep base @base.list
    cgcorpus --state base export -o base.export
fi

printf '%-10s %7s %6s %30s %10s\n' way 'CPU s' added 'signals, hangs and verifier' diagnosed
for way in "${ways[@]}"; do
    state=${way/:/-}
    rm -rf "$state"
    cgcorpus --state "$state" restore base.export >/dev/null
    case $way in
    grow:*) sweep "$state" @base.list --grow "$seconds" --seed "${way#*:}" ;;
    blind:*) sweep "$state" @base.list --grow "$seconds" --seed "${way#*:}" --no-feedback ;;
    stress)
        rm -rf rate && sweep rate stress:1-100
        sweep "$state" @base.list "stress:1-$(size_like rate 100)"
        ;;
    tests)
        head -n $((1000 + $(size_like base 1000))) shuffled >more.list
        sweep "$state" @more.list
        ;;
    esac
    cgcorpus --state "$state" bugs --json | jq -rs --arg way "$way" --arg cpu "$(cpu_seconds "$state")" '
        flatten | map(select(.first_sweep > 1 and .confirmation == "confirmed")) |
        [$way, $cpu, length, (map(select(.outcome | IN("signal", "timeout", "verifier"))) | length),
         (map(select(.diagnosed)) | length)] | @tsv' | xargs printf '%-10s %7s %6s %30s %10s\n'
done
