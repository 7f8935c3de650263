#!/usr/bin/env bats
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    mkdir corpus tmp
    export TMPDIR=$PWD/tmp
}

sweep() {
    cgsweep --llvm "$CG_LLVM" -j1 "$@" >/dev/null 2>&1
}

# ids [OPTION...]
ids() {
    cgcorpus bugs --json "$@" 2>/dev/null | jq -r 'map(.id) | sort | join(" ")'
}

# soften INTRINSIC TYPE SUFFIX: a failure of LLVM 19 whose text names no operation, among other code.
soften() {
    cat <<EOF
; RUN: llc -mtriple=riscv32 -mcpu=generic-rv32 -mattr=+m,+c -O1 < %s
source_filename = "secret.c"
@counter = global i32 0
declare $2 @llvm.$1.$3($2, $2)
define i32 @bystander(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}
define dso_local $2 @culprit($2 noundef %x, $2 %y) nounwind {
  %n = load i32, ptr @counter, !noundef !{}
  %m = call i32 @bystander(i32 %n)
  store i32 %m, ptr @counter
  %sum = fadd $2 %x, %y
  %r = call $2 @llvm.$1.$3($2 %sum, $2 %y)
  ret $2 %r
}
EOF
}

# small_crash: quick enough for a toolchain that starts llc for every test.
small_crash() {
    cat <<'EOF'
; RUN: llc -mtriple=lanai < %s
define void @set(ptr %p, i32 %x) {
  %unrelated = mul i32 %x, %x
  fence seq_cst
  ret void
}
EOF
}

# two_causes: two small findings of one bug.
two_causes() {
    for name in maximum minimum; do
        cat >"corpus/$name.ll" <<EOF
; RUN: llc -mtriple=riscv32 < %s
declare double @llvm.$name.f64(double, double)
define double @culprit(double %x) {
  %r = call double @llvm.$name.f64(double %x, double %x)
  ret double %r
}
EOF
    done
}

hang() {
    cat <<'EOF'
; RUN: llc -mtriple=x86_64 -global-isel -O0 < %s
define void @clear(ptr %p) {
  store <2 x i32> zeroinitializer, ptr %p
  ret void
}
EOF
}

# toolchain [LINE]: the LLVM under test in ./llvm with no library, and with LINE as its llvm-reduce.
# Its llc appends what it reads to ./read. The sweep leaves all reducing to `cgcorpus reduce`.
toolchain() {
    let_tools_write_here
    mkdir -p llvm/bin
    printf '#!/bin/sh\ncat /dev/stdin >>"%s"\nexec llc-%s "$@"\n' "$PWD/read" "$CG_LLVM" >llvm/bin/llc
    printf '#!/bin/sh\nexec opt-%s "$@"\n' "$CG_LLVM" >llvm/bin/opt
    [ $# = 0 ] || printf '#!/bin/sh\n%s\n' "$1" >llvm/bin/llvm-reduce
    chmod +x llvm/bin/*
    cgsweep --llvm "$PWD/llvm" -j1 --as-written --no-diagnose >/dev/null 2>&1
}

@test "a bug becomes a tidy lit test, a script and an issue, and is reduced once" {
    pin_llvm 19
    soften maximum double f64 >corpus/a.ll
    sweep --as-written
    id=$(ids)
    run -0 cgcorpus reduce "$id" -o 'a b/out'
    [ "$(head -1 'a b/out/reduced.ll')" = '; RUN: llc -mtriple=riscv32 < %s | FileCheck %s' ]
    [ "$(wc -l <'a b/out/reduced.ll')" -le 9 ]
    run ! grep -E 'secret|counter|bystander|culprit|fadd|attributes|datalayout|!' 'a b/out/reduced.ll'
    [ "$(head -1 'a b/out/issue.md')" = "# $(cgcorpus bugs --json | jq -r '.[0].title')" ]
    sed '1,/^---$/d' 'a b/out/issue.md' >body
    # shellcheck disable=SC2016  # Markdown's backticks
    grep -qF '`-mtriple=riscv32 -mcpu=generic-rv32 -mattr=+m,+c`' body
    run ! grep -E 'Labels|duplicates|/dev/stdin' body
    grep -q 'Labels: .*crash-on-valid' 'a b/out/issue.md'
    grep -q 'duplicates.*%22llvm.maximum%22' 'a b/out/issue.md'
    grep -q 'call double @llvm.maximum.f64' 'a b/out/issue.md'
    grep -q '^LLVM ERROR: Do not know how to soften' 'a b/out/issue.md'
    grep -q '(https://godbolt.org/clientstate/' 'a b/out/issue.md'
    run ! grep Warning 'a b/out/issue.md'
    [ -z "$(ls tmp)" ]

    run -0 --separate-stderr cgcorpus reduce "$id"
    [ "$output" = "$(cat 'a b/out/reduced.ll')" ]
    [ -z "${stderr?}" ]
    sweep --state again --as-written 'a b/out/reduced.ll'
    [ "$(ids --state again)" = "$id" ]

    cd /
    LLVM_DISABLE_SYMBOLIZATION=1 run -134 "$BATS_TEST_TMPDIR/a b/out/repro.sh"
    [[ $output == *soften* ]]
    LLC=true run -0 "$BATS_TEST_TMPDIR/a b/out/repro.sh"
}

# lit FILE: runs its RUN line with the tools under test.
lit() {
    sed -n "s/^; RUN: //; s|%s|$1|g; 1p" "$1" >run
    PATH=/usr/lib/llvm-$CG_LLVM/bin:$PATH bash -o pipefail run
}

@test "the test passes once the bug is fixed, and checks the output" {
    pin_llvm 19
    [ -x "/usr/lib/llvm-$CG_LLVM/bin/FileCheck" ] || skip 'needs FileCheck'
    soften maximum double f64 >corpus/a.ll
    sweep --as-written
    cgcorpus reduce "$(ids)" -o out
    sed -i 's/maximum/maxnum/' out/reduced.ll
    run -0 lit out/reduced.ll
    sed -i 's/@f(/@other(/' out/reduced.ll
    run -1 lit out/reduced.ll
}

@test "show has each backend, the failing function alone, and no row that was only skipped" {
    pin_llvm 19
    soften maximum double f64 >corpus/a.ll
    sweep --target riscv32 --target msp430 --opt 2 --no-diagnose
    id=$(ids)
    run -0 cgcorpus show "$id"
    [[ $output == *'define '*@culprit* && $output == *'declare i32 @bystander'* ]]
    [[ $output != *'mul i32'* ]]
    for backend in msp430 riscv; do
        number=$(awk -v name=$backend '$1 == name && $2 == "finding" { print $3 }' <<<"$output")
        cgcorpus show "$id" --finding "$number" | grep -q "llc.* -mtriple=$backend"
    done
    cgcorpus show "$id" --full | grep -q 'mul i32'

    cat >b.ll <<'EOF'
; RUN: llc -mtriple=riscv32 < %s
; CHECK: an old check
define i32 @f(i32 %x) {
  %r = call i32 @llvm.riscv.orc.b.i32(i32 %x)
  ret i32 %r
}
EOF
    export CGSWEEP_STATE=$PWD/other
    sweep --as-written --no-diagnose b.ll
    run -0 cgcorpus show "$(ids --all)"
    [[ $output == *'define i32 @f'* && $output != *'old check'* ]]
    cgcorpus show "$(ids --all)" --reproducer | grep -q 'old check'
    sweep --target riscv32 --target msp430 --opt 2 b.ll
    run -0 cgcorpus show "$(ids --all)"
    [[ $output != *skipped* ]]
    cgcorpus show "$(ids --all)" --full | grep -q 'msp430.*skipped'
}

@test "a reduced module still crashes after the optimizer" {
    pin_llvm 19
    cat >corpus/a.ll <<'EOF'
; RUN: llc -mtriple=riscv32 -O0 < %s
declare double @llvm.maximum.f64(double, double)
define void @f(ptr %p, double %x) {
  %r = call double @llvm.maximum.f64(double %x, double undef)
  store volatile double %r, ptr null
  unreachable
}
EOF
    sweep --as-written
    cgcorpus reduce "$(ids)" -o out
    run ! grep -wE 'undef|poison|null,|unreachable' out/reduced.ll
    "opt-$CG_LLVM" -O2 out/reduced.ll -o optimized.bc
    LLVM_DISABLE_SYMBOLIZATION=1 run -134 "llc-$CG_LLVM" -mtriple=riscv32 optimized.bc
    [[ $output == *soften* ]]
}

@test "a flag that only stock tools read is kept if the crash needs it" {
    cat >corpus/a.ll <<'EOF'
; RUN: llc -mtriple=x86_64 -O1 -code-model=tiny < %s
define void @f() {
  ret void
}
EOF
    sweep --as-written
    run -0 --separate-stderr cgcorpus reduce "$(ids --all)"
    [[ ${lines[0]} == *-code-model=tiny* && ${lines[0]} != *-O1* ]]
}

@test "reduced forms tell the causes behind one message apart" {
    pin_llvm 19
    soften maximum double f64 >corpus/a.ll
    soften minimum double f64 >corpus/b.ll
    soften maximum float f32 | sed 's/riscv32 [^<]*/msp430 /' >corpus/c.ll
    sweep --as-written --no-diagnose
    [ "$(ids | wc -w)" = 1 ]
    run -0 cgcorpus reduce --all -j2 -o out
    [ "$(cgcorpus bugs --json | jq -c 'map(.count) | sort')" = '[1,2]' ]
    [ "$(cd out && echo *)" = "$(ids)" ]
    run -0 cgcorpus reduce --all
    [[ $output != *'[1/'* ]]
}

@test "a sweep reduces its bugs with each llvm-reduce" {
    needs_llvm 15 22
    cat >corpus/a.ll <<'EOF'
define void @c(i32 %x) {
  %unrelated = mul i32 %x, %x
  call void @g(i32 inreg 1, i32 inreg 2)
  unreachable
}
declare void @g(i32 inreg, i32 inreg)
EOF
    for major in 15 22; do
        cgsweep --state "s$major" --llvm "$major" -j1 --target lanai --opt 0 --verify --reduce
        run -0 cgcorpus --state "s$major" reduce "$(ids --state "s$major")"
        [[ ${lines[0]} == '; RUN: llc -mtriple=lanai'*-verify-machineinstrs* ]]
        [[ $output == *'call void @f'* && $output != *mul* ]]
    done
}

@test "a pipeline shrinks to the guilty pass, and a pipe to its failing stage" {
    pin_llvm 19
    cat >corpus/a.ll <<'EOF'
; RUN: opt -passes=verify < %s | opt -passes='default<O1>,function(codegenprepare,dce)' -S
define i32 @f(i32 %x) {
  ret i32 %x
}
EOF
    sweep --as-written
    run -0 --separate-stderr cgcorpus reduce "$(ids)"
    [ "${lines[0]}" = '; RUN: opt -passes=codegenprepare -S < %s | FileCheck %s' ]
}

@test "a hang is reduced, and its script ends" {
    hang >corpus/a.ll
    sweep --as-written --timeout 0.4
    run -0 cgcorpus reduce "$(ids)" -o out
    grep -q 'store <2 x i32> zeroinitializer, ptr %a' out/reduced.ll
    run -124 out/repro.sh
}

@test "what is no bug gets a warning on top" {
    printf '; RUN: llc -mtriple=xcore < %%s\ndefine ptr @f() {\n%s\n%s\n}\n' \
        '  %p = alloca i64, align 8' '  ret ptr %p' >corpus/a.ll
    sweep --as-written
    run -0 cgcorpus reduce --all
    [[ $output == *'0 of 0 bugs'* ]]
    run -0 cgcorpus reduce "$(ids --all)" -o out
    [[ $(head -1 out/issue.md) == '> **Warning: this is probably not a bug'*gap* ]]
}

@test "without llvm-reduce, lines are removed" {
    small_crash >corpus/a.ll
    toolchain
    run -0 cgcorpus reduce "$(ids)"
    [[ $output == *'has no llvm-reduce'* && $output == *'fence '* && $output != *mul* ]]
}

@test "a delta pass that crashes does not end the reduction" {
    small_crash >corpus/a.ll
    toolchain 'case "$*" in
        *print-delta*) printf " IR:\n  broken\n  instructions\n MIR:\n" ;;
        *=instructions) exec llvm-reduce-'"$CG_LLVM"' "$@" ;;
        *) llvm-reduce-'"$CG_LLVM"' "$@" --delta-passes=arguments; kill -SEGV $$ ;;
    esac'
    run -0 cgcorpus reduce "$(ids)"
    [[ $output == *'fence '* && $output != *mul* && $output != *i32* ]]
}

@test "an interrupt leaves no process and no file" {
    small_crash >corpus/a.ll
    toolchain "echo \$\$ >'$PWD/pid'; exec sleep 600"
    cgcorpus reduce --all 3>&- &
    until [ -s pid ]; do sleep 0.05; done
    kill -TERM $!
    status=0
    wait $! || status=$?
    [ "$status" = 75 ]
    run ! kill -0 "$(cat pid)"
    [ -z "$(ls tmp)" ]
}

@test "a toolchain that is gone, and wrong usage, are named" {
    small_crash >corpus/a.ll
    toolchain
    rm -r llvm
    cp -a cgsweep-state with-copy
    cgcorpus reduce --state with-copy "$(ids)" -o kept
    [ -s kept/reduced.ll ]
    cgcorpus prune --copies
    run -3 cgcorpus reduce "$(ids)" -o out
    [[ $output == *'is not reduced'* && ! -e out ]]
    run -2 cgcorpus reduce
    run -2 cgcorpus reduce --all "$(ids)"
    run -2 cgcorpus reduce --all -o corpus/a.ll
    run -2 cgcorpus distil -o -
    run -2 cgcorpus distil -o corpus/a.ll
    [[ $output == *'is not a pack'* ]]
}

@test "a distilled pack shows every bug, as written and in the original matrix" {
    pin_llvm 19
    matrix=(--target riscv32 --target lanai --opt 2)
    soften maximum double f64 >corpus/a.ll
    small_crash | "llvm-as-$CG_LLVM" -o corpus/b.bc
    printf 'define void @fine() {\n  ret void\n}\n' >corpus/c.ll
    sweep "${matrix[@]}"
    bugs=$(ids)
    [ "$(wc -w <<<"$bugs")" -ge 2 ]
    for stage in original reduced; do
        [ "$stage" = original ] || cgcorpus reduce --all
        run -0 cgcorpus distil -o suite.pack
        [ "$(cgcorpus pack list --json suite.pack | wc -l)" -le "$(wc -w <<<"$bugs")" ]
        sweep --state "$stage" --as-written suite.pack
        [ "$(ids --state "$stage")" = "$bugs" ]
    done
    sweep --state matrix "${matrix[@]}" suite.pack
    [ "$(ids --state matrix)" = "$bugs" ]
}

@test "a reduction whose budget ran out goes on in the next run, and splits nothing before" {
    pin_llvm 19
    soften maximum double f64 >corpus/a.ll
    soften minimum double f64 >corpus/b.ll
    sweep --as-written --no-diagnose
    run -0 cgcorpus reduce --all --budget 0.001
    [[ $output == *'its time ran out'*'1 of 1 bug reduced'* ]]
    run -0 cgcorpus reduce --all
    [[ $output != *'ran out'* && $output == *'2 of 2 bugs reduced'* ]]
}

@test "each unfinished finding of a bug goes on from its own result" {
    pin_llvm 19
    two_causes
    toolchain
    cgcorpus reduce --all --budget 0.001
    rm read
    run -0 cgcorpus reduce --all --budget 0.001
    grep -q llvm.maximum read
    grep -q llvm.minimum read
    run ! grep culprit read
}

@test "a build that changes during a reduction is named, and leaves no result" {
    pin_llvm 19
    two_causes
    toolchain "echo '#!/bin/sh' >'$PWD/llvm/bin/llc'"
    cp llvm/bin/llc built
    run -3 cgcorpus reduce "$(ids)"
    [[ $output == *'is a different build'* && $output != *'not reduced'* ]]
    cp built llvm/bin/llc
    run -0 cgcorpus reduce --all --budget 0.001
    [[ $output == *'[2/2]'* ]]
}

@test "a module that crashes the parser loses its other lines" {
    {
        small_crash
        # The upgrade of an old intrinsic does not count its arguments.
        name=llvm.x86.sse2.storeu.$(printf %0100000d 0)
        echo "define void @g() { call void @$name() ret void } declare void @$name()"
        echo 'define void @after() { ret void }'
    } >corpus/a.ll
    sweep --as-written
    run -0 cgcorpus reduce "$(ids --all)" -o out
    [ "$(wc -l <out/reduced.ll)" = 2 ]
    grep -q 'too long to quote' out/issue.md
}

@test "a module's text stays text in the issue and the script" {
    cat >corpus/a.ll <<'EOF'
; RUN: llc -mtriple=x86_64 < %s
@marked = constant [42 x i8] c"``` <b> $(touch ran) [x](http://a) @all..."
EOF
    # A reduction removes every string that the failure does not need.
    # shellcheck disable=SC2016
    write_build patched 'grep -o "\`.*@all" <<<"$module" | sed "s/^/LLVM ERROR: /" | grep . >&2 && exit 1'
    cgsweep --llvm patched --as-written
    cgcorpus reduce "$(ids --all)" -o out
    grep -q '^````llvm$' out/issue.md
    run ! grep -E '^# .*([^\\][<`@]|\]\()' out/issue.md
    run -1 out/repro.sh
    [ ! -e ran ]
}
