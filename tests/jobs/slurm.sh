#!/usr/bin/env bash
# A private one-node Slurm on 127.0.0.1, for tests. Clients find it by SLURM_CONF=DIR/slurm.conf.
#
# Usage: slurm.sh start|stop DIR
set -euo pipefail
PATH=$PATH:/usr/sbin
mkdir -p "${2:?usage: slurm.sh start|stop DIR}"
dir=$(cd "$2" && pwd)
export SLURM_CONF=$dir/slurm.conf

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start() {
  mkdir -p "$dir/state" "$dir/spool"
  cat >"$SLURM_CONF" <<CONF
ClusterName=spkver
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MaxArraySize=3
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=hidden Nodes=localhost Hidden=YES State=UP
CONF
  slurmctld -c
  slurmd -N localhost
  for _ in {1..100}; do
    [[ $(sinfo --noheader --format=%t 2>/dev/null) != idle ]] || return 0
    sleep 0.2
  done
  tail "$dir"/*.log >&2
  stop
  return 1
}

stop() {
  local daemon
  scancel --quiet --user="$(id -un)" 2>/dev/null || true
  for daemon in slurmd slurmctld; do
    [[ ! -s $dir/$daemon.pid ]] || kill "$(cat "$dir/$daemon.pid")" 2>/dev/null || true
  done
}

case $1 in
  start) start ;;
  stop) stop ;;
  *) echo "usage: slurm.sh start|stop DIR" >&2 && exit 2 ;;
esac
