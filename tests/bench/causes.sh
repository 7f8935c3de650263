#!/usr/bin/env bash
# Usage: causes.sh [SEED...]
# Whether a line of the list has one cause, with no labels: grows for 5 minutes on LLVM 22 alone,
# then compiles each finding of the first 25 lines with trunk. A line that mixes findings which
# trunk has fixed with findings which it has not holds several causes.
# OLD and NEW name other releases, GROW another time, and KEEP a folder that keeps the states.
set -euo pipefail

PATH=${CG_BUILD:?run this through ./dev bench}/bin:$PATH
old=${OLD:-22} new=${NEW:-24}
folder=${KEEP:-$(mktemp -d)}
[ -n "${KEEP:-}" ] || trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder" && cd "$folder"
(($#)) || set -- 1 2 3

matrix=(--opt '0,2' --verify --timeout 2 --target 'x86,aarch64,arm,amdgpu,nvptx,powerpc'
    --target x86_64-unknown-linux-gnu:x86-64-v4 --target wasm32-unknown-unknown::+simd128
    --target 'riscv64-unknown-linux-gnu::+m,+a,+f,+d,+c,+v')

# on_new ID FINDING: prints "fixed", "unfixed", or "unfixed-otherwise" if the module now fails with
# another message, which may be another fault of it. Prints nothing if the new tools reject it.
on_new() {
    local words status=0
    cgcorpus show "$1" --finding "$2" --json >finding.json
    cgcorpus show "$1" --finding "$2" --reproducer >"$(jq -r .file finding.json)"
    mapfile -t words < <(jq -r .command finding.json | sed -E "s#[^ ]*/(llc|opt) #\1-$new #g" |
        xargs -n 1 printf '%s\n')
    [[ " ${words[*]} " != *' | '* ]] || return 0
    LLVM_DISABLE_SYMBOLIZATION=1 timeout 5 "${words[@]}" >/dev/null 2>errors || status=$?
    if ((status == 0)); then
        echo fixed
    elif ! grep -qE 'error: .*(input module|cannot be verified)|\.ll:[0-9]+:[0-9]+: error' errors; then
        grep -qiF "$(jq -r .text finding.json | sed -nE 's/^(LLVM ERROR: [A-Za-z ]*).*/\1/p' | head -1)" errors &&
            echo unfixed || echo unfixed-otherwise
    fi
}

for seed; do
    export CGSWEEP_STATE=$PWD/seed-$seed
    [ -e "$CGSWEEP_STATE" ] ||
        cgsweep --llvm "$old" --compare none "${matrix[@]}" --grow "${GROW:-5m}" --seed "$seed" &>"$seed.log"
    mixed=0 surely=0 findings=0
    cgcorpus bugs --json >bugs.json
    for id in $(jq -r ".[:25][].id" bugs.json); do
        for finding in $(cgcorpus show "$id" --json | jq '.findings[].number'); do
            on_new "$id" "$finding" 2>/dev/null
        done >results
        findings=$((findings + $(wc -l <results)))
        if ! grep -qx fixed results || ! grep -q unfixed results; then
            continue
        fi
        mixed=$((mixed + 1))
        ! grep -qx unfixed results || surely=$((surely + 1))
        echo "  $id ($(sort results | uniq -c | xargs)): $(jq -r ".[] | select(.id == \"$id\").title" bugs.json)"
    done
    echo "seed $seed: $(jq length bugs.json) bugs; $mixed of the first lines are mixed, $surely by the same message;" \
        "$findings findings"
done
