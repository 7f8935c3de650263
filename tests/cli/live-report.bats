#!/usr/bin/env bats
# cgsweep --report: the file always tells of the run that was started last.
load ../common
load ../faults

setup() {
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_TARGET=avr CGSWEEP_OPT=2
    echo 'define void @f() { ret void }' >fine.ll
}

@test "the report is that of cgcorpus report, and holds no whole path" {
    failing_function secret_name >bug.ll
    cgsweep --report run.json "$PWD/bug.ll" "$PWD/fine.ll"
    cgcorpus report -o later.json
    diff run.json later.json
    jq -e '.sweep.state == "complete" and .bugs[0].diagnosed' run.json
    run -1 grep -e "$PWD" -e secret_name run.json
}

@test "a failure replaces an earlier pass in every format, also without a state" {
    write_build broken :
    sed -i '2i kill -SEGV $$' broken/bin/llc
    for format in txt md html json xml prom; do
        cgsweep --report "run.$format" fine.ll
        run -3 cgsweep --report "run.$format" --redis "unix://$PWD/no.sock" fine.ll
        run -1 grep "$PWD" "run.$format"
        cp "run.$format" "failed.$format"
        run ! cgsweep --llvm "$CG_LLVM" --llvm broken --fail-on regression --report "run.$format" fine.ll
        cp "run.$format" "gate.$format"
        cgsweep --dry-run --report "run.$format" fine.ll
        cp "run.$format" "dry.$format"
        run -2 cgsweep --opt 9 --report "run.$format" fine.ll
    done
    grep 'This run failed: Redis at' failed.txt failed.md failed.html
    jq -e '.sweep.state == "failed" and .sweep.complete == false' failed.json gate.json run.json
    jq -e '.sweep.state == "starting"' dry.json
    for run in failed gate dry run; do
        [ "$(xmllint --xpath 'string(/testsuites/@errors)' $run.xml)" = 1 ]
        grep -x 'cgsweep_sweep_complete 0' $run.prom
    done
    grep -x 'cgsweep_gate_passed 0' gate.prom
}

@test "a running sweep updates the report, and a kill leaves no earlier pass" {
    cgsweep --report run.json fine.ll
    write_build stuck 'sleep 100'
    echo 'define void @marked() { ret void }' >marked.ll
    start cgsweep --llvm stuck --timeout 100 --report run.json fine.ll marked.ll
    eventually jq -e '.sweep.state == "running"' run.json
    end_children
    jq -e '.sweep.number == 2 and .sweep.complete == false' run.json
}

@test "a path that holds something else, or cannot be written, stops the run before it begins" {
    echo 'my notes' >notes.md
    run -2 cgsweep --report notes.md fine.ll
    [[ $output == *notes.md* && $(cat notes.md) == 'my notes' ]]
    run -2 cgsweep --report missing/run.md fine.ll
    run -2 cgsweep --report - fine.ll
    [ ! -e cgsweep-state ]
}
