/* client.h - between cgsweep-reduce-test and the reducer: a path goes out, one byte comes back.
 * They use CG_RUNNER_SOCKET, which the test inherits through llvm-reduce. */
#pragma once

enum {
    CG_CANDIDATE_KEPT = 0,
    CG_CANDIDATE_REJECTED = 1
};
