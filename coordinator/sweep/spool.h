/* spool.h - the folder in which a run's ranks unpack archives, below the state folder. */
#pragma once

/* Makes a spool for this run alone, and returns its path for the caller to own. No other rank makes
 * it, so a node that does not share STATE finds none. Removes the spools that killed runs on this
 * host left there. */
char *cg_spool_name(const char *state);

/* Removes SPOOL, and the state folder too if that is all it held. */
void cg_spool_remove(const char *spool);
