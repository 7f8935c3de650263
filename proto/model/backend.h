/* backend.h - which LLVM backend serves a triple. */
#pragma once

/* The backend for a triple or an -march name, as LLVM's source folder in lower case: "x86" for
 * "i686-linux-gnu", "amdgpu" for "r600". An unknown architecture is its own backend, and ""
 * gives "". The result lives as long as the process. */
const char *cg_backend_of(const char *triple);
