#!/usr/bin/env bats
# What a target supports, and what it is called, is asked of the LLVM at hand.
load ../common

setup() {
    needs_llvm 22
    in_scratch_folder
    mkdir corpus
}

# module NAME: writes standard input as a module for x86-64.
module() {
    { echo 'target triple = "x86_64-unknown-linux-gnu"' && cat; } >"corpus/$1.ll"
}

write_stack_map() {
    module stack-map <<'EOF'
declare void @llvm.experimental.stackmap(i64, i32, ...)
define void @f(i64 %a) {
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 %a)
  ret void
}
EOF
}

write_ghc() {
    module ghc <<'EOF'
define ghccc void @f(ptr %next) {
  tail call ghccc void %next(ptr null)
  ret void
}
EOF
}

write_statepoint() {
    module statepoint <<'EOF'
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
define void @f(ptr %g) gc "statepoint-example" {
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
    i64 0, i32 0, ptr elementtype(void ()) %g, i32 0, i32 0, i32 0, i32 0)
  ret void
}
EOF
}

# wrap TOOL: makes tree/ an LLVM 22 whose TOOL first runs the script on standard input.
wrap() {
    let_tools_write_here
    mkdir -p tree/bin
    printf '#!/bin/bash\ncd %q\n%s\nexec %s-22 "$@"\n' "$PWD" "$(cat)" "$1" >"tree/bin/$1"
    for tool in llc opt; do
        [ -e "tree/bin/$tool" ] || printf '#!/bin/sh\nexec %s-22 "$@"\n' "$tool" >"tree/bin/$tool"
        chmod +x "tree/bin/$tool"
    done
}

# outcomes MODULE: the architecture and outcome of each of its jobs.
outcomes() {
    cgcorpus results | jq -rs --arg name "corpus/$1.ll" '
        map(select(.module == $name) | (.triple | split("-")[0]) + ":" + .outcome) | sort | join(" ")'
}

assert_no_findings() {
    [ "$(cgcorpus bugs --all --json | jq length)" -eq 0 ]
}

@test "RISC-V and LoongArch get the constructs that LLVM 22 has for them" {
    write_stack_map
    write_statepoint
    write_ghc
    cgsweep --llvm 22 --target riscv,loongarch --opt 2 corpus
    [ "$(outcomes ghc)" = "loongarch64:ok riscv64:ok" ]
    [ "$(outcomes statepoint)" = "loongarch64:ok riscv64:ok" ]
    # LoongArch passes a stack map by when it writes assembly, and cannot encode it.
    run ! llc-22 -mtriple=loongarch64 -filetype=obj -o /dev/null corpus/stack-map.ll
    [ "$(outcomes stack-map)" = "loongarch64:skipped riscv64:ok" ]
    assert_no_findings
}

@test "an older LLVM skips what it lacks, and says why" {
    needs_llvm 15
    write_stack_map
    write_statepoint
    cgsweep --llvm 15 --target riscv,aarch64 --opt 2 corpus
    [ "$(outcomes stack-map)" = "aarch64:ok riscv64:skipped" ]
    [ "$(outcomes statepoint)" = "aarch64:ok riscv64:skipped" ]
    cgcorpus results |
        jq -se 'map(select(.outcome == "skipped").reason | test("intrinsic")) == [true, true]'
    assert_no_findings
}

@test "a backend that passes a stack map by without making one does not have them" {
    write_stack_map
    cgsweep --llvm 22 --target nvptx,webassembly,lanai --opt 2 corpus
    [ "$(outcomes stack-map)" = "lanai:skipped nvptx64:skipped wasm32:skipped" ]
}

@test "a backend that loops on a probe does not have the construct" {
    needs_llvm 15
    module return <<'EOF'
declare ptr @llvm.addressofreturnaddress.p0()
define ptr @f() {
  %p = call ptr @llvm.addressofreturnaddress.p0()
  ret ptr %p
}
EOF
    cgsweep --llvm 15 --target msp430,aarch64 --opt 2 -j 1 corpus
    [ "$(outcomes return)" = "aarch64:ok msp430:skipped" ]
    assert_no_findings
}

@test "support goes by a target's features too" {
    write_ghc
    cgsweep --llvm 22 --target riscv64-unknown-elf --target riscv64-unknown-elf::+d --opt 2 -j 1 corpus
    cgcorpus results | jq -se 'map(.features + ":" + .outcome) | sort == ["+d:ok", ":skipped"]'
}

@test "a patchpoint gets room for another target's call" {
    module patchpoint <<'EOF'
declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)
define void @f() {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(
    i64 1, i32 15, ptr inttoptr (i64 244837814094590 to ptr), i32 0)
  ret void
}
EOF
    cgsweep --llvm 22 --target riscv,aarch64,powerpc --opt 2 corpus
    [ "$(outcomes patchpoint)" = "aarch64:ok powerpc64le:ok riscv64:ok" ]
}

@test "a function that breaks a target's rules for ghccc is a gap" {
    module value <<'EOF'
define ghccc i64 @f() {
  ret i64 0
}
EOF
    cgsweep --llvm 22 --target riscv --opt 2 corpus
    cgcorpus bugs --all --json | jq -e 'map(.verdict) == ["gap"]'
}

@test "an out-of-tree backend is asked like any other, and only once" {
    wrap llc <<'EOF'
[ "$1" = --version ] || ! grep -q 'ghccc void @probe' /dev/stdin || echo >>asked
set -- "${@/#-mtriple=toy*/-mtriple=aarch64}"
EOF
    write_ghc
    sed 's/@f/@g/' corpus/ghc.ll >corpus/other.ll
    cgsweep --llvm tree --target toy-unknown-elf --opt 0,2 -j 1 corpus
    [ "$(outcomes ghc)" = "toy:ok toy:ok" ]
    [ "$(wc -l <asked)" -eq 1 ]
}

@test "a probe that is slow, or short of memory, skips nothing" {
    wrap llc <<'EOF'
if [ "$1" != --version ] && grep -q @probe /dev/stdin; then
    ! grep -q ghccc /dev/stdin || { touch slept && sleep 1; }
    ! grep -q stackmap /dev/stdin || { echo 'LLVM ERROR: out of memory' | tee starved >&2 && exit 1; }
fi
EOF
    write_ghc
    write_stack_map
    cgsweep --llvm tree --target riscv --opt 2 -j 1 corpus
    [[ -e slept && -e starved ]]
    [ "$(outcomes ghc) $(outcomes stack-map)" = "riscv64:ok riscv64:ok" ]
    assert_no_findings
}

@test "a module for amdgpu9.00 is AMDGPU's own, whichever name llc lists" {
    cat >corpus/local.ll <<'EOF'
; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa < %s
define i32 @f(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p
  ret i32 %v
}
EOF
    cgsweep --llvm 22 --target amdgpu,x86 --opt 2 corpus
    [ "$(outcomes local)" = "amdgcn:ok amdgpu9.00:skipped x86_64:skipped" ]
    wrap llc <<'EOF'
[ "$1" != --version ] ||
    { llc-22 --version | sed '/^    [^ ]* *- /{s/amdgcn/amdgpu/; /amdgpu\|x86/!d}' && exit; }
set -- "${@/#-mtriple=amdgpu9.00/-mtriple=amdgcn}"
EOF
    run -0 cgsweep --llvm tree --opt 2 --dry-run corpus
    [[ $output == *amdgcn-amd-amdhsa:gfx900* ]]
    cgsweep --state trunk --llvm tree --target amdgpu --target amdgpu9.00-amd-amdhsa:gfx900 --opt 2 corpus
    [ "$(CGSWEEP_STATE=trunk outcomes local)" = "amdgcn:ok amdgpu9.00:ok amdgpu9.00:ok" ]
}

@test "a module whose triple opt does not know is retargeted on both engines" {
    cat >corpus/local.ll <<'EOF'
target triple = "amdgpu9.00-amd-amdhsa"
define amdgpu_kernel void @f(ptr addrspace(3) %p) {
  store i32 0, ptr addrspace(3) %p
  ret void
}
EOF
    for engine in fast tools; do
        cgsweep --state "$engine" --llvm 22 --engine "$engine" --target amdgpu,x86 --opt 2 corpus
        [ "$(CGSWEEP_STATE=$engine outcomes local)" = "amdgcn:ok amdgpu9.00:skipped x86_64:skipped" ]
    done
}

wrap_opt_without_size_levels() {
    wrap opt <<'EOF'
if [[ $* =~ [-\<]O([sz]) ]]; then
    echo "LLVM ERROR: The optimization level \"O${BASH_REMATCH[1]}\" is no longer supported." \
        "Use O2 in conjunction with the optsize attribute instead." >&2
    kill -ABRT $$
fi
[[ $* != *'default<O2>'* ]] || grep -o 'minsize optsize\|optsize' /dev/stdin >>attributes
EOF
}

@test "without default<Os>, the preset runs O2 on functions marked for size, and says so" {
    wrap_opt_without_size_levels
    module plain <<<'define void @f() { ret void }'
    echo 'omit *' >table
    run -0 cgsweep --llvm tree --preset deep --target-table table --target xcore --isel default \
        --opt 2 corpus
    [[ $output == *"changed 1 dead configuration"*"(default<Os>)"*"swept at O2, with size attributes"* ]]
    cgcorpus results | jq -se '
        map(select(.passes | test("^default")) | .passes + .opt + ":" + .outcome) | sort ==
        ["default<O1>:ok", "default<O2>:ok", "default<O2>s:ok", "default<O2>z:ok", "default<O3>:ok"]'
    [ "$(sort -u attributes | paste -sd,)" = "minsize optsize,optsize" ]
    assert_no_findings
}

@test "a test that asks for a lost size level is no bug" {
    wrap_opt_without_size_levels
    printf '; RUN: opt -Os -S %%s\ndefine void @f() {\n  ret void\n}\n' >corpus/size.ll
    cgsweep --llvm tree --as-written corpus
    cgcorpus bugs --all --json | jq -e 'map(.verdict) == ["invalid"]'
}

@test "module asm that names a CPU stays with its own backend" {
    command -v llc-23 >/dev/null || skip "LLVM 23 is not in Debian 12"
    cgsweep --llvm 23 --opt 2 "$ROOT/tests/fixtures/missed/module-asm.ll"
    cgcorpus results | jq -se 'length > 15 and all(.outcome == "ok")'
}
