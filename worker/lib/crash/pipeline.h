/* pipeline.h - which pass of a pipeline crashed. For passes on loops and on call graph SCCs, a
 * stack dump names only the adaptor around them, such as "loop(licm,loop-rotate)". */
#pragma once

/* The pass in PIPELINE, without adaptors and parameters. Of several it is the one that is named
 * like RUN, the run method on the stack; "" if there is none. Owned by the caller. */
char *cg_pipeline_culprit(const char *pipeline, const char *run);

/* The pass that COMMAND runs, if it names only one that changes code; else NULL. Owned by the
 * caller. */
char *cg_only_pass_of(const char *command);
