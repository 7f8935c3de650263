#!/usr/bin/env bats
# Settings files, and what else may lie in the current folder, which can be a stranger's.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_JOBS=1
    mkdir corpus
    echo 'define void @f() { ret void }' >corpus/a.ll
    printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >planted
    chmod +x planted
}

@test "a flag beats the environment, which beats the file" {
    printf '\xef\xbb\xbf[cgsweep]\r\n# two\r\ntarget\xc2\xa0= avr\r\ntarget = bpf\r\nopt = 0,1,2\r\n' >cgsweep.conf
    [ "$(cgsweep --dry-run | tail -1)" = '6 jobs for 1 module' ]
    [ "$(CGSWEEP_OPT=0,1 cgsweep --dry-run | tail -1)" = '4 jobs for 1 module' ]
    [ "$(CGSWEEP_OPT=0,1 cgsweep --dry-run --opt 3 -j1 | tail -1)" = '2 jobs for 1 module' ]
    echo 'redsi = redis://:hunter2@host' >>cgsweep.conf
    run -2 cgsweep
    [ "$output" = "cgsweep: cgsweep.conf:6: unknown setting 'redsi'" ]
}

# accepted VALUE: the settings to which a found file may give it.
accepted() {
    local name
    for name in $(cgsweep --help | sed -nE 's/^ +(-., )?--([a-z-]+).*/\2/p' | sort); do
        echo "$name = $1" >cgsweep.conf
        [[ $(cgcorpus triage /dev/null 2>&1) != *"settings are read from $PWD/cgsweep.conf"* ]] ||
            echo "$name"
    done | xargs
}

@test "a found file may only choose what to compile" {
    [ "$(accepted 1)" = 'as-written compare grow isel llvm no-feedback opt optimize passes preset raw seed target unmask verify' ]
    [ "$(accepted ./planted)" = '' ]
    for line in 'llvm = planted' 'llvm = .' "llvm = $CG_LLVM 'planted'" 'passes = gvn dot-cfg' \
        'optimize = memprof-use<profile-filename=canary>' 'redis = redis://:hunter2@localhost:1'; do
        echo "$line" >cgsweep.conf
        run -2 cgcorpus doctor
        [[ $output == *"sets ${line%% *}, "*'--config cgsweep.conf'* && $output != *hunter2* ]]
    done
    [ ! -e ran ]
    printf '%s\n' "llvm = $CG_LLVM" 'target = x86_64:x86-64:+avx,-sse4a' 'opt = 0' \
        'passes = default<O2> instcombine<max-iterations=2>' >cgsweep.conf
    [ "$(cgsweep --dry-run | tail -1)" = '3 jobs for 1 module' ]
}

@test "a found file that is a link is not quoted" {
    echo 'secret==' >canary
    ln -s canary cgsweep.conf
    run -2 cgcorpus bugs
    [[ $output == *--config* && $output != *secret* ]]
}

@test "under --fail-on a found file may set nothing" {
    echo 'target = avr' >cgsweep.conf
    run -2 cgsweep --fail-on new
    [[ $output == *'nothing under --fail-on'*--config* ]]
    CGSWEEP_FAIL_ON=new run -2 cgsweep
    [[ $output == *'nothing under --fail-on'* ]]
    run -2 cgcorpus diff --fail-on regression
    [[ $output == *'nothing under --fail-on'* ]]
}

@test "a named file may set anything, and replaces the found one" {
    echo 'llvm = ./planted' >cgsweep.conf
    printf '%s\n' 'state = elsewhere' 'dry-run = true' 'target = avr' 'opt = 0' >mine.conf
    run -0 cgsweep --config mine.conf --fail-on new
    [[ $output == *"settings are read from $PWD/mine.conf"*'1 job for 1 module' ]]
    run -2 cgcorpus --config mine.conf bugs
    [[ $output == *'no sweep has run in elsewhere'* ]]
    CGSWEEP_CONFIG=mine.conf run -2 cgcorpus bugs
    [[ $output == *'no sweep has run in elsewhere'* ]]
    run -2 cgcorpus bugs --config absent.conf
    [[ $output == *'absent.conf: No such file'* && ! -e ran ]]
}

@test "a long settings file is read, and an endless one is refused" {
    yes $'target =\xc2\xa0avr\r' | head -300000 >cgsweep.conf
    echo 'tagret = avr' >>cgsweep.conf
    run -2 cgcorpus bugs
    [[ $output == *'cgsweep.conf:300001: unknown'* ]]
    run -2 cgcorpus bugs --config /dev/zero
    [[ $output == *'larger than 16 MiB'* ]]
}

@test "a state that came with a checkout is used only when it is named" {
    echo kept >canary
    install -d -m 755 cgsweep-state/redis
    ln -s ../../canary cgsweep-state/redis/redis.log
    run -2 cgcorpus bugs
    [[ $output == *'--state cgsweep-state'* && $(cat canary) == kept ]]
    rm -r cgsweep-state/redis
    ln -s ../corpus cgsweep-state/cache
    run -2 cgsweep
    [[ $output == *'--state cgsweep-state'* ]]
    rm cgsweep-state/cache
    install -d -m 755 cgsweep-state/redis
    cgsweep --state cgsweep-state --llvm "$CG_LLVM" --target avr --opt 0
    cgcorpus status
}

@test "a private folder of builds does not vouch for the links beside it" {
    local name
    for name in builds bisect; do
        install -d -m 700 "cgsweep-state/$name"
        ln -s ../../corpus "cgsweep-state/$name/own"
        run -2 cgcorpus bugs
        [[ $output == *'no sweep has run'* ]]
        ln -s ../corpus cgsweep-state/cache
        run -2 cgcorpus bugs
        [[ $output == *'--state cgsweep-state'* ]]
        rm cgsweep-state/cache
        chmod 755 "cgsweep-state/$name"
        run -2 cgcorpus bugs
        [[ $output == *'--state cgsweep-state'* ]]
        rm -r cgsweep-state
    done
}

@test "no program of the current folder stands in for an installed one" {
    mkdir "$CG_LLVM"
    for name in redis-server "llc-$CG_LLVM" "$CG_LLVM/llc"; do
        cp planted "$name"
    done
    local program
    program=$(command -v cgsweep)
    PATH=.::$PATH "$program" --llvm "llc-$CG_LLVM" --llvm "$CG_LLVM" --target avr --opt 0
    PATH=.::$PATH cgcorpus status
    [ ! -e ran ]
}
