/* client.h - between cgsweep-reduce-test and the reducer: a path goes out, one byte comes back. */
#pragma once

#define CG_REDUCER_SOCKET "socket"

enum {
    CG_CANDIDATE_KEPT = 0,
    CG_CANDIDATE_REJECTED = 1
};
