#!/usr/bin/env bats
# What goes through clang: crash reproducers, C in reports, and projects.
# shellcheck disable=SC2016 # backticks and prompts are the text of reports
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    command -v "clang-$CG_LLVM" >/dev/null || skip "clang $CG_LLVM is not installed"
    in_scratch_folder
}

# crash FOLDER ARGUMENT...: leaves clang's reproducer in FOLDER, and its output in FOLDER.log.
crash() {
    mkdir "$1"
    TMPDIR=$PWD/$1 LLVM_DISABLE_SYMBOLIZATION=1 run ! "clang-$CG_LLVM" -c -o /dev/null "${@:2}"
    echo "$output" >"$1.log"
}

# Only AArch64 can select the intrinsic, which no release will change.
write_sources() {
    echo 'void hint(int) __asm__("llvm.aarch64.hint");
static int id(int x) { return x; }
int f(int x) { hint(0); return id(x); }' >select.c
    echo 'int load(int *p) { return *p; }' >load.c
}

triaged() {
    cgcorpus triage --json "$1" | jq -r '[.. | .id? // empty][0]'
}

@test "a reproducer goes to an issue in two commands, with the id of clang's own output" {
    write_sources
    crash pair -O2 select.c
    id=$(triaged pair.log)
    cgsweep --llvm "$CG_LLVM" --target bpf --passes verify --opt 0 -j 1 pair/*
    cgcorpus reduce "$id" -o bug
    grep -q 'llvm.aarch64.hint' bug/issue.md
    run -0 jq -r 'select(.command) | "\(.bug) \(.command)"' <(cgcorpus results)
    [[ $output == "$id llc -O2 -mtriple=x86_64"*' -mcpu=x86-64 -relocation-model=pic -filetype=obj' ]]
}

@test "a crash in the optimizer gets clang's own pipeline, also from an archive" {
    write_sources
    crash pair -O1 --target=riscv32-linux-gnu -Xclang -fsanitize=memory load.c
    # As from a later clang, with a plugin, and renamed for an upload.
    sed -i 's|"-O1"|& "-fnew-flag" "value" "-load" "/p.so" "-fprofile-sample-use=/no/a.prof"|; s/$/\r/' pair/*.sh
    mv pair/*.sh pair/a.sh.txt
    mv pair/*.c pair/a.c.txt
    tar cf pair.tar pair/a.c.txt pair/a.sh.txt
    cgsweep --llvm "$CG_LLVM" --as-written -j 1 pair.tar
    run -0 jq -r '"\(.module) \(.bug) \(.command)"' <(cgcorpus results)
    [[ $output == "pair.tar/pair/a.c.txt $(triaged pair.log) opt '-passes="*msan*' -mtriple=riscv32'* ]]
}

@test "a reproducer that gives no module says why" {
    echo '#pragma clang __debug parser_crash' >parser.c
    crash pair parser.c
    run -2 cgsweep --llvm "$CG_LLVM" --as-written -j 1 pair
    [[ $output == *"the crash is in clang's front end"* ]]

    rm pair/*.c
    run -2 cgcorpus import pair -o p.cgpack
    [[ $output == *"clang's crash script, without its source pair/parser-"* ]]
}

@test "an LLVM without a clang takes an older one, or says that there is none" {
    pin_llvm 19
    needs_llvm 22
    command -v clang-19 >/dev/null || skip "clang 19 is not installed"
    [ ! -e /usr/lib/llvm-22/bin/clang ] || skip "LLVM 22 has a clang"
    write_sources
    crash pair select.c
    run -0 cgcorpus import --llvm 22 pair -o p.cgpack
    [[ $output == *'has no clang'*"clang-$CG_LLVM"* ]]
    run -2 env PATH=/none "$(command -v cgcorpus)" import --llvm /usr/lib/llvm-22 pair -o q.cgpack
    [[ $output == *'no clang found'* ]]
}

@test "clang reads and writes no file that a reproducer or a report names, and no shell runs" {
    needs_landlock
    mkdir corpus
    echo 'int private_words(void) { return 1; }' >canary.h
    echo "#include \"$PWD/canary.h\"" >corpus/reads.c
    echo 'clang -cc1 -triple x86_64 -emit-obj -x c reads.c' >corpus/reads.sh
    echo 'int f(void) { return 1; }' >corpus/writes.c
    echo "clang -cc1 -triple x86_64 -emit-obj -D\$(touch\${IFS}$PWD/made) \
-dependency-dot $PWD/made -x c writes.c; touch $PWD/made" >corpus/writes.sh
    printf '```c\n#include "%s"\nint f() { return 1; }\n```\n$ clang -O1 a.c\n' "$PWD/canary.h" >corpus/report.md
    run cgcorpus import --llvm "$CG_LLVM" corpus -o p.cgpack
    [ "$(grep -c 'Permission denied' <<<"$output")" = 2 ]
    [ ! -e made ]
}

@test "reports with C, or with IR and no llc command, run and fail" {
    write_sources
    mkdir reports
    printf 'It breaks:\n```\n$ cat a.c\n#include <stdint.h>\n%s\n$ clang -O1 a.c\n```\n' "$(<select.c)" >reports/c.md
    ir='define void @f() {
  call void @llvm.aarch64.hint(i32 0)
  ret void
}'
    printf '```llvm\n%s\n```\nRun `clang --target=riscv32 -march=rv32imc -c a.ll`.\n' "$ir" >reports/clang.md
    printf '```llvm\n%s\n```\n$ rustc --target wasm32-unknown-unknown a.rs\n' "$ir" >reports/rustc.md
    cgsweep --llvm "$CG_LLVM" --as-written -j 1 reports
    run -0 jq -r '"\(.module) \(.outcome) \(.command)"' <(cgcorpus results)
    [ "${#lines[@]}" = 3 ]
    [[ $output == *'reports/c.md/1.c fatal llc -O1 '* ]]
    [[ $output == *'reports/clang.md fatal llc -O0 -mtriple=riscv32'*' -mattr='*'+m,+c'* ]]
    [[ $output == *'reports/rustc.md fatal llc -O0 -mtriple=wasm32-unknown-unknown'* ]]

    needs_llvm 22
    cgsweep --llvm 22 --as-written -j 1 "$ROOT/tests/fixtures/inputs/no-llc.md"
    [ "$(cgcorpus results | jq -r .outcome)" = fatal ]
}

@test "a report's command keeps the values of its flags, and one with no command or target gets every backend" {
    needs_llvm 19
    cgsweep --llvm 19 --as-written -j 1 "$ROOT"/tests/fixtures/inputs/report-{command-cut,target-in-prose}.md
    run -0 jq -r '"\(.module) \(.outcome) \(.triple)"' <(cgcorpus results)
    [[ $output == *'report-command-cut.md/1.c fatal armv7'* ]]
    [[ $output == *'report-target-in-prose.md fatal nvptx64'* ]]
}

@test "the programs that a report has over the limit are named as left out" {
    { printf '```\nint v%s = 1;\n```\n' {1..10} && echo '$ clang -O1 -c a.c'; } >many.md
    cgcorpus import --llvm "$CG_LLVM" many.md -o p
    cgcorpus pack list p --json | jq -se 'length == 9 and (last.detail | test("first 8 programs"))'
}

@test "a project's units become unoptimized IR, and failures are counted and named" {
    mkdir -p 'my project'/{src,include} build
    cd 'my project'
    echo '#define TWICE(x) (2 * (x))' >include/twice.h
    printf '#include <stdio.h>\n#include "twice.h"\nint f(int x) { puts(NAME); return TWICE(x); }\n' >src/a.c
    echo 'struct A { virtual int f(); }; int g(A *a) { return a->f(); }' >src/b.cpp
    echo 'int broken( {' >src/c.c
    echo '-I../my\ project/include' >../build/flags.rsp
    jq -n --arg build "$PWD/../build" --arg src "$PWD/src" '[
        {directory: $build, file: "../my project/src/a.c",
         command: "ccache gcc @flags.rsp -DNAME=\\\"a\\\" -fconserve-stack -MD -MF a.d -o a.o -c \"../my project/src/a.c\""},
        {directory: $src, file: "b.cpp", arguments: ["aarch64-linux-gnu-g++", "-O2", "-flto", "-c", "b.cpp"]},
        {directory: $src, file: "c.c", command: "cc -c c.c"},
        {directory: $src, file: "c.c", command: "cc\u00a0-c\u00a0c.c"},
        {directory: $src, file: "gone.c", command: "cc -c gone.c"},
        {directory: $src, file: "start.S", command: "cc -c start.S"}]' >../build/compile_commands.json
    run -0 --separate-stderr cgcorpus import --llvm "$CG_LLVM" ../build/compile_commands.json -o p.cgpack --json -j 2
    [ "$(jq -c '[.added, .left_out]' <<<"$output")" = '[2,{"does not compile":1,"not LLVM IR":1,"unreadable":2}]' ]
    # shellcheck disable=SC2154
    [[ $stderr == *'src/c.c is left out: '*error* && $stderr == *' -fconserve-stack'* ]]
    [ "$(cd ../build && echo *)" = 'compile_commands.json flags.rsp' ]
    cgcorpus pack extract p.cgpack -o ir
    run -0 "llvm-dis-$CG_LLVM" -o - ir/src/a.c.bc
    [[ $output == *alloca* && $output != *optnone* ]]
    run -0 "llvm-dis-$CG_LLVM" -o - ir/src/b.cpp.bc
    [[ $output == *'triple = "aarch64'* && $output == *alloca* ]]

    run -0 cgcorpus import --llvm "$CG_LLVM" src/a.c --clang-flag=-Iinclude --clang-flag='-DNAME="b"' -o q.cgpack --json
    [[ $output == *'"added":1'* ]]
    run -2 cgsweep --llvm "$CG_LLVM" --target x86 --opt 0 -j 1 src/a.c
    [[ $output == *"run 'cgcorpus import FILE -o PACK'"* ]]
    echo 'fn main() {}' >main.rs
    run -2 cgcorpus import main.rs -o r.cgpack
    [[ $output == *'--emit=llvm-bc'* ]]
}

@test "bitcode of several modules is split" {
    echo 'struct A { virtual int f(); }; int A::f() { return 1; } int g(A *a) { return a->f(); }' >a.cpp
    "clang-$CG_LLVM" -O1 -flto=thin -fwhole-program-vtables -fvisibility=hidden -c a.cpp
    run -0 cgcorpus import --llvm "$CG_LLVM" --check a.o -o p.cgpack --json
    [ "$(jq -c '[.added, .flawed]' <<<"$output")" = '[2,{}]' ]
    cgcorpus pack extract p.cgpack -o ir
    for part in 0 1; do
        "llvm-modextract-$CG_LLVM" -b -n $part a.o -o - | cmp - ir/a.o/$((part + 1)).bc
    done
}
