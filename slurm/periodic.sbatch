#!/bin/bash
# Sweeps, publishes a dated report in FOLDER, and comes back:
#   sbatch --ntasks=64 --time=4:00:00 periodic.sbatch FOLDER [CGSWEEP-ARGUMENT...]
# CGSWEEP_EVERY is the period, such as 6hours or 1week (default: 1day, and under scrontab
# "never"). Jobs of one name never overlap. To end the series: scancel --name=cgsweep-periodic
#SBATCH --job-name=cgsweep-periodic --dependency=singleton
#SBATCH --output=cgsweep-periodic-%j.log --open-mode=append
#SBATCH --requeue --signal=B:USR1@60
set -eu
program=$(command -v cgsweep) || { echo "cgsweep is not on the PATH" >&2 && exit 3; }
# shellcheck source=slurm/common.sh
. "$(dirname "$(realpath "$program")")/../share/cgsweep/slurm/common.sh"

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
[ "$period" = never ] || is_queued "$SLURM_JOB_NAME" PENDING ||
    submit_again "$SLURM_JOB_NAME" "--begin=now+$period" ||
    say "could not submit the next job: the series ends here"

status=0
sweep "${@:2}" || status=$?
if ((status <= 1)); then
    find_state_flags "${@:2}"
    cgcorpus report "${state_flags[@]}" --publish "$1"
fi
exit "$status"
