/* grow.h - carries out a cg_grow_request_t, which is the job's module.
 * The code is in grow/. It runs under the guard like a compile, so a crash of this code costs one
 * batch. */
#pragma once

void grow(void);
