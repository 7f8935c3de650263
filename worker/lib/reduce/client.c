/* client.c - cgsweep-reduce-test FILE: the test that llvm-reduce runs on each candidate.
 * It names FILE to the reducer, and exits with the answer. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "proto/runner/protocol.h"

int main(int argc, char **argv)
{
    char answer = CG_CANDIDATE_REJECTED;
    if (argc != 2 || send(CG_RUNNER_SOCKET, argv[1], strlen(argv[1]), MSG_NOSIGNAL) < 0 ||
        recv(CG_RUNNER_SOCKET, &answer, 1, 0) != 1)
        fputs("cgsweep-reduce-test is started by llvm-reduce only\n", stderr);
    return answer;
}
