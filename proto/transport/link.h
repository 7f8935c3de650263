/* link.h - moves bytes between ranks, and never blocks or spins. For the main thread only.
 * Without a launcher there is one rank and MPI is not started. */
#pragma once

#include <glib.h>

/* Whether mpirun or srun started this process, and as which rank; known before cg_link_open(). */
gboolean cg_link_is_launched(void);
guint cg_link_rank(void);

/* Returns the number of ranks, or 0 with ERROR set. */
guint cg_link_open(GError **error);

/* How many ranks share this one's node, itself included, and a random number that is theirs. */
guint cg_link_node_ranks(void);
guint32 cg_link_node_id(void);

/* Messages to one rank arrive in order. A rank that is gone gets none. */
void cg_link_send(guint rank, GBytes *message);

/* Whether some message has not left yet. It moves only during calls to this file. */
gboolean cg_link_is_sending(void);

/* The next message that has arrived, for the caller to own, or NULL. */
GBytes *cg_link_receive(guint *rank);

/* Whether MPI has reported RANK dead, which only one with fault tolerance does. */
gboolean cg_link_has_failed(guint rank);

/* Not after a rank has died: MPI_Finalize can then wait for ever. */
gboolean cg_link_can_close(void);

/* Waits for the other ranks to close too, if it can. */
void cg_link_close(void);

/* Ends the whole job with STATUS, for when some rank will never close. HAS_LOST_HOST tells that
 * its whole host may be out of reach. */
void cg_link_abort(int status, gboolean has_lost_host);
