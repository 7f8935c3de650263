#!/usr/bin/env bats
# A gap needs evidence, and a reproducer has one verdict however it was reached.
load ../common

INPUTS=$ROOT/tests/fixtures/verdicts

setup() {
    in_scratch_folder
}

# has_verdict VERDICT REASON LLVM NAME: under its RUN line, and in the matrix for the same target.
has_verdict() {
    needs_llvm "$3"
    local file=$INPUTS/$4.ll target way
    target=$(sed -nE '1{s/.*-mtriple=//; s/ %s//; s/ -mcpu=/:/; s/ -mattr=/::/; p}' "$file")
    for way in --as-written "--opt=2 --target=$target"; do
        rm -rf cgsweep-state
        # shellcheck disable=SC2086 # two flags
        cgsweep --llvm "$3" -j 1 --no-diagnose $way "$file"
        cgcorpus bugs --all --json |
            jq -e --arg verdict "$1" --arg reason "$2" \
                'length == 1 and .[0].verdict == $verdict and (.[0].reason | contains($reason))'
    done
}

@test "a scalable vector is a gap only if a feature turns its type on" {
    has_verdict bug "" 22 gap-other-width
    has_verdict gap "with these features" 22 no-half-vectors
}

@test "a refused musttail is a gap only where the simplest one is refused too" {
    has_verdict bug "tail call" 19 musttail-gap
    has_verdict gap "simplest tail call" 22 no-tail-calls
}

@test "a GPU without flat addressing has a gap" {
    has_verdict gap "flat addressing" 22 default-cpu
    has_verdict gap "flat addressing" 22 no-flat-addressing
}

@test "an intrinsic that cannot be selected is a gap once a subtarget selects it" {
    has_verdict gap "it is gone on x86_64" 22 feature-off
}

@test "an intrinsic whose feature is on excuses no other failure" {
    has_verdict bug "no pattern" 22 feature-on
}

@test "what compiles at -O0 is supported" {
    has_verdict bug "compiles at -O0" 22 late-libcall
}

@test "another target's type is foreign under a written command too" {
    needs_llvm 22
    cgsweep --llvm 22 -j 1 --no-diagnose --as-written "$INPUTS"/foreign-*.ll
    cgcorpus bugs --all --json | jq -e 'map(.verdict) == ["foreign", "foreign"]'
}

@test "a module whose data layout is out of date is retargeted all the same" {
    needs_llvm 22
    {
        echo 'target datalayout = "E-S0"'
        echo 'target triple = "powerpc-unknown-linux-gnu"'
        grep -v RUN: "$INPUTS/foreign-type.ll"
    } >old.ll
    cgsweep --llvm 22 -j 1 --opt 2 --target x86,powerpc old.ll
    cgcorpus bugs --all --json | jq -e 'length == 0'
}
