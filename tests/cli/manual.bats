#!/usr/bin/env bats
# The man pages and the completion, against what the programs really take.
load ../common

setup() {
    in_scratch_folder
}

verbs() {
    cgcorpus --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
}

# flags COMMAND...
flags() {
    "$@" --help | sed -nE 's/^ +((-.), )?(--[a-z-]+).*/\2 \3/p' | grep -oE '[^ ]+' | sort -u
}

# The flags that head a paragraph of the man page source on standard input.
documented() {
    sed -e :a -e '/\\$/{N;s/\\\n//;ba}' | sed -n '/^\.TP/{n;s/\\-/-/g;p}' |
        grep -oE -- ' --?[a-z][a-z-]*' | tr -d ' ' | sort -u
}

# section HEADING: that part of cgcorpus.1.
section() {
    sed -nE "/^\.S[HS] $1( |\$)/,/^\.S[HS] /p" "$CG_BUILD/share/man/man1/cgcorpus.1"
}

# offers PROGRAM WORD...: the completions of the last word, on one line.
offers() {
    # shellcheck disable=SC2016 # expanded by the inner shell
    bash -c '. "$CG_BUILD/share/bash-completion/completions/$1"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _cgsweep_complete "$1"
        echo "${COMPREPLY[*]}"' bash "$@"
}

@test "cgsweep.1 describes exactly the flags of --help" {
    diff <(flags cgsweep) <(documented <"$CG_BUILD/share/man/man1/cgsweep.1")
}

@test "cgcorpus.1 describes every command, with exactly its flags" {
    section 'COMMON OPTIONS' | documented >common
    [ "$(verbs | wc -l)" -gt 10 ]
    for verb in $(verbs); do
        echo "command: $verb"
        [ -n "$(section "$verb")" ]
        diff <(flags cgcorpus "$verb" | comm -23 - common) <(section "$verb" | documented)
    done
}

@test "man finds the pages and lays them out without a warning" {
    for program in cgsweep cgcorpus; do
        run -0 --separate-stderr man --warnings -M "$CG_BUILD/share/man" "$program"
        [[ $output == *SYNOPSIS* && -z ${stderr-} ]]
    done
}

@test "completion offers commands, flags and choices" {
    [ "$(offers cgcorpus '')" = "$(verbs | sort | xargs)" ]
    [ "$(offers cgcorpus --state dir tri)" = triage ]
    [ "$(offers cgcorpus prune --k)" = --keep ]
    [ "$(offers cgcorpus pack '')" = 'extract list verify' ]
    [ "$(offers cgcorpus report --format j)" = 'json junit' ]
    [ "$(offers cgcorpus report --format = h)" = html ]
    [ "$(offers cgsweep --time)" = '--time-limit --timeout' ]
    [ "$(offers cgsweep --opt)" = '--opt --optimize' ]
    [ "$(offers cgsweep --verify --preset '')" = deep ]
    [ "$(offers cgsweep --grow '')" = rest ]
    [ "$(offers cgsweep --isel dag,f)" = dag,fast ]
    [ "$(offers cgsweep --target msp)" = msp430-unknown-elf ]
}

@test "completion leaves file names to bash, and runs nothing that was typed" {
    [ "$(offers cgsweep '')" = '' ]
    [ "$(offers cgcorpus report -o '')" = '' ]
    # shellcheck disable=SC2016
    [ "$(offers cgcorpus --state '$(touch made)' show '$(touch made)')" = '' ]
    [ -z "$(ls)" ]
}

@test "completion offers the ids of the named state's bugs" {
    needs_llvm "$CG_LLVM"
    cgsweep --state there --llvm "$CG_LLVM" --target avr --opt 0 "$ROOT/examples/vector-shift.ll"
    id=$(cgcorpus --state there bugs --json | jq -er '.[0].id')
    [ "$(offers cgcorpus --state there show '')" = "$id" ]
    [ "$(offers cgcorpus reduce --state = there "${id:0:2}")" = "$id" ]
}
