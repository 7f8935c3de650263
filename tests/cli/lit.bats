#!/usr/bin/env bats
# What lit's rules make of a test.
load ../common

setup() {
    in_scratch_folder
    needs_llvm "$CG_LLVM"
    INPUTS=$BATS_TEST_DIRNAME/../fixtures/inputs
    variant xfail.ll 'RUN: llc -mtriple=avr %s -o -' 'XFAIL: *'
}

# variant NAME DIRECTIVE...: a module that fails on AVR, under these directives.
variant() {
    {
        printf '; %s\n' "${@:2}"
        failing_function rotate
    } >"$1"
}

@test "written commands follow XFAIL, REQUIRES and split-file" {
    variant needs-asserts.ll 'RUN: llc -mtriple=avr %s' 'REQUIRES: asserts'
    variant reads-a-file.ll 'RUN: llc -mtriple=avr -basic-block-sections=%t %s'
    cgsweep --llvm "$CG_LLVM" --as-written -j 1 --fail-on new ./*.ll
    cgcorpus results | jq -r '.reason // .outcome' | sort >reasons
    diff reasons - <<<$'REQUIRES or UNSUPPORTED rules out this LLVM\nfatal\nno usable llc or opt command'

    cp "$INPUTS/split-file.ll" .
    run -1 cgsweep --llvm "$CG_LLVM" --as-written -j 1 --fail-on new split-file.ll
    cgcorpus results | jq -r '"\(.module) \(.outcome)"' | sort >outcomes
    diff outcomes - <<<$'split-file.ll/one.ll ok\nsplit-file.ll/two.ll fatal'
}

@test "the matrix expects the failure that a test asks for, and no other" {
    variant not.ll 'RUN: not --crash llc -mtriple=avr %s'
    cgsweep --llvm "$CG_LLVM" --target avr --opt 2 -j 1 --fail-on new not.ll xfail.ll
    cgcorpus bugs --all --json | jq -e 'length == 1 and .[0].modules == 2 and .[0].verdict == "gap"'

    variant other.ll 'RUN: not llc -mtriple=avr -start-before=nothing %s'
    run -1 cgsweep --llvm "$CG_LLVM" --target avr --opt 2 -j 1 --fail-on new other.ll
}

@test "a command that names no target runs for the host, whatever the module or other commands suggest" {
    printf '%s\n' '; RUN: llc %s' '; RUN: llc -mtriple=powerpc64 %s' 'define void @f(ppc_fp128 %x) {' \
        '  ret void' '}' >two.ll
    cgsweep --llvm "$CG_LLVM" --as-written -j 1 two.ll
    cgcorpus results | jq -se --arg host "$(uname -m)" 'map(select(.command == "llc").triple | startswith($host)) == [true]'
}
