#!/bin/bash
# Sweeps, publishes a dated report in FOLDER, and comes back:
#   sbatch --ntasks=64 --time=4:00:00 periodic.sbatch FOLDER [CGSWEEP-ARGUMENT...]
# CGSWEEP_EVERY is the period, such as 6hours or 1week (default: 1day, and under scrontab
# "never"). Jobs of one name never overlap. To end the series: scancel --name=cgsweep-periodic
#
# With CGSWEEP_REPO, a checkout of LLVM, it first builds that, and after the sweep it bisects:
#   CGSWEEP_UPDATE   the command that brings the checkout up to date, such as "git pull --ff-only"
#   CGSWEEP_BUILD    the command that builds llc and opt, in any checkout
#   CGSWEEP_TOOLS    where in the checkout it leaves them (default: build)
#SBATCH --job-name=cgsweep-periodic --dependency=singleton
#SBATCH --output=cgsweep-periodic-%j.log --open-mode=append
#SBATCH --requeue --signal=B:USR1@60
set -eu
program=$(command -v cgsweep) || { echo "cgsweep is not on the PATH" >&2 && exit 3; }
# shellcheck source=slurm/common.sh
. "$(dirname "$(realpath "$program")")/../share/cgsweep/slurm/common.sh"

# Sets state_flags to those of the sweep's arguments that say where its state is, bisect_flags to
# those that a bisection needs too, and names_llvm.
read_flags() {
    state_flags=() bisect_flags=() names_llvm=
    while (($#)); do
        local flag=("$1")
        [[ $1 == *=* ]] || flag=("${@:1:2}")
        case ${1%%=*} in
        --state | --redis | --namespace | --redis-ca | --config) state_flags+=("${flag[@]}") ;;
        --containment | --allow-read | --allow-write | --keep-size) bisect_flags+=("${flag[@]}") ;;
        --llvm) names_llvm=yes ;;
        esac
        shift
    done
}

publish() {
    cgcorpus report "${state_flags[@]}" --publish "$site" "$@"
}

# in_repository STEP COMMAND. A report may be public, so it gets no line of the log.
in_repository() {
    say "running the $1 command"
    until_drained env -C "$CGSWEEP_REPO" sh -c "$2" && return
    [ -z "$drain_asked" ] || requeue
    publish --failure "the $1 of LLVM failed at commit $(git -C "$CGSWEEP_REPO" log -1 --format='%h, "%s"'). \
See the log of job $job"
    exit 3
}

# A sweep that resumes must find the LLVM that it began with, so only a new night updates.
build_llvm() {
    if [[ -n ${CGSWEEP_UPDATE:-} && ${SLURM_RESTART_COUNT:-0} == 0 && $SLURM_JOB_NAME != *-resumed ]]; then
        in_repository update "$CGSWEEP_UPDATE"
    fi
    in_repository build "$CGSWEEP_BUILD"
    sweep_percent=50
    [ -z "$names_llvm" ] || return 0
    llvm_flags=(--llvm "$CGSWEEP_REPO/$tools" --revision "$(git -C "$CGSWEEP_REPO" rev-parse HEAD)")
}

# What the time does not allow is finished the next night.
bisect() {
    local left limit=()
    ! left=$(seconds_to_use) || limit=(--time-limit "$left")
    [ -n "$drain_asked" ] || until_drained cgcorpus bisect "${state_flags[@]}" "${bisect_flags[@]}" \
        "${limit[@]}" --repo "$CGSWEEP_REPO" --build "$CGSWEEP_BUILD" --llvm "$tools" ||
        say "the bisection ended with status $?"
}

if [[ ${1:--} == -* || (-n ${CGSWEEP_REPO:-} && -z ${CGSWEEP_BUILD:-}) ]]; then
    say "usage: [CGSWEEP_REPO=DIR CGSWEEP_BUILD=COMMAND] sbatch periodic.sbatch FOLDER [CGSWEEP-ARGUMENT...]"
    exit 2
fi

# First of all, so that a sweep that fails does not end the series.
period=${CGSWEEP_EVERY:-1day}
[ "$period" = never ] || is_queued "$SLURM_JOB_NAME" PENDING ||
    submit_again "$SLURM_JOB_NAME" "--begin=now+$period" ||
    say "could not submit the next job: the series ends here"

site=$1 tools=${CGSWEEP_TOOLS:-build} llvm_flags=() status=0
read_flags "${@:2}"
yield_to_resumer
[ -z "${CGSWEEP_REPO:-}" ] || build_llvm
sweep "${llvm_flags[@]}" "${@:2}" || status=$?
((status <= 1)) || exit "$status"
publish
if [ -n "${CGSWEEP_REPO:-}" ]; then
    bisect
    publish
fi
exit "$status"
