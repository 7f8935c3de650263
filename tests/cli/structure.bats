#!/usr/bin/env bats
load ../common

@test "no two source files call each other, even through others" {
    [ -n "${CG_TREE:-}" ] || skip "needs the build tree"
    cd "$CG_TREE"
    nm -Ag {proto,worker,coordinator,corpus-tools}/lib{proto,worker,coordinator,corpus-tools}_*.a 2>/dev/null |
        awk '{ file = $1; sub(/:[0-9a-f]*$/, "", file) }
             $2 == "U" { uses[file " " $3] } $2 != "U" { home[$3] = file }
             END { for (use in uses) { split(use, pair, " "); if (pair[2] in home) print pair[1], home[pair[2]] } }' \
            >"$BATS_TEST_TMPDIR/calls"
    (($(wc -l <"$BATS_TEST_TMPDIR/calls") > 500))
    tsort "$BATS_TEST_TMPDIR/calls" >/dev/null
}

@test "cgsweep calls nothing that forks, which an MPI rank must not" {
    run -0 nm -Du "$(command -v cgsweep)"
    [[ $output == *posix_spawn* ]]
    run ! grep -E ' (g_spawn_[a-z_]*(sync|pipes|fds)|fork|popen|system)(@|$)' <<<"$output"
}
