# For tests that disturb a sweep and compare its results with an undisturbed one's.
# shellcheck shell=bash disable=SC2034

setup() {
    in_scratch_folder
}

teardown() {
    end_children
}

# The sweep under test: a second or two of compiling, some of it failing.
prepare_sweep() {
    needs_llvm "$CG_LLVM"
    export CORPUS=$BATS_FILE_TMPDIR/corpus EXPECTED=$BATS_FILE_TMPDIR/expected
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_TARGET='hexagon ve xcore' CGSWEEP_OPT=0,2
    local seed
    mkdir "$CORPUS"
    for seed in $(seq 60); do
        "llvm-stress-$CG_LLVM" -seed="$seed" -size=20 -o "$CORPUS/$seed.ll"
    done
    cgsweep --state "$BATS_FILE_TMPDIR/state" "$CORPUS" >/dev/null 2>&1
    outcome --state "$BATS_FILE_TMPDIR/state" >"$EXPECTED"
    grep -q '"outcome":"ok"' "$EXPECTED"
    grep -q '"bug":"' "$EXPECTED"
}

# outcome STATE-FLAG...: every job's result, and every bug's count.
outcome() {
    cgcorpus results "$@" | jq -cS . | sort
    cgcorpus bugs --all --json "$@" | jq -cS '.[] | {id, count}' | sort
}

assert_undisturbed() {
    outcome "$@" | diff "$EXPECTED" -
}

# status_is JQ-CONDITION
status_is() {
    cgcorpus status --json | jq -en "input | $1"
}

# eventually COMMAND...: waits up to two minutes for COMMAND to succeed.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" && return 1; }
        sleep 0.05
    done
}

# descendants PID [PATTERN]: all of them, or those whose program has such a name.
descendants() {
    ps -e -o pid=,ppid=,comm= | awk -v root="$1" -v name="${2:-.*}" '
        { parent[$1] = $2; program[$1] = $3 }
        END {
            for (pid in parent) {
                for (up = parent[pid]; up in parent && up != root;) up = parent[up]
                if (up == root && program[pid] ~ "^(" name ")$") print pid
            }
        }'
}

is_gone() {
    local pid stat
    for pid; do
        if read -r stat 2>/dev/null <"/proc/$pid/stat" && [[ $stat != *') Z '* ]]; then return 1; fi
    done
}

# start COMMAND...: in the background with its output in ./log, as $started. It is niced so that
# the test gets its turn before the sweep ends, and has job control so that SIGINT is not ignored.
start() {
    set -m
    nice -n 3 "$@" >>log 2>&1 3>&- </dev/null &
    started=$!
    set +m
    children+=("$started")
}

start_ranks() {
    start mpirun --oversubscribe --bind-to none --mca pml ob1 -n "$@"
}

# finish [PID]: waits for what was started, and sets $status.
finish() {
    eventually is_gone "${1:-$started}"
    status=0
    wait "${1:-$started}" || status=$?
}

# rank N: the process of that rank.
rank() {
    local pid
    for pid in $(descendants "$started" cgsweep); do
        if grep -qzx "OMPI_COMM_WORLD_RANK=$1" "/proc/$pid/environ"; then echo "$pid"; fi
    done 2>/dev/null
}

rank_is_compiling() {
    local pid
    pid=$(rank "$1")
    [ -n "$pid" ] && [ -n "$(descendants "$pid" cgsweep-runner)" ]
}

# has_results [SOCKET]
has_results() {
    [[ $(redis-cli -s "${1:-cgsweep-state/redis/redis.sock}" keys '*:rows:*' 2>&1) == *:rows:* ]]
}

# start_redis [OPTION...]: a server of the test's own on ./r.sock, as $redis.
start_redis() {
    redis-server --port 0 --unixsocket r.sock --save '' --appendonly yes --appendfsync no "$@" \
        >redis.log 3>&- &
    redis=$!
    children+=("$redis")
    eventually redis_answers
}

redis_answers() {
    [[ $(ask_redis ping 2>&1) =~ PONG|NOAUTH|LOADING ]]
}

ask_redis() {
    redis-cli -s r.sock "$@"
}

kill_redis() {
    kill -9 "$redis"
    wait "$redis" 2>/dev/null || true
}

# For teardown. The log is only shown if the test failed.
end_children() {
    local pid
    for pid in "${children[@]}"; do
        [ "$(ps -o ppid= -p "$pid")" -eq "$BASHPID" ] 2>/dev/null || continue
        # shellcheck disable=SC2046
        kill -9 "$pid" $(descendants "$pid") 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    [ ! -f log ] || cat log
}

needs_namespaces() {
    unshare --net --uts --mount --pid --fork --mount-proc true 2>/dev/null ||
        skip "may not make namespaces"
}
