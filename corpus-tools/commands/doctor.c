/* doctor.c - cgcorpus doctor: tries everything that a sweep needs. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "coordinator/lib/store/server.h"
#include "coordinator/lib/store/store.h"
#include "corpus-tools/commands/command.h"
#include "proto/base/files.h"
#include "proto/base/process.h"
#include "proto/base/text.h"
#include "proto/settings/targets.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/probe.h"

typedef enum {
    FINE,
    NOTE,   /* a sweep works, but could work better */
    BROKEN, /* no sweep can work */
} health_t;

typedef struct {
    const cg_settings_t *settings;
    cg_limits_t limits;
    guint broken;
} doctor_t;

#define say(doctor, health, topic, ...) print_line(doctor, health, topic, cg_phrase(__VA_ARGS__))

static void print_line(doctor_t *doctor, health_t health, const char *topic, const char *text)
{
    static const char *const labels[] = {[FINE] = "ok", [NOTE] = "note", [BROKEN] = "FAIL"};
    g_autofree char *message = g_strdup(text);
    g_autofree char *line = cg_text_line(g_strdelimit(g_strchomp(message), "\n", ' '));
    printf("%-5s %-12s %s\n", labels[health], topic, line);
    doctor->broken += health == BROKEN;
}

/* The first line of "PROGRAM --version", interned; or NULL if it does not run. */
static const char *version_of(const char *program)
{
    g_autofree char *output = NULL;
    int status = 0;
    if (!cg_process_run((cg_process_t){.words = CG_WORDS(program, "--version")}, &output, NULL,
                        &status, NULL) ||
        status != 0)
        return NULL;
    return cg_phrase("%.*s", (int)strcspn(output, "\n"), output);
}

/* Why llc cannot compile an empty function, or NULL if it can. */
static const char *try_llc(const doctor_t *doctor, const cg_toolchain_t *toolchain)
{
    g_auto(cg_result_t) result = {0};
    g_autoptr(GError) error = NULL;
    if (!cg_engine_try(toolchain, doctor->limits, TRUE, &result, &error))
        return cg_phrase("%s", error->message);
    if (result.outcome == CG_OK)
        return NULL;
    return cg_phrase("%s: %.*s", cg_outcome_name(result.outcome), (int)strcspn(result.text, "\n"),
                     result.text);
}

/* A fault in an LLVM that the sweep would not use is only a note. */
static void check_toolchain(doctor_t *doctor, const cg_toolchain_t *toolchain, gboolean is_used)
{
    g_autofree char *name = g_strconcat("LLVM ", cg_toolchain_label(toolchain), NULL);
    const char *by_llc = try_llc(doctor, toolchain);
    if (by_llc) {
        say(doctor, is_used ? BROKEN : NOTE, name,
            "llc cannot compile an empty function: %s; check --memory and --timeout, or choose "
            "another --llvm",
            by_llc);
        return;
    }
    g_auto(cg_engine_state_t) engine = {0};
    g_autoptr(GError) error = NULL;
    if (!cg_engine_check(toolchain, doctor->limits, &engine, &error)) {
        say(doctor, is_used ? BROKEN : NOTE, name, "%s", error->message);
        return;
    }
    const char *trouble = engine.trouble;
    say(doctor, FINE, name, "%s: compiles %s, %s assertions%s", toolchain->tools,
        *toolchain->library && !trouble ? "on the fast path" : "through llc",
        toolchain->assertions ? "with" : "no", is_used ? " (in use)" : "");
    if (trouble || (is_used && !*toolchain->library))
        say(doctor, NOTE, name, "llc is several times slower; %s",
            trouble ? trouble
                    : "the fast path needs a real llc of LLVM 15 or later with its libraries, "
                      "without sanitizers");
    for (char **loss = engine.losses; loss && *loss; loss++)
        say(doctor, NOTE, name, "%s", *loss);
    if (is_used && toolchain->slowness > 1)
        say(doctor, NOTE, name,
            "an unoptimized or sanitized build is slow, so the default time limit is %u times "
            "longer",
            toolchain->slowness);
    if (is_used && !toolchain->assertions)
        say(doctor, NOTE, name,
            "most bugs show only as assertions; build LLVM with -DLLVM_ENABLE_ASSERTIONS=ON and "
            "give --llvm its folder");
    if (!cg_toolchain_has_tool(toolchain, "opt"))
        say(doctor, NOTE, name, "no opt, which IR passes and retargeting use; build or install it");
    if (!cg_toolchain_has_tool(toolchain, "llvm-reduce"))
        say(doctor, NOTE, name, "no llvm-reduce, which reducing needs; build or install it");
}

/* For a static build this links its library into the state's cache, where a sweep reuses it. */
static const char *check_chosen(doctor_t *doctor, const char *spec)
{
    g_autofree char *cache =
        g_build_filename(cg_settings_get(doctor->settings, "state"), CG_TOOLCHAIN_CACHE, NULL);
    g_autoptr(GError) error = NULL;
    cg_toolchain_t toolchain;
    if (!cg_toolchain_find(spec, cache, &toolchain, &error)) {
        say(doctor, BROKEN, "LLVM", "%s", error->message);
        return NULL;
    }
    check_toolchain(doctor, &toolchain, TRUE);
    return toolchain.build;
}

static void check_toolchains(doctor_t *doctor)
{
    const char *const *specs = cg_settings_list(doctor->settings, "llvm");
    for (const char *const *spec = specs; *spec; spec++)
        check_chosen(doctor, *spec);
    if (*specs)
        return;
    const char *newest = check_chosen(doctor, NULL);
    g_autoptr(GArray) all = cg_toolchain_list();
    CG_EACH (const cg_toolchain_t, other, all) {
        if (other->build != newest)
            check_toolchain(doctor, other, FALSE);
    }
}

static void check_containment(doctor_t *doctor)
{
    static const char topic[] = "containment";
    guint landlock = cg_landlock_version();
    if (cg_containment()->mode == CG_CONTAINMENT_OFF) {
        say(doctor, NOTE, topic, "off: a module can read and write your files");
        return;
    }
    if (landlock)
        say(doctor, FINE, topic, "Landlock %u: a compile cannot read or write your files",
            landlock);
    else if (cg_containment_distrusts_tools())
        say(doctor, NOTE, topic,
            "no Landlock, which came with Linux 5.13: --as-written and front ends are refused, and "
            "llc and opt skip assembly that might include a file; for input that you trust, give "
            "--containment best-effort");
    else
        say(doctor, NOTE, topic, "no Landlock: a module can have the tools use your files");
    if (cg_has_seccomp())
        say(doctor, FINE, topic,
            "seccomp: no compile connects anywhere, and the fast path opens no file");
    else
        say(doctor, NOTE, topic, "no seccomp: a compile could use the network");
}

static void check_targets(doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_target_table_t) table =
        cg_target_table_load(cg_settings_list(doctor->settings, "target-table"), &error);
    if (table)
        say(doctor, FINE, "targets", "%u rows and %u pass pipelines", table->targets->len,
            table->passes->len);
    else
        say(doctor, BROKEN, "targets", "%s", error->message);
}

static void check_mpi(doctor_t *doctor)
{
    g_autofree char *sweeper = cg_installed_path("bin/cgsweep");
    if (!version_of(sweeper))
        say(doctor, BROKEN, "cgsweep",
            "%s does not start; load the MPI that it was built with, or install it again", sweeper);
    const char *launcher = version_of("mpirun");
    launcher = launcher ? launcher : version_of("srun");
    if (launcher)
        say(doctor, FINE, "launcher", "%s", launcher);
    else
        say(doctor, NOTE, "launcher",
            "no mpirun or srun: cgsweep alone uses this machine's cores; install Open MPI for "
            "more");
    if (launcher && strstr(launcher, "Open MPI") && geteuid() == 0 &&
        !g_getenv("OMPI_ALLOW_RUN_AS_ROOT"))
        say(doctor, NOTE, "launcher", "as root, give mpirun --allow-run-as-root");
}

/* Whether PATH is a folder that can be written, or if it does not exist, could be created. */
static gboolean is_writable(const char *path)
{
    g_autofree char *existing = cg_absolute_path(path);
    while (!g_file_test(existing, G_FILE_TEST_EXISTS)) {
        g_autofree char *child = existing;
        existing = g_path_get_dirname(child);
    }
    return g_file_test(existing, G_FILE_TEST_IS_DIR) && access(existing, W_OK | X_OK) == 0;
}

static gboolean check_private_redis(doctor_t *doctor, const char *state)
{
    guint before = doctor->broken;
    g_autoptr(GError) error = NULL;
    g_autofree char *program = cg_server_program(&error);
    g_autofree char *version = program ? g_strdup(version_of(program)) : NULL;
    char *details = version ? strstr(version, " sha=") : NULL;
    if (details)
        *details = '\0';
    if (version)
        say(doctor, FINE, "Redis", "private: %s", version);
    else if (program)
        say(doctor, BROKEN, "Redis", "%s does not start; install it again", program);
    else
        say(doctor, BROKEN, "Redis", "%s", error->message);
    if (!is_writable(state))
        say(doctor, BROKEN, "state", "%s is no folder that can be written; choose another --state",
            state);
    return doctor->broken == before;
}

static void check_state(doctor_t *doctor)
{
    gboolean is_shared = cg_settings_get(doctor->settings, "redis") != NULL;
    const char *place = is_shared ? "the shared Redis" : cg_settings_get(doctor->settings, "state");
    if (!is_shared && !check_private_redis(doctor, place))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_store_t) store = cg_store_open(doctor->settings, CG_STORE_EXISTING, &error);
    guint32 latest = 0;
    if (store && cg_store_latest_sweep(store, &latest, &error) && latest)
        say(doctor, FINE, "state", "%s: the latest sweep is number %u", place, latest);
    else if (!error || g_error_matches(error, CG_ERROR, CG_ERROR_INPUT))
        say(doctor, FINE, "state", "%s: ready for a first sweep", place);
    else
        say(doctor, BROKEN, is_shared ? "Redis" : "state", "%s", error->message);
}

static int run(const cg_settings_t *settings, GError **error)
{
    doctor_t doctor = {.settings = settings};
    if (*cg_settings_arguments(settings))
        return cg_fail(error, CG_ERROR_USAGE, "doctor takes no argument; name an LLVM with --llvm");
    if (!cg_settings_limits(settings, &doctor.limits, error))
        return CG_EXIT_USAGE;
    check_toolchains(&doctor);
    check_containment(&doctor);
    check_targets(&doctor);
    check_mpi(&doctor);
    check_state(&doctor);
    if (doctor.broken)
        printf("\nA sweep cannot work until the %s marked FAIL %s mended.\n",
               doctor.broken == 1 ? "line" : "lines", doctor.broken == 1 ? "is" : "are");
    else
        puts("\nReady to sweep.");
    return doctor.broken ? CG_EXIT_ENVIRONMENT : CG_EXIT_DONE;
}

const cg_command_t cg_doctor_command = {
    "doctor",
    {"doctor", "Check that LLVM, MPI and Redis are ready for a sweep",
     "llvm target-table " CG_LIMIT_SETTINGS " " CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS,
     NULL},
    run,
};
