#!/usr/bin/env bats
# No output destroys what cgsweep did not write, and each may be repeated.
load ../common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    failing_function first >a.ll
    cgsweep -j 1 --llvm "$CG_LLVM" --target avr --opt 0 "$PWD/a.ll"
    cgcorpus show "$(cgcorpus bugs --json | jq -r '.[0].id')" -o unreduced.ll
    cgcorpus reduce --all
}

setup() {
    in_scratch_folder
    export CGSWEEP_STATE=$BATS_FILE_TMPDIR/cgsweep-state
    ID=$(cgcorpus bugs --json | jq -r '.[0].id')
}

# expect_kept FILE ARGUMENT...: cgcorpus refuses, names the file and leaves it alone.
expect_kept() {
    cp "$1" before
    run -2 cgcorpus "${@:2}"
    [[ $output == *"$1"* ]]
    cmp before "$1"
}

# As the first release wrote it.
unseal() {
    sed -i -zE 's/\n(<!-- cgsweep |\[cgsweep ).*/\n/; s/\n\n$/\n/' "$@"
}

@test "a file of the user's is never replaced, even through a link" {
    local command
    echo precious >notes
    ln -s notes link
    for command in report export distil grown "show $ID" "import $BATS_FILE_TMPDIR/a.ll"; do
        # shellcheck disable=SC2086 # a command and its argument
        expect_kept link $command -o link
    done
    cgcorpus distil -o suite.pack
    expect_kept suite.pack export -o suite.pack
    cgcorpus export -o saved
    cgcorpus export -o saved
    expect_kept saved report -o saved
}

@test "a report replaces an earlier one in any format, unless that was edited" {
    local file
    cgcorpus report --publish .
    for file in latest.{html,md,txt}; do
        cp "$file" "edited-$file"
        sed -i 's/open bug/dull bug/' "edited-$file"
        expect_kept "edited-$file" report -o "edited-$file"
    done
    cgcorpus report --publish .
    unseal latest.{html,md,txt} index.html
    run -1 grep 'cgsweep report' latest.* index.html
    for file in latest.*; do
        { cat "$file" && echo 'My notes.'; } >longer
        expect_kept longer report -o longer
    done
    cgcorpus report --publish .
}

@test "--publish writes nothing into a site that has an index of its own" {
    mkdir site
    echo '<h1>Home</h1>' >site/index.html
    expect_kept site/index.html report --publish site
    [ "$(ls site)" = index.html ]
}

@test "reduce keeps each file that was edited, and --all goes on" {
    local file
    cgcorpus reduce --all -o bugs
    cgcorpus reduce "$ID" -o "bugs/$ID"
    [ "$(find bugs -name '*~')" = '' ]
    for file in issue.md reduced.ll repro.sh; do
        cp -r "bugs/$ID" edited
        sed -i '2s/$/ mine/' "edited/$file"
        expect_kept "edited/$file" reduce "$ID" -o edited
        rm -r edited
    done
    echo mine >>"bugs/$ID/issue.md"
    run -0 cgcorpus reduce --all -o bugs
    [[ $output == *'issue.md is left as it is'* ]]
    grep -x mine "bugs/$ID/issue.md"
}

@test "reduce sets aside a draft that has no checksum, since an edit would not show" {
    cgcorpus reduce "$ID" -o bug
    unseal bug/issue.md
    cgcorpus reduce "$ID" -o bug
    [ "$(find bug -name '*~')" = '' ]
    unseal bug/issue.md
    sed -i '1s/$/ mine/' bug/issue.md
    cgcorpus reduce "$ID" -o bug
    grep mine bug/issue.md.~1~
}

@test "show replaces a reproducer, but not the corpus's file or an edited one" {
    cat "$BATS_FILE_TMPDIR/unreduced.ll" >bug.ll
    cgcorpus show "$ID" -o bug.ll
    cgcorpus show "$ID" --reproducer | cmp - bug.ll
    echo '; mine' >>bug.ll
    expect_kept bug.ll show "$ID" -o bug.ll
    expect_kept "$BATS_FILE_TMPDIR/a.ll" show "$ID" -o "$BATS_FILE_TMPDIR/a.ll"
}

@test "distil adds to a corpus, and replaces only its own pack" {
    cgcorpus import "$BATS_FILE_TMPDIR/a.ll" -o corpus.pack
    cgcorpus distil -o corpus.pack
    cgcorpus distil -o corpus.pack
    [ "$(cgcorpus pack list --json corpus.pack | jq -r .name | xargs)" = "$BATS_FILE_TMPDIR/a.ll $ID.ll" ]
    failing_function stale >0123456789.ll
    cgcorpus import 0123456789.ll -o suite.pack
    cgcorpus distil -o suite.pack
    [ "$(cgcorpus pack list --json suite.pack | jq -r .name)" = "$ID.ll" ]
}
