#!/usr/bin/env bash
# Runs a command beside a Slurm cluster of one node. The daemons have a network of their own, with
# only loopback, and a private folder; they end with the command. 77 means that it cannot be done.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
isolated=(unshare --net --uts --pid --fork --mount-proc --kill-child)

skip() {
    echo "Skipped: $*"
    exit 77
}

if [[ $1 != --inside ]]; then
    [[ -n ${TEST_SERVICES:-} ]] || skip "make test-services runs this"
    for program in munged slurmctld slurmd sbatch ip unshare; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
    "${isolated[@]}" true 2>/dev/null || skip "only root can make the namespaces"
    state=$(mktemp -d)
    trap 'rm -rf "$state"' EXIT
    "${isolated[@]}" "$0" --inside "$state" "$@"
    exit
fi

state=$2
shift 2
(($$ == 1)) || skip "--inside is for this script's own use"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name lookups give nothing while 127.0.0.1 is the only address
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
(umask 077 && head --bytes 128 /dev/urandom >"$state/munge.key")

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
PlugStackConfig=/dev/null
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MaxArraySize=4
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
END

# wait_for COMMAND...
wait_for() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.2
    done
    tail "$state"/*.log
    exit 1
}

is_idle() {
    [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]
}

munged --foreground --force --socket "$state/munge.socket" --key-file "$state/munge.key" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/munge.log" &
wait_for test -S "$state/munge.socket"
slurmctld -D >/dev/null 2>&1 &
slurmd -D >/dev/null 2>&1 &
wait_for is_idle
"$@"
