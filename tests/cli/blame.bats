#!/usr/bin/env bats
# What a reduction keeps, and what it shows to be needless.
load ../common

setup() {
    pin_llvm 22
    in_scratch_folder
    inputs=$BATS_TEST_DIRNAME/../fixtures/blame
}

# reduce FILE...: sweeps the files as written, and leaves their only bug's files in ./out.
reduce() {
    rm -rf state out
    cgsweep --state state -j1 --as-written --timeout 0.5 --no-diagnose "$@" >/dev/null 2>&1
    cgcorpus --state state reduce "$(cgcorpus --state state bugs --all --json | jq -r '.[].id')" -o out
    cat out/reduced.ll
}

# command_is COMMAND
command_is() {
    [ "$(head -1 out/reduced.ll)" = "; RUN: $1 < %s | FileCheck %s" ]
}

@test "a reduction brings in no division by zero" {
    reduce "$inputs/reduce-to-ub.ll"
    grep -q 'urem i128 %a, 65' out/reduced.ll
    run ! grep -E 'mcpu|global-isel|-O3|optsize' out/reduced.ll
}

@test "strictfp stays on a constrained intrinsic and its function" {
    reduce "$inputs/reduce-strictfp.ll"
    [ "$(grep -cE '(define|call) .*\) #[0-9]' out/reduced.ll)" = 2 ]
    [ "$(grep '^attributes' out/reduced.ll | grep -cv '{ strictfp }')" = 0 ]
}

@test "a function keeps the features that its intrinsic needs" {
    reduce "$inputs/reduce-drops-features.ll"
    grep -q '^define .* #0 {' out/reduced.ll
    grep -qx 'attributes #0 = { "target-features"="+d,+lasx,-lsx" }' out/reduced.ll
}

@test "a CPU becomes the features that matter, as a flag or as an attribute" {
    reduce "$inputs/unknown-cpu.ll"
    command_is 'llc -mtriple=riscv64-unknown-elf -mattr=+v'

    sed 's/ -mattr=+f//; s/strictfp {/strictfp "target-cpu"="sifive-u54" {/' \
        "$inputs/reduce-strictfp.ll" >a.ll
    reduce a.ll
    grep -qE 'RUN: .* -mattr=\+[df] <' out/reduced.ll
    run ! grep sifive out/reduced.ll
}

@test "a scalable vector keeps the features that make it legal, and no others" {
    cat >a.ll <<'END'
; RUN: llc -mtriple=aarch64 -mattr=+sve2p1,+bf16,+i8mm < %s
define <vscale x 4 x i1> @f(ptr %p) {
  %r = load <vscale x 4 x i1>, ptr %p, align 1
  ret <vscale x 4 x i1> %r
}
END
    reduce a.ll
    command_is 'llc -mtriple=aarch64 -mattr=+sve2p1'
}

@test "a calling convention and an odd type go, unless the failure needs them" {
    cat >a.ll <<'END'
; RUN: llc -mtriple=x86_64 -O1 -filetype=obj -verify-machineinstrs < %s
define preserve_allcc <8 x i1> @less(<8 x double> %a, <8 x double> %b) nounwind {
  %r = fcmp olt <8 x double> %a, %b
  ret <8 x i1> %r
}
END
    reduce a.ll
    command_is 'llc -mtriple=x86_64 -verify-machineinstrs'
    grep -q '^define preserve_allcc .*) {' out/reduced.ll

    pin_llvm 19
    cat >a.ll <<'END'
; RUN: llc -mtriple=riscv32 < %s
define fastcc <3 x fp128> @f(<3 x fp128> %a, i333 %n) {
  %b = sitofp i333 %n to fp128
  %c = insertelement <3 x fp128> %a, fp128 %b, i32 0
  %r = call <3 x fp128> @llvm.maximum.v3f128(<3 x fp128> %a, <3 x fp128> %c)
  ret <3 x fp128> %r
}
END
    reduce a.ll
    grep -q 'sitofp i256 %a to float' out/reduced.ll
    run ! grep -E 'fastcc|i333|128| x |maximum' out/reduced.ll
}

@test "each pipeline is reduced to the pass that breaks the IR, and the draft has the complaint" {
    for line in 1 2; do
        sed "${line}b; /RUN:/d" "$inputs/one-bad-pass.ll" >a.ll
        reduce a.ll
        command_is 'opt -passes=instcombine -S'
    done
    grep -qx 'Intrinsic has incorrect return type!' out/issue.md
    run ! grep -E 'crash-on-valid|backend:|triple|/dev/stdin|0x' out/issue.md
}

@test "two passes that break the IR alike are two findings" {
    cgsweep -j1 --as-written "$inputs/opt-merge"
    for id in $(cgcorpus bugs --json | jq -r '.[].id'); do
        cgcorpus show "$id" --json | jq -r '.findings[].module'
    done >modules
    [ "$(sort -u modules | wc -l)" = 2 ]
}

@test "a title names a library function that the failure needs" {
    printf '%s\n' 'declare double @sin(double)' \
        'define double @wave(double %a) { %v = call double @sin(double %a) memory(none)  ret double %v }' >sin.ll
    cgsweep --target avr --opt 2 sin.ll
    cgcorpus bugs | grep -F '[AVR] call to sin has no library call'
}

@test "a title blames the plain operation where its llvm.vp form fails for that one's sake" {
    cat >a.ll <<'END'
define <2 x i32> @f(<2 x i32> %a, <2 x i32> %b, <2 x i1> %mask, i32 %length) {
  %v = call <2 x i32> @llvm.vp.shl.v2i32(<2 x i32> %a, <2 x i32> %b, <2 x i1> %mask, i32 %length)
  ret <2 x i32> %v
}
END
    cgsweep --target avr --opt 2 a.ll
    cgcorpus bugs | grep -F '[AVR] shl <2 x i32>: '
}

@test "sibling operations that crash shared code at one address are one line" {
    for case in fcmp:float:f32:amdgcn-amd-amdhsa fcmps:bfloat:bf16:aarch64; do
        IFS=: read -r name type suffix triple <<<"$case"
        cat >"$name.ll" <<END
; RUN: llc -mtriple=$triple < %s
define i1 @f($type %a, $type %b) strictfp {
  %v = call i1 @llvm.experimental.constrained.$name.$suffix($type %a, $type %b, metadata !"oeq", metadata !"fpexcept.strict") strictfp
  ret i1 %v
}
END
    done
    cgsweep --as-written fcmp.ll fcmps.ll
    cgcorpus bugs --json | jq -e 'map(.backends) == [["aarch64", "amdgpu"]] and (.[0].title | contains("f32"))'
}

@test "the backends that were never taught one special intrinsic are one line" {
    cat >a.ll <<'END'
define void @f(ptr %trampoline, ptr %frame) {
  call void @llvm.init.trampoline(ptr %trampoline, ptr @nested, ptr %frame)
  ret void
}
declare void @nested(ptr nest)
END
    cgsweep --target arm,systemz,sparc,hexagon --opt 2 a.ll
    cgcorpus bugs --json | jq -e 'map(.backends | length) == [4]'
}
