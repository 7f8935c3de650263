#!/bin/bash
# One sweep as a job array, a part for each task. The parts share the Redis of redis.sbatch, or
# the one that CGSWEEP_REDIS names:
#   CGSWEEP_SERVICE=cgsweep-redis sbatch --array=1-16 --ntasks=32 array.sbatch [CGSWEEP-ARGUMENT...]
# To repeat only some tasks, give the whole number: CGSWEEP_PARTS=16 sbatch --array=3,7 ...
#SBATCH --job-name=cgsweep
#SBATCH --output=cgsweep-%A_%a.log --open-mode=append
#SBATCH --requeue --signal=B:USR1@60
set -eu
program=$(command -v cgsweep) || { echo "cgsweep is not on the PATH" >&2 && exit 3; }
# shellcheck source=slurm/common.sh
. "$(dirname "$(realpath "$program")")/../share/cgsweep/slurm/common.sh"

from_zero=$((${SLURM_ARRAY_TASK_MIN:?submit this script with --array=1-N} == 0))
parts=${CGSWEEP_PARTS:-$((SLURM_ARRAY_TASK_MAX + from_zero))}
sweep --part "$((SLURM_ARRAY_TASK_ID + from_zero))/$parts" "$@"
