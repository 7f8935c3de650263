/* landlock.h - the part of Landlock's ABI that is used here. The C library has no wrappers, and
 * a login node's kernel headers are often older than the compute nodes' kernel. */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

#ifndef SYS_landlock_create_ruleset
#define SYS_landlock_create_ruleset 444
#define SYS_landlock_add_rule 445
#define SYS_landlock_restrict_self 446
#endif

enum {
    CG_LANDLOCK_ASK_VERSION = 1,
    CG_LANDLOCK_PATH_RULE = 1
};

enum {
    CG_LANDLOCK_EXECUTE = 1 << 0,
    CG_LANDLOCK_WRITE_FILE = 1 << 1,
    CG_LANDLOCK_READ_FILE = 1 << 2,
    CG_LANDLOCK_READ_DIR = 1 << 3,
    CG_LANDLOCK_REMOVE_DIR = 1 << 4,
    CG_LANDLOCK_REMOVE_FILE = 1 << 5,
    CG_LANDLOCK_MAKE_DIR = 1 << 7,
    CG_LANDLOCK_MAKE_REG = 1 << 8,
    CG_LANDLOCK_FIRST_RIGHTS = (1 << 13) - 1, /* all that version 1 knows */
    CG_LANDLOCK_TRUNCATE = 1 << 14,
    CG_LANDLOCK_TRUNCATE_SINCE = 3
};

enum {
    CG_LANDLOCK_SCOPE_SIGNAL = 1 << 1,
    CG_LANDLOCK_SCOPE_SINCE = 6
};

typedef struct {
    uint64_t handled_files, handled_network, scoped;
} cg_landlock_ruleset_t;

typedef struct __attribute__((packed)) {
    uint64_t allowed;
    int32_t beneath;
} cg_landlock_rule_t;
