/* expected.h - whether a module's own test asks for a failure that the matrix has met. */
#pragma once

#include "worker/tasks/module.h"

/* Sets *IS_EXPECTED if a command that is to fail, by "not" or XFAIL, is for CONFIG's backend and
 * fails as FAILURE did. Any other failure of such a test is news. LOADED has been inspected. */
gboolean cg_module_expects(cg_module_t *loaded, const cg_config_t *config,
                           const cg_signature_t *failure, gboolean *is_expected, GError **error);
