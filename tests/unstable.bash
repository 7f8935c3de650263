# The tree of Debian unstable in which `./dev test trunk` runs the suite on the newest LLVM.
# shellcheck shell=bash disable=SC2154  # dev sets $root and $out

unstable=$out/unstable

debian_mirror() {
    # shellcheck disable=SC2016  # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1 | grep .
}

# The tree reaches the mirror, and trusts its dates, as the host does.
host_apt_settings() {
    apt-config dump | grep -iE '^Acquire::(https?::|Check-(Date|Valid-Until) )' || true
}

# add_source TREE MIRROR RELEASE PRIORITY: below 500, it gives only what unstable lacks.
add_source() {
    echo "deb $2 $3 main" >"$1/etc/apt/sources.list.d/$3.list"
    printf '%s\n' 'Package: *' "Pin: release $3" "Pin-Priority: $4" >"$1/etc/apt/preferences.d/$3"
}

make_unstable_tree() {
    local mirror release draft=$unstable/draft
    require tree
    mirror=${DEV_MIRROR:-$(debian_mirror || { apt-get -qq update >&2 && debian_mirror; })} ||
        die 3 "apt knows no Debian mirror here; name one in DEV_MIRROR"
    say "making a tree of Debian unstable in $unstable/tree"
    rm -rf --one-file-system "$draft"
    host_apt_settings >"$unstable/apt.conf"
    quietly mmdebstrap --variant=apt --aptopt="$unstable/apt.conf" unstable "$draft" \
        "deb $mirror unstable main" || return
    add_source "$draft" "$mirror" experimental 100
    # For the old LLVMs whose bugs some tests need.
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    [ -n "${DEV_MIRROR:-}" ] || [ -z "$release" ] || add_source "$draft" "$mirror" "$release" 50
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$draft/usr/sbin/policy-rc.d"
    mv "$draft" "$unstable/tree"
}

# Runs in a mount namespace of its own. A chroot would not do: the tests of SLURM enter mount
# namespaces, which leads back to the host's root.
command_enter_unstable() {
    local tree=$unstable/tree here=$root folder name kept=()
    mount --bind "$tree" "$tree"
    for folder in /proc /sys /dev; do
        mount --rbind "$folder" "$tree$folder"
    done
    mkdir -p "$unstable/build"
    for folder in "$root" "${root%/*}/shared" "$unstable/build"; do
        [ -d "$folder" ] || continue
        mkdir -p "$tree$folder"
        mount --bind "$folder" "$tree$folder"
    done
    for name in /etc/hosts /etc/resolv.conf; do
        touch "$tree$name"
        mount --bind "$name" "$tree$name"
    done
    [ ! -d "$tree$PWD" ] || here=$PWD
    for name in TERM http_proxy https_proxy no_proxy; do
        [ -z "${!name:-}" ] || kept+=("$name=${!name}")
    done
    cd "$tree" || return
    pivot_root . mnt
    exec /usr/bin/env -i -C "$here" HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
        DEV_BUILD="$unstable/build" "${kept[@]}" "$@"
}

command_unstable() {
    (($#)) || die 2 "name a command to run in the tree"
    if ((EUID != 0)) || ! unshare --mount true; then
        die 3 "the tree of Debian unstable needs root and the right to mount: use sudo, or a privileged container"
    fi
    mkdir -p "$unstable"
    (flock 9 && { [ -d "$unstable/tree" ] || make_unstable_tree; }) 9<"$unstable" || return
    DEV_BUILD=$out unshare --mount bash "$root/dev" enter-unstable "$@"
}

# Runs in the tree. The release before the newest is installed too, for the tests that use every LLVM.
command_test_newest() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends) llvms
    { quietly "${apt[@]}" update && quietly "${apt[@]}" dist-upgrade; } ||
        say "the tree could not be brought up to date; going on with what it has"
    mapfile -t llvms < <(numbered_packages llvm-N | head -n 2)
    ((${#llvms[@]})) || die 3 "apt has no LLVM in the tree"
    say "installing ${llvms[*]}"
    quietly "${apt[@]}" install "${llvms[@]}" "${llvms[0]}-dev"
    export CG_LLVM=${llvms[0]#llvm-}
    say "the LLVM under test is $(dpkg-query --show --showformat '${Version}' "${llvms[0]}")"
    require build libs run test deb trunk
    quietly "${apt[@]}" clean
    # The newest headers are the ones that break the build.
    configure "$out/checked" "${strict_flags[@]}" -DLLVM_C_INCLUDE_DIR="/usr/lib/${llvms[0]}/include"
    test_plain "$@"
}

test_trunk() {
    # The browser test's tools are kept in the checkout, and only the host's npm knows its registry.
    ! have npm || "$root/tests/browser/check" --install || true
    command_unstable bash "$root/dev" test-newest "$@"
}
