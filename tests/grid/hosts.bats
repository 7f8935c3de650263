#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started and $redis
# Three hosts, each a network namespace with its own name, on one file system.
load ../common
load ../faults

# on HOST COMMAND...
on() {
    nsenter --target "$(<"$1.pid")" --net --uts "${@:2}"
}

add_namespace() {
    unshare --net --uts sh -c "hostname $1 && echo \$\$ >$1.pid && exec sleep 600" 3>&- &
    children+=("$!")
    eventually test -s "$1.pid"
    on "$1" ip link set lo up
}

add_host() {
    add_namespace "node$1"
    on switch ip link add "port$1" master lan up type veth peer name eth0 netns "$(<"node$1.pid")"
    on "node$1" ip address add "10.0.0.$1/24" dev eth0
    on "node$1" ip link set eth0 up
}

setup_file() {
    command -v ip >/dev/null || skip "iproute2 is not installed"
    needs_namespaces
    prepare_sweep
}

setup() {
    in_scratch_folder
    add_namespace switch
    on switch ip link add lan up type bridge
    for host in 1 2 3; do add_host "$host"; done
    cat >agent <<AGENT
#!/bin/sh
host=node\${1##*.}
shift
exec nsenter --target "\$(cat "$PWD/\$host.pid")" --net --uts sh -c "\$*"
AGENT
    chmod +x agent
}

# Debian unstable sets Open MPI to use the loopback alone.
start_on_three_hosts() {
    start nsenter --target "$(<node1.pid)" --net --uts mpirun --mca plm_rsh_agent "$PWD/agent" \
        --leave-session-attached --mca plm_rsh_no_tree_spawn 1 --mca routed direct --mca pml ob1 \
        --mca btl_tcp_if_include eth0 --bind-to none -H 10.0.0.1,10.0.0.2,10.0.0.3 \
        "$(command -v cgsweep)" "$@" "$CORPUS"
    eventually rank_is_compiling 2
}

@test "the sweep ends though a host is cut off" {
    start_on_three_hosts --lease 2s
    mapfile -t remote < <(descendants "$started")
    on switch ip link set port3 down
    finish
    kill -9 "${remote[@]}" 2>/dev/null || true
    grep -q node3 log
    grep -q 'ending with status 0' log
    assert_undisturbed
}

@test "the sweep resumes on another host after one has died" {
    start_on_three_hosts
    victim=$(rank 2)
    # shellcheck disable=SC2046
    kill -9 $(ps -o ppid= -p "$victim") "$victim" $(descendants "$victim")
    finish
    eventually test ! -L cgsweep-state/redis/server.host
    on node2 cgsweep "$CORPUS"
    assert_undisturbed
}
