#!/usr/bin/env bats
# The runner against the stock tools: it gives their results, and where it does not, that is seen.
load ../common
load ../altered-llvm

AS_LLC=$ROOT/tests/fixtures/as-llc

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
}

# replace_functions C-SOURCE. Every job then runs its passes through LLVMRunPassManager.
replace_functions() {
    altered_llvm "$CG_LLVM" llvm::runCodeGenPipeline "$1"
}

# write_failing COUNT: modules on which llc stops with a fatal error for AArch64, and passes for x86.
write_failing() {
    local i
    mkdir corpus
    for ((i = 0; i < $1; i++)); do
        cat >"corpus/$i.ll" <<EOF
declare void @llvm.x86.sse2.pause()
define void @f$i() {
  call void @llvm.x86.sse2.pause()
  ret void
}
EOF
    done
}

outcomes() {
    cgcorpus results "$@" | jq -r .outcome | sort | uniq -c | xargs
}

results_of() {
    cgcorpus --state "$1" results | jq -c '{"module", triple, opt, passes, outcome, bug}'
}

@test "the module's code model and the triple's defaults count, as under llc" {
    local major job=(--raw --target native --opt '0,2' -j 1 "$AS_LLC/code-model.ll" "$AS_LLC/aix-data-sections.ll")
    for major in $(printf '%s\n' 15 22 "$CG_LLVM" | sort -u); do
        command -v "llc-$major" >/dev/null || continue
        cgsweep --state "fast$major" --llvm "$major" "${job[@]}"
        cgsweep --state "tools$major" --llvm "$major" --engine tools "${job[@]}"
        diff <(results_of "fast$major") <(results_of "tools$major")
        ((major > 22)) || [ "$(outcomes --state "fast$major")" = "4 fatal" ]
    done
}

@test "without any one C++ function, or all, a sweep says what it lost, agrees with llc, and grows" {
    local hidden job=(--raw --opt 2 -j 1)
    local corpus=(--target avr --target native --optimize sroa "$AS_LLC/aix-data-sections.ll"
        "$ROOT"/examples/{vector-shift,float-maximum,clean-clamp}.ll)
    local flagged=(--target x86_64 --llc-flag=-mattr=-sse2 "$ROOT/examples/float-maximum.ll")
    cgsweep --state tools --llvm "$CG_LLVM" --engine tools "${job[@]}" "${corpus[@]}"
    results_of tools >expected
    cgsweep --state flagged --llvm "$CG_LLVM" --engine tools "${job[@]}" "${flagged[@]}"
    results_of flagged >>expected
    grep -v '"ok"' expected
    for hidden in $(cxx_functions) llvm::; do
        altered_llvm "$CG_LLVM" "$hidden"
        run -0 cgsweep --state "$hidden" --llvm tree "${job[@]}" "${corpus[@]}"
        [[ $output != *"is swept through llc"* && $output != *"disagreements (stored"* ]]
        # Only some releases have a use for these two.
        [[ $output == *"its library lacks"*"$hidden"*", so "* ||
            ($hidden == *runCodeGenPipeline && $CG_LLVM -lt 24) ||
            ($hidden == *TargetLibraryInfoImpl && $CG_LLVM -ge 22) ]]
        run -0 cgsweep --state "$hidden.flagged" --llvm tree "${job[@]}" "${flagged[@]}" --grow 0.01
        [[ $output =~ Grew\ for\ [^:]*:\ [1-9] && $output != *"builds them for it"* ]]
        { results_of "$hidden" && results_of "$hidden.flagged"; } | grep -v grown: | diff expected -
    done
}

@test "a C++ function that has changed under its name is given up" {
    altered_llvm "$CG_LLVM" none '
        void _ZN4llvm7codegen33InitTargetOptionsFromCodeGenFlagsERKNS_6TripleE(void) { __builtin_trap(); }'
    run -0 cgcorpus doctor --llvm tree
    [[ $output == *"on the fast path"*"no longer works as it did, so target machines come from the C API"* ]]
}

@test "backends with either pass manager are verified as under llc" {
    local job=(--llvm "$CG_LLVM" --raw --target lanai --target msp430 --target avr --verify --opt '0,2' -j 1
        "$ROOT"/examples/{mask-compare,odd-width,six-arguments}.ll)
    run -0 cgsweep --state fast "${job[@]}"
    ((CG_LLVM < 24)) || [[ $output == *"lanai: only llc verifies"* && $output != *"avr: only llc"* ]]
    cgsweep --state tools --engine tools "${job[@]}"
    diff <(results_of fast) <(results_of tools)
}

@test "pass jobs keep a module's data layout, as under opt" {
    local major job=(--raw --target avr --opt 2 --passes instcombine -j 1 "$AS_LLC/opt-layout.ll" bare.ll)
    grep -v '^target' "$AS_LLC/opt-layout.ll" >bare.ll
    for major in 15 "$CG_LLVM"; do
        command -v "llc-$major" >/dev/null || continue
        cgsweep --state "fast$major" --llvm "$major" "${job[@]}"
        cgsweep --state "tools$major" --llvm "$major" --engine tools "${job[@]}"
        diff <(results_of "fast$major") <(results_of "tools$major")
        results_of "fast$major" | jq -es 'any(.passes != "" and (.module | test("opt-layout")) and .outcome == "ok")'
    done
}

@test "the sample catches a runner that hides failures, and its configuration moves to the tools" {
    replace_functions 'int LLVMRunPassManager(void *manager, void *module) { return 0; }'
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
    replace_functions 'int LLVMRunPassManager(void *manager, void *module) { return 0; }'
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
    replace_functions '#include <pthread.h>
        int LLVMWriteBitcodeToMemoryBuffer(void *m) { pthread_t t; return pthread_create(&t, 0, 0, 0); }'
    write_failing 1
    run -0 cgsweep --llvm tree --target x86_64 --opt 0 --passes sroa -j 1
    [[ $output == *"some jobs go through llc and opt"*"LLVM starts a thread"* ]]
    [ "$(outcomes)" = "2 ok" ]
}

@test "a library that the runner cannot use is named, and the tools sweep" {
    replace_functions '#include <pthread.h>
        int LLVMSetTarget(void *m, char *triple) { pthread_t t; return pthread_create(&t, 0, 0, 0); }'
    write_failing 1
    run -0 cgcorpus doctor --llvm tree
    [[ $output == *"compiles through llc"*"LLVM starts a thread"*"Ready to sweep."* ]]
    run -0 cgsweep --llvm tree --raw --target aarch64 --opt 0 -j 1
    [[ $output == *"swept through llc and opt"*"LLVM starts a thread"* ]]
    [ "$(outcomes)" = "1 fatal" ]
}

@test "an unoptimized build gets a longer time limit, unless one is given" {
    mkdir -p tree/bin
    # shellcheck disable=SC2016  # for the wrapper to expand
    printf '#!/bin/sh\n[ "$1" != --version ] || echo "  DEBUG build."\nexec llc-%s "$@"\n' "$CG_LLVM" >tree/bin/llc
    chmod +x tree/bin/llc
    ln -s "/usr/lib/llvm-$CG_LLVM/bin/opt" tree/bin
    write_failing 1
    cgsweep --llvm tree --target x86_64 --opt 0 -j 1
    cgcorpus report --format json | jq -e '.matrix.timeout_seconds == 200'
    cgsweep --llvm tree --target x86_64 --opt 1 -j 1 --timeout 10
    cgcorpus report --format json | jq -e '.matrix.timeout_seconds == 10'
}
