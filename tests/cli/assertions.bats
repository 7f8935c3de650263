#!/usr/bin/env bats
# No packaged LLVM has assertions, so a real one is put into a library and into a tool.
load ../common

setup() {
    needs_llvm 19
    in_scratch_folder
    mkdir -p corpus build/bin build/lib
    echo 'define void @boom() { ret void }' >corpus/boom.ll
    echo 'define void @calm() { ret void }' >corpus/calm.ll
    ln -s "$(command -v opt-19)" build/bin/opt
    SOURCES=$ROOT/tests/fixtures/asserting-llvm
}

expect_one_confirmed_assertion() {
    cgsweep --llvm build --target avr,x86
    [ "$(cgcorpus results | jq -r '.module + ":" + .outcome' | uniq -c | xargs)" = \
        '8 corpus/boom.ll:assertion 8 corpus/calm.ll:ok' ]
    cgcorpus bugs --json >bugs.json
    jq -e 'length == 1 and (.[0] | .count == 8 and .confirmation == "confirmed" and
        (.title | test("Cannot lower a boom")))' bugs.json
    build/bin/llc corpus/boom.ll 2>pasted || true
    [ "$(cgcorpus triage --json pasted | jq -r '.[0].id')" = "$(jq -r '.[0].id' bugs.json)" ]
}

@test "an assertion in a runner" {
    local real
    real=$(ldd "$(command -v llc-19)" | awk '/libLLVM/ { print $3 }')
    cc -D_GNU_SOURCE -shared -fPIC "$SOURCES/check.c" -o build/lib/libLLVM-19git.so -Wl,--no-as-needed "$real" -ldl
    cc "$SOURCES/llc.c" -o build/bin/llc -Lbuild/lib -lLLVM-19git -Wl,-rpath,"$PWD/build/lib"
    expect_one_confirmed_assertion
    cgcorpus show --json "$(jq -r '.[0].id' bugs.json)" | grep 'libLLVM-19git.so+0x'
}

@test "an assertion in a tool, in a build tree with no library" {
    cc -D_GNU_SOURCE "$SOURCES"/{llc,check}.c -o build/bin/llc -ldl
    expect_one_confirmed_assertion
}
