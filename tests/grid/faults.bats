#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started and $redis
# A sweep whose processes, files or toolchain fail under it.
load ../common
load ../faults

setup_file() {
    prepare_sweep
}

@test "kills at seeded moments lose and double nothing" {
    "$ROOT/tests/bench/kills.sh" 12
}

@test "a stopped rank's work goes to others, and the job ends" {
    start_ranks 3 cgsweep --lease 2s "$CORPUS"
    eventually rank_is_compiling 2
    kill -STOP "$(rank 2)"
    finish
    [ "$status" -eq 0 ]
    grep -q 'rank 2' log
    assert_undisturbed
}

@test "the late answer of a rank that was given up counts once" {
    start_ranks 3 cgsweep --lease 2s "$CORPUS"
    eventually rank_is_compiling 1
    eventually rank_is_compiling 2
    late=("$(rank 1)" "$(rank 2)")
    kill -STOP "${late[@]}"
    eventually grep -q 'rank [12]' log
    kill -CONT "${late[@]}" || true
    finish
    [ "$status" -eq 0 ]
    assert_undisturbed
}

@test "files that change or vanish in mid-sweep are never blamed, and are done when they are back" {
    cp -r "$CORPUS" saved
    start cgsweep -j 1 "$CORPUS"
    eventually has_results
    kill -STOP "$started"
    rm "$CORPUS"/*[0-4].ll
    sed -i '1i garbage' "$CORPUS"/*[5-9].ll
    kill -CONT "$started"
    finish
    cp saved/* "$CORPUS"
    [ "$status" -eq 3 ]
    outcome | grep module | grep -vxFf "$EXPECTED" | jq -r .outcome | sort -u >odd
    # A file that changed before it was listed is simply another, invalid, module.
    [ "$(grep -vx invalid odd)" = skipped ]
    cgsweep "$CORPUS"
    assert_undisturbed
}

@test "a sweep whose state is removed fails" {
    start cgsweep -j 1 "$CORPUS"
    eventually has_results
    kill -STOP "$started"
    rm -r cgsweep-state
    kill -CONT "$started"
    finish
    [ "$status" -eq 3 ]
    grep -q 'cgsweep-state was removed' log
}

@test "processes that another MPI's launcher started end at once" {
    # What MPICH's launcher sets. Open MPI takes each such process for a job of its own.
    export PMI_SIZE=2 OMPI_MCA_pml=ob1
    PMI_RANK=1 run -0 timeout 60 cgsweep "$CORPUS"
    [ -z "$output" ]
    PMI_RANK=0 run -3 timeout 60 cgsweep "$CORPUS"
    [[ $output == *'started 2 processes'*'built with Open MPI'* ]]
    [ ! -e cgsweep-state ]
}

library_of() {
    realpath "$(ldd "$(command -v "llc-$1")" | awk '/libLLVM/ { print $3 }')"
}

@test "a node with another LLVM, or none, is refused by name" {
    needs_namespaces
    needs_llvm 15
    library=$(library_of "$CG_LLVM")
    for other in "$(library_of 15)" /dev/null; do
        # shellcheck disable=SC2016
        start_ranks 1 cgsweep "$CORPUS" : -n 1 unshare --mount --uts sh -ec \
            'hostname odd-node; mount --bind "$0" "$1"; exec cgsweep "$2"' \
            "$other" "$library" "$CORPUS"
        finish
        grep -q 'odd-node is refused.*LLVM' log
        [ "$status" -eq 0 ]
        assert_undisturbed
        rm -r log cgsweep-state
    done
}

@test "two sweeps at once on one state count every job once" {
    start cgsweep -j 1 "$CORPUS"
    first=$started
    start cgsweep -j 1 "$CORPUS"
    eventually status_is '.state == "running"'
    cgcorpus prune --keep 1
    cgcorpus export -o meanwhile
    finish "$first"
    [ "$status" -eq 0 ]
    finish
    [ "$status" -eq 0 ]
    assert_undisturbed

    cgcorpus restore meanwhile --state copy
    cgsweep --state copy "$CORPUS"
    assert_undisturbed --state copy
}

interrupt() {
    eventually has_results
    mapfile -t processes < <(descendants "$started")
    kill -INT -- "-$started"
    finish
    eventually is_gone "${processes[@]}"
    [ -z "$(find tmp -mindepth 1)" ]
    [ -z "$(find cgsweep-state -type s)" ]
}

has_no_spool() {
    [ -z "$(find cgsweep-state -name 'spool-*')" ]
}

@test "Ctrl-C leaves no process, socket or temporary file" {
    mkdir tmp
    TMPDIR=$PWD/tmp start cgsweep -j 1 "$CORPUS"
    interrupt
    [ "$status" -eq 75 ]
    has_no_spool
    cgsweep "$CORPUS"
    assert_undisturbed
}

@test "nor does it under mpirun" {
    mkdir tmp
    TMPDIR=$PWD/tmp start_ranks 2 cgsweep "$CORPUS"
    interrupt
    # Open MPI 6 kills its ranks without a warning, so only the next sweep can remove their spool.
    for pid in "${processes[@]}"; do
        eventually test ! -e "/proc/$pid"
    done
    cgsweep "$CORPUS"
    has_no_spool
    assert_undisturbed
}

lose_rank_under_ulfm() {
    start mpirun --with-ft ulfm --map-by :oversubscribe --bind-to none -n 3 cgsweep "$CORPUS"
    eventually rank_is_compiling 2
    kill -9 "$(rank "$1")"
    finish
}

@test "with ULFM the sweep goes on after losing a worker, but not the coordinator" {
    ompi_info | grep -q 'FT MPI support: yes' || skip "this MPI has no ULFM"
    lose_rank_under_ulfm 0
    [ "$status" -eq 75 ]
    lose_rank_under_ulfm 2
    [ "$status" -eq 0 ]
    assert_undisturbed
}
