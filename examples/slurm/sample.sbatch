#!/bin/bash
#SBATCH --job-name=surely
#SBATCH --ntasks=1
#
# Samples one shard in each task of a job array, and writes it to FOLDER/shard-I.json:
#
#   sbatch --wait --array=1-16 sample.sbatch 16 FOLDER FILE... [OPTIONS OF surely check]
#   surely merge FOLDER/shard-*.json
#
# The number of shards is an argument, so that --array=7 runs one of them again.
# Set SURELY to the binary's path if it is not on PATH.
set -euo pipefail

if (($# < 3)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=1-N sample.sbatch N FOLDER FILE... [OPTIONS]" >&2
    exit 2
fi
shards=$1 folder=$2
shift 2

mkdir -p -- "$folder"
# A task that is killed leaves no half-written shard.
draft=$folder/.draft-$SLURM_JOB_ID
trap 'rm -f -- "$draft"' EXIT
"${SURELY:-surely}" check --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "${SLURM_CPUS_PER_TASK:-1}" "$@" >"$draft"
mv -- "$draft" "$folder/shard-$SLURM_ARRAY_TASK_ID.json"
