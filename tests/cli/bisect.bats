#!/usr/bin/env bats
# cgcorpus bisect, on histories of a scripted llc.
load ../common
load ../faults
load ../scripted-history

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    begin_history
}

@test "last night's regressions get their commits, and every output names them" {
    git -C repo remote add origin https://user:secret@github.com/vendor/llvm-project.git
    plant xor
    sweep_at xor
    filler 3
    plant udiv udiv 'Fold <b> as @someone asked (#4242)'
    echo srem >repo/llvm/lib/faults/srem
    git -C repo add -A && git -C repo commit -q --amend --no-edit && git -C repo tag -f culprit
    sed s/udiv/srem/ corpus/udiv.ll >corpus/srem.ll
    filler 3
    mend xor
    filler 2
    sweep_at main
    echo edited >>repo/llvm/lib/Filler.cpp
    find repo -type f -exec cksum {} + | sort >before
    GIT_DIR=$PWD/repo/.git run -0 cgcorpus bisect --repo repo --build 'sh build.sh' --llvm build
    find repo -type f -exec cksum {} + | sort | diff before -
    hash=$(hash_of culprit)
    [[ $output == *'more expected'*"Broken by ${hash:0:12} Fold"* ]]
    blames udiv culprit
    blames srem culprit
    [ "$(field_of xor .fixing_commit)" = "$(hash_of mend-xor)" ]
    run ! grep -e "$(hash_of main)" -e "$(hash_of xor)" builds

    id=$(field_of udiv .id)
    cgcorpus bugs >list
    cgcorpus show "$id" >page
    cgcorpus reduce "$id" -o bug
    cgcorpus report --publish site
    for file in list page bug/issue.md site/latest.{html,md,txt,json}; do
        grep -q "https://github.com/vendor/llvm-project/commit/$hash" "$file"
        [ "$file" = list ] || grep -q vendor/llvm-project/pull/4242 "$file"
        run ! grep secret "$file"
    done
    grep -q "which also broke $(field_of srem .id)" page
    grep -qF "\`Fold <b> as @someone asked (#4242)\`" bug/issue.md
    [ "$(grep -m 1 '^## ' site/latest.md)" = '## 2 regressions since sweep 1' ]
    grep -q '^### Fixed by .* mend-xor' site/latest.md
    run ! grep '^###.*@someone' site/latest.md
    run ! grep -F 'Fold <b>' site/latest.html
    jq -e '.bugs[0].command | test("^llc .*-mtriple=x86_64.* -o /dev/null ")' site/latest.json
    jq -e '.bugs | map(select(.fresh_regression).draft | contains("The first bad commit is")) == [true, true]' site/latest.json

    cgcorpus export -o state.cgx
    cgcorpus restore state.cgx --state copy
    CGSWEEP_STATE=copy blames udiv culprit
}

@test "a bug that comes back loses its old commits, and gets the new one" {
    sweep_at Begin "$ROOT/examples/vector-shift.ll"
    plant udiv
    filler 2
    sweep_at main
    mend udiv
    sweep_at main
    bisect
    blames udiv udiv
    filler 2
    plant udiv udiv 'again it is planted'
    sweep_at main
    [ "$(field_of udiv '[.status, .first_bad_commit, .fixing_commit] | @csv')" = '"regressed",,' ]
    bisect
    blames udiv again
}

@test "a killed run resumes, and a later bug starts from the builds that were made" {
    filler 12
    plant srem
    plant udiv
    filler 12
    mv corpus/srem.ll .
    sweep_at main
    # shellcheck disable=SC2016
    build='[ "$(wc -l <"$TEST/builds")" != 3 ] || ! mkdir "$TEST/once" || { kill -9 "$(cat "$TEST/pid")" && exit; }; sh build.sh'
    export TEST=$PWD
    # shellcheck disable=SC2016
    run -137 bash -c 'echo $$ >pid && exec "$@"' - cgcorpus bisect --repo repo --range Begin..main --llvm build --build "$build"
    bisect --range Begin..main --build "$build"
    blames udiv udiv
    mv srem.ll corpus
    cgsweep --llvm tree/build
    before=$(wc -l <builds)
    bisect --range Begin..main --build "$build"
    blames srem srem
    built_nothing_twice
    (($(wc -l <builds) - before <= 4)) # alone, it takes 6
    run -0 bisect --range Begin..main --build false
    [[ $output == *$'\n0 builds.' ]]
}

@test "a time limit ends the build, and leaves the range that is known" {
    plant xor
    sweep_at main
    filler 4
    plant udiv
    sweep_at main
    run -75 bisect --build "echo \$\$ >$PWD/pid; exec sleep 60" --time-limit 1
    [[ $output == *'the same command resumes'* ]]
    run ! kill -0 "$(<pid)"
    [ "$(field_of udiv '.first_bad | "\(.commits) \(.why)"')" = '5 the bisection has not finished' ]
}

@test "where commits do not build, it gives their range and the reason" {
    filler 3
    git -C repo tag good
    touch repo/llvm/lib/broken
    filler 2
    plant udiv
    rm repo/llvm/lib/broken
    commit builds-again
    filler 3
    sweep_at main
    run -0 bisect --range Begin..main
    [[ $output == *"one of 4 commits in $(hash_of good | cut -c -12)..$(hash_of builds-again | cut -c -12)"*'does not build'* ]]
    [[ $output == *'give --force'* ]]
    [ "$(field_of udiv .first_bad_commit)" = null ]
    grep -q 'expected expression' cgsweep-state/bisect/*.log
}

@test "it steps around ends that do not build, and past commits that cannot read the module" {
    echo 'echo "llc: error: llc: <stdin>:2:8: error: expected instruction opcode" >&2; exit 1' >repo/llvm/lib/rules
    commit old
    filler 9
    rm repo/llvm/lib/rules
    filler 3
    plant udiv
    filler 3
    REVISION='' sweep_at main
    touch repo/llvm/lib/broken
    filler 2
    bisect --range old..main
    blames udiv udiv
}

@test "another crash is not this bug, also with two in one module" {
    filler 2
    plant xor
    filler 2
    plant udiv
    filler 2
    plant early udiv
    filler 6
    mend early
    plant aaa srem
    filler 1
    sed 's/  ret/  %s = xor i32 %a, %r\n&/' corpus/srem.ll >corpus/both.ll
    rm corpus/srem.ll
    sweep_at main --no-diagnose
    bisect --range Begin..main
    blames udiv udiv
    blames xor xor
    blames aaa aaa
}

@test "a commit that only uncovers a bug is not blamed" {
    plant early udiv
    filler 1
    plant udiv
    mend early
    sweep_at main
    run -0 bisect --range Begin..main
    [[ $output == *'one of 4 commits'*'fails in another way'* ]]
    [ "$(field_of udiv .first_bad_commit)" = null ]
}

@test "one message from two commits is two bugs, and one fix suggests a duplicate" {
    plant xor
    plant mul
    # shellcheck disable=SC2016
    rule='[[ $module != *udiv* || $* != *BACKEND* ]] || { echo "LLVM ERROR: udiv went wrong" >&2; exit 1; }'
    for backend in x86 aarch64; do
        echo "${rule/BACKEND/$backend}" >>repo/llvm/lib/rules
        commit "$backend is broken"
        filler 1
    done
    sed s/xor/udiv/ corpus/xor.ll >corpus/udiv.ll
    sweep_at main --target x86_64-unknown-linux-gnu --target aarch64-unknown-linux-gnu
    [ "$(field_of udiv '.backends | length')" = 2 ]
    rm repo/llvm/lib/faults/mul
    mend xor
    bisect --range Begin..main
    cgcorpus bugs --json | jq -r '.[] | select(.message | contains("udiv")) | "\(.backends[]) \(.first_bad_commit)"' | sort >found
    printf '%s\n' "aarch64 $(hash_of aarch64)" "x86 $(hash_of x86)" | diff - found
    cgcorpus show "$(field_of xor .id)" | grep -q "$(field_of mul .id), perhaps a duplicate"
    cgcorpus bugs | tail -n 1 | grep -q '\[fixed in '
}

@test "a commit that was reverted and landed again is blamed the second time, also on a branch" {
    git -C repo checkout -qb side
    plant udiv
    plant srem srem 'Fold srem (#101)'
    filler 12
    rm repo/llvm/lib/faults/udiv
    commit 'Undo it' "This reverts commit $(hash_of udiv)."
    plant udiv udiv 'Reland it'
    rm repo/llvm/lib/faults/srem
    commit 'Revert "Fold srem" (#102)' 'Reverts llvm/llvm-project#101'
    plant srem srem 'Reapply it'
    filler 2
    git -C repo checkout -q main
    git -C repo merge -q --no-ff -m Merge side
    sweep_at main
    bisect --range Begin..main
    blames udiv Reland
    blames srem Reapply
}

@test "a known bug of another module may hide this one" {
    plant early xor
    filler 2
    echo udiv >>repo/llvm/lib/faults/early
    commit widen
    plant udiv
    plant early xor 'narrow it'
    sweep_at main
    bisect --range Begin..main
    [ "$(field_of udiv '[.first_bad_commit, .first_bad.commits] | @csv')" = ,3 ]
}

@test "a build that runs out of memory is stepped around" {
    filler 3
    plant udiv
    filler 7
    sweep_at main
    bisect --range Begin..main --build "[ \$(git rev-parse HEAD) != $(hash_of main~5) ] || exit 137; sh build.sh"
    blames udiv udiv
}

@test "a bug that came and went within the range gets both commits, even with no revision" {
    export REVISION=''
    filler 5
    plant udiv
    filler 3
    sweep_at main
    mend udiv
    filler 14
    bisect --range Begin..main
    blames udiv udiv
    [ "$(field_of udiv .fixing_commit)" = "$(hash_of mend-udiv)" ]
}

@test "a flaky bug gets no answer" {
    filler 2
    # shellcheck disable=SC2016
    echo 'echo >>'"$PWD"'/runs; (($(wc -l <'"$PWD"'/runs) % 2)) || { echo .text; exit; }' >repo/llvm/lib/rules
    plant udiv
    filler 3
    rm repo/llvm/lib/rules
    commit steady
    sweep_at main
    let_tools_write_here
    run -0 bisect --range Begin..main
    [[ $output == *flaky* ]]
    [ "$(field_of udiv .first_bad_commit)" = null ]
}

@test "builds that are configured otherwise get no commit blamed" {
    plant xor
    sweep_at main
    filler 3
    plant udiv
    filler 2
    sweep_at main
    run -0 bisect --build 'rm -rf llvm/lib/faults; sh build.sh'
    [[ $output == *'no commit that was tried shows it'* ]]
    mkdir have
    build_at udiv
    (cd tree && rm -r llvm/lib/faults && sh build.sh && cp -a build ../have/otherwise)
    bisect --builds have --force
    blames udiv udiv
}

@test "builds that the user has are used first" {
    filler 6
    plant udiv
    filler 6
    mkdir have
    for hash in $(git -C repo rev-list Begin..main~1) "$(hash_of Begin)"; do
        build_at "$hash"
        [ "$hash" = "$(hash_of udiv~1)" ] || cp -a tree/build "have/llvm-${hash:0:9}"
    done
    mv "have/llvm-$(hash_of udiv | cut -c -9)" have/unnamed
    sweep_at main
    run -0 cgcorpus bisect --repo repo --range Begin..main --builds have
    [[ $output == *'one of 2 commits'*'has no build'* ]]
    bisect --range Begin..main --builds have
    blames udiv udiv
    # The second shows that the command's builds can fail at all.
    [ "$(xargs <builds)" = "$(hash_of udiv~1) $(hash_of udiv)" ]
}

@test "a wrong range, path or command gets a clear error" {
    filler 8
    plant udiv
    sweep_at main
    run -2 bisect --range main..Begin
    [[ $output == *'the older commit comes first'* ]]
    run -2 bisect --range Begin..nowhere
    [[ $output == *"repo has no commit 'nowhere'"* ]]
    run -2 bisect --range Begin
    [[ $output == *'not OLD..NEW'* ]]
    run -2 bisect --range Begin..main --repo /proc
    [[ $output == *'--repo /proc'*'not a git repository'* ]]
    run -2 bisect --range Begin..main --llvm "$PWD/tree/build"
    [[ $output == *'within the checkout'* ]]
    run -2 bisect --range Begin..main --llvm elsewhere
    [[ $output == *'--llvm elsewhere: the build succeeded, but left no llc'*.log* ]]
    run -2 bisect --range Begin..main --build "cat $PWD/needed && sh build.sh"
    [[ $output == *'failed on each of'*.log*'needed: No such file'* ]]
    touch needed
    bisect --range Begin..main --build "cat $PWD/needed && sh build.sh"
    blames udiv udiv
}

@test "a tree that is rebuilt in place keeps its baseline, until it is old or pruned" {
    plant xor
    sweep_at main
    first=$(hash_of main)
    plant udiv
    run -1 sweep_at main --fail-on regression
    [[ $output != *"only the baseline's stored results"* ]]
    [ "$(field_of udiv .last_good_revision)" = "$first" ]
    [ "$(cgcorpus replay "$(field_of udiv .id)" --llvm "$first" --json | jq -r .result)" = passes ]
    filler 1
    sweep_at main --keep-builds 2
    [ "$(find cgsweep-state/builds -mindepth 1 | wc -l)" = 2 ]
    run -3 cgcorpus replay "$(field_of udiv .id)" --llvm "$first"
    cgcorpus prune --keep 1
    [ "$(find cgsweep-state/builds -mindepth 1 | wc -l)" = 1 ]
    filler 1
    run -0 sweep_at main --keep-size 100
    [ -z "$(ls cgsweep-state/builds)" ]
}

@test "the copy of a real LLVM runs after its tree is gone" {
    local real=/usr/lib/llvm-$CG_LLVM/bin
    mkdir -p own/{bin,lib}
    cp "$real"/{llc,opt} own/bin
    cp -L "$(ldd "$real/llc" | awk '/libLLVM/ { print $3 }')" own/lib
    cgsweep --llvm own --target avr --opt 0 "$ROOT/examples/vector-shift.ll"
    (($(du -sk cgsweep-state/builds | cut -f 1) * 2 < $(du -sk own | cut -f 1)))
    rm -r own
    run -0 cgcorpus replay "$(cgcorpus bugs --json | jq -r '.[0].id')"
    [[ $output == *cgsweep-state/builds/*reproduces* ]]
    cgcorpus prune --copies
    [ -z "$(ls cgsweep-state/builds)" ]
}
