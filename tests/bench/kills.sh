#!/usr/bin/env bash
# Kills parts of a sweep at seeded moments, and fails if a result is lost, changed or doubled.
#
#   kills.sh [KILLS [SEED]]          (default: 1000 and 1)
#
# Sweeping, examining and growing each get a third of the kills. After a kill that ends the job, the
# state is checked and the job is started again, alone or under mpirun.
set -Eeuo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
# shellcheck source=tests/faults.bash
. "$root/tests/faults.bash"

phases=(sweeping examining growing)
kinds=(compiler compiler redis redis worker coordinator everything)
growing_kills_per_state=40
share=$(((${1:-1000} + ${#phases[@]} - 1) / ${#phases[@]}))
RANDOM=${2:-1}
declare -A kills=()
grown=0

scratch=$(mktemp -d)
trap '((BASH_SUBSHELL)) || fail "line $LINENO"' ERR
trap 'end_children >/dev/null; rm -rf "$scratch"' EXIT
cd "$scratch"
export CGSWEEP_LLVM=${CG_LLVM:-19} CGSWEEP_TARGET=avr CGSWEEP_OPT=0,2
export LC_ALL=C
# A killed MPI job leaves files behind.
export TMPDIR=$scratch OMPI_MCA_btl_{vader,sm}_backing_directory="$scratch"
mkfifo never
exec {never}<>never {errors}>&2

fail() {
    { tail -n 40 log && echo "FAILED: $*"; } >&"$errors"
    exit 1
}

# Like the rest of the waiting, it starts no process: that would cost more than the sweep.
nap() {
    read -rt "$(($1 / 1000)).$(($1 / 100 % 10))$(($1 / 10 % 10))$(($1 % 10))1" -u "$never" || true
}

write_corpus() {
    local name copy
    mkdir corpus
    for name in odd-width float-maximum six-arguments clean-{clamp,length,swap} array-sum; do
        for copy in $(seq 40); do
            printf '; %s\n%s\n' "$copy" "$(<"$root/examples/$name.ll")" >"corpus/$name-$copy.ll"
        done
    done
}

# The first kill can come before there is a state.
query() {
    cgcorpus "$@" 2>complaint || grep -Eq 'no sweep has run|no state' complaint ||
        fail "the state does not open: $(<complaint)"
}

# A job's bug is left out, since an experiment may yet join it to another.
stored_jobs() {
    query results | sed -E 's/"bug":"[^"]*"/"bug"/' | sort
}

# expect_none WHAT: standard input is empty.
expect_none() {
    ! grep -m 10 . >>log || fail "$1"
}

begin_state() {
    rm -rf cgsweep-state
    truncate -s 0 log seen-jobs seen-bugs
}

# Results show only the modules that the last start has listed, but a bug's count has them all.
check_state() {
    local id count
    local -A counts
    stored_jobs >last-jobs
    expect_none "doubled jobs" < <(sed 's/,"outcome":.*//' last-jobs | uniq -d)
    sort -u -o seen-jobs seen-jobs last-jobs
    query bugs --all --json | jq -r '.[] | "\(.id) \(.count)"' >last-bugs
    while read -r id count; do counts[$id]=$count; done <last-bugs
    while read -r id count; do
        # A bug that was joined to another is still found by its id.
        ((${counts[$id]:-$(cgcorpus show "$id" --json | jq .count)} + 0 >= count)) ||
            fail "$id has lost some of its $count jobs"
    done <seen-bugs
    mv last-bugs seen-bugs
}

# For a sweep that has ended by itself.
check_end() {
    local reused reported
    reused=$(wc -l <seen-jobs)
    reported=$(sed -nE 's/.* ([0-9]+) likely bug.*/\1/p' log | sort -n | tail -n 1)
    check_state
    expect_none "lost or changed jobs" < <(comm -23 seen-jobs last-jobs)
    status_is ".state == \"complete\" and .jobs_done == $(wc -l <last-jobs) and
        .jobs_reused >= $reused and .runs[0].bugs >= ${reported:-0}" >/dev/null ||
        fail "$reused jobs were stored and ${reported:-0} bugs reported: $(cgcorpus status --json)"
}

conclusions() {
    cgcorpus results | sort
    cgcorpus bugs --all --json |
        jq -c '.[] | {id, count, examples, verdict, confirmation, reduced, diagnosed, title}' | sort
}

await_write() {
    local file
    : >|now
    until is_gone "$started"; do
        for file in cgsweep-state/redis/appendonly{.aof,dir/*.incr.aof}; do
            [[ ! $file -nt now ]] || return 0
        done
        nap 20
    done
}

# count_writes KEY
count_writes() {
    cat cgsweep-state/redis/appendonly{.aof,dir/*} | grep -ac "}:$1" || true
}

await_write_to() {
    local before
    before=$(count_writes "$1")
    until is_gone "$started" || (($(count_writes "$1") != before)); do await_write; done
}

# Counting writes keeps the moments alike on a slow machine, and near where a kill can do harm.
await_moment() {
    local writes
    for ((writes = RANDOM % 3; writes > 0; writes--)); do await_write; done
    nap $((RANDOM % 2 ? RANDOM % 20 : RANDOM % 400))
}

victims() {
    case $1 in
    compiler) descendants "$started" 'cgsweep-r.*|llc|opt|llvm-reduce' ;;
    redis) descendants "$started" '(redis|valkey)-server|cgsweep-keeper' ;;
    worker) rank 1 ;;
    coordinator) rank 0 | grep . || echo "$started" ;;
    everything) descendants "$started" && echo "$started" ;;
    esac
}

# Sets $hit to the kind of process that was killed in this PHASE, if there was one.
strike() {
    local kind=${kinds[RANDOM % ${#kinds[@]}]} choice=$RANDOM
    local -a pids
    mapfile -t pids < <(victims "$kind")
    ((${#pids[@]})) && ! is_gone "$started" || return 0
    [ "$kind" = everything ] || pids=("${pids[choice % ${#pids[@]}]}")
    kill -9 "${pids[@]}" || [ "$kind" = everything ] || return 0
    hit=$kind
    kills[$1]=$((${kills[$1]:-0} + 1))
    kills[$1 $kind]=$((${kills[$1 $kind]:-0} + 1))
    echo "kill ${kills[$1]} while $1: $kind" >>log
}

wants_kills() {
    ((${kills[$1]:-0} < share))
}

# launch KEY ARGUMENT...: mostly waits for a write to KEY, or few kills would get past the setup.
launch() {
    if ((RANDOM % 2)); then
        start_ranks 2 cgsweep "${@:2}"
    else
        start cgsweep -j "$slots" "${@:2}"
    fi
    hit=nothing
    ((RANDOM % 5 == 0)) || await_write_to "$1"
}

is_survivable() {
    [[ $hit =~ nothing|compiler|redis ]]
}

should_go_on() {
    is_survivable && ! is_gone "$started"
}

# Sets $status.
await_end() {
    finish "$started"
    children=()
    ((status == 0)) || ! is_survivable || fail "status $status after killing $hit"
    ! grep -q 'corrupt\|damaged' log || fail "a kill damaged the state"
}

sweep_under_fire() {
    local phase slots=2
    begin_state
    while true; do
        launch listings corpus
        while should_go_on; do
            await_moment
            phase=sweeping
            (($(count_writes examinations) == 0)) || phase=examining
            ! wants_kills $phase || strike $phase
        done
        await_end
        ((status != 0)) || break
        check_state
    done
    check_end
    expect_none "it ended unlike an undisturbed sweep" < <(conclusions | diff expected -)
} 2>/dev/null

# What grows depends on time, so there is no undisturbed run to compare with.
grow_under_fire() {
    local slots=1 last=$((${kills[growing]:-0} + growing_kills_per_state))
    local -a flags=(--seed "$RANDOM" --no-diagnose --unmask 0 --timeout 1 corpus/*-1.ll)
    begin_state
    while wants_kills growing && ((${kills[growing]:-0} < last)); do
        launch grown --grow 1h "${flags[@]}"
        while should_go_on; do
            await_moment
            strike growing
        done
        await_end
        check_state
    done
    cgsweep -j 1 --grow 0.5s "${flags[@]}" >>log 2>&1 || fail "the last start"
    check_end
    expect_none "a bug's count is not that of its jobs" < <(cgcorpus results |
        jq -r '.bug // empty, .unmasked[]?' | sort | uniq -c | awk '{ print $2, $1 }' |
        diff - <(sort seen-bugs))
    grown=$((grown + $(grep -c '^{"module":"grown:' last-jobs || true)))
} 2>/dev/null

print_counts() {
    local phase kind
    local -a columns
    mapfile -t columns < <(printf '%s\n' "${kinds[@]}" | uniq)
    printf '%12s' '' "${columns[@]}" all
    for phase in "${phases[@]}"; do
        printf '\n%-12s' "$phase"
        for kind in "${columns[@]}"; do printf %12d "${kills[$phase $kind]:-0}"; done
        printf %12d "${kills[$phase]}"
    done
    printf '\nNothing was lost or doubled. Grown modules had %d jobs.\n' "$grown"
}

write_corpus
cgsweep corpus >log 2>&1 || fail "the undisturbed sweep"
conclusions >expected
grep -q '"diagnosed":true' expected || fail "the corpus shows no bug"
while wants_kills sweeping || wants_kills examining; do sweep_under_fire; done
while wants_kills growing; do grow_under_fire; done
print_counts
