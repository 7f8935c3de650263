/* rank.h - the main loop of every rank but 0. */
#pragma once

/* Works for rank 0 until it says stop, or until *INTERRUPTED is set. */
void cg_rank_serve(const volatile int *interrupted);
