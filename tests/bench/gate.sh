#!/usr/bin/env bash
# The jobs that --fail-on regression calls broken and mended, beside two plain loops of llc.
#
#   gate.sh FOLDER [BEFORE AFTER]
#
# Compiles FOLDER's .ll files at -O2 for each of TARGETS, with two major versions of LLVM (default:
# 19 and 22). Exits 1 if the answers differ.
set -euo pipefail
corpus=$(readlink -f "$1")
before=${2:-19}
after=${3:-22}
read -ra targets <<<"${TARGETS:-aarch64-unknown-linux-gnu riscv64-unknown-linux-gnu}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LLVM_DISABLE_SYMBOLIZATION=1 LC_ALL=C
ulimit -c 0

# passing MAJOR TARGET: the files that llc compiles.
passing() {
    local file flags=(-O2 "-mtriple=$2" -filetype=obj -o /dev/null)
    find "$corpus" -name '*.ll' | sort | while read -r file; do
        # A backend that writes no object files is swept as assembly.
        if (ulimit -t 10 -v 4000000 && "llc-$1" "${flags[@]}" "$file" 2>log ||
            { grep -q 'does not support generation' log && "llc-$1" "${flags[@]}" -filetype=asm "$file"; }); then
            echo "$file"
        fi
    done 2>/dev/null
}

by_loops() {
    passing "$before" "$1" >passing-before
    passing "$after" "$1" >passing-after
    comm -23 passing-before passing-after | sed 's/^/broken /'
    comm -13 passing-before passing-after | sed 's/^/mended /'
}

# Under --raw a module is compiled as it is, as in the loops.
by_gate() {
    cgsweep --state "$1" --llvm "$before" --llvm "$after" --target "$1" --opt 2 --raw --timeout 10 \
        --fail-on regression "$corpus" >&2 || [ $? = 1 ]
    cgcorpus --state "$1" diff "llvm:$before" "llvm:$after" --jobs |
        jq -r 'select(.change == "broken" or .change == "mended") | "\(.change) \(.module)"' | sort
}

status=0
for target in "${targets[@]}"; do
    by_loops "$target" >loops
    by_gate "$target" >gate
    for side in loops gate; do
        echo "$target, $side: $(grep -c ^broken $side) broken, $(grep -c ^mended $side) mended"
    done
    diff loops gate || status=1
done
exit $status
