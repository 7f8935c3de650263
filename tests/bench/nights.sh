#!/bin/bash
# A year of nightly builds: what triage costs in the second night and in the last, and how long
# `show` and `bugs` take afterwards. "status" only starts Redis, and is the baseline.
#   tests/bench/nights.sh [NIGHTS [BUGS [REPORTS]]]
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The median of five runs, in seconds.
measure() {
    local TIMEFORMAT=%R
    for _ in {1..5}; do
        { time "$@" &>/dev/null; } 2>&1
    done | sort -n | sed -n 3p
}

"${CG_BUILD:?name a build tree}/tests/nights_bench" "$@" | tee nights
# The benchmark answers experiments at once, so a real replay is timed here.
echo 'define i32 @f(i32 %a) { ret i32 %a }' >small.ll
replay=$(measure "llc-${CG_LLVM:-19}" small.ll -o /dev/null)
awk -v replay="$replay" '{ own[NR] = $3; all[NR] = $3 + $8 * replay }
    END { printf "last night / second: %.2f for rank 0 alone, %.2f with replays of %.3f s\n",
                 own[2] / own[1], all[2] / all[1], replay }' nights

echo "starting Redis: $(measure cgcorpus status) s"
# This keeps it running.
cgcorpus export -o - | { read -r && id=$(cgcorpus bugs 2>/dev/null | awk 'NR == 1000 || NR == 2 { id = $1 } END { print id }') &&
    for command in "show $id" "show $id --json" bugs "bugs --json" "bugs --backend riscv --status open"; do
        read -ra words <<<"$command"
        echo "$command: $(measure cgcorpus "${words[@]}") s"
    done && cat >/dev/null; }
