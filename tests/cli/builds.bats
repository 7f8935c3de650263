#!/usr/bin/env bats
# Builds that differ in what they say of themselves: nightly ones of one version, and slow ones.
load ../common

OLD=aaaa11112222333344445555666677778888ffff
NEW=aaaa99990000333344445555666677778888ffff

# write_versioned_build FOLDER MAJOR SED-SCRIPT [COMMAND]: that LLVM, with its --version edited, and with
# COMMAND before each compile.
write_versioned_build() {
    mkdir -p "$1/bin"
    ln -s "$(command -v "opt-$2")" "$1/bin/opt"
    cat >"$1/bin/llc" <<END
#!/bin/sh
[ "\$1" = --version ] && { llc-$2 --version | sed '$3'; exit; }
${4:-}
exec llc-$2 "\$@"
END
    chmod +x "$1/bin/llc"
}

setup() {
    needs_llvm 19 22
    in_scratch_folder
    JOB=(--target hexagon --opt 2 -j 1 "$ROOT/examples/mask-store.ll")
    # The bug is fixed in LLVM 22.
    write_versioned_build old 19 "s/version .*/version 19.1.7 ($OLD)/"
    write_versioned_build new 22 "s/version .*/version 19.1.7 ($NEW)/"
}

@test "two nightly builds of one version are told apart wherever the version is shown" {
    local old="19.1.7 (${OLD:0:12})" new="19.1.7 (${NEW:0:12})"
    cgsweep --llvm old "${JOB[@]}" | grep -F "on LLVM $old in"
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    cgsweep --llvm new "${JOB[@]}" | grep -F "on LLVM $new in"

    cgcorpus status | grep -F "$new"
    cgcorpus show "$id" >shown
    grep -F "fixed in LLVM $new; seen in LLVM $old" shown
    grep -F "$old" shown | grep FAIL
    grep -F "$new" shown | grep -w ok
    cgcorpus diff sweep:1 sweep:2 | grep -F "From sweep 1 on LLVM $old to sweep 2 on LLVM $new"
    cgcorpus replay "$id" | grep -F "On LLVM $old, bug $id reproduces"
    for format in text markdown html junit; do
        cgcorpus report --format "$format" | tr -d '\134' | grep -qF "$new"
    done
    cgcorpus report | tr -s ' \n' ' ' | grep -qF "went from $old to $new"
    cgcorpus report --publish site
    grep -qF "$new" site/index.html

    cgcorpus reduce "$id" -o filed
    grep -F "Seen with LLVM $old" filed/repro.sh
    grep -F "LLVM versions: \`$old\`" filed/issue.md
    grep -F "compiles on: \`$new\`" filed/issue.md

    # A later sweep reads the fix from the history, which also outlives a pruned build.
    cgsweep --llvm new "${JOB[@]}"
    cgcorpus prune --llvm "${OLD:0:7}"
    cgcorpus show "$id" | grep -F "fixed in LLVM $new; seen in LLVM $old"
}

@test "JSON and metrics keep the plain version, and add the revision" {
    cgsweep --llvm old --llvm new "${JOB[@]}"
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    check() {
        jq -e --arg old "$OLD" --arg new "$NEW" "$@"
    }
    # shellcheck disable=SC2016
    {
        cgcorpus show "$id" --json | check '.versions == ["19.1.7"] and .first_version == "19.1.7"
            and .builds == [{version: "19.1.7", revision: $old}] and .first_revision == $old
            and .last_revision == $old and .fixed_revision == $new and .findings[0].revision == $old
            and (.grid | map([.llvm, .revision, .hit])) == [["19.1.7", $old, 1], ["19.1.7", $new, 0]]'
        cgcorpus status --json | check '.llvm == ["19.1.7", "19.1.7"] and .revisions == [$old, $new]'
        cgcorpus results | check -s 'map([.llvm, .revision]) == [["19.1.7", $old], ["19.1.7", $new]]'
        cgcorpus replay "$id" --json | check '.llvm == "19.1.7" and .revision == $old'
        cgcorpus report --format json | check '.sweep.revisions == [$old, $new]
            and .trends[0].revisions == [$old, $new] and (.llvm | map(.revision)) == [$old, $new]
            and (.backends.rows | map([.revision, .bugs])) == [[$old, 1], [$new, 0]]'
    }
    cgcorpus report --format prometheus >metrics
    grep "^cgsweep_llvm_info{version=\"19.1.7\",.*revision=\"$OLD\"}" metrics
    [ -z "$(grep -v '^#' metrics | sed 's/ [^ ]*$//' | sort | uniq -d)" ]

    cgsweep --llvm new "${JOB[@]}"
    cgcorpus report --format prometheus | grep '^cgsweep_target_jobs{llvm="19.1.7",.*"default"} 1$'
}

@test "the start of a revision names a swept build" {
    cgsweep --llvm old --llvm new "${JOB[@]}"
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    cgcorpus diff --json "llvm:${OLD:0:6}" "llvm:$NEW" | jq -e --arg id "$id" '.fixed[0].id == $id'
    cgcorpus replay "$id" --llvm "${NEW:0:7}" --json | jq -e '.result == "passes"'
    run -2 cgcorpus diff llvm:aaaa "llvm:$NEW"
    [[ $output == *"'aaaa' could be the revision"* ]]
    run -2 cgcorpus prune --llvm aaaa
}

@test "a replay on an unoptimized build gets more time than the sweep gave" {
    write_versioned_build slow 19 's/Optimized build/DEBUG build/' 'sleep 1'
    cgsweep --llvm 19 --timeout 0.5 "${JOB[@]}"
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    cgcorpus replay "$id" --llvm slow --json | jq -e '.result == "same"'
}
