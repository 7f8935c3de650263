#!/usr/bin/env bats
load ../common
load ../static-llvm

setup() {
    needs_llvm "$CG_LLVM"
    llvm=/usr/lib/llvm-$CG_LLVM
    in_scratch_folder
    write_segfault
}

@test "a static build gets the fast path, once, and names for its internal frames" {
    [ -f "$llvm/lib/libLLVMCore.a" ] || skip "LLVM $CG_LLVM's static libraries are not installed"
    static_llvm "$PWD/my tree"
    run -0 cgsweep --llvm "my tree" --target mips --isel global --opt 0 -j 1 spin.ll
    [[ $output == *"linking a library"* && $output != *slower* ]]
    run -0 cgcorpus doctor --llvm "my tree"
    [[ $output == *"on the fast path"* && $output != *linking* ]]
    [[ $(cgcorpus bugs --json | jq -r '.[0].title') == *MipsRegisterBankInfo::* ]]
}

@test "a static build with hidden backends gets the fast path, with its GC printers" {
    [ -f "$llvm/lib/libLLVMCore.a" ] || skip "LLVM $CG_LLVM's static libraries are not installed"
    static_llvm "$PWD/tree"
    hide_backends "$PWD/tree" X86 Mips
    readelf -sW tree/lib/libLLVMX86Info.a | grep 'HIDDEN .* LLVMInitializeX86TargetInfo'
    run -0 cgsweep --llvm tree --raw --target x86_64 --target mips -j 1 "$ROOT/tests/fixtures/as-llc/gc-printer.ll"
    [[ $output == *"Outcomes: 8 ok"* && $output == *Rechecked* && $output != *slower* ]]

    # llc has this backend, but no archive does.
    run -0 cgsweep --llvm tree --target avr --opt 0 -j 1 spin.ll
    [[ $output == *"avr: the library lacks a backend"* && $output == *"Outcomes: 1 ok"* ]]

    # A library that was put there, by an earlier release or a checkout, matches no recipe.
    echo planted | tee cgsweep-state/cache/*/libLLVM-*.so
    run -0 cgcorpus doctor --llvm tree
    [[ $output == *"linking a library"*"on the fast path"* ]]
}

@test "every job goes through a wrapper" {
    let_tools_write_here
    mkdir -p tree/bin
    ln -s "$llvm/bin/opt" tree/bin
    printf '#!/bin/sh\necho "$*" >>"%s/calls"\nexec %s/bin/llc "$@"\n' "$PWD" "$llvm" >tree/bin/llc
    chmod +x tree/bin/llc
    run -0 cgsweep --llvm tree --target riscv --opt 1 -j 1 spin.ll
    [[ $output == *"is a wrapper"* ]]
    grep -q riscv64 calls
}

@test "an LLVM is found in a folder of PATH whose name looks like a pattern" {
    mkdir 'tools[1]'
    printf '#!/bin/sh\n%s/bin/llc --version | sed "s/version [0-9]*/version 97/"\n' "$llvm" >'tools[1]/llc'
    chmod +x 'tools[1]/llc'
    PATH="$PWD/tools[1]:$PATH" run -3 cgcorpus doctor --llvm 98
    [[ $output == *"97 ($PWD/tools[1]/llc)"* ]]
}

@test "doctor passes a working set-up and leaves nothing behind" {
    run -0 cgcorpus doctor --llvm "$CG_LLVM"
    [[ $output == *"on the fast path, no assertions"* && $output == *"Ready to sweep."* ]]
    [ ! -e cgsweep-state ]
}

@test "doctor names every fault that stops a sweep" {
    echo "variant" >table
    run -3 cgcorpus doctor --llvm 98 --state spin.ll --target-table table
    [[ $output == *"LLVM 98 is not installed; found LLVM"* ]]
    [[ $output == *"table:1: "* && $output == *"choose another --state"* ]]
    run -3 cgcorpus doctor --llvm "$CG_LLVM" --redis "unix://$PWD/absent.sock"
    [[ $output == *"cannot be reached"* ]]
}

@test "a user's table adds a target" {
    echo "default riscv32-unknown-elf::+m" >table
    cgsweep --llvm "$CG_LLVM" --target riscv --target-table table --opt 0 -j 1 spin.ll
    [[ $(cgcorpus results | jq -r .triple) == riscv32-* ]]
}

@test "on a build with symbols, llvm-symbolizer runs for a replay but not in a sweep" {
    let_tools_write_here
    static_llvm "$PWD/tree"
    rm tree/lib/*.a
    objcopy --add-symbol internal=.text:0,function,local tree/bin/llc
    printf '#!/bin/sh\necho >>"%s/calls"\nsleep 1.5\nexec %s/bin/llvm-symbolizer "$@"\n' "$PWD" "$llvm" >tree/bin/llvm-symbolizer
    chmod +x tree/bin/llvm-symbolizer
    local job=(--target mips --isel global --opt 0 --timeout 1 -j 1 spin.ll)
    cgsweep --llvm "$CG_LLVM" --state packaged "${job[@]}"
    id=$(cgcorpus bugs --json --state packaged | jq -r '.[0].id')
    cgsweep --llvm tree "${job[@]}"
    [ ! -e calls ]
    cgcorpus show "$id" --json | jq -e '.confirmation == "confirmed" and any(.frames[]; test("RegBankSelect"))'
    [[ $(cgcorpus replay "$id") == *reproduces. ]]
    [ -e calls ]
}
