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

drain_asked=
launcher_pid=
trap 'drain_asked=yes; [ -z "$launcher_pid" ] || kill -USR1 "$launcher_pid"' USR1

say() {
    echo "job $job: $*" >&2
}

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

# Prints the --time-limit that "--grow rest" among the arguments needs: what is left of the
# allocation, less five minutes or half of it for the drain signal and the report.
limit_for_growing() {
    local left days hours minutes seconds
    [[ " $* " == *' --grow'[\ =]'rest '* || ${CGSWEEP_GROW:-} == rest ]] &&
        [ -z "${CGSWEEP_TIME_LIMIT:-}" ] &&
        [[ $(squeue -h -j "$job" -o %L) =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]] || return 0
    days=${BASH_REMATCH[2]:-0} hours=${BASH_REMATCH[4]:-0}
    minutes=${BASH_REMATCH[5]} seconds=${BASH_REMATCH[6]}
    left=$((((10#$days * 24 + 10#$hours) * 60 + 10#$minutes) * 60 + 10#$seconds))
    left=$((left > 600 ? left - 300 : left / 2 + 1))
    say "the sweep may take $left s, unless it has a --time-limit of its own"
    echo "--time-limit=$left"
}

# Returns the sweep's exit status. A trap only runs at once while the shell is in `wait`.
launch() {
    local -a launcher
    case ${CGSWEEP_LAUNCHER:-mpirun} in
    mpirun) launcher=(mpirun --bind-to none) ;;
    srun) launcher=(srun --mpi=pmix --kill-on-bad-exit) ;;
    *) read -ra launcher <<<"$CGSWEEP_LAUNCHER" ;;
    esac
    [ -z "$drain_asked" ] || return 75
    "${launcher[@]}" "$(command -v cgsweep)" "$@" &
    launcher_pid=$!
    while kill -0 "$launcher_pid" 2>/dev/null; do
        wait "$launcher_pid" || true
    done
    local ended=$launcher_pid
    launcher_pid=
    wait "$ended"
}

# Requeueing a job that was cancelled would bring it back.
requeue() {
    if ((${SLURM_RESTART_COUNT:-0} >= ${CGSWEEP_REQUEUES:-100})); then
        say "not requeued again (CGSWEEP_REQUEUES); submit it again to resume"
    elif [ "$(squeue -h -j "$job" -o %T)" = RUNNING ]; then
        say "requeueing; the sweep resumes when the job next starts"
        scontrol requeue "$job" || say "could not be requeued; submit it again to resume"
    fi
    exit 75
}

# sweep ARGUMENT...: returns cgsweep's exit status, unless the sweep drained or lost a rank to a
# signal. Then the job is requeued.
sweep() {
    local status=0 limit
    use_redis_service
    limit=$(limit_for_growing "$@")
    launch ${limit:+"$limit"} "$@" || status=$?
    if ((status == 75 || status > 128)); then
        say "the sweep ended with status $status"
        requeue
    fi
    return "$status"
}
