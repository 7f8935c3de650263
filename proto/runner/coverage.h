/* coverage.h - the file in memory through which a node's runners record what they reach of one
 * LLVM.
 *
 * It holds a copy of LLVM's code in which each block begins with a trap. A runner
 * maps that over its own. The first runner to reach a block logs it and puts the instruction back,
 * for all of them. A block is known by the offset of its first byte in the file. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#if defined(__x86_64__)
#define CG_TRAP "\xcc" /* int3; a hypervisor would try to emulate an illegal instruction */
#elif defined(__riscv) || defined(__s390__)
#define CG_TRAP "\0\0"
#else
#define CG_TRAP "\0\0\0\0"
#endif

enum {
    CG_TRAP_BYTES = sizeof CG_TRAP - 1,
    CG_COVERED_FILES_MAX = 512,
    CG_COVERAGE_ALIGNMENT = 1 << 16 /* the largest page size in use */
};

/* The whole pages that hold the code of one library. */
typedef struct {
    uint64_t device, inode;
    uint64_t address; /* from where the library is loaded */
    uint32_t offset, size;
} cg_covered_file_t;

/* The file begins with this. The code follows, then the claims and then the log. */
typedef struct {
    uint32_t file_count;
    uint32_t claims; /* the offset of a bit for each byte before it, set once a block is logged */
    uint32_t log, log_capacity; /* a uint32_t for each block that was reached, and then zeros */
    _Atomic uint32_t logged;    /* at least so many */
    _Atomic uint32_t sent;      /* so many have gone to rank 0 */
    cg_covered_file_t files[CG_COVERED_FILES_MAX];
} cg_coverage_header_t;
