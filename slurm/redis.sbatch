#!/bin/bash
# A Redis for sweeps on many nodes, with its data and a generated password in FOLDER:
#   sbatch --time=2-0 redis.sbatch [FOLDER]          (default: cgsweep-redis)
# While it runs, `. FOLDER/env` points cgsweep and cgcorpus to it, and so does CGSWEEP_SERVICE=FOLDER
# for the other jobs here. CGSWEEP_REDIS_PORT chooses the port (default: a random one, which is
# kept), and CGSWEEP_REDIS_BIND the one address to listen on (default: all of the node's).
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

[ -s password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >password
[ -s port ] || echo $((20000 + RANDOM % 10000)) >port
port=${CGSWEEP_REDIS_PORT:-$(<port)}
host=${CGSWEEP_REDIS_BIND:-$(hostname)}

# The password goes in a file, since other users can read a command line. The data is kept as
# commands, since no other version of Redis or Valkey is sure to read a snapshot.
cat >redis.conf <<CONF
port $port
${CGSWEEP_REDIS_BIND:+bind $CGSWEEP_REDIS_BIND}
requirepass $(<password)
appendonly yes
appendfsync everysec
aof-use-rdb-preamble no
save ""
maxmemory-policy noeviction
CONF

redis-server ./redis.conf &
server=$!
trap 'rm -f env; kill "$server" 2>/dev/null || true; wait' EXIT

ask_redis() {
    REDISCLI_AUTH=$(<password) redis-cli -h "$host" -p "$port" "$@" 2>&1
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
