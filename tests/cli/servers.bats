#!/usr/bin/env bats
# A state folder moves between versions of Redis and Valkey.
load ../common
load ../faults

FIXTURE=$ROOT/tests/fixtures/d2ee2e9/state.cgx

snapshots() {
    grep -rlE '^(REDIS|VALKEY)' cgsweep-state/redis/appendonly* || true
}

# write_with_snapshot COMMAND...: the fixture as an earlier release stored it. COMMAND goes to the
# server last.
write_with_snapshot() {
    install -d -m 700 cgsweep-state/redis
    start_redis --dir cgsweep-state/redis --unixsocket "$PWD/r.sock"
    cgcorpus restore "$FIXTURE" --redis r.sock
    ask_redis "$@"
    eventually eval 'ask_redis info persistence | grep -q aof_rewrite_in_progress:0'
    kill_redis
    [ -n "$(snapshots)" ] || skip "this Redis begins without a snapshot"
}

relabel_snapshot() {
    printf %s "$1" | dd of="$(snapshots)" conv=notrunc status=none
}

assert_whole_and_portable() {
    [ "$(cgcorpus results | wc -l)" -eq 352 ]
    [ -z "$(snapshots)" ]
    run ! compgen -G 'cgsweep-state/redis/damaged.*'
}

@test "a state holds no snapshot, even after pruning" {
    cgcorpus restore "$FIXTURE"
    cgcorpus prune --keep 2
    assert_whole_and_portable
}

@test "any server converts an empty snapshot" {
    write_with_snapshot ping
    relabel_snapshot VALKEY999
    assert_whole_and_portable
}

@test "a snapshot with data is converted by a server that reads it, and named by any other" {
    write_with_snapshot bgrewriteaof
    own=$(head -c 9 "$(snapshots)")
    for label in REDIS0099 VALKEY999; do
        relabel_snapshot $label
        run -3 cgcorpus status
        [[ $output =~ 'holds a snapshot by '(Redis|Valkey)\ [0-9] ]]
    done
    relabel_snapshot "$own"
    assert_whole_and_portable
}

@test "servers open each other's states (CG_SERVERS: folders that hold a redis-server)" {
    if [ -z "${CG_SERVERS:-}" ]; then
        valkey=$(command -v valkey-server) || skip "Valkey is not installed, and no server is named"
        mkdir valkey
        printf '#!/bin/sh\nexec %s "$@"\n' "$valkey" | install /dev/stdin valkey/redis-server
        CG_SERVERS="$(dirname "$(command -v redis-server)") $PWD/valkey"
    fi
    for writer in $CG_SERVERS; do
        for reader in $CG_SERVERS; do
            PATH=$writer:$PATH write_with_snapshot ping
            PATH=$reader:$PATH assert_whole_and_portable
            PATH=$writer:$PATH cgcorpus prune --keep 2
            PATH=$reader:$PATH assert_whole_and_portable
            rm -r cgsweep-state
        done
    done
}
