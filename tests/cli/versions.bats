#!/usr/bin/env bats
# The oldest and the newest LLVM: their flags, their IR and their pass managers.
load ../common

setup() {
    in_scratch_folder
}

# needs_at_least MAJOR
needs_at_least() {
    needs_llvm "$CG_LLVM"
    ((CG_LLVM >= $1)) || skip "the LLVM under test is older than $1"
}

@test "LLVM 14 is swept with either kind of pointer, and its commands run as shown" {
    needs_llvm 14
    cp "$ROOT/examples/mask-store.ll" opaque.ll
    sed 's/\bptr\b/<4 x i1>*/' opaque.ll >typed.ll
    cgsweep --llvm 14 --target hexagon --opt 2 -j 1 typed.ll
    cgsweep --llvm 14 --target hexagon --opt 2 -j 1 opaque.ll
    cgcorpus bugs --json | jq -e 'map({id, modules}) == [{id: "c2d653e573", modules: 2}]'
    cgcorpus diff 1 2 --json | jq -e '.same | length == 1'
    cgcorpus reduce c2d653e573 -o out
    LLVM_DISABLE_SYMBOLIZATION=1 run -134 out/repro.sh
    [[ $output == *PTRUE* ]]
}

@test "a newer LLVM's bug is replayed on LLVM 14" {
    needs_llvm 14 19
    cgsweep --llvm 19 --target hexagon --opt 2 -j 1 "$ROOT/examples/mask-store.ll"
    cgcorpus replay c2d653e573 --llvm 14 --json |
        jq -e '.result == "same" and (.command | contains("-opaque-pointers"))'
}

@test "what LLVM 23 and later print is replayed on 22" {
    needs_at_least 23
    needs_llvm 22
    "opt-$CG_LLVM" -S -o printed.ll <<'EOF'
target triple = "msp430"
module asm "nop"
module asm "nop"
@floats = global {half, float, double, fp128} {half +inf, float f0x3DCCCCCD, double +qnan, fp128 0.1}
define void @f() denormal_fpenv(preservesign) {
  fence seq_cst
  ret void
}
EOF
    run ! opt-22 -disable-output printed.ll
    cgsweep --llvm "$CG_LLVM" --target msp430 --opt 2 -j 1 printed.ll
    cgcorpus replay b595f3f93c --llvm 22 --json | jq -e '.result == "same"'
}

@test "the new pass manager's bugs have the legacy ids, and are narrowed to a pass" {
    needs_at_least 24
    needs_llvm 22
    printf '%s\n' 'define i64 @f(ptr %a) {' '  %v = va_arg ptr %a, i64' '  ret i64 %v' '}' >list.ll
    printf '%s\n' 'define void @f() {' '  fence seq_cst' '  ret void' '}' >fence.ll
    local job=(--target lanai --opt 2 --verify -j 1 list.ll fence.ll) id=84a3feb4c3
    cgsweep --state older --llvm 22 "${job[@]}"
    cgsweep --llvm "$CG_LLVM" --engine tools "${job[@]}"
    diff <(cgcorpus results --state older | jq -r '.module + .bug' | sort) \
        <(cgcorpus results | jq -r '.module + .bug' | sort)
    cgcorpus replay "$id" --state older --llvm "$CG_LLVM" --json | jq -e '.result == "same"'
    cgcorpus reduce "$id" -o out
    grep -q 'RUN: .*-run-pass=lanai-mem-alu-combiner' out/reduced.mir
    cgcorpus replay "$id" --llvm 22 --json | jq -e '.result == "same"'
}
