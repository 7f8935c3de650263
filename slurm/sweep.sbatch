#!/bin/bash
# One sweep, which drains before its time is up, is requeued and resumes:
#   sbatch --ntasks=256 --time=4:00:00 sweep.sbatch [CGSWEEP-ARGUMENT...]
#SBATCH --job-name=cgsweep
#SBATCH --output=cgsweep-%j.log --open-mode=append
#SBATCH --requeue --signal=B:USR1@60
set -eu
program=$(command -v cgsweep) || { echo "cgsweep is not on the PATH" >&2 && exit 3; }
# shellcheck source=slurm/common.sh
. "$(dirname "$(realpath "$program")")/../share/cgsweep/slurm/common.sh"

sweep "$@"
