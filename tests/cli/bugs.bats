#!/usr/bin/env bats
# The bug list as users read it, after real sweeps.
load ../common

# Fails for AVR from LLVM 16 on.
write_shift() {
    printf '%s\n' '; RUN: llc -mtriple=avr -mcpu=atmega328p < %s' \
        'define <4 x i8> @f(<4 x i8> %v, <4 x i8> %n) {' \
        '  %r = shl <4 x i8> %v, %n' '  ret <4 x i8> %r' '}' >"$1"
}

# Fails for 32-bit RISC-V: a segfault on LLVM 15, a fatal error on 19, and not at all on 22.
write_maximum() {
    printf '%s\n' '; RUN: llc -mtriple=riscv32 < %s' \
        'declare float @llvm.maximum.f32(float, float)' 'define float @f(float %a, float %b) {' \
        '  %r = call float @llvm.maximum.f32(float %a, float %b)' '  ret float %r' '}' >"$1"
}

# A gap of BPF.
write_arguments() {
    printf '%s\n' '; RUN: llc -mtriple=bpfel < %s' \
        'define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) {' '  ret i64 %f' '}' >"$1"
}

write_corpus() {
    mkdir corpus
    write_shift corpus/shift.ll
    write_maximum corpus/maximum.ll
    write_arguments corpus/arguments.ll
}

id_on() {
    cgcorpus bugs --all --json | jq -r --arg triple "$1" '.[] | select(.targets | index($triple)).id'
}

field_of() {
    cgcorpus show "$1" --json | jq -r ".$2"
}

# changes A B: "KIND:BACKEND" for each bug.
changes() {
    cgcorpus diff "$@" --json | jq -r '[to_entries[] | .key + ":" + .value[].backends[0]] | join(" ")'
}

setup_file() {
    command -v llc-19 >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" || return
    write_corpus
    cp corpus/shift.ll corpus/shift2.ll
    printf '%s\n' '; RUN: llc < %s' 'define void @f() {' >corpus/broken.ll
    : >corpus/empty.ll
    cgsweep --llvm 19 --as-written >summary
    rm -r corpus
}

setup() {
    needs_llvm 19
    in_scratch_folder
    cp -r "$BATS_FILE_TMPDIR/cgsweep-state" .
}

@test "the summary accounts for every file" {
    run cat "$BATS_FILE_TMPDIR/summary"
    [[ $output == *"4 modules (and 1 duplicate)"*"4 jobs: 4 done now, 0 reused"*"1 invalid"* ]]
    [[ $output == *"Invalid modules: truncated (1)"*"broken.ll: "*"Files left out: empty (1)"* ]]
    [[ $output == *"2 new bugs."*"Not listed: 1 gap"*"cgcorpus show "* ]]
    [ "${#lines[@]}" -le 24 ]
}

@test "a module that only one target's layout rejects is no invalid module" {
    echo 'define void @f(ptr %p) { store ptr @f, ptr %p  ret void }' >code.ll
    echo 'define void @f() addrspace(1) { ret void }  define void @g() { call void @f()  ret void }' >avr.ll
    run -0 cgsweep --llvm 19 --raw --target avr --target x86 --opt 0 code.ll avr.ll
    [[ $output == *"2 ok, 2 invalid"*"rejects: 2 jobs"*"No bugs."* && $output != *"Invalid modules"* ]]
    cgcorpus report --format json | jq -e '.corpus.invalid == 0'
    run -0 cgsweep --llvm 19 --raw --target avr --opt 0 code.ll
    [[ $output == *"rejects: 1 job"* && $output != *"Invalid modules"* ]]
}

@test "show starts a crash that has no message at its stack dump, after any warnings" {
    printf '%s\n' 'define void @f() #0 { ret void }' 'attributes #0 = { "target-cpu"="x86-64" }' >cpu.ll
    cgsweep --llvm 19 --raw --target hexagon --opt 2 cpu.ll
    id=$(cgcorpus results | jq -r .bug)
    cgcorpus show "$id" | sed -n '/^Crash text/,/^Reproducer/p' >crash
    grep 'Stack dump:' crash
    grep 'killed by signal' crash
    [ "$(grep -c 'not a recognized' crash)" -le 5 ]
}

@test "a loop that now runs out of memory before time is the same failure" {
    rm -r cgsweep-state
    echo 'define void @f(ptr %p) { store <2 x i32> zeroinitializer, ptr %p  ret void }' >loop.ll
    cgsweep --llvm 19 --target x86 --isel global --opt 0 --timeout 0.3 loop.ll
    id=$(cgcorpus bugs --json | jq -r '.[] | select(.outcome == "timeout").id')
    mkdir starved
    cat >starved/llc <<'END'
#!/bin/sh
[ "$1" = --version ] && exec llc-19 --version
printf '%s\n' 'LLVM ERROR: out of memory' 'Stack dump:' "0.	Running pass 'Legalizer' on function '@f'" >&2
kill -ABRT $$
END
    chmod +x starved/llc
    run -1 cgcorpus replay "$id" --llvm starved --bisect
    [[ $output == *"out of memory"*"bug $id reproduces"* ]]
    [ "$(changes 19 llvm:starved)" = same:x86 ]
}

@test "bugs and results agree, with the documented fields" {
    cgcorpus bugs --json | jq -e 'length == 2 and all(.[]; .verdict == "bug" and .status == "new"
        and ([.id, .title, .reason, .outcome, .pass] | all(type == "string")))'
    cgcorpus results >results.jsonl
    jq -se 'map(.module) == (map(.module) | sort) and all(.[];
        [.module, .llvm, .triple, .cpu, .opt, .isel, .passes, .outcome] | all(type == "string"))
        and (.[1] | .outcome == "invalid" and .bug == null and .detail != null)
        and (.[3].duplicates[0] | endswith("shift2.ll"))' results.jsonl
    [ "$(jq -sc 'map(.bug // empty) | group_by(.) | map([.[0], length])' results.jsonl)" = \
        "$(cgcorpus bugs --all --json | jq -c 'map([.id, .count]) | sort')" ]
    [ "$(cgcorpus results --left-out | jq -r .reason)" = empty ]
}

@test "the commands that show prints fail the same way with the corpus gone" {
    cgcorpus show "$(id_on avr | cut -c1-6)" | sed -n '/^To reproduce/,/^$/s/^  //p' >commands
    run ! bash -e commands
    [[ $output == *"Broken function found"* ]]
}

@test "replay says whether a bug reproduces, and answers git bisect" {
    needs_llvm 22
    id=$(id_on riscv32)
    run -0 cgcorpus replay "$id"
    [[ $output == *"bug $id reproduces"* ]]
    run -1 cgcorpus replay "$id" --bisect --llvm /usr/lib/llvm-19
    run -0 cgcorpus replay "$id" --bisect --llvm 22
    [[ $output == *"does not reproduce"* ]]
    run -125 cgcorpus replay "$id" --bisect --llvm ./no-build
}

@test "marks change the list, and can be undone" {
    avr=$(id_on avr) riscv=$(id_on riscv32)
    cgcorpus mark "$avr" --verdict gap --url https://example.org/1 --note $'two\nlines \e[31m'
    [ "$(cgcorpus bugs --json | jq -r '.[].id')" = "$riscv" ]
    [[ $(cgcorpus show "$avr") == *'two\x0alines \x1b[31m'* ]]
    cgcorpus mark "$avr" --clear
    cgcorpus mark "$avr" --merge "$riscv"
    [ "$(field_of "$avr" id) $(field_of "$avr" count)" = "$riscv 2" ]
    cgcorpus mark "$riscv" --ignore
    [ "$(cgcorpus bugs --json)" = '[]' ]
    cgcorpus mark "$avr" --clear
    [ "$(cgcorpus bugs --json | jq -r '.[].id')" = "$avr" ]
}

@test "wrong usage exits 2 and changes nothing" {
    id=$(id_on avr)
    run -2 cgcorpus mark "$id" --verdict gap --url 'javascript:alert(1)'
    run -2 cgcorpus mark "$id" --verdict maybe
    run -2 cgcorpus mark "$id" --merge "$id"
    run -2 cgcorpus mark "$id" --split backend
    run -2 cgcorpus mark "$id"
    run -2 cgcorpus show zzz
    run -2 cgcorpus show "$id" --json --reproducer
    run -2 cgcorpus show "$id" -o missing/bug.ll
    run -2 cgcorpus results --sweep 7
    run -2 cgcorpus diff 1 7
    [ "$(field_of "$id" verdict)" = bug ]
    run -2 cgcorpus bugs --state nowhere
    [[ $output == *cgsweep* && ! -e nowhere ]]
}

@test "diff replays on an LLVM that was never swept" {
    needs_llvm 15 22
    [ "$(changes 19 22)" = "fixed:riscv same:avr" ]
    [ "$(changes llvm:15 19)" = "new:avr changed:riscv" ]
    cgcorpus diff llvm:15 19 | grep -A1 llvm.maximum | grep -E '^    with LLVM 15.*: .*Crash'
    [ "$(changes 19 22 --all)" = "fixed:riscv same:avr same:bpf" ]
}

@test "--fail-on new gates on what a new LLVM broke, and only once" {
    needs_llvm 15 22
    rm -r cgsweep-state
    write_corpus
    cgsweep --llvm 15 --as-written
    run -1 cgsweep --llvm 22 --as-written --fail-on new
    [[ $output == *"1 new bug; 1 fixed."* ]]
    run -0 cgsweep --llvm 22 --as-written --fail-on new
    [ "$(cgcorpus bugs --json | jq -c 'map(.status)')" = '["open","fixed"]' ]
    [ "$(changes 1 2)" = "new:avr fixed:riscv" ]
    cgcorpus diff sweep:1 sweep:2 --json | jq -e '.new[0].cause == "llvm"'
}

@test "a bug that only changed its message is not new, and keeps its marks" {
    needs_llvm 15
    rm -r cgsweep-state
    write_maximum maximum.ll
    cgsweep --llvm 15 --target riscv32 --opt 2 maximum.ll
    old=$(id_on riscv32)
    cgcorpus mark "$old" --note known
    cgsweep --llvm 19 --target riscv32 --opt 2 --fail-on new maximum.ll
    cgcorpus diff 1 2 --json | jq -e --arg old "$old" '.new + .fixed == []
        and (.changed | length == 1 and .[0].was == $old and .[0].note == "known")'
}

@test "odd names stay text, and bitcode is shown as text" {
    echo "state = it's here" >cgsweep.conf
    export CGSWEEP_CONFIG=cgsweep.conf
    mkdir corpus
    write_shift shift.ll
    llvm-as-19 shift.ll -o corpus/$'a\n\e[2J\xff"$(touch x).bc'
    cgsweep --llvm 19 --raw --target avr:atmega328p --target x86_64 --opt 2 >summary
    cgcorpus results | jq -se 'length == 2 and (.[0].module | contains("a\n"))'
    cgcorpus show "$(id_on avr)" >page
    run -1 grep -c $'\e' page summary
    grep -F 'shl <4 x i8>' page
    grep -E 'x86_64.* ok$' page
    sed -n '/^To reproduce/,/^$/s/^  //p' page >commands
    unset CGSWEEP_CONFIG
    run ! bash -e commands
    [[ $output == *"Broken function found"* && ! -e x ]]
}

@test "the module of a public WebAssembly report is fixed between 15 and 19" {
    needs_shared
    needs_llvm 15
    rm -r cgsweep-state
    cgsweep --llvm 15 --target wasm64 --verify --opt 2 "$SHARED/reports/llvm-58904.html"
    [ "$(changes 15 19)" = fixed:webassembly ]
}
