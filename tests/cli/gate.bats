#!/usr/bin/env bats
# --fail-on regression: the jobs that pass on a baseline and fail on the LLVM under test.
load ../common

FAULTS=$ROOT/tests/fixtures/regressions
XTENSA=(--target xtensa --opt 2 -j 1 "$FAULTS/known-id")

# gate FLAG...: compares the LLVM under test with the folder "patched", on two modules.
gate() {
    echo 'define void @marked() { ret void }' >marked.ll
    echo 'define void @plain() { ret void }' >plain.ll
    cgsweep --llvm "$CG_LLVM" --llvm patched --target avr --opt 2 -j 1 --fail-on regression "$@" \
        marked.ll plain.ll
}

# sweep FLAG...: one job on each LLVM that is named.
sweep() {
    echo 'define void @marked() { ret void }' >marked.ll
    cgsweep --target avr --opt 0 -j 1 "$@" marked.ll
}

changes() {
    cgcorpus report --format json | jq -c '.gate | [.result, (.jobs | with_entries(select(.value > 0)))]'
}

setup_file() {
    needs_llvm 19 22
    cd "$BATS_FILE_TMPDIR" || return
    cgsweep --llvm 19 "${XTENSA[@]}"
    cgsweep --llvm 22 --fail-on regression "${XTENSA[@]}" >summary || echo $? >status
}

setup() {
    in_scratch_folder
}

use_failed_gate() {
    cp -r "$BATS_FILE_TMPDIR"/{cgsweep-state,summary,status} .
}

@test "a job that breaks under a known id fails the gate, and again on a retry" {
    use_failed_gate
    [ "$(cat status)" = 1 ]
    grep -F '1 bug, not new.' summary
    grep -F '1 job broke and 0 were mended, of 2 compared' summary
    run -1 cgsweep --llvm 22 --fail-on regression "${XTENSA[@]}"
    [[ $output == *"0 compiled, 4 reused"*"1 job broke"*"known-id/new.ll"* ]]
    run -0 cgsweep --llvm 22 --fail-on new "${XTENSA[@]}"
}

@test "the reduced reproducer passes before and fails after" {
    use_failed_gate
    cgcorpus report -o report.json
    jq -r '.gate.broken[0].reproducer' report.json >reduced.ll
    read -ra command < <(jq -r '.gate.broken[0].command' report.json)
    grep -F "\$ ${command[*]}" summary
    llc-19 "${command[@]:1}"
    run ! llc-22 "${command[@]:1}"
}

@test "diff lists the jobs, and exits as the sweep did" {
    use_failed_gate
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    cgcorpus diff 19 22 --jobs | jq -se --arg id "$id" 'map([(.module | sub(".*/"; "")), .llvm[:2],
        .opt, .before, .after, .bug, .change]) == [["new.ll", "22", "2", "ok", "diagnostic", $id, "broken"]]'
    run -1 cgcorpus diff 19 22 --fail-on regression
    run -1 cgcorpus diff sweep:1 sweep:2 --jobs --fail-on regression
    run -0 cgcorpus diff 19 22 --fail-on new
    run -0 cgcorpus diff 22 19 --fail-on regression
    [[ $output == *"0 jobs broke and 1 was mended"* ]]
    run -2 cgcorpus diff 19 22 --fail-on old
}

@test "every format carries the gate's result, and an ignored bug does not fail it" {
    use_failed_gate
    cgcorpus report --publish site
    for format in txt md html xml; do
        grep -F '1 job broke and 0 were mended' "site/latest.$format"
    done
    grep -x '## Jobs broke' site/latest.md
    grep -A1 -x '```llvm' site/latest.md | grep -F 'external global'
    grep -F 'failures="1" errors="0"' site/latest.xml
    grep 'classname="cgsweep.broken".*<failure .*new\.ll' site/latest.xml
    grep -x 'cgsweep_gate_passed 0' site/latest.prom
    grep -F 'href="#jobs-broke"><b>1</b> job broke' site/latest.html
    grep '^<pre>.*external global' site/latest.html
    ! command -v xmllint || xmllint --noout site/latest.xml

    cgcorpus mark "$(jq -r '.gate.broken[0].bug' site/latest.json)" --ignore
    run -0 cgsweep --llvm 22 --baseline sweep:1 --fail-on regression "${XTENSA[@]}"
    [[ $output == *"Not counted: 1 job with an ignored bug."* ]]
}

@test "JUnit fails no bug that the baseline has too" {
    run -0 cgsweep --llvm 19 --llvm 22 --target xtensa --opt 2 -j 1 --fail-on regression \
        "$FAULTS/known-id/old.ll"
    [[ $output == *"1 new bug"*"0 jobs broke"* ]]
    cgcorpus report --format junit | grep -F 'failures="0" errors="0"'
}

@test "a job that became a gap fails it on a fresh state, which runs the baseline too" {
    needs_llvm 15 16
    run -1 cgsweep --llvm 16 --baseline llvm:15 --target aarch64 --isel global --opt 2 -j 1 \
        --fail-on regression "$FAULTS/became-a-gap.ll"
    [[ $output == *"No bugs."*"1 job broke"*"[gap]"*"passes before, and fails after"*fsub* ]]
}

@test "a reproducer is replayed in a form that the older LLVM reads" {
    cgsweep --llvm 22 --target arm --opt 2 -j 1 "$FAULTS/newer-attribute.ll"
    cgcorpus diff 19 22 --json | jq -e '(.same | length) == 1 and .unknown == []'
    run -3 cgcorpus diff 19 22 --fail-on regression
    [[ $output == *"1 failing job has no result on LLVM 19"* ]]
}

@test "without a baseline the gate is wrong usage" {
    run -2 cgsweep --llvm 22 --fail-on regression "${XTENSA[@]}"
    [[ $output == *--baseline* && ! -e cgsweep-state ]]
    run -2 cgsweep --llvm 22 --baseline sweep:3 "${XTENSA[@]}"
    run -2 cgsweep --llvm 22 --baseline llvm:nowhere "${XTENSA[@]}"
}

@test "a job that fails now and then only with the patch is broken" {
    let_tools_write_here
    write_build patched "echo >>$PWD/runs; (( \$(wc -l <$PWD/runs) % 7 == 1 )) && kill -SEGV \$\$"
    run -1 gate
    [[ $output == *"only now and then"* ]]
    [ "$(changes)" = '["failed",{"broken":1}]' ]
}

@test "a job that fails now and then on the baseline too is flaky" {
    let_tools_write_here
    write_build base "echo >>$PWD/before; (( \$(wc -l <$PWD/before) == 6 )) && kill -SEGV \$\$"
    write_build patched "echo >>$PWD/runs; (( \$(wc -l <$PWD/runs) % 2 )) && kill -SEGV \$\$"
    run -0 gate --baseline llvm:base
    [ "$(changes)" = '["passed",{"flaky":1}]' ]
}

@test "a job near the time limit does not fail the gate" {
    write_build patched 'sleep 0.7'
    run -0 gate --timeout 0.5
    [ "$(changes)" = '["passed",{"near-limit":1}]' ]
}

@test "a sweep that could not do its work does not pass" {
    write_build patched 'kill -KILL $$'
    run -3 gate
    [[ $output == *"cannot tell whether a job broke: 1 job could not be done"* ]]
    run -3 cgcorpus diff "llvm:$(command -v "llc-$CG_LLVM")" llvm:patched --fail-on regression
    cgcorpus report --format junit | grep -F 'failures="0" errors="1"'
    cgcorpus report --format markdown | grep -x '## Jobs may have broken'

    echo 'define void @f() {' >invalid.ll
    run -3 cgsweep --llvm 19 --llvm 22 --target avr --opt 2 -j 1 --fail-on regression invalid.ll
}

@test "a patch that breaks a whole target fails the gate" {
    write_build patched :
    sed -i '3i [[ $* != *avr* ]] || { echo "LLVM ERROR: oops" >&2; exit 1; }' patched/bin/llc
    run -1 gate --target bpf
    [[ $output == *"2 jobs broke"*oops* ]]
}

@test "a build that lacks a backend which was asked for does not pass" {
    needs_llvm 15
    run -3 cgsweep --llvm 19 --llvm 15 --target xtensa --target avr --opt 2 -j 1 \
        --fail-on regression "$FAULTS/became-a-gap.ll"
    [[ $output == *"Not compared, "*"1 passing job"*"has no backend for xtensa"* ]]
}

@test "a baseline that was rebuilt in place, and has no copy, counts by its stored results" {
    write_build patched :
    echo 'define void @marked() { ret void }' >marked.ll
    local job=(--llvm patched --target avr --opt 2 -j 1 --keep-builds 0 marked.ll)
    cgsweep "${job[@]}"
    rm -r patched
    write_build patched 'kill -SEGV $$'
    for _ in first retry; do
        run -1 cgsweep --fail-on regression "${job[@]}"
        [[ $output == *"1 job broke"*"Judged by stored results"* ]]
    done
}

@test "a module that the baseline cannot read is neither compared nor mended" {
    local new=(--llvm 19 --llvm 22 --fail-on regression "$FAULTS/only-new-reads.ll")
    run -3 cgsweep --target avr --opt 0 -j 1 "${new[@]}"
    [[ $output == *"0 were mended, of 0 compared"*"baseline cannot read the module: 1 job"* ]]
    run -3 cgcorpus diff llvm:19 llvm:22 --fail-on regression
    [ "$(changes)" = '["undecided",{"not-compared":1}]' ]

    echo 'define void @f() {' >invalid.ll
    printf '%s\n' 'define void @f() { ret void }' \
        'define void @g() { call void @llvm.x86.sse2.pause()  ret void }' \
        'declare void @llvm.x86.sse2.pause()' >part.ll
    run -0 sweep "${new[@]}" invalid.ll part.ll
    [[ $output == *"left them out (intrinsic of another target): 1 function in 1 job (part.ll)"* ]]
    cgcorpus report --format json | jq -e '.gate | .result == "passed" and .compared == 2 and
        (.not_compared | map([.example, .jobs, .functions]) | sort) ==
        [["invalid.ll", 1, 0], ["only-new-reads.ll", 1, 0], ["part.ll", 1, 1]]'
}

@test "a new crash on a module that only the patch reads does not pass" {
    write_build base "echo 'llc: error: llc: /dev/stdin:1:1: error: expected type' >&2; exit 1"
    write_build patched 'kill -SEGV $$'
    run -3 gate --baseline llvm:base
    [[ $output == *"marked.ll"*"the baseline cannot read the module"* ]]
}

@test "a new crash of a grown module with options of its own does not pass" {
    CG_LLVM=22 write_build patched :
    # shellcheck disable=SC2016 # the wrapper's variables
    sed -i '4i [[ $* == *-verify-machineinstrs* && $(wc -l <<<"$module") -gt 8 ]] && kill -SEGV $$' \
        patched/bin/llc
    # How much a second yields depends on the machine.
    for _ in $(seq 20); do
        run sweep --llvm 19 --llvm patched --grow 0.5 --fail-on regression
        cgcorpus report --format json |
            jq -e 'any(.gate.not_compared[]; .suspects > 0 and (.reason | test("grown")))' || continue
        [[ $status == [13] ]]
        return
    done
    false
}

@test "a backend that the patch lost does not pass, also if nobody named it" {
    # Each build lists few backends, to keep the sweeps short.
    for build in base:'avr|bpf' patched:avr; do
        write_build "${build%:*}" :
        sed -i "2i [[ \$1 != --version ]] || { llc-$CG_LLVM --version | grep -P '^(?!    )|^    (${build#*:}) '; exit; }" \
            "${build%:*}/bin/llc"
    done
    echo 'define void @f() { ret void }' >f.ll
    run -3 cgsweep --llvm base --llvm patched --opt 0 -j 1 --fail-on regression f.ll
    [[ $output == *"has no backend for bpf"* ]]
    rm -r base
    run -3 cgsweep --llvm patched --opt 0 -j 1 --fail-on regression f.ll
    [[ $output == *"has no backend for bpf"* ]]
    run -0 cgsweep --llvm patched --target avr --opt 0 -j 1 --fail-on regression f.ll
}

@test "a build that did not pass never becomes the default baseline" {
    sweep --llvm "$CG_LLVM"
    write_build undecided 'kill -KILL $$'
    run -3 sweep --llvm undecided --fail-on regression
    write_build patched 'kill -SEGV $$'
    run -1 sweep --llvm patched --fail-on regression
    sweep --llvm patched
    sweep --llvm "$CG_LLVM"
    sweep --llvm patched
    cgcorpus prune --keep 2
    echo '# second version' >>patched/bin/llc
    run -1 sweep --llvm patched --fail-on regression

    write_build good :
    sweep --llvm good --fail-on regression
    passed=$(cgcorpus report --format json | jq .gate.tested.build)
    sweep --llvm "$CG_LLVM" --fail-on regression
    [ "$(cgcorpus report --format json | jq .gate.baseline.build)" = "$passed" ]
}

@test "one build named twice is wrong usage" {
    run -2 sweep --llvm "$CG_LLVM" --llvm "$(command -v "llc-$CG_LLVM")" --fail-on regression
    [[ $output == *"the same build"* && ! -e cgsweep-state ]]
    use_failed_gate
    run -2 cgcorpus diff llvm:19 llvm:19 --fail-on regression
    run -2 sweep --llvm 22 --baseline sweep:2 --fail-on regression
}

@test "a rebuilt plugin is a new build, also if the wrapper loads it only for some jobs" {
    plugin() {
        cc -shared -fPIC -x c -o plugin.so - <<<"__attribute__((constructor)) void start(void) { $1; }"
    }
    export CGSWEEP_ALLOW_READ=$PWD/plugin.so
    write_build patched "export LD_PRELOAD=$PWD/plugin.so"
    plugin ''
    run -0 gate
    plugin '__builtin_trap()'
    run -1 gate
}

@test "a timeout is not broken if the baseline passed under a longer limit and cannot be asked" {
    write_build patched 'sleep 2.2'
    sweep --llvm patched --keep-builds 0
    echo '# rebuilt' >>patched/bin/llc
    run -3 sweep --llvm patched --timeout 0.2 --fail-on regression
    [[ $output == *"0 jobs broke"*"the limits differ"* ]]
    run -3 cgcorpus diff sweep:1 sweep:2 --fail-on regression
}

@test "a tool that exits 0 and writes nothing has failed" {
    write_build patched 'exit 0'
    run -1 gate
    [[ $output == *"1 job broke"*"wrote no output"* ]]
}

@test "large output is no failure" {
    echo '@large = global [20000000 x i8] zeroinitializer, section ".data"' >large.ll
    run -0 cgsweep --llvm "$CG_LLVM" --engine tools --raw --target x86_64 --opt 0 -j 1 large.ll
    [[ $output == *"Outcomes: 1 ok"* ]]
}

@test "after a run that failed early, a report shows that failure" {
    write_build patched :
    run -0 gate
    sed -i '2i kill -SEGV $$' patched/bin/llc
    run -3 gate
    cgcorpus report --publish site
    for format in txt md html xml json; do
        grep -F 'version failed' "site/latest.$format"
        run ! grep -F -e 'No job broke' -e "$PWD" "site/latest.$format"
    done
    grep -F 'errors="1"' site/latest.xml
    grep -x 'cgsweep_gate_passed 0' site/latest.prom
    jq -e '.gate.result == "undecided"' site/latest.json

    run -3 gate --state fresh
    cgcorpus report --state fresh | grep -F 'Nothing was compared'
}

@test "a part answers for its own jobs, and diff for the whole sweep" {
    write_build patched :
    run -0 gate --part 1/2
    [[ $output == *"only the jobs that have run so far"* ]]
    run -3 cgcorpus diff "llvm:$(command -v "llc-$CG_LLVM")" llvm:patched --fail-on regression
    run -0 gate --part 2/2
    run -0 cgcorpus diff "llvm:$(command -v "llc-$CG_LLVM")" llvm:patched --fail-on regression
}
