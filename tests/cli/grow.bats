#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started
# --grow. What a second yields depends on the machine, so a test grows until it has what it needs.
load ../common
load ../faults

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_JOBS=1 CGSWEEP_TIMEOUT=0.5 CGSWEEP_TARGET=avr CGSWEEP_OPT=0
}

bugs_are() {
    cgcorpus bugs --all --json | jq -en "input | $1" >/dev/null
}

jobs_are() {
    cgcorpus results | jq -se "length > 0 and ($1)" >/dev/null
}

# grows_until CONDITION-ON-BUGS CGSWEEP-ARGUMENT...
grows_until() {
    cgsweep --grow 1 "${@:2}" >summary 2>notes
    bugs_are "$1"
}

@test "from nothing it finds bugs that stock llc confirms, and a later run goes on" {
    eventually grows_until 'any(.verdict == "bug" and .confirmation == "confirmed")'
    grep '^Grew for ' summary
    jobs_are 'all(.module | test("^grown:[0-9a-f]{12}$")) and all(.outcome != "invalid")'
    cgcorpus results | jq -cS . | sort >before
    cgsweep --grow 0.5 2>/dev/null | grep "jobs: .* $(wc -l <before) reused"
    cgcorpus results | jq -cS . | sort | comm -13 - before | diff - /dev/null
}

@test "a module of the corpus is a parent, and an invalid one does no harm" {
    mkdir corpus
    cp "$ROOT/examples/clean-clamp.ll" corpus/
    echo 'define i32 @f( {' >corpus/broken.ll
    eventually grows_until 'any(.examples[] | test("^grown:.* from corpus/clean-clamp.ll$"))'
}

@test "the matrix flags bound the configurations" {
    eventually grows_until 'length > 2' --target avr-unknown-unknown:attiny85 --isel dag --verify \
        --llc-flag=-frame-pointer=all --optimize sroa
    jobs_are 'all(.cpu == "attiny85" and .isel == "dag" and .verify and .opt == "0")'
    jobs_are 'all(.optimize == null or .optimize == "sroa")'
}

@test "with a backend named, its other subtargets are tried" {
    has_other_cpu() {
        grows_until true && jobs_are 'any(.cpu != "atmega328p")'
    }
    eventually has_other_cpu
    jobs_are 'all(.triple | startswith("avr"))'
}

@test "a killed sweep on several ranks keeps what it reported, and resumes" {
    start_ranks 2 cgsweep --grow 1h
    eventually bugs_are 'length > 0' 2>/dev/null
    cgcorpus bugs --all --json | jq -r '.[].id' | sort >reported
    # shellcheck disable=SC2046
    kill -KILL $(descendants "$started" cgsweep)
    finish
    run -0 cgsweep --grow 0.1
    [[ $output == *"resuming sweep 1"* ]]
    xargs -n 1 cgcorpus show <reported >/dev/null
    jobs_are 'map(del(.bug, .outcome)) | length == (unique | length)'
}

@test "the tools grow too, also behind a wrapper that hides its library" {
    mkdir -p tree/bin
    # shellcheck disable=SC2016  # for the wrapper to expand
    printf '#!/bin/sh\nexec env -u LD_DEBUG llc-%s "$@"\n' "$CG_LLVM" >tree/bin/llc
    chmod +x tree/bin/llc
    ln -s "/usr/lib/llvm-$CG_LLVM/bin/opt" tree/bin
    eventually grows_until 'any(.confirmation == "confirmed")' --llvm tree
    grep "so LLVM $CG_LLVM.* builds them for it" notes
    run -0 cgsweep --grow 0.1 --engine tools --state tools
    [[ $output == *"Grew for "* && $output != *"builds them for it"* ]]
}

@test "a later LLVM builds the modules for one that has no usable library" {
    needs_llvm 14
    eventually grows_until 'any(.confirmation == "confirmed")' --llvm 14
    grep "LLVM 14.* builds them for it" notes
    jobs_are 'all(.outcome != "invalid")'
}

@test "what cannot grow is refused with its cause" {
    run -2 cgsweep --grow soon
    [[ $output == *"--grow"*"soon"* ]]
    run -2 cgsweep --grow rest
    [[ $output == *"needs a --time-limit"* ]]
    run -2 cgsweep --grow 1 --target native
    [[ $output == *"no target or command of its own"* ]]
    mkdir empty
    run -2 cgsweep --grow 1 empty
    [[ $output == *"found no LLVM module"* ]]
}

@test "a plain call of an intrinsic that crashes LLVM is a finding" {
    mkdir -p tree/bin
    ln -s "$(command -v "opt-$CG_LLVM")" tree/bin/opt
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' \
        'case "$*" in *stdin) ! grep -q "call .*@llvm\." /dev/stdin || kill -SEGV $$ ;; esac' \
        "exec llc-$CG_LLVM \"\$@\"" >tree/bin/llc
    chmod +x tree/bin/llc
    eventually grows_until 'any(.outcome == "signal")' --llvm tree --target x86_64-linux-gnu
}
