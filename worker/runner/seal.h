/* seal.h - puts this process, and all that it starts, under the rules that its parent drew up. */
#pragma once

#include <stdbool.h>

/* Uses up CG_RUNNER_RULESET and CG_RUNNER_FILTER. If it fails, it says why on stderr. */
bool seal(void);
