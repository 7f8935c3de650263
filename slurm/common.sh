# shellcheck shell=bash
# What the sweep jobs share. SLURM runs a copy of a batch script, so they find this file through
# the cgsweep on the PATH.
#
#   CGSWEEP_LAUNCHER   mpirun (the default), srun, or a whole command such as "srun --mpi=pmix_v4"
#   CGSWEEP_REQUEUES   how often one job may requeue itself (default: 100)
#   CGSWEEP_SERVICE    the folder of a redis.sbatch job, whose Redis is then used

# The last task of an array has the id of the whole array.
job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
job=${job:-${SLURM_JOB_ID:?submit this script with sbatch}}
script_arguments=("$@")

# The name of the job that finishes a run of scrontab's; empty for other jobs.
resumer=
if [[ $(scontrol show job "$job") == *' CronJob=Yes'* ]]; then
    SLURM_JOB_NAME=$(squeue -h -j "$job" -o %j) # only sbatch sets it
    resumer=$SLURM_JOB_NAME-resumed
    export CGSWEEP_EVERY=${CGSWEEP_EVERY:-never}
fi

# A launcher that is a script, as Intel MPI's mpirun is, would die of the signal and leave the ranks
# running. So the program that it waits for gets it.
send_drain_signal() {
    local child children=
    [[ $(readlink "/proc/$1/exe") != */@(sh|?ash|[kz]sh|?(t)csh) ]] ||
        children=$(cat "/proc/$1/task/$1/children") || true
    [ -n "$children" ] || kill -USR1 "$1" || true
    for child in $children; do
        send_drain_signal "$child"
    done
}

drain_asked=
on_drain=(true)
trap 'drain_asked=yes; "${on_drain[@]}"' USR1

# supervise STOP COMMAND...: returns the command's status. When the job is to drain, STOP is called
# with its process id. A trap only runs at once while the shell is in `wait`.
supervise() {
    "${@:2}" &
    local pid=$!
    on_drain=("$1" "$pid")
    [ -z "$drain_asked" ] || "${on_drain[@]}"
    while kill -0 "$pid" 2>/dev/null; do
        wait "$pid" || true
    done
    on_drain=(true)
    wait "$pid"
}

end_group() {
    kill -TERM -- "-$1" || true
}

# until_drained COMMAND...: ends it, and all that it has started, when the job is to drain.
until_drained() {
    supervise end_group setsid "$@"
}

say() {
    echo "job $job: $*" >&2
}

# is_queued NAME STATES: such a job of this user has this working folder.
is_queued() {
    squeue -h -u "$(id -u)" -n "$1" -t "$2" -o %Z | grep -qFx "$(pwd -P)"
}

# submit_again NAME [SBATCH-FLAG...]: this script with its arguments. Flags given to sbatch by hand
# are not in the script, so they are read back from the job.
submit_again() (
    local -a flags=("--job-name=$1" "${@:2}" "--time=$(squeue -h -j "$job" -o %l)")
    local pair variable
    for pair in ntasks:NTASKS ntasks-per-node:NTASKS_PER_NODE cpus-per-task:CPUS_PER_TASK \
        partition:JOB_PARTITION account:JOB_ACCOUNT qos:JOB_QOS mem:MEM_PER_NODE \
        mem-per-cpu:MEM_PER_CPU nodes:JOB_NUM_NODES; do
        variable=SLURM_${pair#*:}
        [ -z "${!variable:-}" ] || flags+=("--${pair%:*}=${!variable}")
    done
    for variable in "${!SLURM_@}"; do
        [ "$variable" = SLURM_CONF ] || unset "$variable"
    done
    sbatch "${flags[@]}" "$0" "${script_arguments[@]}"
)

use_redis_service() {
    [ -n "${CGSWEEP_SERVICE:-}" ] || return 0
    local tries=600
    until [ -r "$CGSWEEP_SERVICE/env" ]; do
        if ((--tries == 0)); then
            say "no Redis job has written $CGSWEEP_SERVICE/env; submit redis.sbatch"
            exit 3
        fi
        sleep 0.5
    done
    # shellcheck source=/dev/null
    . "$CGSWEEP_SERVICE/env"
}

# Prints the seconds that are left of the allocation, less five minutes or half of them for the drain
# signal and the report. Fails if the job has no time limit.
seconds_to_use() {
    local left days hours minutes seconds
    [[ $(squeue -h -j "$job" -o %L) =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]] || return
    days=${BASH_REMATCH[2]:-0} hours=${BASH_REMATCH[4]:-0}
    minutes=${BASH_REMATCH[5]} seconds=${BASH_REMATCH[6]}
    left=$((((10#$days * 24 + 10#$hours) * 60 + 10#$minutes) * 60 + 10#$seconds))
    echo $((left > 600 ? left - 300 : left / 2 + 1))
}

# A job that has work after its sweep lowers this.
sweep_percent=100

# Prints the --time-limit that "--grow rest" among the arguments needs.
limit_for_growing() {
    local left
    [[ " $* " == *' --grow'[\ =]'rest '* || ${CGSWEEP_GROW:-} == rest ]] &&
        [ -z "${CGSWEEP_TIME_LIMIT:-}" ] && left=$(seconds_to_use) || return 0
    left=$(((left * sweep_percent + 99) / 100))
    say "the sweep may take $left s, unless it has a --time-limit of its own"
    echo "--time-limit=$left"
}

# Returns the sweep's exit status.
launch() {
    local -a launcher
    case ${CGSWEEP_LAUNCHER:-mpirun} in
    mpirun) launcher=(mpirun --bind-to none) ;;
    srun) launcher=(srun --mpi=pmix --kill-on-bad-exit) ;;
    *) read -ra launcher <<<"$CGSWEEP_LAUNCHER" ;;
    esac
    [ -z "$drain_asked" ] || return 75
    supervise send_drain_signal "${launcher[@]}" "$(command -v cgsweep)" "$@"
}

# Requeueing a job that was cancelled would bring it back, and a job of scrontab's would wait for a
# later cron time.
requeue() {
    [ "$(squeue -h -j "$job" -o %T)" = RUNNING ] || exit 75
    if [ -n "$resumer" ]; then
        say "the sweep resumes in a new job, $resumer"
        submit_again "$resumer" || say "could not submit it; the next run resumes"
    elif ((${SLURM_RESTART_COUNT:-0} >= ${CGSWEEP_REQUEUES:-100})); then
        say "not requeued again (CGSWEEP_REQUEUES); submit it again to resume"
    else
        say "requeueing; the sweep resumes when the job next starts"
        scontrol requeue "$job" || say "could not be requeued; submit it again to resume"
    fi
    exit 75
}

yield_to_resumer() {
    if [ -n "$resumer" ] && is_queued "$resumer" PENDING,RUNNING,SUSPENDED,COMPLETING; then
        say "$resumer has yet to finish the last run, so this one is left out"
        exit 75
    fi
}

# sweep ARGUMENT...: returns cgsweep's exit status, unless the sweep drained or lost a rank to a
# signal. Then the job is requeued.
sweep() {
    local status=0 limit
    yield_to_resumer
    use_redis_service
    limit=$(limit_for_growing "$@")
    launch ${limit:+"$limit"} "$@" || status=$?
    if ((status == 75 || status > 128)); then
        say "the sweep ended with status $status"
        requeue
    fi
    return "$status"
}
