#!/usr/bin/env bats
# The runner against the stock tools: it gives their results, and where it does not, that is seen.
load ../common

AS_LLC=$ROOT/tests/fixtures/as-llc

setup() {
    needs_llvm 19
    in_scratch_folder
}

# altered_llvm C-SOURCE: makes ./tree, whose tools are LLVM 19's, but whose library has the
# functions of C-SOURCE in place of LLVM's own.
altered_llvm() {
    local llvm=/usr/lib/llvm-19 tool
    mkdir -p tree/bin tree/lib
    cc -shared -fPIC -xc - -xnone -o tree/lib/libLLVM-altered.so \
        -Wl,--no-as-needed "$llvm/lib/libLLVM.so.19.1" <<<"$1"
    for tool in llc opt; do
        cc -xc - -o "tree/bin/$tool" -Ltree/lib -Wl,--no-as-needed -lLLVM-altered \
            -Wl,-rpath,"$PWD/tree/lib" <<EOF
#include <unistd.h>
int main(int argc, char **argv) { argv[0] = "tool"; return execv("$llvm/bin/$tool", argv); }
EOF
    done
}

# write_failing COUNT: modules on which llc stops with a fatal error for AArch64, and passes for x86.
write_failing() {
    local i
    mkdir corpus
    for ((i = 0; i < $1; i++)); do
        sed "s/@f/@f$i/" "$AS_LLC/code-model.ll" >"corpus/$i.ll"
    done
}

outcomes() {
    cgcorpus results "$@" | jq -r .outcome | sort | uniq -c | xargs
}

results_of() {
    cgcorpus --state "$1" results | jq -c '{"module", triple, opt, passes, outcome, bug}'
}

@test "the module's code model and the triple's defaults count, as under llc" {
    local major
    for major in 15 16 19 22; do
        command -v "llc-$major" >/dev/null || continue
        cgsweep --state "$major" --llvm "$major" --raw --target native -j 1 \
            "$AS_LLC/code-model.ll" "$AS_LLC/aix-data-sections.ll"
        [ "$(outcomes --state "$major")" = "8 fatal" ]
    done
}

@test "pass jobs keep a module's data layout, as under opt" {
    local major job=(--raw --target avr --opt 2 --passes instcombine -j 1 "$AS_LLC/opt-layout.ll" bare.ll)
    grep -v '^target' "$AS_LLC/opt-layout.ll" >bare.ll
    for major in 15 19; do
        command -v "llc-$major" >/dev/null || continue
        cgsweep --state "fast$major" --llvm "$major" "${job[@]}"
        cgsweep --state "tools$major" --llvm "$major" --engine tools "${job[@]}"
        diff <(results_of "fast$major") <(results_of "tools$major")
        results_of "fast$major" | jq -es 'any(.passes != "" and (.module | test("opt-layout")) and .outcome == "ok")'
    done
}

@test "the sample catches a runner that hides failures, and its configuration moves to the tools" {
    altered_llvm 'int LLVMRunPassManager(void *manager, void *module) { return 0; }'
    write_failing 20
    run -0 cgsweep --llvm tree --raw --target aarch64 --opt 0 -j 1
    [[ $output == *"now go through the tools: llc -mtriple=aarch64"* && $output == *"disagreements (stored"* ]]
    [ "$(outcomes)" = "20 fatal" ]
    cgcorpus report --format json | jq -e '.totals.disagreements >= 3 and
        any(.notices[]; .kind == "disagreements")'

    # The move is kept, also by an export.
    cgcorpus export -o state.cgx
    cgcorpus --state copy restore state.cgx
    run -0 cgsweep --state copy --llvm tree --raw --target aarch64 --opt 0 -j 1 --force
    [[ $output == *"20 fatal"* && $output != *Rechecked* ]]
}

@test "--engine tools takes no result from a runner" {
    altered_llvm 'int LLVMRunPassManager(void *manager, void *module) { return 0; }'
    write_failing 3
    local job=(--llvm tree --raw --target aarch64 --opt 0 -j 1)
    # Too short a limit for a sample.
    cgsweep "${job[@]}" --timeout 0.4
    [ "$(outcomes)" = "3 ok" ]
    cgsweep "${job[@]}" --engine tools
    [ "$(outcomes)" = "3 fatal" ]
    run -0 cgsweep "${job[@]}"
    [[ $output == *"3 reused"* ]]
    run -2 cgsweep "${job[@]}" --engine slow
    [[ $output == *"--engine: 'slow'"* ]]
}

@test "a thread started inside LLVM is named, and the tools do that job" {
    altered_llvm '#include <pthread.h>
        int LLVMWriteBitcodeToMemoryBuffer(void *m) { pthread_t t; return pthread_create(&t, 0, 0, 0); }'
    write_failing 1
    run -0 cgsweep --llvm tree --target x86_64 --opt 0 --passes sroa -j 1
    [[ $output == *"some jobs go through llc and opt"*"LLVM starts a thread"* ]]
    [ "$(outcomes)" = "2 ok" ]
}

@test "a library that the runner cannot use is named, and the tools sweep" {
    altered_llvm '#include <pthread.h>
        int LLVMRunPassManager(void *p, void *m) { pthread_t t; return pthread_create(&t, 0, 0, 0); }'
    write_failing 1
    run -0 cgcorpus doctor --llvm tree
    [[ $output == *"compiles through llc"*"LLVM starts a thread"*"Ready to sweep."* ]]

    # A release that needs a function which this library lacks.
    altered_llvm 'void LLVMGetVersion(unsigned *major) { *major = 22; }'
    run -0 cgcorpus doctor --llvm tree
    [[ $output == *"it lacks llvm::RuntimeLibraryInfoWrapper"* ]]
    run -0 cgsweep --llvm tree --raw --target aarch64 --opt 0 -j 1
    [[ $output == *"swept through llc and opt"*"it lacks llvm::RuntimeLibraryInfoWrapper"* ]]
    [ "$(outcomes)" = "1 fatal" ]
}

@test "an unoptimized build gets a longer time limit, unless one is given" {
    mkdir -p tree/bin
    # shellcheck disable=SC2016  # for the wrapper to expand
    printf '#!/bin/sh\n[ "$1" != --version ] || echo "  DEBUG build."\nexec llc-19 "$@"\n' >tree/bin/llc
    chmod +x tree/bin/llc
    ln -s /usr/lib/llvm-19/bin/opt tree/bin
    write_failing 1
    cgsweep --llvm tree --target x86_64 --opt 0 -j 1
    cgcorpus report --format json | jq -e '.matrix.timeout_seconds == 200'
    cgsweep --llvm tree --target x86_64 --opt 1 -j 1 --timeout 10
    cgcorpus report --format json | jq -e '.matrix.timeout_seconds == 10'
}
