#!/usr/bin/env bats
# The Debian package. Where CG_BUILD is an installation, CG_TREE names its build tree.
load ../common

setup() {
    in_scratch_folder
}

@test "the Debian package names its dependencies, and its files work from anywhere" {
    command -v dpkg-shlibdeps >/dev/null || skip "dpkg-dev is not installed"
    needs_llvm "$CG_LLVM"
    cpack --config "${CG_TREE:-$CG_BUILD}/CPackConfig.cmake" -B "$PWD"
    run -0 dpkg-deb --field cgsweep_*.deb Depends
    for package in openmpi-bin redis-server "llvm-$CG_LLVM" libhiredis libglib; do
        [[ $output == *"$package"* ]]
    done
    dpkg-deb --extract cgsweep_*.deb 'some where'
    PATH="$PWD/some where/usr/bin:$PATH"
    ranks 2 cgsweep --llvm "$CG_LLVM" --target avr --opt 2 'some where/usr/share/cgsweep/examples'
    run -0 cgcorpus bugs
    [[ $output == *'[AVR]'* ]]
}
