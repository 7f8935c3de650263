/* rank.c - the main loop of every rank but 0. */
#include "proto/transport/link.h"
#include "worker/rank/worker.h"

enum {
    /* MPI's own waits spin, so a rank polls between naps. A new task usually follows an answer at
     * once, so the first naps are short. */
    FIRST_NAP_US = 200,
    HUNGRY_NAP_US = 25000,
    BUSY_NAP_US = 100000,
    SENDING_NAP_US = 1000,
    FAREWELL_US = 5000000,
};

static gboolean exchange(cg_worker_t *worker, guint64 nap_us)
{
    g_autoptr(GBytes) answer = cg_worker_take(worker, nap_us);
    if (answer)
        cg_link_send(0, answer);
    guint rank;
    g_autoptr(GBytes) order = cg_link_receive(&rank);
    if (order)
        cg_worker_accept(worker, order);
    return answer || order;
}

void cg_rank_serve(const volatile int *interrupted)
{
    g_autoptr(cg_worker_t) worker = cg_worker_new();
    g_autoptr(cg_message_t) stop = cg_message_new(CG_MESSAGE_STOP, 0);
    g_autoptr(GBytes) stop_frame = cg_message_encode(stop);
    guint64 nap_us = 0;
    while (!cg_worker_is_done(worker)) {
        if (*interrupted || cg_link_has_failed(0))
            cg_worker_accept(worker, stop_frame);
        guint64 longest = cg_worker_has_free_slot(worker) ? HUNGRY_NAP_US : BUSY_NAP_US;
        if (cg_link_is_sending())
            longest = SENDING_NAP_US;
        nap_us = exchange(worker, nap_us) ? 0 : CLAMP(nap_us + nap_us / 2, FIRST_NAP_US, longest);
    }
    for (gint64 waited = 0; cg_link_is_sending() && waited < FAREWELL_US; waited += SENDING_NAP_US)
        g_usleep(SENDING_NAP_US);
}
