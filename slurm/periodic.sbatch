#!/bin/bash
# Sweeps, publishes a dated report in FOLDER, and comes back:
#   sbatch --ntasks=64 --time=4:00:00 periodic.sbatch FOLDER [CGSWEEP-ARGUMENT...]
# CGSWEEP_EVERY is the period, such as 6hours or 1week (default: 1day); under scrontab, set it to
# "never". Jobs of one name never overlap. To end the series: scancel --name=cgsweep-periodic
#SBATCH --job-name=cgsweep-periodic --dependency=singleton
#SBATCH --output=cgsweep-periodic-%j.log --open-mode=append
#SBATCH --requeue --signal=B:USR1@60
set -eu
program=$(command -v cgsweep) || { echo "cgsweep is not on the PATH" >&2 && exit 3; }
# shellcheck source=slurm/common.sh
. "$(dirname "$(realpath "$program")")/../share/cgsweep/slurm/common.sh"

# Flags given to sbatch by hand are not in this file, so they are read back from the job.
submit_next() (
    local -a flags=("--begin=now+$1" "--job-name=$SLURM_JOB_NAME"
        "--time=$(squeue -h -j "$job" -o %l)")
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
    sbatch "${flags[@]}" "$0" "${@:2}"
)

next_is_queued() {
    squeue -h -u "$(id -u)" -n "$SLURM_JOB_NAME" -t PENDING -o %Z | grep -qFx "$(pwd -P)"
}

# Sets state_flags to those of the sweep's arguments that say where its state is.
find_state_flags() {
    state_flags=()
    while (($#)); do
        case $1 in
        --state | --redis | --namespace | --redis-ca) state_flags+=("${@:1:2}") ;;
        --state=* | --redis=* | --namespace=* | --redis-ca=*) state_flags+=("$1") ;;
        esac
        shift
    done
}

if [[ ${1:--} == -* ]]; then
    say "usage: sbatch periodic.sbatch FOLDER [CGSWEEP-ARGUMENT...]"
    exit 2
fi

# First of all, so that a sweep that fails does not end the series.
period=${CGSWEEP_EVERY:-1day}
[ "$period" = never ] || next_is_queued || submit_next "$period" "$@" ||
    say "could not submit the next job: the series ends here"

status=0
sweep "${@:2}" || status=$?
if ((status <= 1)); then
    find_state_flags "${@:2}"
    cgcorpus report "${state_flags[@]}" --publish "$1"
fi
exit "$status"
