#!/usr/bin/env bats
# shellcheck disable=SC2154  # faults.bash sets $started and $redis
# A sweep whose Redis fails under it.
load ../common
load ../faults

setup_file() {
    prepare_sweep
}

teardown() {
    end_children
    if mountpoint -q disk; then umount --lazy disk; fi
}

start_on_shared_redis() {
    export CGSWEEP_REDIS=unix://r.sock
    start_redis
    start cgsweep -j 1 "$@" "$CORPUS"
    eventually has_results r.sock
}

said() {
    grep -q "$1" log
}

@test "a sweep waits for a Redis that is away, then loading, then full" {
    start_on_shared_redis
    kill -STOP "$started"
    # Only a snapshot can be made to load slowly.
    ask_redis config set appendonly no
    ask_redis config set appendonly yes
    eventually eval 'ask_redis info persistence | grep -q aof_rewrite_in_progress:0'
    kill_redis
    kill -CONT "$started"
    eventually said 'waiting up to'
    start_redis --key-load-delay 5000 --loading-process-events-interval-bytes 1024 --maxmemory 1
    eventually eval 'ask_redis info errorstats | grep -q OOM'
    ask_redis config set maxmemory 0
    finish
    [ "$status" -eq 0 ]
    said 'is back'
    assert_undisturbed
}

@test "a write that a stopped Redis does late is not done twice" {
    start_on_shared_redis --redis-wait 2
    kill -STOP "$redis"
    eventually said 'timed out'
    kill -CONT "$redis"
    finish
    [ "$status" -eq 0 ]
    assert_undisturbed
}

@test "a Redis that stays full stops the sweep, can be pruned, and the sweep resumes" {
    start_on_shared_redis --redis-wait 1
    ask_redis config set maxmemory 1
    finish
    [ "$status" -eq 3 ]
    said 'is full'
    cgcorpus prune --keep 1
    ask_redis config set maxmemory 0
    cgsweep "$CORPUS"
    assert_undisturbed
}

@test "a Redis that comes back without its latest writes stops the sweep" {
    start_on_shared_redis
    kill_redis
    for file in appendonlydir/*.incr.aof; do truncate -s $(($(stat -c %s "$file") / 2)) "$file"; done
    start_redis
    finish
    [ "$status" -eq 3 ]
    said 'has lost data'
    cgsweep "$CORPUS"
    assert_undisturbed
}

@test "a sweep whose results are damaged under it does not pass, and the next redoes them" {
    start_on_shared_redis
    kill -STOP "$started"
    ask_redis eval "local key = redis.call('KEYS', '*:rows:*')[1]
        redis.call('HSET', key, redis.call('HKEYS', key)[1], 'garbage')" 0
    kill -CONT "$started"
    finish
    [ "$status" -eq 2 ]
    said "record 'rows:"
    cgsweep "$CORPUS"
    assert_undisturbed
}

@test "an evicting policy is refused, also when it is set in mid-sweep" {
    start_on_shared_redis
    ask_redis config set maxmemory-policy allkeys-lru
    finish
    [ "$status" -eq 3 ]
    said 'allkeys-lru'
    run -3 cgsweep "$CORPUS"
    [[ $output == *noeviction* ]]
}

@test "a private Redis that is killed is started again" {
    start cgsweep -j 1 "$CORPUS"
    eventually has_results
    kill -9 "$(descendants "$started" redis-server)"
    finish
    [ "$status" -eq 0 ]
    assert_undisturbed
}

@test "a full disk stops the sweep with its cause, and it resumes once there is room" {
    mkdir disk
    mount -t tmpfs -o size=8m tmpfs disk 2>/dev/null || skip "may not mount"
    export CGSWEEP_STATE=disk/state
    start cgsweep -j 1 --redis-wait 1 "$CORPUS"
    eventually has_results disk/state/redis/redis.sock
    run ! cp /dev/zero disk/filler
    finish
    [ "$status" -eq 3 ]
    said 'disk.*full\|No space'
    cgcorpus status
    rm disk/filler
    cgsweep "$CORPUS"
    assert_undisturbed
}
