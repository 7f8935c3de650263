#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started
# Work that a node cannot do goes to another, and work that none can do fails the sweep.
load ../common
load ../faults

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_JOBS=1 CGSWEEP_TARGET=x86_64-linux-gnu CGSWEEP_OPT=0
    mkdir corpus
    for name in one two three; do echo "define void @$name() { ret void }" >corpus/$name.ll; done
    BAD=(env LD_PRELOAD="$CG_TEST_PROGRAMS/libbad_mount.so")
}

needs_preloading() {
    ! ldd "$(command -v cgsweep)" | grep -q libasan || skip "a sanitizer must be loaded first"
}

outcomes() {
    cgcorpus results | jq -rs 'sort_by(.module) | map(.outcome) | join(" ")'
}

two_ranks() {
    timeout 120 mpirun --oversubscribe --bind-to none --mca pml ob1 -n 1 "$@"
}

@test "a node that does not share the state folder is refused by name, and loses no job" {
    needs_namespaces
    mkdir cgsweep-state
    run -0 two_ranks cgsweep stress:1-40:1 : -n 1 unshare --mount --uts sh -ec \
        'hostname odd-node; mount -t tmpfs none cgsweep-state; exec cgsweep'
    [[ $output == *'odd-node is refused: cannot use the state folder'* ]]
    [ "$(cgcorpus results | jq -r 'select(.outcome != "skipped").module' | sort -u | wc -l)" = 40 ]
}

@test "each file goes to a rank that can read it, from a folder or a pack" {
    needs_preloading
    run -0 two_ranks "${BAD[@]}" BAD_PATH=one.ll cgsweep : -n 1 "${BAD[@]}" BAD_PATH=two.ll cgsweep
    [[ $output == *'cannot read corpus/'*'Input/output error'* ]]
    [ "$(outcomes)" = 'ok ok ok' ]
    cgcorpus import corpus -o all.cgpack
    run -0 two_ranks "${BAD[@]}" BAD_PATH=all.cgpack cgsweep --force all.cgpack : -n 1 cgsweep
    [ "$(outcomes)" = 'ok ok ok' ]
}

@test "a file or folder that cannot be read fails the sweep, until it can" {
    needs_preloading
    mkdir corpus/below
    run -3 "${BAD[@]}" BAD_PATH=one.ll BAD_AFTER=1 cgsweep
    [[ $output == *'1 job left undone, first corpus/one.ll'* ]]
    [ "$(outcomes)" = 'skipped ok ok' ]
    run -3 "${BAD[@]}" BAD_PATH=one.ll cgsweep
    [[ $output == *'1 input left undone, first corpus/one.ll'* ]]
    for part in 1 2; do run -3 "${BAD[@]}" BAD_PATH=below cgsweep --part $part/2; done
    cgsweep
    [ "$(outcomes)" = 'ok ok ok' ]
}

@test "files that are merely bad are no undone work" {
    echo 'define nonsense' >corpus/invalid.ll
    iconv -t UTF-16 corpus/one.ll >corpus/wide.ll
    ln -s nowhere corpus/link.ll
    mkfifo corpus/pipe.ll
    gzip <corpus/one.ll | head -c 30 >corpus/cut.ll.gz
    cgsweep
    [ "$(outcomes)" = 'invalid ok ok ok' ]
}

@test "a slot that blocks on a hung mount gives up its work" {
    needs_preloading
    for n in 1 2 3 4 5; do echo "define void @f$n() { ret void }" >corpus/$n.ll; done
    # Rank 0 may be done before the other is ready.
    for _ in 1 2 3 4 5; do
        run -0 two_ranks cgsweep --force --lease 0.3 : -n 1 "${BAD[@]}" BAD_PATH=.ll BAD_HANGS=1 cgsweep
        [[ $output != *'is refused'* ]] || break
    done
    [[ $output == *'is refused: a slot on '*'hung mount; its last input was corpus/'* ]]
    [ "$(outcomes)" = 'ok ok ok ok ok ok ok ok' ]
    run -3 timeout -k 5 60 "${BAD[@]}" BAD_PATH=one.ll BAD_AFTER=1 BAD_HANGS=1 cgsweep --force --lease 0.1
    [[ $output == *'hung mount; its last input was corpus/one.ll'* ]]
    cgcorpus status --json | jq -e '.state == "stopped"'
}
