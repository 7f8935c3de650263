#!/usr/bin/env bash
# Time, the coordinator's memory and Redis's as the corpus grows: tiny modules, one configuration.
#
#   scale.sh [MODULES...]     (default: 10000 100000 1000000)
set -euo pipefail
scratch=$(mktemp -d)
cd "$scratch"
redis-server --port 0 --unixsocket redis.sock --dir . --appendonly yes --save '' >redis.log &
redis=$!
trap 'kill $redis; wait; rm -rf "$scratch"' EXIT
made=0

# Adds modules up to COUNT, a thousand to a folder.
grow() {
    seq -f 'corpus/%.0f' $((made / 1000)) $(($1 / 1000)) | xargs mkdir -p
    awk -v first="$made" -v end="$1" 'BEGIN {
        for (i = first; i < end; i++) {
            file = sprintf("corpus/%d/%d.ll", i / 1000, i)
            printf "define i32 @f() {\n  ret i32 %d\n}\n", i >file
            close(file)
        }
    }'
    made=$1
}

[ $# -gt 0 ] || set -- 10000 100000 1000000
for modules; do
    grow "$modules"
    redis-cli -s redis.sock flushall >/dev/null
    /usr/bin/env time -o cost -f '%e %U %S' cgsweep --redis "unix://$scratch/redis.sock" --raw \
        --target lanai --opt 0 corpus >/dev/null 2>log &
    timer=$!
    peak_kb=0
    while [ -d "/proc/$timer" ]; do
        # Its runners are other processes; the peak of rank 0 alone is what counts.
        now_kb=$(awk '/^VmHWM/ { print $2 }' "/proc/$(pgrep -P "$timer" || true)/status" 2>/dev/null || true)
        peak_kb=${now_kb:-$peak_kb}
        sleep 0.05
    done
    wait "$timer" || { cat log >&2 && exit 1; }
    redis_bytes=$(redis-cli -s redis.sock info memory | tr -d '\r' | sed -n 's/^used_memory://p')
    awk -v n="$modules" -v kb="$peak_kb" -v redis="$redis_bytes" '{
        printf "%d modules: %.1f s wall, %.1f s CPU (%.0f us a module); rank 0 %.0f MB, Redis %.1f MB\n",
            n, $1, $2 + $3, ($2 + $3) / n * 1e6, kb / 1024, redis / 1048576
    }' cost
done
