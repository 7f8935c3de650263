#!/usr/bin/env bats
# Functions that fail in one way under the machine verifier, and in another without it.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    # On VE the verifier rejects the splat, and at -O0 its register cannot be spilled.
    cat >spill.ll <<'END'
define void @spill(ptr %p, i32 %x) {
  %v = insertelement <4 x i32> poison, i32 %x, i32 0
  %w = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> zeroinitializer
  br label %next
next:
  store <4 x i32> %w, ptr %p
  ret void
}
END
    cat >splat.ll <<'END'
define void @splat(ptr %p) {
  store <4 x i32> <i32 1, i32 1, i32 1, i32 1>, ptr %p
  ret void
}
END
}

# Sets PLAIN and VERIFIED to the ids of the two failures.
sweep_with_verifier() {
    cgsweep --llvm "$CG_LLVM" --target ve --opt 0 -j 1 --verify "$@" >summary.txt
    cgcorpus bugs --json >bugs.json
    PLAIN=$(jq -er '.[] | select(.outcome == "fatal").id' bugs.json)
    VERIFIED=$(jq -er '.[] | select(.outcome == "verifier").id' bugs.json)
}

@test "what the verifier says of a fault and what users see of it name each other" {
    sweep_with_verifier --no-diagnose spill.ll
    jq -e --arg plain "$PLAIN" --arg verified "$VERIFIED" '
        map([.id, .with_verifier, .without_verifier]) ==
        [[$plain, [$verified], []], [$verified, [], [$plain]]]' bugs.json
    grep '2 new bugs. 1 of them is likely another one as the verifier shows it' summary.txt
    cgcorpus bugs | grep "^$PLAIN .*\[with verifier: $VERIFIED\]"
    cgcorpus bugs | grep "^$VERIFIED .*\[without verifier: $PLAIN\]"
    cgcorpus show "$PLAIN" | grep "with it, this shows as $VERIFIED"
    cgcorpus show "$VERIFIED" | grep "without it, this shows as $PLAIN"
    for format in text markdown junit html; do
        cgcorpus report --format "$format" >written
        grep -q "$VERIFIED with the verifier" written
        grep -q "$PLAIN without the verifier" written
    done

    "llc-$CG_LLVM" -mtriple=ve -O0 spill.ll -o /dev/null 2>crash.txt || true
    cgcorpus triage crash.txt | grep "with it, this shows as $VERIFIED"
    cgcorpus triage --json crash.txt | jq -e --arg plain "$PLAIN" --arg verified "$VERIFIED" '
        .[0].known | .id == $plain and .exact and .with_verifier == [$verified]'

    cgsweep --llvm "$CG_LLVM" --target ve --opt 0 -j 1 --verify spill.ll
    cgcorpus bugs --json | jq -e --arg plain "$PLAIN" 'map(.id) == [$plain] and .[0].joined_by != []'
}

@test "a complaint whose own reproducer compiles without the verifier is not called the same fault" {
    sweep_with_verifier spill.ll splat.ll
    cgcorpus show "$PLAIN" | grep "with it, the same function shows $VERIFIED"
    cgcorpus show "$VERIFIED" | grep "without it, the same function shows $PLAIN"
    run ! grep 'as the verifier shows' summary.txt
}

@test "a failure in another function is not linked to the verifier's complaint" {
    cat splat.ll - >both.ll <<'END'
define void @convert(ptr %p, <4 x i64> %x) {
  %v = sitofp <4 x i64> %x to <4 x float>
  store <4 x float> %v, ptr %p
  ret void
}
END
    sweep_with_verifier both.ll
    jq -e 'length == 2 and all(.with_verifier + .without_verifier == [])' bugs.json
}
