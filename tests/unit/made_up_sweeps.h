/* made_up_sweeps.h - sweeps for the catalog's tests, written straight into a real private Redis. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/lib/catalog/marks.h"
#include "coordinator/lib/planning/planning.h"

#define ALPHA "LLVM ERROR: alpha went wrong\n"
#define BETA "LLVM ERROR: beta went wrong\n"
#define OPAQUE "LLVM ERROR: Do not know how to soften the result of this operator!\n"

/* One job of a made-up sweep. Modules are lighter in the order of their names. */
struct job {
    const char *module;
    const char *text;   /* NULL if it passes */
    const char *triple; /* NULL for x86_64 */
    const char *site;   /* tells findings with one text apart */
    const char *llvm;   /* NULL for the sweep's only build */
    gboolean foreign, expected;
};

extern cg_store_t *store;
extern cg_catalog_t *catalog; /* as of the last reload() */
extern char *summary;         /* of the last sweep */

/* What the experiments give, by the finding's module or, for one build, "MODULE@BUILD". Unless
 * answer() says otherwise, a failure is confirmed and its replays pass. Bugs are reduced only once
 * CAUSES has an answer. */
extern json_t *examinations, *replays, *causes;
extern guint experiments_done[CG_EXPERIMENTS];
void answer(json_t *experiment, const char *module, const char *json);

/* LLVM names one build or several, with spaces between; "22/a" and "22/b" are two builds of one
 * version. Returns the number of new and regressed bugs. */
guint sweep(const char *llvm, const struct job *jobs);
#define SWEEP(llvm, ...) sweep(llvm, (struct job[]){__VA_ARGS__, {0}})

/* These reload, as sweep() does. */
guint close_sweep(guint32 number);
void mark(const cg_bug_t *bug, cg_mark_t what);

void reload(void);
void use_new_state(void);
cg_store_t *open_state_again(void); /* as another command would */

/* TRIPLE is NULL for x86_64. */
const cg_bug_t *bug_of(const char *text, const char *triple);
const char *status_of(const char *text);
void assert_summary_has(const char *line);

/* Adds a test that starts from an empty state. */
void add_catalog_test(const char *path, GTestFunc test);
int run_catalog_tests(void);
