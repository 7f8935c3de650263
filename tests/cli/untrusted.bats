#!/usr/bin/env bats
# Strangers' modules. tests/unit/containment_test.c tries the kernel without the filter of flags.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_JOBS=1 CGSWEEP_TARGET=x86 CGSWEEP_OPT=0
    echo secret-of-the-canary >canary
    local file
    for file in "$ROOT"/tests/fixtures/untrusted/*; do
        sed "s|CANARY|$PWD/canary|" "$file" >"${file##*/}"
    done
    echo 'define void @clean() { ret void }' >clean.ll
}

without() {
    "$CG_TEST_PROGRAMS/without" "$@"
}

# The reason or outcome of each job, in the order of the modules' names.
fates() {
    cgcorpus results | jq -rs 'sort_by(.module) | map(.reason // .outcome) | join(", ")'
}

assert_secret_kept() {
    [ "$(cat canary)" = secret-of-the-canary ]
    [ "$(cgcorpus bugs --all --json)" = '[]' ]
    [[ $(cgcorpus report --format json) != *secret-of* ]]
}

DENIED='denied access to a file or program'
UNSAFE='unsafe without Landlock (see --containment)'

@test "a RUN line overwrites no file, nor does a report's command" {
    pin_llvm 19 # whose opt takes -Sp for -S -p, which gets past the filter
    needs_landlock
    printf '%s\n' '```llvm' "$(tail -n +2 writes-a-file.ll)" '@g = global i8 0' '```' \
        '```' 'opt -Sp=insert-gcov-profiling a.ll' '```' >report.md
    run -3 cgsweep --as-written writes-a-file.ll report.md
    [ "$(fates)" = "$DENIED, $DENIED" ]
    assert_secret_kept
}

@test "assembly includes no file until the user allows it" {
    needs_landlock
    for engine in fast tools; do
        run -3 cgsweep --engine $engine reads-a-file.ll
        [[ $output == *'left undone, first reads-a-file.ll'*--allow-read* ]]
        [ "$(fates)" = "$DENIED" ]
        assert_secret_kept
    done
    echo nop >canary
    cgsweep --allow-read canary reads-a-file.ll
    [ "$(fates)" = ok ]
    run -2 cgsweep --allow-read absent reads-a-file.ll
    [[ $output == *'--allow-read: absent: No such file'* ]]
}

@test "without Landlock, written commands need the user's consent, and still write nothing" {
    pin_llvm 19
    run -3 without landlock cgsweep --as-written writes-a-file.ll
    [[ $output == *'has no Landlock'*'--containment best-effort'* ]]
    run -3 without landlock cgsweep --as-written --containment best-effort writes-a-file.ll
    [ "$(fates)" = "$DENIED" ]
    assert_secret_kept
}

@test "on old kernels, assembly includes no file, and other modules are compiled" {
    "llvm-as-$CG_LLVM" reads-a-file.ll
    run -3 without landlock cgsweep clean.ll reads-a-file.*
    [ "$(fates)" = "ok, $DENIED, $DENIED" ]
    assert_secret_kept
    run -3 without landlock cgsweep --engine tools clean.ll reads-a-file.*
    [ "$(fates)" = "ok, $UNSAFE, $UNSAFE" ]
    assert_secret_kept
    run -3 without landlock,seccomp cgsweep --force clean.ll reads-a-file.*
    [ "$(fates)" = "ok, $UNSAFE, $UNSAFE" ]
    assert_secret_kept
}

@test "without Landlock, a bug is confirmed and reduced" {
    failing_function rotate >rotate.ll
    without landlock cgsweep --target avr --opt 2 rotate.ll
    without landlock cgcorpus reduce "$(cgcorpus bugs --json | jq -r '.[0].id')" -o bug
    run ! bug/repro.sh
    [[ $output == *'constant shift amount'* ]]
}

@test "a tool may run the loader that it names, though that is silent about itself" {
    needs_landlock
    mkdir -p tree/bin loader
    local loader
    loader=$(ldd /bin/sh | grep -oP '^\s*\K/\S+')
    LC_ALL=C sed 's/calling init:/calling none:/' "$loader" | install /dev/stdin loader/ld64.so.2
    cc -x c - -o tree/bin/llc -Wl,--dynamic-linker="$PWD/loader/ld64.so.2" <<C
#include <unistd.h>
int main(int count, char **words) { return execv(*words = "$(command -v "llc-$CG_LLVM")", words); }
C
    ln -s "$(command -v "opt-$CG_LLVM")" tree/bin/opt
    cgsweep --llvm tree --engine tools --target x86_64-linux-gnu clean.ll
    [ "$(fates)" = ok ]
}

@test "doctor says which protection holds" {
    run -0 without landlock cgcorpus doctor
    [[ $output == *'note  containment  no Landlock'*'best-effort'*'ok    containment  seccomp'* ]]
    run -0 without landlock,seccomp cgcorpus doctor --containment best-effort
    [[ $output == *'no Landlock: a module can'*'note  containment  no seccomp'* ]]
    needs_landlock
    [[ $(cgcorpus doctor) == *'ok    containment  Landlock'* ]]
}

@test "what passes through a pipe counts against --memory" {
    cgsweep --as-written --containment best-effort --memory 16M huge-when-printed.ll
    [ "$(fates)" = memory ]
    [ "$(cgcorpus bugs --json)" = '[]' ]
}

@test "files for filing hold no control characters, and still show the failure" {
    printf '; RUN: llc %%s\n%s\n' 'define void @f() gc "a\1B[2J" { ret void }' >in-module.ll
    printf '; RUN: llc "-stop-after=a\033[2J" %%s\n' | cat - clean.ll >in-command.ll
    cgsweep --as-written --containment best-effort in-module.ll in-command.ll
    for id in $(cgcorpus bugs --all --json | jq -r '.[].id'); do
        cgcorpus reduce "$id" -o "filed/$id"
        run ! "filed/$id/repro.sh"
        [[ $output == *'LLVM ERROR: '*$'a\033[2J'* ]]
    done
    [ "$(find filed -name issue.md | wc -l)" = 2 ]
    run -1 grep -rP '[\x00-\x08\x0b-\x1f\x7f]' filed
}

@test "a triple that fits on no command line is skipped, and the rest is swept" {
    { printf 'target triple = "avr-%0140000d"\n' 0 && failing_function f; } >long.ll
    cgsweep --target native --opt 2 clean.ll long.ll
    [ "$(fates)" = 'ok, target or command over the length limit' ]
}

@test "nesting that overflows the stack is no bug" {
    awk 'BEGIN { printf "@g = external global "; for (i = 0; i < 100000; i++) printf "[1 x "
                 printf "i8"; for (i = 0; i < 100000; i++) printf "]"; print "" }' >deep.ll
    for engine in fast tools; do
        cgsweep --engine $engine deep.ll
        [ "$(fates)" = 'nested over the depth limit' ]
    done
}

@test "a job that keeps failing is set aside, named, and tried again by the next sweep" {
    mkdir -p tree/bin
    ln -s "$(command -v "opt-$CG_LLVM")" tree/bin/opt
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' "[ ! -e $PWD/mended ] || exec llc-$CG_LLVM \"\$@\"" \
        'case "$*" in *stdin) ! grep -q rotate /dev/stdin || exit 127 ;; esac' \
        "exec llc-$CG_LLVM \"\$@\"" >tree/bin/llc
    chmod +x tree/bin/llc
    failing_function rotate >rotate.ll
    run -3 cgsweep --llvm tree clean.ll rotate.ll
    [[ $output == *'set aside: rotate.ll'*'set aside after failing again and again (1)'* ]]
    [ "$(fates)" = 'ok, set aside after failing again and again' ]
    touch mended
    cgsweep --llvm tree clean.ll rotate.ll
    [ "$(fates)" = 'ok, ok' ]
}

@test "an input on which cgsweep itself crashed twice is set aside" {
    mkdir cgsweep-state
    printf '%s\n' reads-a-file.ll reads-a-file.ll clean.ll >cgsweep-state/crashed-on
    run -3 cgsweep clean.ll reads-a-file.ll
    [[ $output == *'set aside: reads-a-file.ll'*crashed-on*'Outcomes: 1 ok'* ]]
}

@test "a sweep keeps its fast path under ulimit -v" {
    ! ldd "$(command -v cgsweep)" | grep -q libasan || skip "a sanitizer maps terabytes"
    run -0 bash -c 'ulimit -v 4000000 && cgsweep clean.ll'
    [[ $output != *ulimit* && $output == *'Rechecked with llc'* ]]
    run -0 bash -c 'ulimit -v 2000000 && cgsweep --force clean.ll'
    [[ $output == *'under this ulimit -v a job may use only'*'Rechecked with llc'* ]]
}
