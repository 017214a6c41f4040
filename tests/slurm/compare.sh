#!/usr/bin/env bash
# Starts a throw-away single-node SLURM on loopback, runs a plan on it, and checks the results against a local run's.
# Run as root, with Debian's slurm-wlm and munge installed, and prespec with its `slurm` extra on the PATH.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
chmod 755 "$work"
stop() {
    cat "$work"/*.pid 2>/dev/null | xargs -r kill
    sleep 1
    rm -rf "$work"
}
trap stop EXIT

mungekey --create --keyfile "$work/munge.key"
munged --socket "$work/munge.socket" --key-file "$work/munge.key" --pid-file "$work/munged.pid" \
    --log-file "$work/munged.log" --seed-file "$work/munged.seed"

export SLURM_CONF=$work/slurm.conf
node=$(hostname -s)
mkdir "$work/state" "$work/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$work/finished.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=$node Default=YES
CONF
# Snakemake's plugin clears SLURM_* inside a job, and srun must still find this cluster and no other.
mkdir "$work/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$work/bin/srun"
chmod +x "$work/bin/srun"
export PATH=$work/bin:$PATH
slurmctld
slurmd
timeout 60 bash -c 'until [ "$(sinfo -h -o %t)" = idle ]; do sleep 1; done'

for study in local cluster; do
    prespec init "$work/$study" >/dev/null
    cp "$root/tests/slurm/plan.yaml" "$work/$study/analysis_plans/plan.yaml"
    cp "$root/analysis_plans/data/birthwt.csv" "$work/$study/data/"
done
prespec run "$work/local/analysis_plans/plan.yaml" --results-only
# This cluster has no accounting database, so job states come from squeue.
(cd "$work/cluster" && timeout 900 snakemake --profile config/slurm --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 5)

cmp "$work"/{local,cluster}/reports/births/results.json
echo "results.json is the same, byte for byte, from $(grep -c JobState=COMPLETED "$work/finished.txt") SLURM jobs"
