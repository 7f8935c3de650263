#!/usr/bin/env bats
# shellcheck disable=SC2016  # MIR writes its registers with a $
# MIR as an input, and as the result of a reduction.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
}

@test "MIR in files, reports and pipes runs under its own commands" {
    mkdir corpus
    cp "$ROOT/tests/fixtures/inputs/mir.md" corpus
    sed '/```/d; s/x9/x1/; s/^  bb.0:/&\n    liveins: $x1/; s/$/\r/' corpus/mir.md >corpus/good.mir
    sed '/```/d; s/COPY/COPZ/' corpus/mir.md >corpus/typo.mir
    cat >corpus/pipe.ll <<'IR'
; RUN: llc -mtriple=aarch64 -stop-after=finalize-isel %s -o %t.mir
; RUN: llc -mtriple=aarch64 -run-pass=machine-cse %t.mir -o -
define void @f() {
  ret void
}
IR
    cgsweep --llvm "$CG_LLVM" --as-written -j 1 corpus
    run -0 jq -r '"\(.module) \(.outcome)"' <(cgcorpus results)
    [ "$(sort <<<"$output" | xargs)" = "corpus/good.mir ok corpus/mir.md verifier corpus/pipe.ll ok corpus/pipe.ll ok corpus/typo.mir invalid" ]
    id=$(cgcorpus bugs --json | jq -r '.[].id')
    [ "$(cgcorpus replay "$id" --json | jq -r .result)" = same ]

    run -0 cgcorpus reduce "$id"
    [[ $output == *'# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s | FileCheck %s'* ]]
    [[ $output == *COPY* && $output != *RET_ReallyLR* ]]

    cgsweep --llvm "$CG_LLVM" --target x86 --opt 0 -j 1 corpus/good.mir || true
    [ "$(cgcorpus results | jq -r .reason)" = 'MIR, which runs only with --as-written' ]
}

@test "a bug in a machine pass gives a test of that pass alone" {
    write_segfault
    cgsweep --llvm "$CG_LLVM" --target mipsel --isel global --opt 0 -j 1 spin.ll
    cgcorpus reduce --all -o bugs
    pass=$(grep -oEm 1 'reg-?bank-?select' bugs/*/reduced.mir)
    [ "$(head -1 bugs/*/reduced.mir)" = "# RUN: llc -mtriple=mipsel -run-pass=$pass -o - %s | FileCheck %s" ]
    run ! grep -E 'define|frameInfo' bugs/*/reduced.mir
    grep -q "^llc .*-run-pass=$pass.* < reduced.mir" bugs/*/issue.md
    LLVM_DISABLE_SYMBOLIZATION=1 run -139 "llc-$CG_LLVM" -mtriple=mipsel -run-pass="$pass" -o - bugs/*/reduced.mir
    [[ $output == *"Running pass 'RegBankSelect'"* ]]
}
