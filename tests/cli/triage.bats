#!/usr/bin/env bats
load ../common

setup() {
    in_scratch_folder
    PASTED=$ROOT/tests/fixtures/crashes/pasted
}

ids_of() {
    cgcorpus triage --json "$@" | jq -r '.[].id'
}

@test "the five reports are five assertions, each with its pass, frames and command" {
    needs_shared
    cgcorpus triage --json "$SHARED"/reports/llvm-{55308,58425,58904,81432,102231}.html >out.json
    jq -e 'length == 5 and (map(.id) | unique | length) == 5 and all(.outcome == "assertion")
        and all(.message | test("^Assertion `.* && .* failed")) and all(.command | test("(llc|opt) "))
        and map(.pass) == ["RewriteStatepointsForGC", "AArch64PreLegalizerCombiner",
            "Machine Common Subexpression Elimination", "X86 DAG->DAG Instruction Selection", ""]
        and map(.frames[0]) == ["findBaseDefiningValue", "llvm::matchUnaryPredicate",
            "llvm::MachineOperand::getReg", "llvm::SelectionDAG::getNode", null]' out.json
}

@test "a report pasted again with other paths, numbers, quoting and line ends keeps its id" {
    needs_shared
    for report in "$SHARED"/reports/*.html; do
        sed -E '1,/<pre>/d; /<\/pre>/d; s#/(home/user|root|tmp)/#/srv/ci/#g; s/0x0000[57]/0x00001/g
            s/\.(cpp|h):[0-9]+/.\1:7/g; s/^/> /; s/$/\r/' "$report" >again.md
        [ "$(ids_of again.md)" = "$(ids_of "$report")" ]
    done
}

@test "a module extracted from a report has the report's id" {
    needs_shared
    cgcorpus import "$SHARED"/reports -o reports.pack
    cgcorpus pack extract reports.pack -o modules
    for report in "$SHARED"/reports/*.html; do
        [ "$(ids_of "$(find modules -name "${report##*/}*")")" = "$(ids_of "$report")" ]
    done
}

@test "llc's crash has one id with and without a symbolizer" {
    needs_llvm "$CG_LLVM"
    write_segfault
    "llc-$CG_LLVM" -mtriple=mipsel -global-isel -O0 spin.ll 2>named.txt || true
    LLVM_DISABLE_SYMBOLIZATION=1 "llc-$CG_LLVM" -mtriple=mipsel -global-isel -O0 spin.ll 2>bare.txt || true
    run -0 cgcorpus triage - <named.txt
    [[ $output == *"[MIPS] Crash in MachineInstr::getMF under RegBankSelect"* ]]
    [ "$(ids_of named.txt)" = "$(ids_of bare.txt)" ]
}

@test "triage names the known bug that a crash is, and makes no state of its own" {
    needs_llvm "$CG_LLVM"
    write_segfault
    "llc-$CG_LLVM" -mtriple=mipsel -global-isel -O0 spin.ll 2>crash.txt || true
    cgcorpus triage --json crash.txt | jq -e '.[0].known == null'
    [ ! -e cgsweep-state ]

    cgsweep --llvm "$CG_LLVM" --target mipsel --isel global --opt 0 spin.ll
    id=$(cgcorpus bugs --json | jq -r '.[0].id')
    cgcorpus triage --json crash.txt "$PASTED/clang.txt" >out.json
    jq -e --arg id "$id" '.[0].id == $id and .[0].known.id == $id and .[0].known.exact
        and .[1].known == null' out.json

    sed '/ on function /q' crash.txt >cut.txt
    run -0 cgcorpus triage cut.txt
    [[ $output == *"known     likely $id"* ]]
}

@test "a file without a crash gives an empty list and says so" {
    echo "all is well" >fine.log
    run -0 --separate-stderr cgcorpus triage --json fine.log
    [ "$output" = "[]" ]
    # shellcheck disable=SC2154
    [[ $stderr == *"fine.log: no LLVM crash found"* ]]
}

@test "an unusable file is named, and the others are still read" {
    iconv -t UTF-16 "$PASTED/clang.txt" >wide.txt
    run -2 cgcorpus triage missing.log wide.txt . "$PASTED/clang.txt"
    [[ $output == *"missing.log: No such file"* && $output == *"wide.txt: "*UTF-16* ]]
    [[ $output == *".: Is a directory"* && $output == *"Cannot select HexagonISD::PTRUE"* ]]
    run -2 cgcorpus triage
}

@test "control characters in a crash do not reach the terminal" {
    printf 'LLVM ERROR: bad \033]0;title\a thing\n' >odd.log
    run -0 cgcorpus triage odd.log
    [[ $output == *'bad \x1b]0;title\x07 thing'* && $output != *$'\033'* ]]
}

@test "a mail saved as quoted-printable gives the id of its plain text" {
    echo 'LLVM ERROR: Cannot select: t3: v4i1 = HexagonISD::PTRUE' >plain.txt
    printf '%s\r\n' 'Content-Transfer-Encoding: quoted-printable' '' \
        'LLVM ERROR: Cannot select: t3: v4i1 =3D Hexa=' 'gonISD::PTRUE' >mail.eml
    cgcorpus triage --json plain.txt mail.eml | jq -e 'length == 2 and .[0].id == .[1].id'
}
