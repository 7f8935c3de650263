#!/usr/bin/env bats
# A test is compiled as its author meant, and what its target lacks is no bug.
load ../common

setup() {
    needs_llvm 22
    in_scratch_folder
    INPUTS=$ROOT/tests/fixtures/bug-list
    MISSED=$ROOT/tests/fixtures/missed
}

sweep() {
    cgsweep --llvm 22 --opt 2 "$@"
}

# jobs_by FILTER: the latest sweep's jobs, sorted, on one line.
jobs_by() {
    cgcorpus results | jq -r "$1" | LC_ALL=C sort | xargs
}

# write_test FILE COMMAND...
write_test() {
    printf '; RUN: %s < %%s\n' "${@:2}" >"$1"
    printf 'define void @f() {\n  ret void\n}\n' >>"$1"
}

@test "a backend's intrinsics are compiled for the RUN line's target, and not for a row that lacks them" {
    sweep --target riscv,arm "$INPUTS"/{rv32-intrinsic,thumb-space,mve-on-armv7a}.ll
    [ "$(jobs_by 'select(.outcome != "skipped") | .triple + ":" + .features + ":" + .outcome')" = \
        'riscv32:+v:ok thumbv7-linux-gnueabihf::ok thumbv8.1m.main-none-eabihf:+mve:ok' ]
    [ "$(cgcorpus bugs --all --json | jq length)" = 0 ]
}

@test "RUN lines' targets get the matrix's levels and selectors, once, also from an archive" {
    write_test a.ll 'llc -mtriple=i686 -O1' 'llc -mtriple=i686 -O3' 'llc -mtriple=riscv32' \
        'not llc -mtriple=i386' 'llc -mtriple=x86_64-unknown-linux-gnu'
    tar cf tests.tar a.ll
    cgsweep --llvm 22 --target x86 --opt 0,2 --isel dag,fast --verify tests.tar
    [ "$(jobs_by 'select(.triple == "i686") | .opt + .isel')" = '0dag 0fast 2dag 2fast' ]
    [ "$(jobs_by .outcome)" = 'ok ok ok ok ok ok ok ok' ]
    run -0 cgsweep --llvm 22 --target x86 --opt 0,2 --isel dag,fast --verify tests.tar
    [[ $output == *"8 reused"* ]]
}

@test "a RUN line without a triple varies the module's" {
    write_test a.ll 'llc -mattr=+v'
    sed -i '1a target triple = "riscv32"' a.ll
    sweep --target riscv a.ll
    [ "$(jobs_by 'select(.triple == "riscv32") | .features + ":" + .outcome')" = '+v:ok :ok' ]
}

@test "an exact target, or --raw, gets no target from RUN lines" {
    sweep --target riscv64::+m "$INPUTS/rv32-intrinsic.ll"
    [ "$(jobs_by '.triple + ":" + .outcome')" = riscv64:fatal ]
    sweep --target riscv --raw "$INPUTS/rv32-intrinsic.ll"
    [ "$(jobs_by .triple)" = riscv64-unknown-linux-gnu ]
}

@test "targets that are too many, unknown or dead are counted as skipped" {
    write_test many.ll 'llc -mtriple=x86_64 -mcpu='{nocona,core2,haswell,skylake,znver1,znver2}
    sweep --target x86 many.ll
    [ "$(jobs_by 'select(.outcome == "ok") | .cpu')" = 'core2 haswell nocona skylake' ]
    [ "$(cgcorpus results | grep -c 'too many targets')" = 2 ]
    write_test odd.ll 'llc -mtriple=x86_64 -mcpu=i486' 'llc -mtriple=x86_64 -mattr=+nonesuch'
    sweep --target x86 odd.ll
    [ "$(jobs_by .outcome)" = 'ok skipped skipped' ]
    [ "$(cgcorpus bugs --all --json | jq length)" = 0 ]
}

@test "scalable vectors get a vector unit on their own backend" {
    sweep --target aarch64 "$INPUTS/own-sve.ll"
    [ "$(jobs_by '.features + ":" + .outcome')" = '+sve:ok :ok' ]
}

@test "an address space of host IR is foreign to a GPU" {
    sweep --target amdgpu "$INPUTS/address-space-2.ll"
    [ "$(cgcorpus bugs --all --json | jq -r '.[].verdict')" = foreign ]
    { echo 'target triple = "amdgcn-amd-amdhsa"' && cat "$INPUTS/address-space-2.ll"; } >own.ll
    sweep --state own --target amdgpu own.ll
    [ "$(cgcorpus --state own bugs --all --json | jq -r '.[].verdict')" = bug ]
}

@test "a selector that fails at start-up is not swept with a fallback" {
    echo 'default riscv64be-unknown-elf' >table
    write_test a.ll 'llc -mtriple=riscv32be'
    run -0 cgsweep --llvm 22 --target-table table --target all --isel global-fallback --opt 0,2 \
        --verify a.ll
    [[ $output == *"left out 2 dead configurations"*"(riscv64be-unknown-elf; --isel global-fallback)"* ]]
    [ "$(cgcorpus results | grep -c '"riscv')" = 0 ]
}

# The number of findings of each bug, sorted.
findings() {
    local id
    for id in $(cgcorpus bugs --all --json | jq -r '.[].id'); do
        cgcorpus show --json "$id" | jq '.findings | length'
    done | sort | xargs
}

@test "noise and a bug with one message keep a reproducer each" {
    sweep --target x86 "$INPUTS"/{behind-noise,type-checked-load}.ll
    [ "$(findings)" = '1 1' ]
}

@test "portable IR, an extension and a RUN line's target keep a reproducer each" {
    cp "$INPUTS/behind-noise.ll" plain.ll
    { echo '; RUN: llc -mtriple=x86_64 -mattr=+avx < %s' && cat plain.ll; } >test.ll
    sed 's/^  ret/  call void @llvm.x86.sse2.pause()\n&/; $a declare void @llvm.x86.sse2.pause()' \
        "$INPUTS/maximum.ll" >extension.ll
    sweep --target x86 plain.ll test.ll extension.ll "$INPUTS/maximum.ll"
    [ "$(findings)" = '2 2' ]
}

@test "functions of one module that crash alike keep a reproducer each" {
    needs_llvm 15
    cgsweep --llvm 15 --opt 2 --target webassembly "$INPUTS/round-half.ll"
    [ "$(findings)" = 4 ]
}

@test "a module is compiled as it stands, from text or bitcode, raw or not" {
    llvm-as-22 "$MISSED/own-triple.ll" -o own-triple.bc
    run ! llc-22 -o /dev/null own-triple.bc
    for flags in '' --raw; do
        # shellcheck disable=SC2086
        sweep --target powerpc,x86 $flags "$MISSED/own-triple.ll" own-triple.bc
        [ "$(jobs_by 'select(.outcome != "ok") | .triple + ":" + .cpu + ":" + .outcome' |
            grep -o 'powerpc-unknown-linux-musl::signal' | wc -l)" = 2 ]
    done
}

@test "no job is added where the matrix or a RUN line compiles a module as it stands" {
    write_test named.ll 'llc -mtriple=i686-linux'
    echo 'target triple = "i686-unknown-linux"' >>named.ll
    printf 'target triple = "x86_64-pc-linux-gnu"\n@g = global i8 0\n' >usual.ll
    printf 'target triple = "riscv32"\n@g = global i8 0\n' >unswept.ll
    sweep --target x86 named.ll usual.ll unswept.ll
    [ "$(jobs_by 'select(.triple != "x86_64-unknown-linux-gnu") | .module + ":" + .triple')" = named.ll:i686-linux ]
}

@test "a CPU that LLVM lists is kept, and shows whose module it is" {
    sweep --target x86 "$MISSED/cpu-stripped.ll"
    [ "$(jobs_by .outcome)" = fatal ]
    for cpu in znver5 pentium4 cortex-a725 andes-ax45 nonesuch; do
        printf 'define void @f() "target-cpu"="%s" {\n  ret void\n}\n' $cpu >$cpu.ll
    done
    sweep --target native ./*.ll
    [ "$(jobs_by '.module[2:] + ":" + (.triple | split("-")[0]) + ":" + .outcome')" = \
        "andes-ax45.ll:riscv64:ok cortex-a725.ll:aarch64:ok nonesuch.ll:$(uname -m):ok pentium4.ll:i386:ok znver5.ll:x86_64:ok" ]
}

@test "asm with no instruction is compiled for each target that has inline asm" {
    sweep --target aarch64,spirv "$MISSED/portable-asm.ll"
    [ "$(jobs_by .outcome)" = 'signal skipped' ]
    [ "$(cgcorpus bugs --json | jq -r '.[].verdict')" = bug ]
}

@test "a module that only a GPU's default CPU refuses is a gap as it stands" {
    printf '%s\n' 'target triple = "amdgcn"' \
        'define i32 @read(ptr %p) { %r = load i32, ptr %p  ret i32 %r }' >flat.ll
    sweep --target amdgpu flat.ll
    [ "$(jobs_by '.cpu + ":" + .outcome')" = ':fatal gfx900:ok' ]
    [ "$(cgcorpus bugs --all --json | jq -r '.[].verdict')" = gap ]
}
