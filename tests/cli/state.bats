#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031  # each test sets its own server
# shellcheck disable=SC2154  # faults.bash sets $started and $redis
# The private Redis, logging in to a shared one, status, export, restore and prune.
load ../common
load ../faults

FIXTURE=$ROOT/tests/fixtures/d2ee2e9/state.cgx

jobs_of_latest() {
    cgcorpus results | wc -l
}

ignored_bug() {
    cgcorpus bugs --all --json | jq -er '.[] | select(.ignored) | .id'
}

@test "status counts the jobs of the latest sweep" {
    cgcorpus restore "$FIXTURE"
    cgcorpus status | grep -q '352 of 352 jobs (100%)'
}

@test "export and restore round-trip into another server and namespace" {
    cgcorpus restore "$FIXTURE"
    start_redis
    other=(--redis 'unix://r.sock?db=2' --namespace other)
    cgcorpus export -o - | cgcorpus restore - "${other[@]}"
    cgcorpus export -o again "${other[@]}"
    cgcorpus restore again --state last
    diff <(outcome) <(outcome --state last)
    diff <(cgcorpus bugs --all --json) <(cgcorpus bugs --all --json --state last)
    [ "$(ask_redis dbsize)" -eq 0 ]
    run -2 cgcorpus status --redis 'unix://r.sock?db=2'
}

@test "an export that a signal ends leaves the previous one, and no draft" {
    start_redis
    cgcorpus restore "$FIXTURE" --redis r.sock
    mkdir out
    cp "$FIXTURE" out/saved
    # Unlike Ctrl-C, this signal is sure to come while the draft is being written.
    run prlimit --core=0 --fsize=1024 env --default-signal cgcorpus export --redis r.sock -o out/saved
    [ "$(kill -l "$status")" = XFSZ ]
    [ "$(ls out)" = saved ]
    cmp "$FIXTURE" out/saved
}

@test "restore refuses a state that is in use, and leaves nothing of a damaged file" {
    start_redis
    export CGSWEEP_REDIS=unix://r.sock
    head -c -1 "$FIXTURE" >short
    { head -c 500 "$FIXTURE" && printf XX && tail -c +503 "$FIXTURE"; } >flipped
    cat "$FIXTURE" "$FIXTURE" >twice
    { echo cgsweep-export 4 && tail -n +2 "$FIXTURE"; } >newer
    echo text >other
    for case in short:truncated flipped:corrupt twice:'its end' newer:'version 4' other:'is not'; do
        run -2 cgcorpus restore "${case%:*}"
        [[ $output == *"${case%:*} "*"${case#*:}"* ]]
        [ "$(ask_redis keys '*')" = 'cgsweep:{default}:meta' ]
    done
    cgcorpus restore "$FIXTURE"
    run -2 cgcorpus restore "$FIXTURE"
    [[ $output == *'already holds a state'* ]]
}

@test "a newer schema is refused" {
    start_redis
    ask_redis hset 'cgsweep:{default}:meta' schema 4
    run -2 cgcorpus status --redis r.sock
    [[ $output == *'schema version 4'* ]]
}

@test "a query makes no state, and an unreachable Redis is not waited for" {
    run -2 cgcorpus status
    [ ! -e cgsweep-state ]
    run -3 cgcorpus status --redis unix://:hunter2@absent.sock
    [[ $output == *'cannot be reached'* && $output != *hunter2* ]]
}

@test "doctor does not take a state that cannot be made for an empty one" {
    needs_llvm "$CG_LLVM"
    mkdir odd
    touch odd/redis
    run -3 cgcorpus doctor --llvm "$CG_LLVM" --state odd
    [[ $output == *'FAIL  state'*'Not a directory'* ]]
}

@test "the commands that a message suggests lead to the same state" {
    CGSWEEP_STATE=other CGSWEEP_NAMESPACE=other \
        run -0 cgcorpus restore "$FIXTURE" --state cgsweep-state --namespace default
    [[ $output == *'cgcorpus bugs --state cgsweep-state --namespace default'* ]]
}

@test "a password comes from the URL or the environment, and is never shown" {
    start_redis --requirepass other --user ann on '>hunter@2' '~cgsweep:*' +@all
    run -0 cgcorpus restore "$FIXTURE" --redis unix://ann:hunter%402@r.sock
    [[ $output == *'unix://ann@r.sock'* && $output != *hunter* ]]
    CGSWEEP_REDIS_PASSWORD=hunter@2 cgcorpus status --redis unix://ann@r.sock
    REDISCLI_AUTH=other cgcorpus status --redis r.sock
    run -3 cgcorpus status --redis r.sock
    [[ $output == *'needs a password'* ]]
    run -3 cgcorpus status --redis unix://ann:hunter3@r.sock
    [[ $output == *'refuses the user name or password'* && $output != *hunter* ]]
}

@test "rediss:// checks the certificate and its host name" {
    ldd "$(command -v cgcorpus)" | grep -q hiredis_ssl || skip "hiredis has no TLS"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null
    port=$((20000 + RANDOM % 10000))
    start_redis --bind 127.0.0.1 --tls-port "$port" --tls-cert-file cert --tls-key-file key \
        --tls-auth-clients no
    cgcorpus restore "$FIXTURE" --redis "rediss://127.0.0.1:$port" --redis-ca cert
    run -3 cgcorpus status --redis "rediss://127.0.0.1:$port"
    [[ $output == *'not trusted'* ]]
    run -3 cgcorpus status --redis "rediss://localhost:$port" --redis-ca cert
    [[ $output == *mismatch* ]]
}

@test "the private Redis takes any folder, and many commands at once" {
    state=$PWD/$(printf 'long%.0s' {1..50})/$'-a "b" $c\né\xff'
    cgcorpus restore "$FIXTURE" --state "$state"
    seq 40 | CGSWEEP_STATE=$state xargs -P 8 -I {} cgcorpus status --json >all
    [ "$(jq -s 'map(select(.sweep == 2)) | length' all)" -eq 40 ]
    eventually test ! -e "$state/redis/redis.sock"
}

@test "the private Redis is its owner's, and ends when its last user is killed" {
    mkfifo input
    start cgcorpus restore input
    exec 7>input
    head -n 1 "$FIXTURE" >&7
    eventually redis-cli -e -s cgsweep-state/redis/redis.sock ping
    [ "$(stat -c %a cgsweep-state{,/redis,/redis/redis.sock} | xargs)" = '700 700 600' ]
    mapfile -t processes < <(descendants "$started")
    [ "${#processes[@]}" -eq 2 ]
    kill -9 "$started"
    eventually is_gone "${processes[@]}"
    [ ! -e cgsweep-state/redis/redis.sock ]
}

@test "an existing folder keeps its mode" {
    mkdir -m 775 project
    cgcorpus restore "$FIXTURE" --state project
    [ "$(stat -c %a project{,/redis} | xargs)" = '775 700' ]
}

@test "the ACL of the manual is enough, and a command that is denied is named" {
    needs_llvm "$CG_LLVM"
    read -ra acl < <(grep '^ACL SETUSER' "$ROOT/docs/state.md")
    start_redis
    ask_redis "${acl[@]}"
    export CGSWEEP_REDIS=unix://cgsweep:PASSWORD@r.sock
    cgcorpus restore "$FIXTURE"
    cgsweep --llvm "$CG_LLVM" --target x86 --opt 0 "$ROOT/examples/odd-width.ll"
    cgcorpus prune --keep 1
    ask_redis acl setuser cgsweep -time
    run -3 cgcorpus status
    [[ $output == *'add +TIME to its ACL'* ]]
}

@test "a torn or garbled append-only file recovers" {
    cgcorpus restore "$FIXTURE"
    file=$(echo cgsweep-state/redis/appendonlydir/*.incr.aof)
    truncate -s -7 "$file"
    [ "$(jobs_of_latest)" -eq 352 ]
    head -c 4096 /dev/zero >>"$file"
    run -0 cgcorpus status
    [[ $output == *'was damaged'* ]]
    [ "$(jobs_of_latest)" -eq 352 ]
}

@test "a state that another host is using is refused, until that host is long silent" {
    cgcorpus restore "$FIXTURE"
    ln -s node7 cgsweep-state/redis/server.host
    run -3 cgcorpus status
    [[ $output == *'in use on host node7'* ]]
    touch -h -d '1 minute ago' cgsweep-state/redis/server.host
    run -3 flock cgsweep-state/redis/server.lock cgcorpus status
    cgcorpus status
}

@test "prune keeps the newest sweeps' results, and the marks" {
    cgcorpus restore "$FIXTURE"
    cgcorpus results | sort >before
    run -2 cgcorpus prune
    run -0 cgcorpus prune --keep 1 --dry-run
    [[ $output == 'Would remove 1 sweep and 132 results'* ]]
    run -0 cgcorpus prune --keep 1
    [[ $output == 'Removed 1 sweep and 132 results'* ]]
    cgcorpus results | sort | diff before -
    cgcorpus show "$(ignored_bug)" | grep -q 'kept as a fixture'
}

@test "prune knows a toolchain's folder by any path that leads to it" {
    [ -d /usr/lib/llvm-19/bin ] || skip "the fixture's LLVM is not installed"
    cgcorpus restore "$FIXTURE"
    ln -s /usr/lib/llvm-19 build
    for folder in ./build build/bin/ /usr/lib/../lib/llvm-19; do
        cgcorpus prune --dry-run --llvm "$folder"
    done
    run -2 cgcorpus prune --llvm /usr/lib
}

@test "prune takes one toolchain out of a sweep, and only when asked by its flag" {
    cgcorpus restore "$FIXTURE"
    CGSWEEP_LLVM=19 run -2 cgcorpus prune
    run -2 cgcorpus prune --llvm 1
    [[ $output == *19.1* ]]
    cgcorpus bugs --all --json | jq -r '.[].id' | sort >before
    cgcorpus prune --llvm 22
    cgcorpus bugs --all --json | jq -r '.[].id' | sort | diff before -
    [ "$(cgcorpus results | jq -r '.llvm[:2]' | uniq -c | xargs)" = '176 19' ]
    status_is '.llvm | length == 1'
    cgcorpus prune --llvm /usr/lib/llvm-19/
    cgcorpus prune --llvm 16
    status_is '.sweep == null'
}

@test "a baseline that runs from its copy stays on record under the folder that was swept" {
    start_redis
    write_build patched :
    echo 'define void @marked() { ret void }' >marked.ll
    local job=(--redis r.sock --llvm patched --target avr --opt 2 -j 1 marked.ll)
    cgsweep "${job[@]}"
    rm -r patched
    write_build patched 'kill -SEGV $$'
    run -1 cgsweep --fail-on regression "${job[@]}"
    [[ $output == *"1 job broke"* && $output != *"Judged by stored results"* ]]
    ask_redis hvals 'cgsweep:{default}:toolchains' |
        jq -es 'length == 2 and all(.tools | endswith("/patched/bin"))'
}
