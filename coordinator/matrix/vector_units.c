#include "coordinator/matrix/vector_units.h"

#include "proto/base/bytes.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/exec/support.h"

static const struct {
    const char *opcode, *element;
} operations[] = {{"add", "i32"}, {"sdiv", "i32"}, {"fadd", "float"}, {"fadd", "half"}};

enum {
    OPERATIONS = G_N_ELEMENTS(operations),
    LANES = 16,
    SCALAR_INSTRUCTIONS_MIN = 3 * LANES, /* for each lane a load, the operation and a store */
    VECTOR_INSTRUCTIONS_MAX = 2 * LANES, /* for an addition */
    FEATURES_AT_ONCE = 16,
    VECTOR_BITS = 256,
};

/* Of interned strings. */
struct names {
    GPtrArray *listed; /* by llc */
    GPtrArray *units;  /* those that were found to bring a vector unit */
};

/* Each set of operations has a bit for each. */
struct cg_vector_units {
    cg_variant_search_t *search;
    guint usual_operations; /* those that the default target compiles */
    struct names cpus, features;
};

typedef struct {
    guint compiled;       /* the operations */
    guint of[OPERATIONS]; /* how many instructions each takes */
} lengths_t;

static char *assembly_of(cg_vector_units_t *units, cg_variant_t variant, guint chosen)
{
    g_autoptr(GString) module = g_string_new(NULL);
    for (guint i = 0; i < OPERATIONS; i++) {
        g_autofree char *type = g_strdup_printf("<%d x %s>", LANES, operations[i].element);
        if (chosen & 1U << i)
            g_string_append_printf(module,
                                   "define void @operation%u(ptr %%p, ptr %%q) {\n"
                                   "  %%a = load %s, ptr %%p, align 128\n"
                                   "  %%b = load %s, ptr %%q, align 128\n"
                                   "  %%c = %s %s %%a, %%b\n"
                                   "  store %s %%c, ptr %%p, align 128\n"
                                   "  ret void\n"
                                   "}\n",
                                   i, type, type, operations[i].opcode, type, type);
    }
    return cg_variant_assembly(units->search, variant, module->str);
}

/* The index of the operation whose function TEXT names, or OPERATIONS. */
static guint operation_in(const char *text)
{
    const char *name = strstr(text, "operation");
    return name ? MIN((guint)g_ascii_digit_value(name[strlen("operation")]), OPERATIONS)
                : OPERATIONS;
}

/* A unit is not given up because LLVM has a bug with one operation, unless that is the first. */
static lengths_t measure(cg_vector_units_t *units, cg_variant_t variant)
{
    lengths_t lengths = {.compiled = units->usual_operations};
    g_autofree char *assembly = NULL;
    while (lengths.compiled && !(assembly = assembly_of(units, variant, lengths.compiled))) {
        guint failed = lengths.compiled & 1U << operation_in(units->search->failed_in);
        lengths.compiled = failed > 1 ? lengths.compiled ^ failed : 0;
    }
    g_auto(GStrv) lines = g_strsplit(assembly ? assembly : "", "\n", -1);
    guint current = 0;
    for (char **line = lines; *line; line++) {
        if (operation_in(*line) < OPERATIONS)
            current = operation_in(*line);
        else if (**line == '\t' && g_ascii_isalpha((*line)[strspn(*line, "\t ")]))
            lengths.of[current]++;
    }
    return lengths;
}

static gboolean is_much_shorter(const lengths_t *after, const lengths_t *before)
{
    for (guint i = 0; i < OPERATIONS; i++) {
        if ((after->compiled & 1U << i) && after->of[i] < SCALAR_INSTRUCTIONS_MIN &&
            after->of[i] * 4 < before->of[i] * 3)
            return TRUE;
    }
    return FALSE;
}

/* SIGN is '+' or '-'. */
static cg_variant_t with_features(cg_variant_t variant, char sign, gpointer *names, guint count)
{
    g_autoptr(GString) features = g_string_new(variant.target.features);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(features, "%s%c%s", features->len ? "," : "", sign,
                               (char *)names[i]);
    variant.target.features = g_intern_string(features->str);
    return variant;
}

/* The place of the first of NAMES from AT on that, with SIGN, changes the LENGTHS of BASE much; or
 * END. Few features do, so they are tried in groups. */
static guint next_that_matters(cg_vector_units_t *units, cg_variant_t base,
                               const lengths_t *lengths, char sign, gpointer *names, guint at,
                               guint end)
{
    for (guint count = FEATURES_AT_ONCE; at < end;) {
        count = MIN(count, end - at);
        lengths_t changed = measure(units, with_features(base, sign, names + at, count));
        if (changed.compiled == lengths->compiled && !is_much_shorter(&changed, lengths) &&
            !is_much_shorter(lengths, &changed))
            at += count;
        else if (count == 1)
            break;
        else
            count /= 2;
    }
    return at;
}

/* NAMES[AT] may only imply the unit, as aes does neon. The unit is then a later feature without
 * which it gains nothing, and which gains as much alone. */
static gpointer implied_unit(cg_vector_units_t *units, cg_variant_t base, const GPtrArray *names,
                             guint at)
{
    gpointer unit = names->pdata[at];
    cg_variant_t with = with_features(base, '+', &unit, 1);
    lengths_t gained = measure(units, with);
    guint end = names->len;
    while ((at = next_that_matters(units, with, &gained, '-', names->pdata, at + 1, end)) < end) {
        lengths_t alone = measure(units, with_features(base, '+', names->pdata + at, 1));
        if (alone.compiled == gained.compiled && !is_much_shorter(&gained, &alone))
            return names->pdata[at];
    }
    return unit;
}

static void add_once(GPtrArray *names, gpointer name)
{
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, name);
}

/* Turns on each of NAMES that is a vector unit beyond those that BEST has by then. Adds those that
 * LLVM refuses to REFUSED, unless that is NULL. */
static void step_by_features(cg_vector_units_t *units, cg_variant_t best, const GPtrArray *names,
                             GArray *steps, GPtrArray *refused)
{
    lengths_t before = measure(units, best);
    for (guint at = 0; (at = next_that_matters(units, best, &before, '+', names->pdata, at,
                                               names->len)) < names->len;
         at++) {
        lengths_t after = measure(units, with_features(best, '+', names->pdata + at, 1));
        if (!is_much_shorter(&after, &before)) {
            if (refused && (before.compiled & ~after.compiled))
                g_ptr_array_add(refused, names->pdata[at]);
            continue;
        }
        gpointer unit = names == units->features.listed ? implied_unit(units, best, names, at)
                                                        : names->pdata[at];
        best = with_features(best, '+', &unit, 1);
        before = measure(units, best);
        g_array_append_val(steps, best);
        add_once(units->features.units, unit);
    }
}

static void step_by_cpus(cg_vector_units_t *units, cg_variant_t variant, lengths_t before,
                         const GPtrArray *names, GArray *steps)
{
    for (guint i = 0; i < names->len; i++) {
        variant.target.cpu = names->pdata[i];
        lengths_t after = measure(units, variant);
        if (!is_much_shorter(&after, &before))
            continue;
        before = after;
        g_array_append_val(steps, variant);
        add_once(units->cpus.units, names->pdata[i]);
    }
}

/* The more basic a feature is, the shorter its name tends to be: v, zvfh, xsfvfwmaccqqq. */
static int shortest_first(gconstpointer a, gconstpointer b)
{
    size_t one = strlen(*(const char *const *)a);
    size_t other = strlen(*(const char *const *)b);
    return (one > other) - (one < other);
}

/* What "llc -help-hidden" prints. */
static char *list_flags(cg_variant_search_t *search)
{
    cg_config_t config = cg_config_blank();
    config.origin = CG_ORIGIN_WRITTEN;
    config.stages = cg_stage(NULL, CG_WORDS("llc", "-help-hidden"));
    g_autoptr(GBytes) module = g_bytes_new_static("", 0);
    cg_job_t job = {&config,
                    module,
                    {CG_ENGINE_CHECK_MS, search->memory_mb},
                    .stock = TRUE,
                    .wants_output = TRUE};
    g_auto(cg_result_t) result = {0};
    return !search->error && cg_executor_run(search->executor, &job, &result, &search->error) &&
                   result.module
               ? cg_bytes_to_string(result.module)
               : g_strdup("");
}

/* Fixed-length vectors go into scalable registers only if a flag of llc gives their size. */
static void add_register_sizes(cg_vector_units_t *units, cg_variant_t best)
{
    static cg_pattern_t option = CG_PATTERN("(?m)^ +-(?<name>-\\S+-vector-bits-min)=");
    if (!(cg_backend(best.target.triple)->traits & CG_SCALABLE_VECTORS))
        return;
    g_autofree char *flags = list_flags(units->search);
    g_autofree char *plain = assembly_of(units, best, 1);
    g_autoptr(GMatchInfo) match = cg_pattern_match(&option, flags);
    for (; plain && match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = cg_pattern_group(match, "name");
        g_autofree char *flag = g_strdup_printf("%s=%d", name, VECTOR_BITS);
        best.flag = g_intern_string(flag);
        g_autofree char *sized = assembly_of(units, best, 1);
        if (sized && !g_str_equal(sized, plain))
            g_array_append_val(units->search->variants, best);
    }
}

/* All that are listed, until a search has shown which of them matter. */
static const GPtrArray *worth_trying(const struct names *names, gboolean is_first_of_width)
{
    return is_first_of_width && !names->units->len ? names->listed : names->units;
}

static cg_variant_t last_step(const GArray *steps, cg_variant_t base)
{
    return steps->len ? g_array_index(steps, cg_variant_t, steps->len - 1) : base;
}

void cg_vector_units_add(cg_vector_units_t *units, cg_variant_t base, gboolean is_first_of_width)
{
    lengths_t lengths = measure(units, base);
    if (!lengths.compiled)
        return;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(cg_variant_t));
    /* A CPU's vector unit grows along with its other instructions, so no one adds to it by
     * features. */
    gboolean by_cpus = *base.target.cpu && (lengths.of[0] < VECTOR_INSTRUCTIONS_MAX ||
                                            cg_backend(base.target.triple)->traits & CG_GPU_MEMORY);
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    if (!by_cpus)
        step_by_features(units, base, worth_trying(&units->features, is_first_of_width), steps,
                         refused);
    /* A refused feature may need a unit that was found later, or else a newer CPU. */
    if (steps->len)
        step_by_features(units, last_step(steps, base), refused, steps, NULL);
    else
        step_by_cpus(units, base, lengths,
                     worth_trying(&units->cpus, is_first_of_width && (by_cpus || refused->len)),
                     steps);
    for (guint i = 0; i < steps->len; i++) {
        if (is_first_of_width || i + 1 == steps->len)
            g_array_append_val(units->search->variants, g_array_index(steps, cg_variant_t, i));
    }
    if (is_first_of_width)
        add_register_sizes(units, last_step(steps, base));
}

cg_vector_units_t *cg_vector_units_new(cg_variant_search_t *search, cg_variant_t usual)
{
    GPtrArray *cpus = g_ptr_array_new();
    GPtrArray *features =
        cg_list_features(search->executor, usual.target.triple, cpus, &search->error);
    features = features ? features : g_ptr_array_new();
    /* A feature that has a CPU's name would turn one CPU into another. */
    for (guint i = 0; i < cpus->len; i++)
        g_ptr_array_remove(features, cpus->pdata[i]);
    g_ptr_array_sort(cpus, shortest_first);
    g_ptr_array_sort(features, shortest_first);
    cg_vector_units_t *units = g_new(cg_vector_units_t, 1);
    *units = (cg_vector_units_t){
        search, (1U << OPERATIONS) - 1, {cpus, g_ptr_array_new()}, {features, g_ptr_array_new()}};
    units->usual_operations = measure(units, usual).compiled;
    return units;
}

void cg_vector_units_free(cg_vector_units_t *units)
{
    g_ptr_array_unref(units->cpus.listed);
    g_ptr_array_unref(units->cpus.units);
    g_ptr_array_unref(units->features.listed);
    g_ptr_array_unref(units->features.units);
    g_free(units);
}
