/* depth.h - how deeply a module nests. LLVM recurses on nesting, and has no limit of its own. */
#pragma once

#include "proto/base/text.h"

enum {
    CG_NESTING_MAX = 1000, /* of brackets, and of named types in each other */
    /* Of metadata nodes or globals that each name the next. Debug information has long chains. */
    CG_CHAIN_MAX = 10000
};

/* Whether TEXT, which need not be valid, is over either limit. */
gboolean cg_ir_is_too_deep(cg_span_t text);
