#!/usr/bin/env bash
# Usage: own-llvm.sh [ROUNDS]
# CPU time of a sweep on a library linked from LLVM 19's static archives, against its libLLVM.
set -euo pipefail

PATH=${CG_BUILD:?run this through ./dev bench}/bin:$PATH
rounds=${1:-5}
# shellcheck source=tests/static-llvm.bash
source "$(dirname "$0")/../static-llvm.bash"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cpu_seconds() {
    local TIMEFORMAT='%U %S'
    { time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

# Each sweep starts from a state that holds only the linked library.
sweep_seconds() {
    rm -rf state && mkdir state && cp -al linked/cache state
    cpu_seconds cgsweep --state state --llvm "$1" -j 1 corpus
}

median() {
    sort -n "$1" | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

mkdir corpus
for seed in $(seq 30); do
    llvm-stress-19 -seed="$seed" -size=20 -o "corpus/$seed.ll"
done
static_llvm "$scratch/tree"
echo "link:    $(cpu_seconds cgcorpus doctor --state linked --llvm tree) CPU s"
for _ in $(seq "$rounds"); do
    sweep_seconds tree >>static.times
    sweep_seconds 19 >>shared.times
done
awk -v static="$(median static.times)" -v shared="$(median shared.times)" 'BEGIN {
    printf "static:  %.2f CPU s\nlibLLVM: %.2f CPU s\nratio:   %.2f\n", static, shared, static / shared
}'
