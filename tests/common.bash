# Loaded by every bats file. CG_BUILD names the build tree or installation under test.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SHARED=$ROOT/../shared
PATH=${CG_BUILD:?name a build tree}/bin:$PATH
# The LLVM under test, which `./dev test trunk` sets to the newest. Only a test that needs one
# release's bug names a number.
export CG_LLVM=${CG_LLVM:-19}
# Machines differ in the LLVMs that they have, so a test that compares builds says so.
export CGSWEEP_COMPARE=none
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

in_scratch_folder() {
    cd "$BATS_TEST_TMPDIR" || return
}

# For wrappers that keep notes in the test's folder.
let_tools_write_here() {
    export CGSWEEP_ALLOW_WRITE=$BATS_TEST_TMPDIR
}

needs_shared() {
    [ -d "$SHARED" ] || skip "../shared is absent"
}

# needs_llvm MAJOR...: CI sets CG_NEEDS_EVERY_LLVM, so that a missing one fails there.
needs_llvm() {
    local major
    for major; do
        command -v "llc-$major" >/dev/null && continue
        [ -z "${CG_NEEDS_EVERY_LLVM:-}" ] || { echo "LLVM $major is not installed" && return 1; }
        skip "LLVM $major is not installed"
    done
}

# pin_llvm MAJOR: for a test that needs a bug of that release.
pin_llvm() {
    needs_llvm "$1"
    export CG_LLVM=$1 CGSWEEP_LLVM=$1
}

needs_landlock() {
    [[ $(cgcorpus doctor) != *'no Landlock'* ]] || skip "this kernel has no Landlock"
}

# ranks N COMMAND...
ranks() {
    mpirun --oversubscribe -n "$@"
}

# write_build FOLDER COMMAND: the LLVM under test with a patch, which runs COMMAND if the module has @marked.
write_build() {
    mkdir -p "$1/bin"
    ln -s "$(command -v "opt-$CG_LLVM")" "$1/bin/opt"
    cat >"$1/bin/llc" <<END
#!/bin/bash
case \$* in *--version* | *help*) exec llc-$CG_LLVM "\$@" ;; esac
module=\$(cat)
if [[ \$module == *@marked* ]]; then $2; fi
exec llc-$CG_LLVM "\$@" <<<"\$module"
END
    chmod +x "$1/bin/llc"
}

# failing_function NAME: AVR fails on it with a fatal error, from LLVM 19 on. When trunk mends that,
# put another bug of AVR's here.
failing_function() {
    echo "define i24 @$1(i24 %x, i24 %n) { %r = call i24 @llvm.fshl.i24(i24 %x, i24 %x, i24 %n)  ret i24 %r }"
}

# Writes spin.ll, on which LLVM segfaults for MIPS under GlobalISel.
write_segfault() {
    cat >spin.ll <<'EOF'
define void @spin() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %n, %loop ]
  %n = or i64 %i, 0
  br label %loop
}
EOF
}
