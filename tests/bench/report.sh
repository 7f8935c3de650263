#!/bin/bash
# Times cgcorpus report on a synthetic state of 10 million jobs and 5,000 bugs.
# Each time includes starting Redis and loading the state; "bugs" on the same state is the baseline.
# The CPU time leaves Redis out.
#   tests/bench/report.sh BUILD-TREE [FORMAT...]    (besides html and json)
set -euo pipefail
build=$(realpath "${1:?usage: tests/bench/report.sh BUILD-TREE [FORMAT...]}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# measure NAME COMMAND...: the command's output is left in the file NAME.
measure() {
    local TIMEFORMAT='%R %U %S' times
    times=$({ time "${@:2}" >"$1" 2>&3; } 3>&2 2>&1)
    echo "$1 $times $(stat -c %s "$1")"
}

"$build/tests/report_bench"
{
    measure bugs "$build/bin/cgcorpus" bugs
    for format in html json "${@:2}"; do
        measure "$format" "$build/bin/cgcorpus" report --format "$format"
    done
} >figures
jq -r '"\(.totals.jobs) jobs, \(.bugs | length) bugs, \(.changes.new | length) new"' json
awk 'NR == 1 { base = $2; printf "%-11s %7s %7s %8s %8s\n", "", "wall s", "CPU s", "x bugs", "MB" }
     { printf "%-11s %7.2f %7.2f %8.2f %8.2f\n", $1, $2, $3 + $4, $2 / base, $5 / 1e6 }' figures
