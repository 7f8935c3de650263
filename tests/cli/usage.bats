#!/usr/bin/env bats
load ../common

setup() {
    in_scratch_folder
    mkdir corpus
    echo 'define void @f() { ret void }' >corpus/a.ll
}

# refused STATUS WORDS ARGUMENT...: says WORDS once, however many ranks there are.
refused() {
    run "-$1" ranks 3 cgsweep "${@:3}"
    [ "$(grep -c "^cgsweep: .*$2" <<<"$output")" = 1 ]
}

@test "a wrong corpus, target or CPU is a usage error, told once" {
    refused 2 nowhere nowhere
    refused 2 'target vax' --target vax
    refused 2 pentium9 --target x86_64:pentium9
    refused 2 'Unknown option' --fast
    [ "$(ls)" = corpus ]
}

@test "an absent LLVM or Redis is a fault of the environment, told once" {
    refused 3 LLVM --llvm 99
    refused 3 'no\.sock' --target x86 --redis "unix://user:hunter2@$PWD/no.sock"
    [[ $output != *hunter2* ]]
}

@test "each wrong value is named" {
    local wrong
    for wrong in opt=4 isel=slow preset=wide part=0/2 part=3/2 timeout=0 timeout=soon memory=2 \
        jobs=0 fail-on=old time-limit=-1 unmask=99 passes=no-such-pass target=x86_64::+warp; do
        run -2 cgsweep --target x86 "--$wrong"
        [[ $output == *"--${wrong%%=*}"* ]]
    done
}

@test "a corpus with no module is refused, and is no sweep" {
    mkdir notes
    echo hello >notes/README
    run -2 cgsweep --target x86 notes
    [[ $output == *'no LLVM module in notes'*README* ]]
    rm -r corpus
    run -2 cgsweep
    [[ $output == *'./corpus'* ]]
}

@test "help and version are printed once" {
    [ "$(ranks 3 cgsweep --version | wc -l)" = 1 ]
    [ "$(ranks 2 cgsweep --help | grep -c -e '--timeout.*default: 10')" = 1 ]
}
