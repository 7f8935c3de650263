#!/usr/bin/env bash
# cgcorpus reduce beside llvm-reduce with an llc script, on the same reproducers.
#
#   reduce.sh [EXPORT]
#
# Takes the first BUGS (default: 30) bugs, in the order of their ids, of an exported state in which
# nothing is reduced yet. Without one it sweeps llvm-stress modules, and six small modules of the
# folder POSTGRES if that is set. The baseline goes through the bugs in the same order, and starts
# no further one once it has used BASELINE_SECONDS (default: 720) of CPU time.
set -euo pipefail
export=${1:+$(readlink -f "$1")}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LLVM_DISABLE_SYMBOLIZATION=1 TIMEFORMAT='%3R %3U %3S' LC_ALL=C
ulimit -c 0

find_bugs() {
    local matrix=(--llvm 15 --llvm 19 --verify '--isel=default,global-fallback' '--opt=0,2')
    cgsweep "${matrix[@]}" --llvm 22 --timeout 1 stress:1-25
    [ -n "${POSTGRES:-}" ] || return 0
    find "$POSTGRES" -name '*.bc' -size +15k -size -25k ! -name '*.index.bc' | sort |
        awk 'NR % 25 == 1 && ++taken <= 6' >list
    cgsweep "${matrix[@]}" --timeout 2 @list
}

# cost COMMAND...: prints its wall and CPU seconds.
cost() {
    { time "$@" >/dev/null 2>&1 || true; } 2>&1 | awk '{ print $1, $2 + $3 }'
}

# baseline_test ID: the script that a person would write. It looks for the words of the message and
# for the pass, which is a looser test than a signature.
baseline_test() {
    jq -r --arg limit 2 '
        ((.text | capture("(Bad machine code|LLVM ERROR|error): (?<m>[A-Za-z][A-Za-z ]*)").m) //
            (.pass | select(. != "")) // "Stack dump") as $words |
        (.command | sub(" [^ ]+$"; " \"$1\"")) as $command |
        "#!/bin/sh",
        if .outcome == "timeout" then "timeout \($limit) \($command); [ $? = 124 ]"
        else "timeout \($limit) \($command) >log 2>&1 && exit 1",
             "grep -qF -- \($words | @sh) log && grep -qF -- \(.pass | @sh) log"
        end' "$1/bug.json" >"$1/test.sh"
    chmod +x "$1/test.sh"
}

baseline() (
    cd "$1"
    "$(jq -r '.command | sub("(llc|opt) .*"; "llvm-reduce")' bug.json)" --test=./test.sh \
        "$(jq -r .file bug.json)" -o baseline.ll
)

# Prints: id, lines, whether repro.sh fails, whether with the same signature, wall, CPU.
measure() {
    local id=$1 time fails=0 same=0
    time=$(cost cgcorpus reduce "$id" -o "$id")
    if [ ! -x "$id/repro.sh" ]; then
        echo "$id 999999 0 0 $time"
        return
    fi
    "$id/repro.sh" >/dev/null 2>&1 || fails=1
    cgsweep --state "$id/state" --as-written --timeout 2 "$id/reduced.ll" >/dev/null 2>&1 \
        --llvm "$(jq -r '.command | sub("/bin/(llc|opt) .*"; "")' "$id/bug.json")"
    [ "$(cgcorpus --state "$id/state" results | jq -r .bug)" != "$id" ] || same=1
    echo "$id $(wc -l <"$id/reduced.ll") $fails $same $time"
}

if [ -n "$export" ]; then cgcorpus restore "$export"; else find_bugs; fi >&2
mapfile -t ids < <(cgcorpus bugs --json | jq -r --argjson n "${BUGS:-30}" 'map(.id) | sort | .[:$n][]')
for id in "${ids[@]}"; do
    mkdir "$id"
    cgcorpus show "$id" --json >"$id/bug.json"
    cgcorpus show "$id" --reproducer >"$id/$(jq -r .file "$id/bug.json")"
done

touch theirs
for id in "${ids[@]}"; do
    awk -v most="${BASELINE_SECONDS:-720}" '{ used += $3 } END { exit used >= most }' theirs || break
    baseline_test "$id"
    echo "$id $(cost baseline "$id") $(grep -sc '' "$id/baseline.ll" || echo 0)" | tee -a theirs >&2
done
echo "id lines fails same wall cpu baseline_wall baseline_cpu baseline_lines"
for id in "${ids[@]}"; do
    echo "$(measure "$id") $(sed -n "s/^$id //p" theirs)"
done | tee table

awk '{ bugs++; short += $2 <= 20 && $4; fails += $3; same += $4; all += $6 }
     $9 { compared++; wall += $5; cpu += $6; their_wall += $7; their_cpu += $8
          halved += 2 * $6 <= $8; theirs_short += $9 <= 20 }
     END {
         printf "%d bugs in %.1f CPU s: %d keep their signature, %d of those in 20 lines or fewer; " \
                "%d scripts fail\n", bugs, all, same, short, fails
         if (compared)
             printf "%d compared: %.1f against %.1f CPU s (ratio %.3f), wall ratio %.3f; %d took at " \
                    "most half; the baseline reached 20 lines on %d\n", compared, cpu, their_cpu,
                    cpu / their_cpu, wall / their_wall, halved, theirs_short
     }' table
