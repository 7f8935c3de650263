#!/usr/bin/env bats
# What users see of growing: cgcorpus grown, where a bug grew from, and the report.
# shellcheck disable=SC2016 # jq's variables
load ../common

# is JQ-ARGUMENT...: the JSON on standard input meets the condition, which comes last.
is() {
    jq -en "${@:1:$#-1}" "input | ${*: -1}"
}

# How much a second yields depends on the machine, so this grows until there is enough.
setup_file() {
    needs_llvm "$CG_LLVM"
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_TARGET=avr CGSWEEP_OPT=0 CGSWEEP_JOBS=1 CGSWEEP_TIMEOUT=1
    export CORPUS="$BATS_FILE_TMPDIR/my tests" GROWN=$BATS_FILE_TMPDIR/grown.cgx
    mkdir "$CORPUS"
    cp "$ROOT"/examples/clean-*.ll "$CORPUS"
    cd "$BATS_FILE_TMPDIR" || return
    for _ in $(seq 40); do
        cgsweep --grow 2 "$CORPUS" >/dev/null 2>&1
        cgcorpus grown --json >grown.json
        if is '.passing > 0 and any(.bugs[]; .grew_from)' <grown.json; then
            cgcorpus export -o "$GROWN"
            return
        fi
    done
    false
}

setup() {
    in_scratch_folder
    cgcorpus restore "$GROWN"
    id=$(jq -r 'first(.bugs[] | select(.grew_from)).id' "$BATS_FILE_TMPDIR/grown.json")
}

@test "grown lists the kept modules with their parents, and each run, also from an export" {
    cgcorpus grown --json >all.json
    diff all.json "$BATS_FILE_TMPDIR/grown.json"
    is '(.modules | length) == .failing + .passing and (.runs | map(.failing) | add) == .failing
        and all(.modules[]; .fails == (.command != null))
        and ([.modules[].parent // empty | select(startswith("grown:"))] - [.modules[].name]) == []
        and all(.runs[]; .tasks > 0 and (.counts | has("tries")))
        and .new_ids == (.runs | map(.found_at | length) | add)' <all.json
    cgcorpus grown >text
    jq -r '.modules[] | .name, .parent // empty' all.json | while read -r name; do
        grep -qF "$name" text
    done
    cgcorpus grown --failing --json | is '(.modules | length) == .failing and all(.modules[]; .fails)'
}

@test "a pack of the failing modules shows their bugs as written, and one of all is valid" {
    cgcorpus grown --failing -o failing.cgpack
    cgcorpus pack list --json failing.cgpack | jq -es 'all(.name | test("^failing/avr/\\w+\\.ll$"))'
    env -u CGSWEEP_TARGET -u CGSWEEP_OPT cgsweep --state other --as-written failing.cgpack
    # Whether a job meets a limit depends on the machine.
    cgcorpus results | jq -r 'select(.outcome | IN("fatal", "signal", "verifier")) | .bug' >before
    cgcorpus grown --json | jq -r '.modules[].bug // empty' | grep -Fxf before | sort -u >wanted
    [ -s wanted ]
    # The two states may join bugs under different ids, but each id leads to its bug.
    xargs -tn 1 cgcorpus show --state other <wanted >/dev/null

    cgcorpus grown -o failing.cgpack
    count=$(cgcorpus grown --json | jq '.modules | length')
    cgcorpus pack extract failing.cgpack -o files
    [ "$(find files -name '*.ll' | wc -l)" -eq "$count" ]
    "llvm-as-$CG_LLVM" -o /dev/null "$(find files/passing -name '*.ll' -print -quit)"

    cgcorpus import "$CORPUS" -o corpus.cgpack
    cgcorpus pack list corpus.cgpack >imported
    cgcorpus grown -o corpus.cgpack
    cgcorpus pack list corpus.cgpack | diff - <(cat imported && cgcorpus pack list failing.cgpack)
    cgcorpus grown --failing -o failing.cgpack
    run ! grep passing/ <(cgcorpus pack list failing.cgpack)

    echo precious >notes
    run -2 cgcorpus grown -o notes
    [ "$(<notes)" = precious ]
}

@test "a bug says which module it grew from, and that name becomes no path" {
    origin=$(cgcorpus show "$id" --json | jq -r 'select(.grown).grew_from')
    [[ -f $origin && $origin == "$CORPUS"/* ]]
    cgcorpus show "$id" | grep -Fx "  Grown     its reproducer grew from $origin"
    cgcorpus reduce "$id" -o bug
    sed '/^---$/q' bug/issue.md | grep -F "grew from \`$CORPUS/"
    sed '1,/^---$/d' bug/issue.md >body
    grep -q 'made by a fuzzer' body
    run ! grep -F 'my tests' body bug/reduced.ll bug/repro.sh
    cgcorpus distil -o small.cgpack
    cgcorpus pack list --json small.cgpack | jq -es 'all(.name | test("^[-a-z0-9]+\\.ll$"))'
}

@test "every report says what growing found, and counts its modules as one origin" {
    cgcorpus report --include-modules --publish site
    is --arg corpus "$CORPUS" --slurpfile grown "$BATS_FILE_TMPDIR/grown.json" \
        '(.growth | {bugs, failing, passing, new_ids}) == ($grown[0] | {bugs, failing, passing, new_ids})
        and .sweep.corpus == [$corpus, "grown"]
        and (.corpus.origins | map(.origin) | sort) == [$corpus, "grown"]
        and .discovery.curve[-1].modules == 3
        and .discovery.bugs == (.corpus.origins[] | select(.origin == $corpus).bugs)
        and (.growth.bugs | length) == (.corpus.origins[] | select(.origin == "grown").bugs_only_here)' <site/latest.json
    for page in site/latest.{html,md,txt}; do
        sed -n '/Bugs that only grown modules show/,/Trends/p' "$page" | grep -q "$id"
    done
    grep -x "cgsweep_grown_bugs $(jq '.growth.bugs | length' site/latest.json)" site/latest.prom
    cgcorpus status | grep -E '^  grew +for '
}

@test "a bug that the corpus shows too is not growing's" {
    cgcorpus grown --failing -o failing.cgpack
    env -u CGSWEEP_TARGET -u CGSWEEP_OPT cgsweep --as-written failing.cgpack
    cgcorpus report --format json |
        is '(.bugs | map(select(.open and .sweep_count > 0).id)) as $shown
            | $shown != [] and (.growth.bugs | map(.id) | . - $shown == .)'
}

@test "a sweep without --grow fixes nothing, and pruning keeps what was grown" {
    cgcorpus grown --json | jq '[.modules[].name], .runs, (.bugs | map(.id) | sort)' >before
    cgsweep "$CORPUS"
    cgcorpus bugs --all --json | is 'length > 0 and all(.status == "open")'
    cgcorpus prune --keep 1
    cgcorpus bugs --all --json | is 'length > 0 and all(.status == "open")'
    cgcorpus grown --json | jq '[.modules[].name], .runs, (.bugs | map(.id) | sort)' | diff before -
    cgcorpus prune --llvm "$CG_LLVM"
    cgcorpus grown --failing -o failing.cgpack
    cgcorpus pack verify failing.cgpack
}

@test "a sweep with no corpus is one of grown modules, and a state that never grew says so" {
    cgsweep --state bare --grow 0.1
    cgcorpus status --state bare | grep -x '  corpus  grown'
    cgcorpus report --state bare --publish site
    grep -qE ' modules? from grown\. ' site/latest.txt

    cgsweep --state plain "$CORPUS"
    run -0 cgcorpus grown --state plain
    [[ $output == 'Nothing has been grown'* ]]
    run -2 cgcorpus grown --state plain -o none.cgpack
    [ ! -e none.cgpack ]
    run ! grep -i grow <(cgcorpus report --state plain)
}
