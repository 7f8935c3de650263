/* spool.h - the folder in which a run's ranks unpack archives, below the state folder. */
#pragma once

/* A path for this process alone, owned by the caller. Removes the spools that killed runs on this
 * host left in STATE. */
char *cg_spool_name(const char *state);

/* Removes SPOOL, and the state folder too if that is all it held. */
void cg_spool_remove(const char *spool);
