#!/usr/bin/env bats
# The examples and the dev script.
load ../common

setup() {
    in_scratch_folder
}

# stub PATH SCRIPT
stub() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# Runs dev with the real cgsweep, a build that does nothing, and an mpirun that prints its words.
dev_with_stubs() {
    stub stubs/cmake true
    stub stubs/mpirun "printf '%s|' \"\$@\""
    stub stubs/apt-get 'exit 1'
    stub stubs/apt-cache 'exit 1'
    stub stubs/sudo 'exit 1'
    mkdir -p out
    ln -sfn "$CG_BUILD/bin" out/bin
    PATH=$PWD/stubs:$PATH DEV_BUILD=out "$ROOT/dev" "$@"
}

@test "the examples show bugs on the oldest and the newest LLVM, and the clean ones none" {
    newest=$((CG_LLVM > 22 ? CG_LLVM : 22))
    needs_llvm 15 "$newest"
    for llvm in 15 "$newest"; do
        cgsweep --state "$llvm" --llvm "$llvm" --opt 2 --target avr --target ve --target bpf \
            "$ROOT/examples"
        cgcorpus --state "$llvm" bugs --json | jq -e 'length >= 2'
        cgcorpus --state "$llvm" results | jq -se '
            all(.outcome | IN("timeout", "memory", "invalid") | not) and
            (map(select(.module | test("/clean-[a-z]*.ll$")).outcome) | unique == ["ok"])'
    done
}

@test "dev sweep takes the examples unless a corpus is named" {
    run -0 --separate-stderr dev_with_stubs sweep --opt 2 --verify --target=avr -j 1
    [[ $output == *'|-n|1|'*'/cgsweep|'*'examples|--opt|2|--verify|--target=avr|-j|1|' ]]
    run -0 --separate-stderr dev_with_stubs sweep -n 3 --verify 'my corpus'
    [[ $output == *'|-n|3|'*'/cgsweep|--verify|my corpus|' ]]
}

@test "dev lists what it cannot install" {
    stub stubs/pkg-config "[ \"\$2\" != hiredis ]"
    run -3 dev_with_stubs sweep
    [[ $output == *'hiredis '*'package libhiredis-dev'* && $output != *jansson* ]]
}

@test "dev refuses what it does not know" {
    run -2 "$ROOT/dev" frobnicate
    run -2 "$ROOT/dev" test everything
    run -2 "$ROOT/dev" sweep -n many
    run -2 "$ROOT/dev" fuzz nothing
    [[ $output == *crash_text* ]]
}
