#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started
# --node-memory covers all that a node's ranks hold.
load ../common
load ../faults

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM
}

# The private memory of what was started, in MiB.
held_mb() {
    local pid
    for pid in "$started" $(descendants "$started" cgsweep-runner); do
        cat "/proc/$pid/status" 2>/dev/null
    done | awk '/^RssAnon:/ { kb += $2 } END { print int(kb / 1024) }'
}

@test "idle runners and their warm machines stay within the budget" {
    for n in 1 2 3 4; do echo "define void @f$n() { ret void }" >$n.ll; done
    start cgsweep -j 1 --node-memory 192M --opt 0,1,2 --isel default,fast ./*.ll
    peak=0
    until is_gone "$started"; do
        held=$(held_mb)
        peak=$((held > peak ? held : peak))
        sleep 0.2
    done
    finish
    echo "peak: $peak MiB"
    ((status == 0 && peak > 0 && peak <= 192))
}

@test "slots and the limit of a job are lowered to what the budget holds" {
    echo 'define void @f() { ret void }' >f.ll
    run -0 cgsweep -j 8 --node-memory 400M --target xcore --opt 0 --dry-run f.ll
    [[ $output == *'runs 2 jobs at once, and a job may use 200 MiB'* ]]
}

@test "MPI tells how many ranks share a node, whatever their parents and variables" {
    echo 'define void @f() { ret void }' >f.ll
    run -0 ranks 2 sh -c 'unset OMPI_COMM_WORLD_LOCAL_SIZE; SLURM_STEP_TASKS_PER_NODE="1,32(x2)" "$@"; exit' \
        sh cgsweep --node-memory 400M --target xcore --opt 0 f.ll
    [[ $output == *'runs 2 jobs at once'* ]]
}
