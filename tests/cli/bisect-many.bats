#!/usr/bin/env bats
# Bisecting twenty bugs at once, in seeded histories. CG_SEED draws others.
load ../common
load ../scripted-history

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export REVISION=''
}

# bisects_within BUILDS [FLAG...]
bisects_within() {
    sweep_at swept --no-diagnose
    bisect --range Begin..main "${@:2}" 2>log
    answers_are_true
    built_nothing_twice
    echo "$(wc -l <builds) builds"
    (($(wc -l <builds) <= $1))
}

@test "twenty bugs from twenty commits in 2,000 take at most 160 builds" {
    seeded_history "${CG_SEED:-1}" 2000 20 20
    bisects_within 160
}

@test "twenty bugs from three commits take at most 35, and are listed by commit" {
    seeded_history "${CG_SEED:-2}" 2000 3 20
    bisects_within 35
    [ "$(cgcorpus bugs --json | jq -r '.[].first_bad_commit' | uniq | wc -l)" = 3 ]
}

@test "merges, reverts and broken stretches change no answer, also with several builders" {
    seeded_history "${CG_SEED:-3}" 400 6 8 hard
    grep -qv 'null$' truth
    bisects_within 120 --builders 3
    run ! grep -Ff <(git -C repo log --format=%H --grep=Documents) builds
}
