#include "proto/transport/link.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/base/process.h"

/* While Open MPI starts and ends, it polls every few microseconds, which starves a crowded node. */
enum {
    CROWDED_SLACK_NS = 20000000,
    RANKS_PER_CORE_CROWDED = 4
};

struct transfer {
    MPI_Request request;
    guint rank;
    GBytes *bytes;
};

static gboolean is_open;
static GQueue sending = G_QUEUE_INIT, receiving = G_QUEUE_INIT;
static GHashTable *failed_ranks;
static int node_ranks = 1;
static guint32 node_id;

/* The variables in which a launcher tells a process its rank, and how many there are. */
static const struct launcher {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"PMI_RANK", "PMI_SIZE"},
};

static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        if (g_getenv(launchers[i].rank))
            return &launchers[i];
    }
    return NULL;
}

static guint number_in(const char *text)
{
    return text ? (guint)g_ascii_strtoull(text, NULL, 10) : 0;
}

static gboolean is_plain_srun(void)
{
    return !find_launcher() && number_in(g_getenv("SLURM_STEP_NUM_TASKS")) > 1;
}

gboolean cg_link_is_launched(void)
{
    return find_launcher() != NULL;
}

guint cg_link_rank(void)
{
    if (find_launcher())
        return number_in(g_getenv(find_launcher()->rank));
    return is_plain_srun() ? number_in(g_getenv("SLURM_PROCID")) : 0;
}

static void set_slack_if_crowded(unsigned long nanoseconds)
{
    if (number_in(g_getenv("OMPI_COMM_WORLD_LOCAL_SIZE")) >
        RANKS_PER_CORE_CROWDED * g_get_num_processors())
        prctl(PR_SET_TIMERSLACK, nanoseconds);
}

/* An MPI that does not know its launcher makes each process a job of its own. */
static guint fail_unjoined(guint launched, GError **error)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    MPI_Finalize();
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "the launcher started %u processes, but MPI joined none of them; cgsweep was "
                   "built with %.*s, so start it with that MPI's mpirun",
                   launched, (int)strcspn(library, ",\n"), library);
}

/* Collectives spin, so these follow MPI_Init, which all ranks leave together. */
static void meet_node(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_ranks);
    MPI_Bcast(&node_id, 1, MPI_UINT32_T, 0, node);
    MPI_Comm_free(&node);
}

guint cg_link_node_ranks(void)
{
    return (guint)node_ranks;
}

guint32 cg_link_node_id(void)
{
    return node_id;
}

guint cg_link_open(GError **error)
{
    node_id = g_random_int();
    if (is_plain_srun())
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "srun started no MPI job; use srun --mpi=pmix");
    if (!cg_link_is_launched())
        return 1;
    /* Asked first, because MPI_Init sets such variables itself. */
    guint launched = MAX(number_in(g_getenv(find_launcher()->size)), cg_link_rank() + 1);
    int threads;
    int size;
    set_slack_if_crowded(CROWDED_SLACK_NS);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads);
    meet_node();
    set_slack_if_crowded(0);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && launched > 1)
        return fail_unjoined(launched, error);
    failed_ranks = g_hash_table_new(NULL, NULL);
    is_open = TRUE;
    return (guint)size;
}

/* Until a death is acknowledged, every probe for any rank reports it again. */
static void note_failures(void)
{
#ifdef OMPI_HAVE_MPI_EXT_FTMPI
    MPI_Group failed;
    MPI_Group world;
    int count;
    MPIX_Comm_failure_ack(MPI_COMM_WORLD);
    MPIX_Comm_failure_get_acked(MPI_COMM_WORLD, &failed);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_size(failed, &count);
    for (int i = 0, rank; i < count; i++) {
        MPI_Group_translate_ranks(failed, 1, &i, world, &rank);
        g_hash_table_add(failed_ranks, GINT_TO_POINTER(rank));
    }
    MPI_Group_free(&failed);
    MPI_Group_free(&world);
#endif
}

gboolean cg_link_has_failed(guint rank)
{
    return is_open && g_hash_table_contains(failed_ranks, GUINT_TO_POINTER(rank));
}

static struct transfer *add_transfer(GQueue *queue, guint rank, GBytes *bytes)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){MPI_REQUEST_NULL, rank, bytes};
    g_queue_push_tail(queue, transfer);
    return transfer;
}

/* If the transfer at NODE has ended, removes it and sets *BYTES, to NULL after a failure. */
static gboolean take_if_ended(GQueue *queue, GList *node, GBytes **bytes)
{
    struct transfer *transfer = node->data;
    int is_done = 0;
    if (MPI_Test(&transfer->request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        note_failures();
        g_clear_pointer(&transfer->bytes, g_bytes_unref);
    } else if (!is_done) {
        return FALSE;
    }
    *bytes = transfer->bytes;
    g_queue_delete_link(queue, node);
    g_free(transfer);
    return TRUE;
}

gboolean cg_link_is_sending(void)
{
    for (GList *node = sending.head, *next; node; node = next) {
        g_autoptr(GBytes) sent = NULL;
        next = node->next;
        take_if_ended(&sending, node, &sent);
    }
    return sending.length > 0;
}

void cg_link_send(guint rank, GBytes *message)
{
    if (cg_link_has_failed(rank))
        return;
    struct transfer *transfer = add_transfer(&sending, rank, g_bytes_ref(message));
    if (MPI_Isend(g_bytes_get_data(message, NULL), (int)g_bytes_get_size(message), MPI_BYTE,
                  (int)rank, 0, MPI_COMM_WORLD, &transfer->request) != MPI_SUCCESS) {
        note_failures();
        transfer->request = MPI_REQUEST_NULL;
    }
    g_autoptr(GBytes) sent = NULL;
    take_if_ended(&sending, sending.tail, &sent);
}

static gboolean start_receiving(void)
{
    int has_arrived = 0;
    MPI_Message message;
    MPI_Status status;
    /* The first probe may only make MPI read the network, and find nothing yet. */
    for (int tries = 0; tries < 2 && !has_arrived; tries++) {
        if (MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_arrived, &message, &status) !=
            MPI_SUCCESS) {
            note_failures();
            has_arrived = 0;
        }
    }
    if (!has_arrived)
        return FALSE;
    int size;
    MPI_Get_count(&status, MPI_BYTE, &size);
    void *room = g_malloc((gsize)size);
    struct transfer *transfer =
        add_transfer(&receiving, (guint)status.MPI_SOURCE, g_bytes_new_take(room, (gsize)size));
    MPI_Imrecv(room, size, MPI_BYTE, &message, &transfer->request);
    return TRUE;
}

static gboolean follows_one_of_its_rank(const GList *node)
{
    const struct transfer *transfer = node->data;
    for (node = node->prev; node; node = node->prev) {
        if (((const struct transfer *)node->data)->rank == transfer->rank)
            return TRUE;
    }
    return FALSE;
}

/* Never blocks: a large message arrives only while its sender runs, and that may be suspended. */
GBytes *cg_link_receive(guint *rank)
{
    if (!is_open)
        return NULL;
    do {
        for (GList *node = receiving.head, *next; node; node = next) {
            GBytes *bytes = NULL;
            next = node->next;
            *rank = ((struct transfer *)node->data)->rank;
            if (!follows_one_of_its_rank(node) && take_if_ended(&receiving, node, &bytes) && bytes)
                return bytes;
        }
    } while (start_receiving());
    cg_link_is_sending();
    return NULL;
}

gboolean cg_link_can_close(void)
{
    return !is_open || !g_hash_table_size(failed_ranks);
}

void cg_link_close(void)
{
    if (!is_open || !cg_link_can_close())
        return;
    set_slack_if_crowded(CROWDED_SLACK_NS);
    MPI_Finalize();
    is_open = FALSE;
}

static gboolean parent_is_mpirun(void)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", getppid());
    g_autofree char *program = g_file_read_link(link, NULL);
    return program && g_regex_match_simple("/(orterun|prterun|prte)$", program, G_REGEX_RAW, 0);
}

/* mpirun would wait for the lost host's daemon until TCP gives up, many minutes later.
 * It exits 1 if asked to stop, which would read as --fail-on, so it is killed. */
static void limit_mpirun(int status)
{
    static const char watch[] =
        "for i in $(seq 80); do kill -0 $0 || exit; sleep 0.1; done; kill -9 $0";
    g_autofree char *mpirun = g_strdup_printf("%d", getppid());
    const char *words[] = {"/bin/sh", "-c", watch, mpirun, NULL};
    if (cg_process_start(&(cg_process_t){words, .is_detached = TRUE}, NULL))
        cg_note("ending with status %d; if mpirun still waits for a lost host in 8 s, it is killed",
                status);
}

void cg_link_abort(int status, gboolean has_lost_host)
{
    if (!is_open)
        return;
    if (has_lost_host && parent_is_mpirun())
        limit_mpirun(status);
    MPI_Abort(MPI_COMM_WORLD, status);
}
