#!/usr/bin/env bats
# A report holds nothing of the corpus that a failure does not need. All that is private here has
# "canary" in it.
load ../common

setup() {
    in_scratch_folder
    CORPUS=$PWD/'canary folder'
    export CGSWEEP_STATE=$PWD/canary-state
    mkdir -p "$CORPUS/sub" canary-llvm/bin
}

# expect_no_canary: in any file of any format.
expect_no_canary() {
    cgcorpus report --publish site
    [ "$(find site -type f | wc -l)" -ge 14 ]
    run -1 grep -rEo ".{0,60}(canary|$BATS_TEST_TMPDIR|/usr/).{0,30}" site
}

# Its name, comdat, section, attribute, string and assembly would all outlive a careless reduction.
write_bug() {
    cat >"$CORPUS/sub/bug.ll" <<'EOF'
; canary_comment
source_filename = "/canary/source.c"
$canary_function = comdat any
@canary_key = constant [14 x i8] c"canary_string\00"
define i24 @canary_function(i24 %canary_x, i24 %n) "canary"="canary" section "canary_section" comdat {
canary_block:
  call void asm sideeffect "# canary_asm", "r"(ptr @canary_key)
  %canary_r = call i24 @llvm.fshl.i24(i24 %canary_x, i24 %canary_x, i24 %n)
  ret i24 %canary_r
}
EOF
}

@test "gaps, noise and unusable files show no text of theirs, and no whole path" {
    pin_llvm 19
    cp "$ROOT/tests/fixtures/inputs/private-gap.ll" "$CORPUS/sub"
    cp "$CORPUS/sub/private-gap.ll" "$CORPUS/twin.ll"
    echo 'define void @f() { call void @g(ptr @"canary'\'' undefined") ret void }' >"$CORPUS/parse.ll"
    echo 'define void @f() "frame-pointer"="canary_value" { ret void }' >"$CORPUS/verify.ll"
    echo 'define void @f() gc "canary_collector" { ret void }' >"$CORPUS/collector.ll"
    printf '%s\n' 'define void @f() { call void asm ".error \22canary words\22", ""() ret void }' >"$CORPUS/asm.ll"
    echo 'define void @canary_caller() { call void @canary_callee() ret void }
        declare void @canary_callee() "dontcall-error"="canary note"' >"$CORPUS/call.ll"
    cgsweep -j 1 --llvm "$CG_LLVM" --target bpf --opt 0 "$CORPUS"
    expect_no_canary
    jq -e '.bugs | length >= 3 and all(.reproducer == null and .withheld != null)' site/latest.json
    jq -e '.corpus | (.origins | map(.origin) | sort) == [".", "sub"]
        and (.unusable | map(.name)) == ["parse.ll", "verify.ll"]
        and (.unusable[0].detail | test("line 1.*undefined value"))' site/latest.json
    grep -F sub/private-gap.ll site/latest.html

    cgcorpus report --include-modules --publish whole
    grep -F canary_gap_key_6666 whole/latest.html
    grep -F "$CORPUS/sub/private-gap.ll" whole/latest.html
    [ "$(jq -c '[.bugs[0], .corpus, .llvm[0], . | keys]' {site,whole}/latest.json | uniq | wc -l)" = 1 ]
}

@test "a pack's modules are named from their common folder, and clang's errors are not quoted" {
    pin_llvm 19
    command -v clang-19 >/dev/null || skip "clang-19 is not installed"
    cp "$ROOT/tests/fixtures/inputs/private-gap.ll" "$CORPUS/sub"
    echo 'define void @f() gc "canary_collector" { ret void }' | "llvm-as-$CG_LLVM" -o "$CORPUS/a.bc"
    mkdir project
    echo '#error canary words' >project/broken.c
    cgcorpus import --llvm 19 "$CORPUS" project -o canary-llvm/corpus.pack
    cgsweep -j 1 --llvm "$CG_LLVM" --target bpf --opt 0 "$PWD/canary-llvm/corpus.pack"
    expect_no_canary
    jq -e '(.bugs | map(.module) | sort) == ["a.bc", "sub/private-gap.ll"]
        and .sweep.corpus == ["corpus.pack"] and .corpus.left_out == 1' site/latest.json
}

@test "a bug's module is shown only once its reduction has finished, and then still fails" {
    write_bug
    cgsweep -j 1 --llvm "$CG_LLVM" --target avr --opt 0 --no-diagnose "$CORPUS"
    expect_no_canary
    cgcorpus reduce --all --budget 0.001
    expect_no_canary
    jq -e '.bugs[0] | .reproducer == null and (.withheld | test("unfinished"))' site/latest.json
    cgcorpus reduce --all
    expect_no_canary
    jq -r '.bugs[0].reproducer' site/latest.json >module.ll
    run ! "llc-$CG_LLVM" -mtriple=avr -O0 -o /dev/null module.ll
    [[ $output == *'LLVM ERROR'* ]]
}

@test "a command loses only its tool's folder, however that is spelt" {
    pin_llvm 19
    cp "$ROOT/tests/fixtures/inputs/private-gap.ll" "$CORPUS"
    local folder tool
    for folder in canary-llvm "canary's own llvm"; do
        mkdir -p "$folder/bin"
        for tool in llc opt; do
            printf '#!/bin/sh\nexec %s "$@"\n' "$tool-$CG_LLVM" >"$folder/bin/$tool"
            chmod +x "$folder/bin/$tool"
        done
        rm -rf site "$CGSWEEP_STATE"
        cgsweep -j 1 --llvm "$folder" --compare none --no-diagnose --target bpf --opt 0 "$CORPUS"
        expect_no_canary
        jq -e '.bugs[0].command | test("^llc -.* -o /dev/null [0-9a-f]+.ll$")' site/latest.json
    done
}

@test "the gate's section and a wrapper's folder are private too, and needed code loses its words" {
    cat >"$CORPUS/sub/a.ll" <<'EOF'
$canary_function = comdat any
@canary_key = constant [14 x i8] c"canary_string\00"
define void @canary_function() section "canary_section" comdat {
  call void asm sideeffect "# canary_asm", "r"(ptr @canary_key)
  ret void
}
EOF
    local tools=/usr/lib/llvm-$CG_LLVM/bin
    ln -s "$tools"/{opt,llvm-reduce} canary-llvm/bin
    cat >canary-llvm/bin/llc <<EOF
#!/bin/bash
[[ \$* == *-version* || \$* == *help* ]] && exec $tools/llc "\$@"
IFS= read -rd '' module
[[ \$module == *comdat*' c"'*section*asm* ]] && kill -SEGV \$\$
exec $tools/llc "\$@" <<<"\$module"
EOF
    chmod +x canary-llvm/bin/llc
    run -1 cgsweep -j 1 --llvm "$CG_LLVM" --llvm "$PWD/canary-llvm" --target x86_64 --opt 0 \
        --fail-on regression "$CORPUS"
    expect_no_canary
    jq -e '.gate.broken[0] | .example == "sub/a.ll" and (.reproducer | test("c\"x+.*asm"; "m"))' site/latest.json
}
