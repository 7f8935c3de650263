/* grow.h - carries out an order (proto/runner/order.h), which is the job's module.
 * The code is in grow/. It runs under the guard like a compile, so a crash of this code costs one
 * batch. */
#pragma once

void grow(void);
