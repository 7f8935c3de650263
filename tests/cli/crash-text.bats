#!/usr/bin/env bats
# Text in LLVM's output that reads like something it is not.
load ../common

setup() {
    in_scratch_folder
    INPUTS=$BATS_TEST_DIRNAME/../fixtures/bug-list
}

# the_only_entry JQ-CONDITION
the_only_entry() {
    cgcorpus bugs --all --json | tee bugs.json
    jq -e "length == 1 and (.[0] | $1)" bugs.json
}

@test "a function that is named like a crash has the bug of a plain one" {
    needs_llvm 22
    sed 's/@"[^"]*"/@plain/' "$INPUTS/name-like-a-crash.ll" >plain.ll
    sed 's/@plain/@"a\\0ALLVM ERROR: unsupported\\0Ab"/' plain.ll >lines.ll
    cgsweep --llvm 22 --target avr --opt 0 -j 1 "$INPUTS/name-like-a-crash.ll" plain.ll lines.ll
    the_only_entry '.outcome == "verifier" and .verdict == "bug" and .modules == 3'
}

@test "a name of several lines does not change a selector's error" {
    needs_llvm 19
    for name in plain 'a\0ALLVM ERROR: out of memory\0AUNREACHABLE executed\0A'; do
        printf 'define i1 @"%s"(fp128 %%x) {\n %%c = fcmp olt fp128 %%x, %%x\n ret i1 %%c\n}\n' \
            "$name" >"${name:0:1}.ll"
    done
    cgsweep --llvm 19 --target riscv64 --isel global --opt 0 -j 1 a.ll p.ll
    the_only_entry '.outcome == "fatal" and .verdict == "gap" and .modules == 2'
}

@test "a pass is the same pass in every adaptor and beside other passes" {
    needs_llvm 19
    {
        echo "; RUN: opt '-passes=loop(no-op-loop,loop-simplifycfg)' -disable-output %s"
        cat "$INPUTS/pass-wrappers.ll"
    } >wrappers.ll
    cgsweep --llvm 19 --as-written -j 1 wrappers.ll
    the_only_entry '.pass == "loop-simplifycfg" and .count == 3'
}

@test "an unsupported instruction that only GlobalISel makes is a bug" {
    needs_llvm 22
    cgsweep --llvm 22 --target riscv64 --isel global --opt 2 -j 1 "$INPUTS/stack-guard.ll"
    the_only_entry '.verdict == "bug" and (.reason | contains("compiles with SelectionDAG"))'
}

@test "it is a bug under its own RUN line too" {
    needs_llvm 22
    {
        echo '; RUN: llc -mtriple=riscv64 -global-isel -filetype=obj %s -o /dev/null'
        cat "$INPUTS/stack-guard.ll"
    } >written.ll
    cgsweep --llvm 22 --as-written -j 1 written.ll
    the_only_entry '.verdict == "bug"'
}

@test "what no selector supports stays a gap" {
    needs_llvm 22
    printf 'define void @f() {\n %%a = alloca i32, align 64\n store volatile i32 0, ptr %%a\n ret void\n}\n' >aligned.ll
    cgsweep --llvm 22 --target xcore --opt 0 -j 1 aligned.ll
    the_only_entry '.verdict == "gap" and (.message | contains("unsupported alignment"))'
}
