#!/usr/bin/env bats
# No packaged LLVM has assertions. LLVM folds constants with the C library's pow(), so a preloaded
# pow() puts a real failing assert() below LLVM's own frames.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    cat >Power.c <<'EOF'
#include <assert.h>
double pow(double base, double exponent)
{
    assert(exponent != 0.75 && "Exponent is not whole!");
    return base;
}
EOF
    cc -shared -fPIC -o failing.so Power.c
    cat >f.ll <<'EOF'
define double @f() {
  %r = call double @llvm.pow.f64(double 2.0, double 0.75)
  ret double %r
}
EOF
}

# preload PROGRAM WRAPPER
preload() {
    printf '#!/bin/sh\nLD_PRELOAD="%s" exec "%s" "$@"\n' "$PWD/failing.so" "$1" >"$2"
    chmod +x "$2"
}

@test "a failing assert is one bug in a runner, in opt and in a paste" {
    local job=(--target x86_64 --opt 0 --passes instsimplify -j 1 f.ll) helpers=libexec/cgsweep
    mkdir -p tree/bin copy/bin "copy/$helpers"
    ln -s "$(command -v "llc-$CG_LLVM")" tree/bin/llc
    preload "$(command -v "opt-$CG_LLVM")" tree/bin/opt
    cgsweep --state tool --llvm tree "${job[@]}"

    cp "$CG_BUILD/bin/cgsweep" copy/bin
    cp -RL "$CG_BUILD/share" copy
    cp "$CG_BUILD/$helpers"/* "copy/$helpers"
    preload "$CG_BUILD/$helpers/cgsweep-runner" "copy/$helpers/cgsweep-runner"
    copy/bin/cgsweep --state runner --llvm "$CG_LLVM" "${job[@]}"

    tree/bin/opt -passes=instsimplify -disable-output f.ll 2>paste.txt || true
    id=$(cgcorpus triage --json paste.txt | jq -r '.[0].id')
    for state in tool runner; do
        cgcorpus --state "$state" bugs --all --json | jq -e --arg id "$id" 'length == 1 and (.[0] |
            .id == $id and .outcome == "assertion" and (.title | test("Exponent is not whole")))'
    done
}
