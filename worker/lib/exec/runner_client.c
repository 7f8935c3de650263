/* runner_client.c - the executor's side of its runners: starts them, sends them jobs, watches those
 * for hangs, and limits the memory that they keep. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/symbols.h"

/* --- A stage, in the terms of a runner --- */

typedef struct {
    /* With the flags that fields can stand for moved into them. The flags that remain are
     * process-wide, and so belong to one runner. */
    cg_config_t config;
    guint relocation_model, code_model; /* as in cg_request_t */
    const char *obstacle;               /* why only llc can do it, or NULL; interned */
} runner_job_t;

/* The library parses these, but only llc's own code acts on them. */
static const char *const applied_by_llc[] = {"march",
                                             "mtune",
                                             "filetype",
                                             "large-data-threshold",
                                             "vector-library",
                                             "save-stats",
                                             "print-options",
                                             "print-all-options",
                                             NULL};

/* Whether a request can carry the flag, so that it needs no runner of its own. */
static gboolean take_flag(runner_job_t *job, const char *name, const char *value)
{
    cg_config_t *config = &job->config;
    guint index;
    if (g_str_equal(name, "relocation-model") &&
        cg_words_find(cg_relocation_models, value, &index)) {
        job->relocation_model = index + 1;
    } else if (g_str_equal(name, "code-model") && cg_words_find(cg_code_models, value, &index)) {
        job->code_model = index + 1;
    } else if (g_str_equal(name, "mcpu")) {
        config->cpu = g_intern_string(value);
    } else if (g_str_equal(name, "mattr")) {
        config->features =
            cg_phrase("%s%s%s", config->features, *config->features ? "," : "", value);
    } else if (g_str_equal(name, "filetype") && g_strv_contains(CG_WORDS("asm", "obj"), value)) {
        config->assembly = g_str_equal(value, "asm");
    } else {
        return FALSE;
    }
    return TRUE;
}

static runner_job_t runner_job_of(const cg_config_t *stage)
{
    runner_job_t job = {.config = *stage};
    if (!*cg_config_llc_flags(stage))
        return job;
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_add(left, (char *)stage->stages->argv[0]);
    for (const char *const *flag = cg_config_llc_flags(stage); *flag; flag++) {
        g_autofree char *name = g_strndup(*flag + 1, strcspn(*flag + 1, "="));
        const char *equals = strchr(*flag, '=');
        if (equals && take_flag(&job, name, equals + 1))
            continue;
        g_ptr_array_add(left, (char *)*flag);
        if (g_strv_contains(applied_by_llc, name))
            job.obstacle = cg_phrase("only llc takes %s", *flag);
    }
    g_ptr_array_add(left, NULL);
    job.config.stages = cg_stage(NULL, (const char *const *)left->pdata);
    if (job.relocation_model && strstr(stage->triple, "-aix") &&
        !g_str_equal(cg_relocation_models[job.relocation_model - 1], "pic"))
        job.obstacle = g_intern_static_string("llc has its own check of AIX's relocation model");
    return job;
}

/* The words with which the runner for JOB is started. Free the list, not its strings. */
static const char **options_for(const runner_job_t *job)
{
    const char *const *flags = cg_config_llc_flags(&job->config);
    if (!*flags)
        return cg_config_options(&job->config);
    g_autofree const char **options = cg_config_options(&job->config);
    g_autofree const char **marked = cg_words_concat(options, CG_WORDS(CG_RUNNER_FLAGS));
    return cg_words_concat(marked, flags);
}

/* --- Runners and their memory --- */

enum {
    START_MS = 60000,
    SAMPLE_MS = 5000,
    /* Keeping a target machine ready costs as much as several small jobs. */
    JOBS_BEFORE_WARMING = 2,
    /* Measuring memory after every small job would slow them. */
    MEASURE_US = 10000,
    /* One for each selector with and without the verifier, and some to spare. */
    RUNNERS_MAX = 16,
    /* The traps of so many new blocks take milliseconds, so a job that then runs out of time gets
     * another try. */
    COSTLY_BLOCKS = 2000,
    /* Each target machine takes over a megabyte. The default matrix needs about 90. */
    KEPT_MACHINES_MAX = 128
};

struct machine {
    guint jobs;
    guint32 number;
};

/* LLVM's options are process-wide, so a runner serves only the jobs that have its options. */
typedef struct {
    const char *key; /* its library and options; interned */
    const char *library;
    const char *cannot_start; /* why not, once that is known; interned */
    const char *losses;       /* as its greeting has them; interned */
    const char **options;
    cg_child_t child;
    int socket;
    guint32 memory_mb;
    GHashTable *machines; /* of struct machine, by target, level, models and kind of output */
    guint warmed;
    const GQueue *siblings; /* all runners of its executor */
    GBytes *module;         /* what the runner holds */
    const char *parsed_for; /* the target that it was last parsed for, or NULL */
    cg_tool_t parsed_by;
    guint held_mb;
    gint64 measured_at;
} runner_t;

static guint64 kept_max_mb;
static guint thread_count; /* 0 while nothing is limited */

/* What this thread holds between jobs. */
static _Thread_local struct {
    guint64 runners_mb, process_mb;
    GQueue runners; /* the last used first */
} kept;

static void stop_runner(runner_t *runner)
{
    cg_child_clear(&runner->child);
    if (runner->socket >= 0)
        close(runner->socket);
    runner->socket = -1;
    g_hash_table_remove_all(runner->machines);
    runner->warmed = 0;
    g_clear_pointer(&runner->module, g_bytes_unref);
    runner->parsed_for = NULL;
    g_queue_remove(&kept.runners, runner);
    kept.runners_mb -= runner->held_mb;
    runner->held_mb = 0;
    runner->measured_at = 0;
}

void cg_runners_keep_within(guint64 kept_mb, guint threads)
{
    kept_max_mb = kept_mb;
    thread_count = threads;
}

void cg_runners_end(void)
{
    while (kept.runners.length)
        stop_runner(kept.runners.head->data);
}

/* Warm machines leave a quarter free, or they would push out the runners that come next. */
static gboolean has_room_to_warm(const runner_t *runner)
{
    guint warmed = 0;
    for (const GList *link = runner->siblings->head; link; link = link->next)
        warmed += ((const runner_t *)link->data)->warmed;
    return warmed < KEPT_MACHINES_MAX &&
           (!thread_count || kept.runners_mb + kept.process_mb < kept_max_mb / 4 * 3);
}

/* A runner holds the heap of its last job until the next, so a large job may end its own. */
static void keep_within_limit(runner_t *used)
{
    g_queue_remove(&kept.runners, used);
    g_queue_push_head(&kept.runners, used);
    gint64 now = g_get_monotonic_time();
    if (now - used->measured_at < MEASURE_US)
        return;
    used->measured_at = now;
    kept.runners_mb -= used->held_mb;
    kept.runners_mb += used->held_mb = cg_private_mb(used->child.pid);
    kept.process_mb = cg_private_mb(getpid()) / thread_count;
    guint64 room_mb = kept_max_mb - MIN(kept.process_mb, kept_max_mb);
    if (used->held_mb > MAX(room_mb, CG_BARE_SLOT_MB))
        stop_runner(used);
    while (kept.runners_mb > room_mb && g_queue_peek_tail(&kept.runners) != used)
        stop_runner(g_queue_peek_tail(&kept.runners));
}

static void free_runner(runner_t *runner)
{
    stop_runner(runner);
    g_hash_table_unref(runner->machines);
    g_free(runner->options);
    g_free(runner);
}

void cg_runners_clear(GQueue *runners)
{
    while (runners->length)
        free_runner(g_queue_pop_head(runners));
}

/* A new runner has no process yet. */
static runner_t *runner_for(GQueue *runners, const char *library, const runner_job_t *job)
{
    g_autofree const char **options = options_for(job);
    g_autofree char *joined = g_strjoinv("\n", (char **)options);
    const char *key = cg_phrase_take(g_strconcat(library, "\n", joined, NULL));
    GList *link = runners->head;
    while (link && ((runner_t *)link->data)->key != key)
        link = link->next;
    if (link) {
        g_queue_unlink(runners, link);
        g_queue_push_head_link(runners, link);
        return link->data;
    }
    if (runners->length == RUNNERS_MAX)
        free_runner(g_queue_pop_tail(runners));
    runner_t *runner = g_new(runner_t, 1);
    *runner = (runner_t){key,
                         library,
                         .options = g_steal_pointer(&options),
                         .socket = -1,
                         .machines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .siblings = runners};
    g_queue_push_head(runners, runner);
    return runner;
}

/* --- Talking to a runner --- */

/* The socket times out, so that a suspended runner cannot hold this thread. */
static gboolean transfer(runner_t *runner, void *data, size_t size, gboolean outward)
{
    while (size) {
        ssize_t moved = outward ? send(runner->socket, data, size, MSG_NOSIGNAL)
                                : recv(runner->socket, data, size, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return FALSE;
        data = (char *)data + MAX(moved, 0);
        size -= (size_t)MAX(moved, 0);
    }
    return TRUE;
}

/* The SIZE bytes that follow a reply, with a NUL after them; NULL if the runner is lost. */
static char *receive_text(runner_t *runner, size_t size)
{
    g_autofree char *text = g_malloc0(size + 1);
    return transfer(runner, text, size, FALSE) ? g_steal_pointer(&text) : NULL;
}

/* A runner that has died counts as stopped. */
static cg_wait_t await_reply(runner_t *runner, guint32 until_ms, cg_reply_t *reply)
{
    cg_wait_t wait = cg_child_wait(&runner->child, runner->socket, until_ms);
    if (wait == CG_CHILD_READY && !transfer(runner, reply, sizeof *reply, FALSE))
        return CG_CHILD_STOPPED;
    return wait;
}

static const char *why_not_started(const runner_t *runner, const char *cause)
{
    static cg_pattern_t unknown = CG_PATTERN("Unknown command line argument '([^']*)'");
    g_autofree char *flag = cg_pattern_find(&unknown, cause);
    return flag ? cg_phrase("LLVM's library does not take %s", flag)
                : cg_phrase("cannot load %s: %s", runner->library, cause);
}

/* Also succeeds, with no runner, if that was killed at once or cannot use the library. */
static gboolean start(runner_t *runner, guint32 memory_mb, int coverage, GError **error)
{
    stop_runner(runner);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a socket: %s", g_strerror(errno));
    struct timeval timeout = {.tv_sec = 20};
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    runner->socket = ends[0];
    runner->memory_mb = memory_mb;
    g_autofree char *memory = g_strdup_printf("%u", memory_mb);
    g_autofree const char **words =
        cg_words_concat(CG_WORDS("serve", memory, runner->library), runner->options);
    cg_spawn_t spawn = cg_spawn(words, -1, -1);
    spawn.socket = ends[1];
    spawn.coverage = coverage;
    gboolean started = cg_launch_runner(spawn, &runner->child, error);
    close(ends[1]);
    if (!started)
        return FALSE;

    cg_reply_t greeting = {0};
    cg_wait_t wait = await_reply(runner, START_MS, &greeting);
    if (wait == CG_CHILD_READY && greeting.code == CG_RUNNER_VERSION) {
        g_autofree char *losses = receive_text(runner, greeting.text_size);
        runner->losses = g_intern_string(losses ? g_strchomp(losses) : NULL);
        return TRUE;
    }
    cg_child_end(&runner->child);
    g_autofree char *cause = g_strchomp(cg_output_take(runner->child.output));
    if (wait == CG_CHILD_READY)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cgsweep-runner is of another release");
    if (*cause)
        runner->cannot_start = why_not_started(runner, cause);
    return TRUE;
}

static guint32 level_of(const cg_config_t *config)
{
    if (!cg_config_generates_code(config))
        return 0; /* as in opt */
    return g_ascii_isdigit(*config->opt) ? (guint32)(*config->opt - '0') : 2;
}

static gboolean send_request(runner_t *runner, cg_request_t request, const runner_job_t *job,
                             GBytes *module)
{
    const cg_config_t *config = &job->config;
    g_autoptr(GByteArray) message = g_byte_array_sized_new(256);
    g_byte_array_set_size(message, sizeof request);
    /* llc reads "SSE2" as "+sse2"; the C API does not. */
    static cg_rewrite_t add_signs = {CG_PATTERN("(?<![^,])[^-+,]"), "+\\0"};
    g_autofree char *lower_case = g_ascii_strdown(config->features, -1);
    g_autofree char *features = cg_rewrite(&add_signs, 1, lower_case);
    const char *strings[CG_STRINGS + 1] = {config->triple, config->cpu, features, config->passes};
    for (const char **string = strings; *string; string++)
        g_byte_array_append(message, (const guint8 *)*string, (guint)strlen(*string) + 1);
    request.level = level_of(config);
    request.assembly = config->assembly;
    request.relocation_model = job->relocation_model;
    request.code_model = job->code_model;
    const char *target = request.kind == CG_REQUEST_COMPILE ? cg_config_target(config) : NULL;
    request.strings_size = message->len - sizeof request;
    request.same_module = !module || module == runner->module;
    request.same_parse = request.same_module && target && target == runner->parsed_for &&
                         runner->parsed_by == config->stages->tool;
    runner->parsed_for = target;
    runner->parsed_by = config->stages->tool;
    if (!request.same_module) {
        g_bytes_unref(runner->module);
        runner->module = g_bytes_ref(module);
        request.module_size = g_bytes_get_size(module);
    }
    memcpy(message->data, &request, sizeof request);
    cg_child_begin_job(&runner->child);
    return transfer(runner, message->data, message->len, TRUE) &&
           (request.same_module ||
            transfer(runner, (void *)g_bytes_get_data(module, NULL), request.module_size, TRUE));
}

/* Gives the NEXT request the runner's target machine for JOB, or 0. FALSE if the runner is lost. */
static gboolean find_machine(runner_t *runner, const runner_job_t *job, cg_request_t *next)
{
    const cg_config_t *config = &job->config;
    g_autofree char *key = g_strdup_printf("%s %u %d %d %u %u", cg_config_target(config),
                                           level_of(config), config->assembly, config->stages->tool,
                                           job->relocation_model, job->code_model);
    struct machine *machine = g_hash_table_lookup(runner->machines, key);
    if (!machine) {
        machine = g_new0(struct machine, 1);
        g_hash_table_insert(runner->machines, g_steal_pointer(&key), machine);
    }
    if (machine->jobs++ == JOBS_BEFORE_WARMING && has_room_to_warm(runner)) {
        cg_request_t request = {.kind = CG_REQUEST_WARM,
                                .records_coverage = next->records_coverage};
        cg_reply_t reply;
        if (!send_request(runner, request, job, NULL) ||
            await_reply(runner, START_MS, &reply) != CG_CHILD_READY)
            return FALSE;
        machine->number = reply.code;
        runner->warmed += reply.code != 0;
    }
    next->machine = machine->number;
    return TRUE;
}

/* The stack samples of a job that runs long. */
typedef struct {
    const cg_attempt_t *attempt;
    guint32 due_ms;
    cg_signature_t *last; /* the last sample, as the signature of a hang */
    char *stack;
    gboolean has_moved; /* between the last two samples */
} watch_t;

static void clear_watch(watch_t *watch)
{
    g_clear_pointer(&watch->last, cg_signature_free);
    g_clear_pointer(&watch->stack, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(watch_t, clear_watch)

/* Samples are taken at half the limit and at the limit. With a suspect time, they start at half
 * of it, and the interval doubles. */
static guint32 next_sample_ms(const cg_job_t *job, guint32 last_ms)
{
    guint32 half = job->limits.cpu_ms / 2;
    if (last_ms >= half)
        return job->limits.cpu_ms;
    return job->suspect_ms ? MIN(half, MAX(job->suspect_ms / 2, 2 * last_ms)) : half;
}

/* Reads the stack that the runner has just printed. Returns whether the job may go on. */
static gboolean take_sample(watch_t *watch, cg_output_t *output)
{
    const cg_job_t *job = watch->attempt->job;
    g_autofree char *addresses = cg_output_take_stack(output);
    char *stack = cg_symbolize(addresses);
    g_autofree char *text = cg_ending_append(stack, (cg_ending_t){.kind = CG_ENDING_STUCK});
    cg_signature_t *sample = cg_signature_of(text, watch->attempt->backend);
    watch->has_moved = !watch->last || !g_str_equal(sample->pass, watch->last->pass) ||
                       !g_str_equal(sample->function, watch->last->function);
    clear_watch(watch);
    watch->last = sample;
    watch->stack = stack;
    if (watch->due_ms >= job->limits.cpu_ms)
        return FALSE;
    watch->attempt->result->cut_short = job->suspect_ms && watch->due_ms >= job->suspect_ms &&
                                        !watch->has_moved && job->is_known_hang(sample, job->data);
    watch->due_ms = next_sample_ms(job, watch->due_ms);
    return !watch->attempt->result->cut_short;
}

/* CG_CHILD_LATE means that the runner did not even answer a sample. */
static cg_wait_t await_end(runner_t *runner, watch_t *watch, cg_reply_t *reply)
{
    for (;;) {
        cg_wait_t wait = await_reply(runner, watch->due_ms, reply);
        if (wait == CG_CHILD_LATE) {
            kill(runner->child.pid, CG_SAMPLE_SIGNAL);
            wait = await_reply(runner, runner->child.charged_ms + SAMPLE_MS, reply);
        }
        if (wait != CG_CHILD_READY || reply->end != CG_END_SAMPLE)
            return wait;
        char go_on = (char)take_sample(watch, runner->child.output);
        if (!transfer(runner, &go_on, 1, TRUE))
            return CG_CHILD_STOPPED;
        if (!go_on)
            return await_reply(runner, runner->child.charged_ms + SAMPLE_MS, reply);
    }
}

static cg_ending_t ending_of(const cg_reply_t *reply, const watch_t *watch)
{
    static const cg_ending_kind_t kinds[] = {[CG_END_EXIT] = CG_ENDING_STATUS,
                                             [CG_END_SIGNAL] = CG_ENDING_SIGNAL,
                                             [CG_END_MEMORY] = CG_ENDING_MEMORY};
    if (reply->end == CG_END_STOPPED)
        return (cg_ending_t){.kind = watch->has_moved ? CG_ENDING_SLOW : CG_ENDING_STUCK};
    return (cg_ending_t){kinds[reply->end], (int)reply->code};
}

/* The parser itself aborts on a broken module that has debug info. */
static cg_reason_t rejection_in(const char *output, const cg_reply_t *reply)
{
    if (reply->phase != CG_PHASE_PARSE && reply->phase != CG_PHASE_VERIFY)
        return CG_REASON_NONE;
    if (strstr(output, "LLVM ERROR: Broken module"))
        return CG_REASON_BROKEN;
    if (reply->end == CG_END_EXIT || (reply->end == CG_END_SIGNAL && strstr(output, "LLVM ERROR")))
        return reply->phase == CG_PHASE_PARSE ? CG_REASON_SYNTAX : CG_REASON_BROKEN;
    return CG_REASON_NONE;
}

static cg_attempt_end_t run_job(runner_t *runner, const runner_job_t *stage,
                                const cg_attempt_t *attempt)
{
    const cg_job_t *job = attempt->job;
    cg_result_t *result = attempt->result;
    gboolean captures = job->wants_assembly && cg_config_generates_code(attempt->config);
    static const cg_request_kind_t kinds[] = {[CG_JOB_COMPILE] = CG_REQUEST_COMPILE,
                                              [CG_JOB_PRINT] = CG_REQUEST_PRINT,
                                              [CG_JOB_GROW] = CG_REQUEST_GROW};
    cg_request_t request = {.kind = kinds[job->kind],
                            .wants_output = attempt->keeps_output || captures,
                            .records_coverage =
                                attempt->recording.is_on && job->kind == CG_JOB_COMPILE};
    if (!runner->child.pid ||
        (job->kind == CG_JOB_COMPILE && !job->is_one_off &&
         !find_machine(runner, stage, &request)) ||
        !send_request(runner, request, stage, job->module))
        return CG_ATTEMPT_DISTURBED;

    g_auto(watch_t) watch = {.attempt = attempt, .due_ms = next_sample_ms(job, 0)};
    cg_reply_t reply;
    cg_wait_t wait = await_end(runner, &watch, &reply);
    if (wait == CG_CHILD_LATE) {
        cg_child_end(&runner->child);
        reply = (cg_reply_t){.end = CG_END_STOPPED, .cpu_us = runner->child.charged_ms * 1000};
    } else if (wait != CG_CHILD_READY) {
        return CG_ATTEMPT_DISTURBED;
    }
    g_autofree char *answer = receive_text(runner, reply.text_size);
    if (!answer)
        return CG_ATTEMPT_DISTURBED;
    if (reply.end == CG_END_STOPPED && reply.new_blocks > COSTLY_BLOCKS)
        return CG_ATTEMPT_DISTURBED;
    result->cpu_us = reply.cpu_us;
    result->new_blocks = (guint32)reply.new_blocks;
    result->text = cg_output_take(runner->child.output);
    if (reply.end == CG_END_DECLINED) {
        result->declined = g_intern_string(answer);
        return CG_ATTEMPT_DECLINED;
    }
    if (captures)
        result->assembly = g_bytes_new(answer, reply.text_size);
    if (reply.end == CG_END_DONE) {
        if (attempt->keeps_output)
            result->module = g_bytes_new_take(g_steal_pointer(&answer), reply.text_size);
        return CG_ATTEMPT_PASSED;
    }
    result->reason = rejection_in(result->text, &reply);
    result->outcome = result->reason ? CG_INVALID : CG_OK;
    result->ending = ending_of(&reply, &watch);
    /* The last sample shows where a job was when its time ran out. */
    if (reply.end == CG_END_STOPPED && watch.stack) {
        g_autofree char *output = result->text;
        const char *gap = !*output || g_str_has_suffix(output, "\n") ? "" : "\n";
        result->text = g_strconcat(output, gap, g_strchomp(watch.stack), "\n", NULL);
    }
    return CG_ATTEMPT_FAILED;
}

gboolean cg_runner_attempt(GQueue *runners, const char *library, cg_attempt_t *attempt,
                           GError **error)
{
    runner_job_t job = runner_job_of(attempt->config);
    runner_t *runner = runner_for(runners, library, &job);
    guint32 memory_mb = attempt->job->limits.memory_mb;
    gboolean is_ready = runner->child.pid && runner->memory_mb == memory_mb;
    if (!is_ready && !job.obstacle && !runner->cannot_start &&
        !start(runner, memory_mb, attempt->recording.file, error))
        return FALSE;
    attempt->result->losses = runner->losses;
    attempt->result->declined = job.obstacle ? job.obstacle : runner->cannot_start;
    attempt->end = attempt->result->declined ? CG_ATTEMPT_DECLINED : run_job(runner, &job, attempt);
    if (attempt->end == CG_ATTEMPT_DISTURBED)
        stop_runner(runner);
    else if (thread_count && runner->child.pid)
        keep_within_limit(runner);
    return TRUE;
}
