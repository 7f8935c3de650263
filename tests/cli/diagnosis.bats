#!/usr/bin/env bats
# A sweep reduces what it lists, and judges, joins, titles and ranks bugs by experiments.
load ../common

INPUTS=$ROOT/tests/fixtures/bug-list

setup() {
    needs_llvm 22
    in_scratch_folder
}

# sweep BACKENDS ARGUMENT...: on LLVM 22 at -O2, unless the arguments say otherwise.
sweep() {
    local name arguments=(--opt 2)
    for name in $1; do
        arguments+=(--target "$name")
    done
    [[ $* == *--llvm* ]] || arguments+=(--llvm 22)
    (cd "$INPUTS" && cgsweep --state "$BATS_TEST_TMPDIR/cgsweep-state" "${arguments[@]}" "${@:2}")
}

listed() {
    cgcorpus bugs --json | jq -e "$@"
}

@test "what only an IR pass lowers is noise, and hides no bug with the same message" {
    cat >matrix.ll <<'EOF'
define <4 x double> @f(<4 x double> %m) {
  %t = call <4 x double> @llvm.matrix.transpose.v4f64(<4 x double> %m, i32 2, i32 2)
  ret <4 x double> %t
}
EOF
    sweep x86 type-checked-load.ll guard.ll behind-noise.ll "$PWD/matrix.ll"
    listed 'map(.title) == ["[X86] llvm.llround.i9.f64 cannot be legalized"]'
    cgcorpus bugs --all --json | jq -e 'map(select(.reason | test("an IR pass has to lower"))) | length == 3'
}

@test "a coroutine's intrinsic outside a coroutine is noise too" {
    cat >stray.ll <<'EOF'
define i8 @f(i1 %final) {
  %state = call i8 @llvm.coro.suspend(token none, i1 %final)
  ret i8 %state
}
EOF
    sweep x86 "$PWD/stray.ll"
    cgcorpus bugs --all --json | jq -e 'map(.verdict) == ["gap"]'
}

@test "a target's intrinsic is no bug where its feature is off" {
    grep -v RUN: "$INPUTS/rv32-intrinsic.ll" >rv32.ll
    grep -v RUN: "$INPUTS/mve-on-armv7a.ll" >mve.ll
    sweep "riscv arm" thumb-space.ll "$PWD/rv32.ll" "$PWD/mve.ll"
    listed 'length == 0'
}

@test "a reproducer has one verdict, however it was reached" {
    needs_llvm 19
    sweep x86 --llvm 19 two-verdicts.ll
    cgsweep --state written --llvm 19 --as-written "$INPUTS/two-verdicts.ll"
    for state in cgsweep-state written; do
        cgcorpus --state "$state" bugs --all --json | jq -e 'map(.verdict) == ["gap"]'
    done
}

@test "one cause is one line, which old ids and marks lead to, and a mark can split" {
    local backends="x86 aarch64 sparc" old id
    sweep "$backends" --no-diagnose maximum.ll | grep 'Not reduced and diagnosed.*: 3 bugs'
    old=$(cgcorpus bugs --json | jq -r '.[].id')
    cgcorpus mark "$(tail -1 <<<"$old")" --note "seen before"
    sweep "$backends" maximum.ll | grep '1 bug, not new'
    listed 'length == 1 and (.[0] | (.backends | length) == 3 and .diagnosed and .note == "seen before" and
            (.title | test("^llvm.maximum.f.* cannot be selected$")) and (.why | test("survives -O2")))'
    id=$(listed -r '.[0].id')
    cgcorpus show "$id" | grep 'Joined  *one reproducer fails alike on each backend'
    for each in $old; do
        cgcorpus show "$each" --json | jq -e --arg id "$id" '.id == $id'
    done
    [ "$(cgcorpus results | jq -r .bug | sort -u)" = "$id" ]
    cgcorpus mark "$id" --split backend
    listed 'length == 3'
}

@test "sibling operations on one type are one line where they fail alike" {
    needs_llvm 15
    sweep "x86 webassembly" --llvm 15 round-half.ll
    listed 'map(select(.backends == ["webassembly"])) | length == 1 and
            (.[0] | (.title | test("llvm.l?l(round|rint).*f16")) and (.joined_by | any(test("sibling"))))'
}

@test "one fault is one line across symptoms, and a small backend's ranks low" {
    sweep avr --opt 0,2 avr-vector-shift.ll
    listed 'map(.joined_by) == [["one operation on one unusual type fails on one backend"]]'
    rm -r cgsweep-state
    sweep "x86 bpf msp430" landing-pad.ll behind-noise.ll
    listed '(.[0].title | test("landingpad") | not) and (.[-1].title | test("landingpad"))'
}

@test "what the time did not reach says so, and the next sweep goes on" {
    sweep avr --diagnose-time 0.000001 avr-vector-shift.ll | grep 'Not reduced and diagnosed'
    listed 'all(.diagnosed | not)'
    sweep avr avr-vector-shift.ll
    listed 'all(.diagnosed)'
    sweep x86 --raw behind-noise.ll
    cgcorpus bugs | grep -F '[not diagnosed] [X86]'
}

@test "three ranks give the same list as one" {
    local job=(--llvm 22 --opt 2 --target avr --target arm --target mips "$ROOT/examples")
    cgsweep --state one -j 1 "${job[@]}"
    ranks 3 cgsweep --state three "${job[@]}"
    for state in one three; do
        cgcorpus --state "$state" bugs --json | jq -c '.[] | {id, title, backends, diagnosed}' >"$state.json"
    done
    grep -q '"diagnosed":true' one.json
    diff one.json three.json
}

@test "a crash in one shared function is one line, and another backend's missing pattern is its own" {
    needs_llvm 19
    sweep "x86 aarch64 arm mips" --llvm 19 "label-argument.ll"
    listed 'map(.backends | length) == [4]'
    rm -r cgsweep-state
    sweep "x86 sparc systemz" "bfloat-select.ll"
    listed 'map(.backends) | sort == [["sparc", "systemz"], ["x86"]]'
}

@test "a backend that cannot move a vector has one line for its refusals" {
    printf '%s\n' 'define <4 x i1> @pass(<4 x i1> %a) { ret <4 x i1> %a }' \
        'define <4 x i32> @convert(<4 x float> %a) { %r = fptosi <4 x float> %a to <4 x i32>  ret <4 x i32> %r }' >ve.ll
    sweep ve "$PWD/ve.ll"
    listed 'map(.joined_by) == [["a small backend cannot even move a vector"]]'
}

@test "a title names the triple only if the usual one passes" {
    echo 'define void @f() { fence seq_cst  ret void }' >fence.ll
    sweep x86_64-unknown-linux-gnux32 --verify "$PWD/fence.ll"
    listed '.[0].title | startswith("[X86] fence with x86_64-linux-gnux32: ")'
}

@test "a title names the convention, the pass and the feature that the failure needs" {
    sweep x86 --verify "preserve-all.ll"
    listed '.[0].title | test("^\\[X86\\] preserve_allcc function") and (test("fcmp") | not)'
    rm -r cgsweep-state
    cgsweep --llvm 22 --as-written "$INPUTS/one-bad-pass.ll"
    listed 'map(.title) | length == 1 and (.[0] | test("^\\[instcombine\\] llvm.modf.*Broken IR"))'
    rm -r cgsweep-state
    sweep x86 "bfloat-select.ll"
    listed '.[0].title | test("with \\+avx10.2")'
}

@test "IR that the newest build's verifier rejects is invalid, and a draft gives the history" {
    needs_llvm 16 19
    echo 'define void @marked() "denormal-fp-math"="nonsense" { ret void }' >mode.ll
    # shellcheck disable=SC2016 # the wrapper expands it
    CG_LLVM=19 write_build build '[[ $module != *nonsense* ]] || kill -SEGV $$'
    sweep x86 --llvm "$PWD/build" --compare 22 "$PWD/mode.ll"
    cgcorpus bugs --all --json | jq -e 'map(.verdict) == ["invalid"] and (.[0].reason | test("LLVM 22"))'
    rm -r cgsweep-state
    sweep avr --llvm 19 --compare 16 --compare 22 "$ROOT/tests/fixtures/regressions/avr-shift-ashr.ll"
    cgcorpus reduce --all -o drafts
    grep -E '^This is a regression: it passes on 16[.0-9]*; fails on 19[.0-9]* and 22' drafts/*/issue.md
}
