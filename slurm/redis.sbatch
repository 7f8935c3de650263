#!/bin/bash
# A Redis for sweeps on many nodes, with its data and a generated password in FOLDER:
#   sbatch --time=2-0 redis.sbatch [FOLDER]          (default: cgsweep-redis)
# While it runs, `. FOLDER/env` points cgsweep and cgcorpus to it, and so does CGSWEEP_SERVICE=FOLDER
# for the other jobs here. CGSWEEP_REDIS_PORT chooses the port (default: a random one, which is
# kept), and CGSWEEP_REDIS_BIND the one address to listen on (default: the cluster's network).
#SBATCH --job-name=cgsweep-redis --ntasks=1
#SBATCH --output=cgsweep-redis-%j.log --open-mode=append
#SBATCH --requeue
set -eu
umask 077
mkdir -p "${1:-cgsweep-redis}"
cd "${1:-cgsweep-redis}"

exec 9>lock
flock --nonblock --conflict-exit-code 100 9 || case $? in
100) echo "another job already serves $PWD" >&2 && exit 3 ;;
*) echo "cannot lock $PWD; name a folder on a file system that has locks" >&2 && exit 3 ;;
esac
rm -f env

# This node's address on the network that SLURM's nodes share. Many a node knows its own name as
# the loopback, and then the route to another node tells.
cluster_address() {
    local names name address
    names=$(sinfo -haN -o %o -n "$SLURMD_NODENAME" && sinfo -haN -o %o) || return
    for name in $names; do
        read -r address _ < <(getent ahosts "$name") || continue
        [[ $address != 127.* && $address != ::1 ]] || continue
        PATH=$PATH:/usr/sbin:/sbin ip route get "$address" | grep -oP ' src \K\S+'
        return
    done
    echo 127.0.0.1
}

program=$(command -v redis-server || command -v valkey-server) ||
    { echo "neither redis-server nor valkey-server is on the PATH" >&2 && exit 3; }
client=$(command -v redis-cli || command -v valkey-cli) ||
    { echo "neither redis-cli nor valkey-cli is on the PATH" >&2 && exit 3; }
address=${CGSWEEP_REDIS_BIND:-$(cluster_address)} ||
    { echo "cannot tell this node's address; set CGSWEEP_REDIS_BIND" >&2 && exit 3; }
[ -s password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >password
[ -s port ] || echo $((20000 + RANDOM % 10000)) >port
port=${CGSWEEP_REDIS_PORT:-$(<port)}
host=$address
[[ $host != 0.0.0.0 && $host != :: ]] || host=$(hostname)

# The password goes in a file, since other users can read a command line. The data is kept as
# commands, since no other version of Redis or Valkey is sure to read a snapshot.
cat >redis.conf <<CONF
port $port
bind $address
requirepass $(<password)
appendonly yes
appendfsync everysec
aof-use-rdb-preamble no
save ""
maxmemory-policy noeviction
CONF

"$program" ./redis.conf &
server=$!
trap 'rm -f env; kill "$server" 2>/dev/null || true; wait' EXIT

ask_redis() {
    VALKEYCLI_AUTH=$(<password) REDISCLI_AUTH=$(<password) \
        "$client" -h "$host" -p "$port" "$@" 2>&1
}

until [ "$(ask_redis ping)" = PONG ]; do
    kill -0 "$server" 2>/dev/null || { echo "Redis did not start" >&2 && exit 3; }
    sleep 0.1
done
# The snapshot of an earlier release.
! compgen -G 'appendonlydir/*.rdb' >/dev/null || ask_redis bgrewriteaof
[[ $host != *:* ]] || host=[$host]
printf 'export CGSWEEP_REDIS=%q CGSWEEP_REDIS_PASSWORD=%q\n' "redis://$host:$port" "$(<password)" >env.new
mv env.new env
echo "Redis is at $host:$port; use it with: . $PWD/env"
wait "$server"
