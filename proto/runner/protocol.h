/* protocol.h - between an executor and its runner, on one host.
 *
 *   cgsweep-runner serve MEMORY_MB LIBRARY OPTION...  answers requests on CG_RUNNER_SOCKET
 *   cgsweep-runner exec MEMORY_MB FILE_MB TOOL ARG... becomes TOOL; 0 is no limit
 *   cgsweep-runner --functions=...                    stands in for llvm-symbolizer, naming nothing
 *
 * A runner first replies CG_END_DONE with its CG_RUNNER_VERSION as the code. The text of that
 * reply has a line for each capability that it has lost. Everything that LLVM prints goes to
 * stderr, and is written before the reply. */
#pragma once

#include <signal.h>
#include <stdint.h>

enum {
    CG_RUNNER_VERSION = 6
};

/* Older libraries have no opaque pointers in their C API. */
#define CG_RUNNER_OLDEST_LLVM 15

/* Its descriptors after stderr. Each is /dev/null if there is none. */
enum {
    CG_RUNNER_SOCKET = 3,
    CG_RUNNER_RULESET,  /* Landlock's rules for it */
    CG_RUNNER_FILTER,   /* a file that holds its seccomp program */
    CG_RUNNER_COVERAGE, /* the file of coverage.h */
    CG_RUNNER_DESCRIPTORS
};

/* cgsweep-reduce-test inherits CG_RUNNER_SOCKET through llvm-reduce. It sends a candidate's path
 * to the reducer, and gets one of these bytes back. */
enum {
    CG_CANDIDATE_KEPT = 0,
    CG_CANDIDATE_REJECTED = 1
};

/* Among the OPTIONs, it comes before the flags that the user gave for llc. */
#define CG_RUNNER_FLAGS "--"

/* The same on every node, so that a deep recursion overflows everywhere or nowhere. */
enum {
    CG_STACK_KB = 8192
};

/* Asks a busy runner to print its stack and reply CG_END_SAMPLE. The client answers with one byte,
 * nonzero if the job may go on. */
#define CG_SAMPLE_SIGNAL SIGUSR1

/* The status of a runner or tool that could not start; the cause is on stderr. */
enum {
    CG_RUNNER_CANNOT_START = 126
};

typedef enum {
    CG_REQUEST_WARM,    /* builds a target machine to keep; the reply's code is its number, or 0 */
    CG_REQUEST_COMPILE, /* generates code, or runs PASSES */
    CG_REQUEST_PRINT,   /* the reply carries the module as text */
    CG_REQUEST_GROW,    /* the module is a cg_grow_request_t with its parts */
} cg_request_kind_t;

enum {
    CG_STRING_TRIPLE,
    CG_STRING_CPU,
    CG_STRING_FEATURES,
    CG_STRING_PASSES,
    CG_STRINGS
};

/* Followed by the strings, each ending in NUL, and the module. */
typedef struct {
    uint32_t kind;
    uint32_t level;
    uint32_t assembly;
    uint32_t relocation_model, code_model; /* 1 + LLVM's enum, or 0 for the target's default */
    uint32_t wants_output;                 /* as bitcode after PASSES, or else as assembly */
    uint32_t machine;                      /* from CG_REQUEST_WARM, or 0 */
    uint32_t same_module;                  /* the module is not sent again */
    uint32_t same_parse; /* and the tool, triple, CPU and features are the last request's too */
    uint32_t records_coverage;
    uint32_t strings_size;
    uint64_t module_size;
} cg_request_t;

typedef enum {
    CG_END_DONE,
    CG_END_EXIT,   /* code: the status */
    CG_END_SIGNAL, /* code: the signal */
    CG_END_MEMORY,
    CG_END_STOPPED, /* after a sample */
    CG_END_SAMPLE,
    CG_END_DECLINED, /* only the stock tools can do this job; the reply's text says why */
} cg_end_t;

typedef enum {
    CG_PHASE_TARGET,
    CG_PHASE_PARSE,
    CG_PHASE_VERIFY,
    CG_PHASE_COMPILE
} cg_phase_t;

/* Followed by TEXT_SIZE bytes. */
typedef struct {
    uint32_t end;
    uint32_t code;
    uint32_t phase;
    uint32_t cpu_us;
    uint64_t new_blocks; /* that it was the first to reach */
    uint64_t text_size;
} cg_reply_t;

/* --- What a runner is asked to grow ---
 *
 * It takes the place of a request's module, and is followed by its parts. Each part is a uint32_t
 * size, that many bytes, and a NUL. The reply is a printed module, unless said otherwise. A
 * function in it is named "gK_P": K counts from 0, and P is the part that it came from, counting
 * from 1, or 0. */

typedef enum {
    CG_GROW_LIST,    /* every intrinsic's name, a line each; a target's own start with "+" */
    CG_GROW_CALL,    /* a plain call of each intrinsic that a part names */
    CG_GROW_CUT,     /* COUNT of the small functions of the one part, as they are */
    CG_GROW_ISOLATE, /* of the first part, only the function that the second names, as "f" */
    CG_GROW_MAKE,    /* COUNT new functions, from the parts and from nothing */
} cg_grow_kind_t;

typedef struct {
    uint32_t kind, count, parts;
    uint32_t call_parts;  /* the last parts, which are replies to CG_GROW_CALL */
    uint32_t is_scalable; /* the target has scalable vectors */
    uint16_t has_x86_fp80, has_ppc_fp128;
    uint32_t has_own_calls; /* the target is known to take the calls in those parts as they are */
    uint64_t seed;
} cg_grow_request_t;
