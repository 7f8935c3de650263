#!/usr/bin/env bats
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM
    mkdir corpus
    echo 'define void @clean() { ret void }' >corpus/clean.ll
    failing_function rotate >corpus/rotate.ll
}

# column FIELD [ARGUMENT...]: its values in the results, in one line.
column() {
    cgcorpus results "${@:2}" | jq -rs "map($1) | join(\" \")"
}

bug_counts() {
    cgcorpus bugs --all --json "$@" | jq -c 'map([.id, .count, .verdict, .targets]) | sort'
}

@test "with no arguments it sweeps ./corpus on every backend and level" {
    run -0 cgsweep
    [[ $output == *"cgcorpus show "* ]]
    [ "$(cgcorpus results | jq -r .triple | sort -u | wc -l)" -ge 20 ]
    [ "$(cgcorpus results | jq -r .opt | sort -u | xargs)" = '0 1 2 3' ]
    cgcorpus bugs --json | jq -e 'any(.title | test("constant shift"))'
    [ "$(cgsweep --dry-run | tail -1)" = "$(cgcorpus results | wc -l) jobs for 2 modules" ]
}

@test "a dry run stores nothing" {
    run -0 cgsweep --dry-run --target hexagon --opt 0,s --isel default,fast --passes gvn
    [ "${lines[-1]}" = '10 jobs for 2 modules' ]
    [ "$(ls)" = corpus ]
}

@test "one, two and eight ranks give the same bugs" {
    for seed in $(seq 12); do "llvm-stress-$CG_LLVM" -seed="$seed" -size=20 -o "corpus/$seed.ll"; done
    cp "$ROOT/examples/vector-shift.ll" corpus
    local matrix=(--target 'avr,ve,xtensa,bpf' --opt '0,2')
    cgsweep "${matrix[@]}" --state alone
    [ "$(bug_counts --state alone | jq length)" -ge 3 ]
    for count in 1 2 8; do
        ranks "$count" cgsweep "${matrix[@]}" --state "$count"
        [ "$(bug_counts --state "$count")" = "$(bug_counts --state alone)" ]
        [ "$(cgcorpus results --state "$count")" = "$(cgcorpus results --state alone)" ]
    done
}

@test "a copy is one module, and a second sweep compiles only what is new" {
    cp corpus/rotate.ll corpus/same.ll
    run -0 cgsweep --target avr --fail-on new --opt 0 corpus/clean.ll
    run -1 cgsweep --target avr --fail-on new
    [[ $output == *'7 compiled, 1 reused'* ]]
    [ "$(cgcorpus bugs --json | jq -c 'map(.count)')" = '[4]' ]
    run -0 cgsweep --target avr --fail-on new
    [[ $output == *'0 compiled, 8 reused'* ]]
    run -0 cgsweep --target avr --force
    [[ $output == *'8 compiled, 0 reused'* ]]
    [ "$(cgcorpus bugs --json | jq -c 'map(.count)')" = '[4]' ]
}

@test "a timeout is reused only under a limit no larger" {
    echo 'define void @f(ptr %p) { store <2 x i32> zeroinitializer, ptr %p  ret void }' >hang.ll
    local hang=(--target x86 --isel global --opt 0 hang.ll)
    cgsweep "${hang[@]}" --timeout 0.3
    [ "$(column .outcome)" = timeout ]
    cgcorpus bugs --json | jq -e '.[0] | .pass == "Legalizer" and (.reason | test("same pass|one pass"))'
    [[ $(cgsweep "${hang[@]}" --timeout 0.2) == *'0 compiled'* ]]
    [[ $(cgsweep "${hang[@]}" --timeout 0.4) == *'1 compiled'* ]]
}

@test "a loop that eats memory is a bug, and a huge type or function is not" {
    echo 'define void @f(ptr %p) { store <2 x i32> zeroinitializer, ptr %p  ret void }' >corpus/clean.ll
    echo 'define void @f(ptr %p) { store <1073741824 x i8> zeroinitializer, ptr %p  ret void }' >huge.ll
    cgsweep --target x86 --isel global --opt 0 --memory 256M corpus/clean.ll
    cgcorpus bugs --json | jq -e 'map([.outcome, .pass]) == [["memory", "Legalizer"]]'
    "llvm-stress-$CG_LLVM" -size=6000 -o long.ll
    cgsweep --target x86 --opt 2 --memory 256M --state large huge.ll
    cgsweep --target x86 --opt 2 --timeout 0.05 --state large long.ll
    [ "$(cgcorpus bugs --all --json --state large | jq -c 'map(.verdict)')" = '["resource","resource"]' ]
}

@test "bad modules are invalid with their cause, and stop nothing" {
    printf '\n\ndefine what' >corpus/syntax.ll
    echo 'define i32 @f() { %a = add i32 %a, 1  ret i32 %a }' >corpus/verify.ll
    "llvm-as-$CG_LLVM" corpus/rotate.ll -o - | head -c 300 >corpus/x-cut.bc
    echo 'declare void @f()' >corpus/y-nothing.ll
    run -0 cgsweep --target bpf --opt 1
    [[ $output == *'syntax.ll'*'line 3'* ]]
    [ "$(column .outcome)" = 'ok ok invalid invalid invalid skipped' ]
    [ "$(column '.reason // empty')" = 'does not parse does not verify truncated no code' ]
}

@test "a module as Windows saves it, under an odd name, gives the clean result" {
    { printf '\xef\xbb\xbf' && sed 's/$/\r/; s/  /\xc2\xa0/' corpus/rotate.ll; } >$'corpus/- \'$(x)\n\xff.ll'
    cgsweep --target avr --opt 2
    [ "$(cgcorpus bugs --json | jq -c 'map(.count)')" = '[2]' ]
}

@test "Os, Oz, selectors and pipelines are jobs of their own" {
    cgsweep --target avr --opt s,z --isel dag,fast --passes 'default<O2>' corpus/rotate.ll
    [ "$(cgcorpus results | jq -r '.opt + .isel + .passes + ":" + .outcome' | LC_ALL=C sort | xargs)" = \
        'defaultdefault<O2>:ok sdag:fatal sfast:fatal zdag:fatal zfast:fatal' ]
    cgcorpus show "$(cgcorpus bugs --json | jq -r '.[0].id')" --finding 1 | grep optsize
}

@test "a dead configuration is reported once and gives no job" {
    run -0 ranks 3 cgsweep --target lanai,aarch64 --isel global
    [ "$(grep -c 'dead.*lanai' <<<"$output")" = 1 ]
    [ "$(cgcorpus results | jq -r .triple | sort -u)" = aarch64-unknown-linux-gnu ]
}

@test "native is the module's triple, else that of its RUN line" {
    rm corpus/*
    { echo 'target triple = "avr"' && failing_function a; } | "llvm-as-$CG_LLVM" -o corpus/a.bc
    { echo '; RUN: llc -march=nvptx64 -mcpu=sm_70 < %s' && failing_function b; } >corpus/b.ll
    { echo 'target triple = "kalimba"' && failing_function c; } >corpus/c.ll
    cgsweep --target native --opt 2
    [ "$(column '.triple[:7] + ":" + .cpu + ":" + .outcome')" = \
        'avr::fatal nvptx64:sm_70:ok kalimba::skipped' ]
}

@test "three differently crashing functions give three findings from one job" {
    pin_llvm 19
    {
        echo 'define void @a(ptr %p) { store <4 x i1> <i1 1, i1 1, i1 1, i1 1>, ptr %p  ret void }'
        echo 'define void @b(ptr %p) { store <4 x i1> zeroinitializer, ptr %p  ret void }'
        echo 'define double @c(double %a) { %r = call double @llvm.canonicalize.f64(double %a)'
        echo '  ret double %r }'
    } >three.ll
    cgsweep --target hexagon --opt 0 three.ll
    [ "$(column .outcome)" = fatal ]
    cgcorpus bugs --json | jq -r '.[].id' | xargs -n 1 cgcorpus show --json >shown
    jq -es 'map(.findings | length) | sort == [1, 2]' shown
    cgsweep --target hexagon --opt 0 --unmask 0 --state masked three.ll
    [ "$(cgcorpus bugs --json --state masked | jq length)" = 1 ]
}

@test "foreign attributes are removed, or with --raw are found to be the cause" {
    echo 'define i32 @f(i32 %x) "target-cpu"="x86-64" { %r = add i32 %x, 1  %s = mul i32 %r, %x  ret i32 %s }' >x86.ll
    cgsweep --target hexagon --opt 2 x86.ll
    [ "$(column .outcome)" = ok ]
    cgsweep --target hexagon --opt 2 --raw x86.ll
    [ "$(column .outcome)" = signal ]
    [ "$(cgcorpus bugs --all --json | jq -r '.[].verdict')" = foreign ]
}

@test "a job that outgrows its share of the node runs again at the full limit" {
    echo 'define void @f(ptr %p) { store <1073741824 x i8> zeroinitializer, ptr %p  ret void }' >huge.ll
    cgsweep --target x86 --opt 2 -j 4 --node-memory 1G --memory 512M huge.ll
    [ "$(column .outcome)" = memory ]
    [[ $(cgsweep --target x86 --opt 2 --memory 512M huge.ll) == *'0 compiled'* ]]
}

@test "the deep preset has the configurations of well-known crashes" {
    echo 'never *' >rows-only
    cgsweep --preset deep --target-table rows-only --dry-run >matrix 2>/dev/null
    grep -E 'wasm32\S* +default, verifier .*O2' matrix
    grep -E 'wasm64\S* +default, verifier .*O2' matrix
    grep -E ' aarch64-\S* +global-fallback' matrix
    grep -E ' x86_64-\S* +default.*O3' matrix
    grep -E 'amdgcn\S*:gfx90a' matrix
    grep -e '-passes=rewrite-statepoints-for-gc' matrix
    grep -e '-passes=default<O2>' matrix
}

@test "the module of LLVM issue 58904 fails on 15 and is clean later" {
    needs_shared
    needs_llvm 15
    cgsweep --llvm 15 --llvm "$CG_LLVM" --target wasm64 --verify --opt 2 "$SHARED/reports/llvm-58904.html"
    [ "$(cgcorpus results | jq -r '.llvm[:2] + .outcome' | sort | xargs)" = "15verifier ${CG_LLVM}ok" ]
}

@test "raw jobs pass and fail as under llc" {
    for seed in 3 5; do "llvm-stress-$CG_LLVM" -seed="$seed" -size=20 -o "corpus/$seed.ll"; done
    cp "$ROOT"/examples/{vector-shift,x86-only}.ll corpus
    cgsweep --raw --opt 1
    cgcorpus results | "$CG_TEST_PROGRAMS/baseline" llc >report
    [ "$(cgcorpus results | grep -vc '"ok"')" -ge 15 ]
    jq -e '.jobs >= 120 and .disagreements == []' report
}

@test "a module flag that sets the ABI holds on a warm machine" {
    for i in $(seq 6); do
        printf '%s\n' "define double @f$i(double %a) { ret double %a }" '!llvm.module.flags = !{!0, !1}' \
            '!0 = !{i32 1, !"target-abi", !"ilp32e"}' '!1 = !{i32 8, !"PIC Level", i32 2}' >"corpus/$i.ll"
    done
    cgsweep --raw --target riscv32::+d --opt 2 -j 1
    [ "$(cgcorpus results | grep -c fatal)" = 6 ]
}

@test "parts that spell the corpus differently still cover it once" {
    for i in $(seq 20); do echo "define void @f$i() { ret void }" >"corpus/$i.ll"; done
    cgsweep --target avr --opt 0 --part 1/2 corpus
    cgsweep --target avr --opt 0 --part 2/2 "$PWD/corpus"
    [ "$(cgcorpus results | jq -s 'map(select(.duplicates | not)) | length')" = 22 ]
}

@test "a forced sweep that is stopped again and again comes to an end" {
    cgsweep --target avr,bpf,x86
    for _ in $(seq 30); do
        run cgsweep --target avr,bpf,x86 --force --time-limit 0.001
        [ "$status" = 75 ] || break
    done
    [ "$status" = 0 ]
    [ "$(cgcorpus results | wc -l)" = 24 ]
}

@test "a known hang is cut short, and counted" {
    mkdir hangs
    for i in $(seq 7); do
        echo "define void @f$i(ptr %p) { store <2 x i32> zeroinitializer, ptr %p  ret void }" >"hangs/$i.ll"
    done
    cgsweep --target x86 --isel global --opt 0 --timeout 0.9 -j 1 hangs
    [ "$(cgcorpus bugs --json | jq -c 'map([.outcome, .count])')" = '[["timeout",7]]' ]
    cgcorpus results | jq -se 'any(.cut_short)'
}

@test "a module pays in full for a hang once, until a job is seen to finish there" {
    pin_llvm 19
    echo 'define void @f(ptr %p) { store <2 x i32> zeroinitializer, ptr %p  ret void }' >hang.ll
    cgsweep --target x86,aarch64 --isel global --timeout 0.9 -j 1 hang.ll
    cgcorpus results | jq -se 'map(select(.outcome == "timeout") | .cut_short // false) | sort == [false, true, true, true]'
    level=$(cgcorpus results | jq -rs 'map(select(.cut_short and .opt != "2"))[0].opt')

    # The legalizer works upwards, so it is slow on the products before it gives up on the shift.
    {
        echo 'define void @f(ptr %p) { %v = load i65536, ptr %p  %w = shl i65536 %v, %v'
        echo 'store i65536 %w, ptr %p  %b0 = load i16384, ptr %p'
        for i in $(seq 8); do echo "%b$i = mul i16384 %b$((i - 1)), %b0"; done
        echo 'store i16384 %b8, ptr %p  ret void }'
    } >slow.ll
    cgsweep --target x86 --isel global --opt 0 --timeout 60 --unmask 0 slow.ll
    run -0 cgsweep --target x86 --isel global --opt "$level" --timeout 0.9 hang.ll
    [[ $output == *'1 compiled, 0 reused'* ]]
    [ "$(column '[.outcome, .cut_short // false] | join(",")')" = timeout,false ]
}

@test "a module that only its own triple rejects is raw as under llc" {
    printf '%s\n' 'target triple = "x86_64-pc-windows-msvc"' "\$v = comdat any" \
        '@v = private global i32 0, comdat' >coff.ll
    cgsweep --raw --target x86,aarch64 -j 1 coff.ll
    [ "$(column 'select(.triple != "x86_64-pc-windows-msvc") | .outcome')" = 'ok ok ok ok ok ok ok ok' ]
}

# wrapped_llvm COMMAND: a toolchain whose llc runs COMMAND first for the module rotate.ll.
wrapped_llvm() {
    mkdir -p tree/bin
    ln -s "$(command -v "opt-$CG_LLVM")" tree/bin/opt
    printf '#!/bin/sh\ncase "$*" in *stdin) ! grep -q rotate /dev/stdin || %s ;; esac\nexec %s "$@"\n' \
        "$1" "llc-$CG_LLVM" >tree/bin/llc
    chmod +x tree/bin/llc
}

@test "a tool that cannot load, or is always killed, is no bug of LLVM's" {
    wrapped_llvm 'exit 127'
    run -3 cgsweep --llvm tree --target avr --opt 0
    rm -r tree
    wrapped_llvm "kill -9 \$\$"
    run -3 cgsweep --llvm tree --target avr --opt 0
    [[ $output == *'killed from outside'* ]]
    [ "$(cgcorpus bugs --all --json)" = '[]' ]
}

@test "a tool that is rebuilt during the sweep ends it, and leaves no result under the old build" {
    let_tools_write_here
    wrapped_llvm "! mkdir $PWD/once 2>&- || { echo '# patched' >>$PWD/tree/bin/llc; kill -SEGV \$\$; }"
    cp tree/bin/llc first
    echo 'define void @rotate() { ret void }' >fine.ll
    run -3 cgsweep -j 1 --llvm tree --target avr --opt 0,1 fine.ll
    [[ $output == *'changed during the sweep'*'different build'* ]]
    cp first tree/bin/llc
    run -0 cgsweep -j 1 --llvm tree --target avr --opt 0,1 fine.ll
    [[ $output == *'resuming sweep 1'* ]]
    [ "$(column .outcome)" = 'ok ok' ]
    [ "$(cgcorpus bugs --all --json)" = '[]' ]
}

@test "a crash in a pass that all backends share is one bug, and a missing extension is none" {
    cat >pad.ll <<'EOF'
declare void @g()
define void @f() personality ptr null {
  invoke void @g() to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad i32 cleanup
  resume i32 %caught
}
EOF
    cgsweep --target x86,lanai,riscv --opt 0 pad.ll
    [ "$(cgcorpus bugs --json | jq -c 'map(.count)')" = '[3]' ]
    cgcorpus show "$(cgcorpus bugs --json | jq -r '.[0].id')" --json | jq -e '.command | test("=x86_64")'
    printf '%s\n' 'target triple = "riscv64"' 'define <vscale x 8 x i1> @f(i64 %n) {' \
        '%r = call <vscale x 8 x i1> @llvm.riscv.vmclr.nxv8i1.i64(i64 %n)' 'ret <vscale x 8 x i1> %r }' >rvv.ll
    cgsweep --raw --target riscv --opt 2 --state rvv rvv.ll
    [ "$(cgcorpus bugs --all --json --state rvv | jq -c 'map(.verdict)')" = '["gap"]' ]
}
