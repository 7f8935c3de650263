#include "worker/slot/crash_log.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/text.h"
#include "proto/model/outcome.h"

enum {
    CRASHES_TO_SET_ASIDE = 2,
    HANDLER_STACK_BYTES = 256 << 10
};

static const char *log_folder, *log_path, *objection; /* interned */
static GHashTable *crashes;                           /* counts, by line */
static struct sigaction earlier[NSIG];
static _Thread_local char blamed[PATH_MAX]; /* a line of the log, or "" */

static void on_fault(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    gboolean is_from_outside = info->si_code <= 0 && info->si_pid != getpid();
    if (*blamed && !is_from_outside) {
        mkdir(log_folder, 0700);
        int file = open(log_path, O_WRONLY | O_APPEND | O_CREAT, 0666);
        G_GNUC_UNUSED ssize_t written = write(file, blamed, strlen(blamed));
    }
    /* A real fault comes again on return, and goes to MPI's or a sanitizer's handler. */
    sigaction(number, &earlier[number], NULL);
    if (info->si_code <= 0 || number == SIGTRAP)
        raise(number);
}

static void spell_line(const char *name, char line[PATH_MAX])
{
    g_autofree char *visible = cg_text_line(name);
    g_snprintf(line, PATH_MAX, "%.*s\n", PATH_MAX - 2, visible);
}

static void read_log(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents(log_path, &text, NULL, NULL);
    g_auto(GStrv) names = g_strsplit(text ? text : "", "\n", -1);
    for (char **name = names; *name; name++) {
        char *line = g_strconcat(*name, "\n", NULL);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(crashes, line));
        g_hash_table_insert(crashes, line, GUINT_TO_POINTER(count + 1));
    }
}

void cg_crash_log_open(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "crashed-on", NULL);
    g_autofree char *advice = g_strdup_printf(
        "cgsweep itself crashed on it twice; report that, and remove %s to try again", path);
    log_folder = g_intern_string(folder);
    log_path = g_intern_string(path);
    objection = g_intern_string(advice);
    if (crashes)
        return;
    crashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    read_log();
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int number = 1; number < NSIG; number++) {
        if (cg_fault_name(number))
            sigaction(number, &action, &earlier[number]);
    }
}

/* A sanitizer gives each thread such a stack already. */
void *cg_crash_log_enter_thread(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return NULL;
    stack = (stack_t){.ss_sp = g_malloc(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
    sigaltstack(&stack, NULL);
    return stack.ss_sp;
}

void cg_crash_log_leave_thread(void *stack)
{
    if (stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    g_free(stack);
}

void cg_crash_log_blame(const char *name)
{
    if (name)
        spell_line(name, blamed);
    else
        *blamed = '\0';
}

const char *cg_crash_log_objection(const char *name)
{
    if (!crashes || !g_hash_table_size(crashes))
        return NULL;
    char line[PATH_MAX];
    spell_line(name, line);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(crashes, line));
    return count >= CRASHES_TO_SET_ASIDE ? objection : NULL;
}
