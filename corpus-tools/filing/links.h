/* links.h - URLs for an issue. They need no escaping in Markdown, and are owned by the caller. */
#pragma once

#include "proto/model/config.h"
#include "worker/lib/crash/signature.h"

/* Opens MODULE and COMMAND on LLVM's trunk. NULL if the address would be too long to work. */
char *cg_link_to_compiler_explorer(const char *module, const cg_config_t *command);

/* Searches LLVM's open and closed issues for SIGNATURE and the operation in MODULE, its reduced
 * reproducer. The backend is named only if no other has the bug. */
char *cg_link_to_duplicates(const cg_signature_t *signature, const char *module,
                            gboolean has_one_backend);
