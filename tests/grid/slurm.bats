#!/usr/bin/env bats
# The installed jobs, on a private SLURM in namespaces of its own.
load ../common
load ../faults
load ../scripted-history

on_cluster() {
    nsenter --target "$CLUSTER" --all --wdns="$PWD" "$@"
}

write_configuration() {
    echo CgroupPlugin=cgroup/v1 >cgroup.conf
    cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=node(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/saved
SlurmdSpoolDir=$PWD/spool/%n
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
ScronParameters=enable
GetEnvTimeout=60
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=node Default=YES State=UP
NodeName=twin NodeHostname=node NodeAddr=127.0.0.1 Port=6819 CPUs=16
PartitionName=pair Nodes=node,twin Hidden=YES
NodeName=absent NodeAddr=10.0.0.2 State=DOWN
PartitionName=other Nodes=absent Hidden=YES
CONF
}

# Runs as process 1 of the cluster, so that everything ends with it. SLURM cannot resolve names
# without an address besides the loopback's.
run_daemons() {
    hostname node
    echo 127.0.0.1 localhost node >hosts
    mount --bind hosts /etc/hosts
    ip link set lo up
    ip link add eth0 type veth peer name eth1
    ip address add 10.0.0.1/24 dev eth0
    ip address add 10.9.0.1/24 dev eth1
    ip link set eth0 up
    ip link set eth1 up
    mungekey -c -k "$PWD/key"
    munged -F -f --key-file="$PWD/key" --socket="$PWD/munge.sock" --pid-file="$PWD/munge.pid" \
        --seed-file="$PWD/seed" &
    until [ -S munge.sock ]; do sleep 0.05; done
    slurmctld -D &
    slurmd -D -N node &
    slurmd -D -N twin &
    wait
}

node_is_idle() {
    [ "$(on_cluster sinfo -h -p all -o %t 2>/dev/null)" = idle ]
}

setup_file() {
    type slurmctld slurmd munged ip >/dev/null 2>&1 || skip "SLURM is not installed"
    needs_namespaces
    prepare_sweep
    mkdir -p "$BATS_FILE_TMPDIR"/slurm/{saved,spool/node,spool/twin}
    cd "$BATS_FILE_TMPDIR/slurm" || return
    write_configuration
    export SLURM_CONF=$PWD/slurm.conf JOBS=$CG_BUILD/share/cgsweep/slurm CLUSTER
    export OMPI_MCA_pml=ob1
    unshare --net --uts --mount --pid --fork --kill-child --mount-proc \
        bash -ec "$(declare -f run_daemons); run_daemons" >daemons.log 2>&1 3>&- &
    eventually test -S munge.sock
    CLUSTER=$(pgrep -P $!)
    eventually node_is_idle
}

teardown_file() {
    [ -z "${CLUSTER:-}" ] || kill -9 "$CLUSTER"
}

teardown() {
    on_cluster scancel --user root
    tail -n 30 ./*.log || true
}

submit() {
    on_cluster sbatch --parsable "$@"
}

# job_is JOB TEXT: scontrol shows TEXT for it.
job_is() {
    on_cluster scontrol show job "$1" | grep -qw "$2"
}

has_left_queue() {
    [ -z "$(on_cluster squeue -h -j "$1")" ]
}

assert_completes() {
    eventually has_left_queue "$1"
    [ "$(on_cluster squeue -h -t all -j "$1" -o %T | sort -u)" = COMPLETED ]
}

# restart JOB [SETTING...]: a job that was requeued, once no command from here holds the private Redis.
restart() {
    eventually test ! -L cgsweep-state/redis/server.host
    # SLURM takes the credential of a job that restarts within the second for the revoked one.
    sleep 2
    on_cluster scontrol update "job=$1" "${@:2}" StartTime=now
}

drains_and_resumes() {
    job=$(submit --ntasks=2 "$JOBS/sweep.sbatch" "$CORPUS")
    eventually has_results
    # So that the sweep cannot end before SLURM has passed the signal on.
    descendants "$CLUSTER" cgsweep-runner | xargs -r kill -STOP || true
    on_cluster scancel --batch --signal=USR1 "$job"
    eventually job_is "$job" Restarts=1
    eventually job_is "$job" JobState=PENDING
    grep -q 'status 75' "cgsweep-$job.log"
    status_is '.state == "stopped"'

    restart "$job"
    assert_completes "$job"
    status_is '.sweep == 1 and .state == "complete" and .runs[0].ranks == 2'
    assert_undisturbed
}

@test "a job under mpirun drains, is requeued and resumes" {
    drains_and_resumes
}

@test "so does one under a launcher that is a script, as Intel MPI's is" {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' 'mpirun --bind-to none "$@"' 'exit $?' | install /dev/stdin launcher
    CGSWEEP_LAUNCHER=$PWD/launcher drains_and_resumes
}

@test "so does a job under srun" {
    on_cluster srun --mpi=list 2>&1 | grep -q pmix || skip "SLURM has no PMIx plugin"
    CGSWEEP_LAUNCHER=srun drains_and_resumes
}

# grows_until JOB SECONDS-SPENT: the run ends its growing at 80% of the job's latest limit, less those.
# Until the run first publishes its progress in growing, the status has that of an earlier phase.
grows_until() {
    limit=$(grep -oP 'the sweep may take \K\d+' "cgsweep-periodic-$1.log" | tail -n 1)
    status_is ".runs[0] | .seconds + .seconds_left - (0.8 * $limit - $2) | fabs < 0.1" &>/dev/null
}

@test "a periodic job grows for the rest of its allocation, and after a requeue for what is left" {
    export CGSWEEP_EVERY=never CGSWEEP_TARGET=avr CGSWEEP_OPT=0 CGSWEEP_TIMEOUT=1
    job=$(submit --time=1-2:00:00 "$JOBS/periodic.sbatch" site --grow rest)
    # A command from here must not hold the private Redis just as the job starts it.
    eventually test -S cgsweep-state/redis/redis.sock
    eventually grows_until "$job" 0
    eventually status_is ".runs[0].seconds > 0.5 + $(cgcorpus status --json | jq '.runs[0].seconds')"
    ((limit > 26 * 3600 - 600 && limit <= 26 * 3600 - 300))
    on_cluster scancel --batch --signal=USR1 "$job"
    eventually job_is "$job" Restarts=1
    eventually job_is "$job" JobState=PENDING
    spent=$(cgcorpus status --json | jq -e 'select(.state == "stopped").grown_seconds | select(. > 0.5)')

    restart "$job" TimeLimit=9
    eventually grep -q 'resuming sweep' "cgsweep-periodic-$job.log"
    eventually grows_until "$job" "$spent"
    ((limit > 150 && limit <= 271))
    status_is '.sweep == 1'
}

@test "the parts of an array share the Redis of a service job" {
    submit "$JOBS/redis.sbatch" service
    job=$(CGSWEEP_SERVICE=service submit --array=0-2 "$JOBS/array.sbatch" "$CORPUS")
    assert_completes "$job"
    [ "$(stat -c %a service/env service/password | sort -u)" = 600 ]
    run ! grep -F "$(<service/password)" ./*.log
    run ! compgen -G 'service/appendonlydir/*.rdb'

    # shellcheck source=/dev/null
    . service/env
    on_cluster cgcorpus export -o copy
    CGSWEEP_REDIS_PASSWORD='' run -3 on_cluster cgcorpus status
    unset CGSWEEP_REDIS
    cgcorpus restore copy
    status_is '.state == "complete" and (.runs | length) == 3'
    assert_undisturbed
}

@test "the periodic job publishes a report, and queues one successor like itself" {
    # Held, or it would take the second for its successor.
    first=$(submit --hold --ntasks=2 --time=30 "$JOBS/periodic.sbatch" site --state kept "$CORPUS/1.ll")
    second=$(submit --ntasks=2 "$JOBS/periodic.sbatch" site --state kept "$CORPUS/1.ll")
    eventually job_is "$second" Reason=Dependency
    on_cluster scancel "$second"
    eventually has_left_queue "$second"
    on_cluster scontrol release "$first"
    assert_completes "$first"
    [ -s site/index.html ]
    [ "$(on_cluster squeue -h -n cgsweep-periodic -o '%T %C %l')" = 'PENDING 2 30:00' ]
}

# night: lets the series' next job run now, and waits for it.
night() {
    job=$(on_cluster squeue -h -n cgsweep-periodic -t PENDING -o %i)
    on_cluster scontrol update "job=$job" StartTime=now
    eventually has_left_queue "$job"
}

@test "nights of the periodic job publish a regression with its commit, a broken build, and the fix" {
    begin_history
    plant xor
    git clone -q repo mine
    export CGSWEEP_REPO=$PWD/mine CGSWEEP_UPDATE='git pull -q' CGSWEEP_BUILD='sh build.sh' REVISION=''
    submit --begin=now+1day --time=30 "$JOBS/periodic.sbatch" site corpus
    night
    filler 3
    plant udiv
    filler 3
    night
    grep -q '^## 1 regression since' site/latest.md
    grep -q "^### Broken by $(hash_of udiv | cut -c -12) udiv is planted" site/latest.md
    grep -q 'Draft of an issue' site/latest.html

    touch repo/llvm/lib/broken
    commit 'Break the build'
    night
    grep -q 'the build of LLVM failed at commit .*Break the build' site/latest.md
    rm repo/llvm/lib/broken
    filler 2
    mend udiv
    filler 2
    night
    grep -q "^### Fixed by $(hash_of mend-udiv | cut -c -12)" site/latest.md
    [ "$(grep -c report.html site/index.html)" = 4 ]
}

@test "a bisection builds on every node of its job" {
    begin_history
    filler 10
    plant udiv
    filler 5
    sweep_at main
    job=$(submit --partition=pair --nodes=2 --wrap "cgcorpus bisect --repo repo --range Begin..main \
        --llvm build --build 'echo \$SLURMD_NODENAME >>$PWD/nodes; sh build.sh'")
    assert_completes "$job"
    blames udiv udiv
    built_nothing_twice
    [ "$(sort -u nodes | xargs)" = 'node twin' ]
}

# listens_on SERVICE: prints every address that has its port.
listens_on() {
    eventually test -e "$1/env"
    on_cluster ss -Hltn "sport = :$(<"$1/port")" | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }'
}

@test "the service job listens only on the nodes' network, unless it is told otherwise" {
    submit "$JOBS/redis.sbatch" service
    CGSWEEP_REDIS_BIND=0.0.0.0 submit "$JOBS/redis.sbatch" open
    [ "$(listens_on service)" = 10.0.0.1 ]
    grep -q redis://10.0.0.1: service/env
    [ "$(listens_on open)" = 0.0.0.0 ]
    grep -q redis://node: open/env
}

@test "the service job takes Valkey" {
    mkdir bin
    for name in bash mkdir flock rm od tr cat sinfo getent ip grep sleep mv; do
        ln -s "$(command -v $name)" bin
    done
    for name in server cli; do
        ln -s "$(command -v valkey-$name || command -v redis-$name)" bin/valkey-$name
    done
    submit --export="ALL,PATH=$PWD/bin" "$JOBS/redis.sbatch" service
    eventually test -e service/env
    # shellcheck source=/dev/null
    . service/env
    on_cluster cgsweep --target xcore --opt 0 -j 1 --no-diagnose "$CORPUS/1.ll"
    on_cluster cgcorpus results | grep -q '"outcome"'
}

@test "the service job converts the snapshot of an earlier release" {
    mkdir service
    start_redis --dir service --unixsocket "$PWD/r.sock"
    kill_redis
    compgen -G 'service/appendonlydir/*.rdb' || skip "this Redis begins without a snapshot"
    submit "$JOBS/redis.sbatch" service
    eventually eval '! compgen -G "service/appendonlydir/*.rdb"'
}

@test "the service job tells another job's lock from a file system without locks" {
    first=$(submit "$JOBS/redis.sbatch" service)
    eventually test -e service/env
    job=$(submit "$JOBS/redis.sbatch" service)
    eventually job_is "$job" ExitCode=3:0
    grep -q 'another job already serves' "cgsweep-redis-$job.log"
    job_is "$first" JobState=RUNNING

    command -v strace >/dev/null || skip "strace is not installed"
    # What Lustre without its flock option answers, and NFS without a lock daemon.
    for answer in ENOSYS ENOLCK; do
        job=$(submit -o $answer.log --wrap \
            "strace -f -o calls -e flock -e inject=flock:error=$answer bash $JOBS/redis.sbatch other")
        eventually job_is "$job" ExitCode=3:0
        grep -q 'a file system that has locks' $answer.log
    done
}

@test "a job of scrontab's that drains is finished by another, and is not requeued" {
    command -v scrontab >/dev/null || skip "scrontab is not installed"
    (set -o posix && export -p) | grep -E '^export (PATH|SLURM_CONF|OMPI_\w+|CGSWEEP_\w+)=' >settings
    on_cluster scrontab - <<TABLE
#SCRON --job-name=nightly --chdir=$PWD --output=nightly.log --open-mode=append --ntasks=2 --time=4:00:00
* * * * * . ./settings && exec $JOBS/periodic.sbatch site $CORPUS
TABLE
    job=$(on_cluster squeue -h -n nightly -o %i)
    sleep $((60 - 10#$(date +%S)))
    eventually has_results
    descendants "$CLUSTER" cgsweep-runner | xargs -r kill -STOP || true
    # Any scancel, even with a signal, takes the entry out of the table.
    kill -USR1 "$(descendants "$CLUSTER" periodic.sbatch)"
    eventually test -s site/index.html
    on_cluster squeue -h -t all -n nightly-resumed -o '%C %l' | grep -x '2 4:00:00'
    grep -q 'resuming sweep 1' cgsweep-periodic-*.log
    assert_undisturbed
    run ! grep requeue nightly.log
    job_is "$job" CronJob=Yes
    on_cluster scrontab -r
}
