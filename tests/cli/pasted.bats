#!/usr/bin/env bats
# Each kind of pasted text, through the commands that read it.
load ../common

setup() {
    in_scratch_folder
    cp "$ROOT"/tests/fixtures/inputs/* .
}

# crashes_in FILE TEST: jq's TEST holds for the array of FILE's crashes.
crashes_in() {
    cgcorpus triage --json "$1" | jq -e "$2"
}

id_of() {
    cgcorpus triage --json "$@" | jq -er '.[].id'
}

@test "wrappers and prefixes leave the id of the bare text" {
    crashes_in wrapper-julia.txt 'length == 1 and .[0].outcome == "signal"
        and .[0].frames[0] == "llvm::SelectionDAG::getNode"'
    [ "$(id_of wrapper-message.txt)" = "$(sed 's/.*LLVM error :/LLVM ERROR:/' wrapper-message.txt | id_of -)" ]
    [ "$(id_of powershell.log)" = "$(sed '1s/llc.exe : //; 2,7d' powershell.log | id_of -)" ]
    diff <(cgcorpus triage - <line-prefix.txt) <(cut -d' ' -f2- line-prefix.txt | cgcorpus triage -)
}

@test "a repeated crash is one, and a command is no sentence" {
    crashes_in phantom.md 'length == 1'
    crashes_in phantom-lldb.txt 'length == 1'
    crashes_in triage-command.md 'map(.command) == ["llc -O1"]'
    crashes_in triage-command-prompt.txt 'map(.command) == ["clang-19 -c blend.ll -O2"]'
}

@test "all that a paste offers tells crashes apart" {
    for file in merge-*.txt; do
        crashes_in "$file" 'map(.id) | unique | length == 2'
    done
    crashes_in merge-opcode.txt '(.[0].title | test("avx2.psllv")) and (.[1].title | test("neon.vrecpe"))'
    crashes_in intrinsic-backend.txt '.[0].backend == "nvptx" and .[0].verdict == "gap"'
}

@test "an assertion build's text matches the bug that its module gives on a release" {
    needs_llvm 22
    cgsweep --llvm 22 --as-written -j 1 known-miss.md
    crashes_in known-miss.md ".[0].known.id == $(cgcorpus bugs --json | jq -e '.[0].id')"
}

@test "flags in a sentence are run" {
    needs_llvm 19
    cgsweep --llvm 19 --as-written -j 1 sentence.md
    cgcorpus results | jq -e '.outcome == "signal" and .command == "opt -passes=loop-simplifycfg -verify-dom-info"'
}

@test "the parser of any installed LLVM decides which blocks are IR" {
    needs_llvm 15 19
    printf '%s\n' '```' '@g = global i8 0' '@h = global i64 or (i64 ptrtoint (ptr @g to i64), i64 1)' '```' >old.md
    cgcorpus import --llvm 19 --json import-header.md import-nonir.md old.md -o all.cgpack |
        jq -e '.added == 2 and .left_out == {"not LLVM IR": 2}'
    run -2 cgcorpus import import-nonir.md -o none.cgpack
    [[ $output == *"no LLVM here parses: expected '=' after instruction name"* ]]
}
