/* client.c - cgsweep-reduce-test FOLDER FILE: the test that llvm-reduce runs on each candidate.
 * It names FILE to the reducer that listens in FOLDER, and exits with the answer. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "worker/lib/reduce/client.h"

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("cgsweep-reduce-test is started by llvm-reduce only\n", stderr);
        return CG_CANDIDATE_REJECTED;
    }
    /* A socket's address is too short for some folders' paths. */
    struct sockaddr_un address = {AF_UNIX, CG_REDUCER_SOCKET};
    int reducer = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    char answer = CG_CANDIDATE_REJECTED;
    if (reducer < 0 || chdir(argv[1]) != 0 ||
        connect(reducer, (struct sockaddr *)&address, sizeof address) != 0 ||
        send(reducer, argv[2], strlen(argv[2]), MSG_NOSIGNAL) < 0 ||
        recv(reducer, &answer, 1, 0) != 1)
        return CG_CANDIDATE_REJECTED;
    return answer;
}
