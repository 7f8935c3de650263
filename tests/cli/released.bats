#!/usr/bin/env bats
# What releases stored opens whole. See "Fixtures of a release" in docs/development.md.
load ../common

RELEASED=$ROOT/tests/fixtures/d2ee2e9

setup() {
    in_scratch_folder
}

open_state_folder() {
    [[ $(redis-server --version) != *' v='[1-6].* ]] || skip "the folder is in the format of Redis 7"
    zstd -dc "$RELEASED/state.tar.zst" | tar -x --no-same-owner
}

restore_export() {
    cgcorpus restore "$RELEASED/state.cgx"
}

# assert_bugs_keep FIELDS: each released bug is listed, and has the same values in these fields.
assert_bugs_keep() {
    diff <(jq -c "{id, $1}" "$RELEASED/bugs.jsonl") <(cgcorpus bugs --all --json |
        jq -c --slurpfile released "$RELEASED/bugs.jsonl" \
            "sort_by(.id)[] | select(.id | IN(\$released[].id)) | {id, $1}")
}

assert_marks_are_kept() {
    assert_bugs_keep 'ignored, note, url'
    cgcorpus bugs --all --json | jq -e --slurpfile released "$RELEASED/bugs.jsonl" \
        '[$released[] | select(.reduced).id] - map(select(.reduced).id) == []'
    cgcorpus show 77f5a70703 --json | jq -en 'input | .verdict == "bug"'
    cgcorpus show a32ee7f5b8 --json | jq -en 'input | .id == "8969925b99"'
}

assert_reductions_are_kept() {
    cgcorpus show 6e806e122f --reproducer | grep -qF '%v1 = or i64 %v, 0'
    cgcorpus show 9e086b90f2 --reproducer | grep -qF 'ashr <4 x i8> zeroinitializer, %a'
}

# Later releases may add fields.
released_fields() {
    jq -cS '{"module", llvm, triple, cpu, features, opt, isel, passes, verify, outcome, bug, reason,
             dropped}' | sort
}

assert_whole() {
    local id format
    cgcorpus status --json |
        jq -en 'input | .sweep == 2 and .state == "complete" and .jobs_done == 352'
    cgcorpus bugs --all --json | jq -en 'input | length == 15'
    # A bug that became another now has the status "changed".
    assert_bugs_keep 'verdict, outcome, confirmation, count, modules, targets, versions,
                      status: (if .became then "changed" else .status end),
                      fixed_version, first_sweep, last_sweep, was, became'
    # It was found on 19, and its stored replay on 16 fails too.
    cgcorpus show 6e806e122f --json | jq -en 'input | .first_version == "16.0.6"'
    assert_marks_are_kept
    for id in $(jq -r .id "$RELEASED/bugs.jsonl"); do
        echo "; bug $id"
        cgcorpus show "$id" --reproducer
    done | diff "$RELEASED/reproducers.txt" -
    diff <(zstd -dc "$RELEASED/results.jsonl.zst" | released_fields) \
        <(cgcorpus results | released_fields)
    cgcorpus diff sweep:1 sweep:2 --json | jq -en 'input | .fixed | map(.id) == ["c2d653e573"]'
    for format in text html json markdown junit prometheus; do
        cgcorpus report --format "$format" | grep -F 6e806e122f >/dev/null
    done
    cgcorpus report --format html | grep -F https://example.org/llvm/issues/1 >/dev/null
}

# The installed LLVM 19 may be another build than the fixture's, so a fresh state is the measure.
assert_sweep_goes_on() {
    needs_llvm 19
    local sweep=(cgsweep --llvm 19 --target avr --target mips --opt '0,1' --isel 'default,global'
        "$RELEASED/corpus.pack")
    "${sweep[@]}"
    "${sweep[@]}" --state fresh
    cgcorpus status --json | jq -en 'input | .sweep == 3 and .state == "complete" and .modules == 11'
    diff <(cgcorpus results --state fresh | released_fields) <(cgcorpus results | released_fields)
    cgcorpus show 6e806e122f --json | jq -en 'input | .first_sweep == 2 and .last_sweep == 3'
    assert_marks_are_kept
    assert_reductions_are_kept
}

@test "a released state folder opens whole" {
    open_state_folder
    assert_whole
}

@test "a released export opens whole" {
    restore_export
    assert_whole
}

@test "a sweep goes on from a released state folder" {
    open_state_folder
    assert_sweep_goes_on
}

@test "a sweep goes on from a released export" {
    restore_export
    assert_sweep_goes_on
}

@test "a sweep on the same build compiles the released runner's results again, once" {
    needs_llvm 19
    [[ $(readelf -n "$(command -v llc-19)") == *c3ffa9d6f3c59b88316ba0ec9b65e65f313a3356* ]] ||
        skip "LLVM 19 is another build than the fixture's"
    restore_export
    local job=(--llvm 19 --target avr --target hexagon --target bpf --target mips --opt "0,2"
        --isel "default,global" --passes instcombine "$RELEASED/corpus.pack")
    run -0 cgsweep "${job[@]}"
    [[ $output == *"results of an earlier cgsweep are compiled again"* && $output == *"none new"* ]]
    cgcorpus status --json | jq -en 'input | .jobs == 186 and .jobs_reused == 0'
    assert_marks_are_kept
    assert_reductions_are_kept
    cgsweep "${job[@]}"
    cgcorpus status --json | jq -en 'input | .jobs == 186 and .jobs_reused == .jobs'
}

@test "a released pack is read, and takes more modules" {
    cgcorpus pack verify "$RELEASED/corpus.pack"
    cgcorpus pack extract "$RELEASED/corpus.pack" -o modules
    [ "$(find modules -name '*.ll' | wc -l)" -eq 11 ]
    grep -q 'phi i64' modules/cases/mips-gisel-phi-segv.ll
    cgcorpus pack list "$RELEASED/corpus.pack" >before
    grep -q '^33eb1a7f25f8d1644431c97a9541962e .* cases/mips-gisel-phi-segv.ll$' before
    install -m 644 "$RELEASED/corpus.pack" grown.pack
    cgcorpus import "$ROOT/examples/odd-width.ll" -o grown.pack
    cgcorpus pack verify grown.pack
    run -0 comm -3 <(sort before) <(cgcorpus pack list grown.pack | sort)
    [[ ${#lines[@]} -eq 1 && $output == *odd-width.ll ]]
}

# That release gave each of these failures one id on LLVM 22 and another on 24.
@test "the ids of release 39d1ea4 lead to their bugs, with their marks and links" {
    local folder=$ROOT/tests/fixtures/39d1ea4 released
    cgcorpus restore "$folder/state.cgx"
    while read -r released; do
        cgcorpus show "$(jq -r .id <<<"$released")" --json | jq -e --argjson old "$released" '
            .status != "changed" and (.backends - $old.backends) == [] and
            (.versions | contains($old.versions)) and
            .note == ($old.note // .note) and .url == $old.url and .ignored >= $old.ignored'
    done <"$folder/bugs.jsonl"
    cgcorpus bugs --all --json | jq -e 'length == 5 and (map(select(.ignored)) | length) == 2'
    cgcorpus diff 22 24 --json |
        jq -e '.changed == [] and (.same | map(.id) | sort) == ["9e04e1dc80", "b62c2bb056"]'
    cgcorpus mark b53f9318f1 --clear
    cgcorpus show 9e04e1dc80 --json | jq -e '.note == null'
}

GROWN=$ROOT/tests/fixtures/39d1ea4/grown

# That release lost two of these diagnoses in the second sweep, and joined two pairs of causes.
assert_grown_state_is_whole() {
    local released id fields='{verdict, status, first_sweep, ignored, note, url, known, reports,
                               grown, reduced}'
    cgcorpus bugs --all --json >bugs.json
    jq -e --slurpfile released "$GROWN/bugs.jsonl" '(map(.count) | add) == ($released | map(.count) | add)
        and map(select(.diagnosed | not).id) == ["8cf6578ea4", "392abbac78"]' bugs.json
    while read -r released; do
        id=$(jq -r .id <<<"$released")
        [ "$(cgcorpus show "$id" --json | jq -cS "$fields")" = "$(jq -cS "$fields" <<<"$released")" ]
    done <"$GROWN/bugs.jsonl"
    for id in $(jq -r '.[].id' bugs.json); do
        cgcorpus show "$id" --reproducer
    done >reproducers
    # Two of them were originals, which a reduced module now stands for.
    [ "$(grep '^  .*= ' "$GROWN/reproducers.txt" | grep -cvFxf reproducers)" -le 2 ]
    diff <(zstd -dc "$GROWN/results.jsonl.zst" | jq -c 'del(.bug)' | released_fields) \
        <(cgcorpus results | jq -c 'del(.bug)' | released_fields)
    cgcorpus grown -o grown.pack
    # A failing module is written as the swept build compiles it, if that build is installed.
    diff <(cgcorpus pack list "$GROWN/grown.pack" | sed 's/.* failing/failing/' | sort) \
        <(cgcorpus pack list grown.pack | sed 's/.* failing/failing/' | sort)
}

@test "an export of 39d1ea4 opens whole, with marks, links, diagnoses and grown modules" {
    cgcorpus restore "$GROWN/state.cgx"
    assert_grown_state_is_whole
}

@test "a state folder of 39d1ea4 opens whole, and a sweep of its pack keeps every bug's id" {
    RELEASED=$GROWN open_state_folder
    assert_grown_state_is_whole
    needs_llvm 22
    cgcorpus bugs --json | jq -r '.[].id' | sort >before
    cgsweep --llvm 22 --target avr --target hexagon --target mips --target bpf --opt 0,2 \
        "$GROWN/corpus.pack"
    cgcorpus bugs --json | jq -r '.[] | select(.diagnosed).id' | sort >after
    [ -z "$(comm -23 before after)" ]
}
