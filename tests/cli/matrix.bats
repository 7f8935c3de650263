#!/usr/bin/env bats
# --optimize, --llc-flag, and what the deep preset reaches.
load ../common

setup() {
    needs_llvm 19
    in_scratch_folder
    export CGSWEEP_LLVM=19 CGSWEEP_JOBS=1
    echo 'define void @clean() { ret void }' >clean.ll
    LOOP=$ROOT/tests/fixtures/bug-list/pass-wrappers.ll
}

# jobs_are JQ-CONDITION, on the array of all results.
jobs_are() {
    cgcorpus results | jq -se "$1"
}

@test "--optimize adds jobs beside the plain ones" {
    cgsweep --target riscv --opt 0,2 --optimize 'default<O2>' --optimize sroa clean.ll
    jobs_are 'map("\(.optimize) \(.opt) \(.outcome)") | sort == [
        "default<O2> 0 ok", "default<O2> 2 ok", "null 0 ok", "null 2 ok", "sroa 0 ok", "sroa 2 ok"]'
}

@test "unoptimized code for another target reaches the backend vectorized" {
    needs_llvm 22
    cat >scalar.ll <<'END'
target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
define void @clamp(ptr noalias %p, half %limit) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr half, ptr %p, i64 %i
  %v = load half, ptr %at
  %square = fmul half %v, %v
  %is_over = fcmp ogt half %v, %limit
  %w = select i1 %is_over, half %square, half %limit
  store half %w, ptr %at
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, 1024
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
END
    cgsweep --llvm 22 --target wasm32::+simd128,+fp16 --opt 2 --optimize 'default<O2>' scalar.ll
    jobs_are 'map([.optimize, .outcome]) | sort == [[null, "ok"], ["default<O2>", "fatal"]]'
    id=$(cgcorpus bugs --all --json | jq -er '.[0].id')
    cgcorpus show "$id" --finding 1 >shown
    grep 'select <8 x i1>' shown
    grep 'target datalayout = .*p:32:32' shown
}

@test "a crash in the optimizer is one bug under --optimize and --passes" {
    cgsweep --target riscv --opt 2 --optimize loop-simplifycfg --passes loop-simplifycfg "$LOOP"
    jobs_are 'map(.bug // empty) | length == 2 and .[0] == .[1]'
}

@test "--llc-flag reaches every llc job, under either engine" {
    echo 'define void @f(ptr %p) { %v = atomicrmw add ptr %p, i32 1 seq_cst  ret void }' >slow.ll
    cgsweep --target x86 --opt 0 slow.ll
    jobs_are 'map(.outcome) == ["ok"]'
    for engine in fast tools; do
        cgsweep --engine $engine --target x86 --opt 0 --optimize sroa --passes sroa \
            --llc-flag -fast-isel-abort=1 slow.ll
        jobs_are 'map([.passes, .llc_flags, .outcome]) | sort == [
            ["", ["-fast-isel-abort=1"], "fatal"], ["", ["-fast-isel-abort=1"], "fatal"],
            ["sroa", null, "ok"]]'
    done
    id=$(cgcorpus bugs --all --json | jq -er '.[0].id')
    cgcorpus show "$id" | grep '/llc -mtriple.* -fast-isel-abort=1 .*\.ll$'
}

@test "a flag or pipeline that cannot work is a usage error that says why" {
    while IFS='|' read -r option value cause; do
        run -2 cgsweep --dry-run --target x86 --opt 2 "$option=$value" clean.ll
        [[ $output == *"$option"*"$cause"* ]]
    done <<'END'
--llc-flag|-enable-mischd|Unknown command line argument
--llc-flag|-code-model=vast|Cannot find option named 'vast'
--llc-flag|-O3|--opt
--llc-flag|-mtriple=avr|--target
--llc-flag|-load=plugin.so|load code
--llc-flag|-enable-misched -enable-ipra|one flag
--optimize|srao|unknown pass name
--optimize||names no pipeline
END
}

@test "deep runs the passes that opt lists for the target asked for, and reaches loop-simplifycfg" {
    cgsweep --preset deep --target riscv64-unknown-elf --isel default --opt 2 "$LOOP"
    jobs_are 'length > 150 and all(.triple == "riscv64-unknown-elf")'
    jobs_are 'any(.optimize == "default<O2>") and any(.passes == "loop-simplifycfg" and .bug)'
    jobs_are 'all(.passes | test("^(print|dot-|trigger)") | not)'
}

@test "deep reaches WebAssembly's half-precision vectors" {
    needs_llvm 22
    cat >lanes.ll <<'END'
define <8 x half> @poke(<8 x half> %lanes, half %x, i32 %at) {
  %out = insertelement <8 x half> %lanes, half %x, i32 %at
  ret <8 x half> %out
}
END
    echo 'omit *' >table
    cgsweep --llvm 22 --preset deep --target-table table --target webassembly --isel default \
        --opt 2 lanes.ll
    jobs_are 'map(select(.bug)) | length > 0 and all(.features | contains("+fp16"))'
}

@test "deep crosses widths, ABIs and vector units that no row names" {
    needs_llvm 22
    echo 'omit *' >table
    deep=(cgsweep --llvm 22 --preset deep --target-table table --isel default --opt 2)
    "${deep[@]}" --target powerpc "$ROOT/tests/fixtures/missed/deep-miss.ll"
    jobs_are 'any(.outcome == "signal" and .triple == "powerpc-unknown-linux-gnu" and .cpu == "pwr8")'
    "${deep[@]}" --target mips,aarch64 --dry-run clean.ll >matrix
    grep 'mips64.*-gnuabin32 ' matrix
    grep 'aarch64_be.*+sve ' matrix
    grep '+sve .*-aarch64-sve-vector-bits-min=256' matrix
}

@test "deep sweeps each LLVM for a variant that only one of them finds" {
    needs_llvm 22
    echo 'omit *' >table
    cgsweep --llvm 19 --llvm 22 --preset deep --target-table table --target systemz --isel default \
        --opt 2 --dry-run clean.ll >matrix 2>notes
    grep '^LLVM 22.*:z17 ' matrix
    grep 'left out.* LLVM 19.*:z17' notes
}
