#include "coordinator/matrix/variants.h"

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"

enum {
    PADDING_BYTES = 4096,
    PROBE_MS = 2000 /* some mixtures of features hang */
};

typedef struct {
    const cg_target_table_t *table;
    cg_executor_t *executor;
    guint32 memory_mb;
    GError *error; /* once set, nothing more is compiled */
    GArray *variants;
    const char *failed_in; /* the function that the last compile failed in, or ""; interned */
} search_t;

/* NULL if LLVM fails or warns, as it does of a CPU, feature or ABI that it ignores. Owned by the
 * caller. */
static char *compile_probe(search_t *search, cg_variant_t variant, const char *module)
{
    static cg_pattern_t objection = CG_PATTERN("(?m)^(?!.* is deprecated).");
    cg_config_t config = cg_config_for(cg_config_blank(), &variant.target);
    config.opt = g_intern_static_string("2");
    config.assembly = TRUE;
    if (variant.flag)
        cg_config_add_llc_flag(&config, variant.flag);
    search->failed_in = "";
    if (search->error || cg_target_table_matches(search->table->never, cg_config_target(&config)))
        return NULL;
    /* A runner holds back the end of its output, so a last function with a long name pushes the
     * others out. */
    char *padded = g_strdup_printf("%sdefine void @padding%0*d() {\n  ret void\n}\n", module,
                                   PADDING_BYTES, 0);
    g_autoptr(GBytes) bytes = g_bytes_new_take(padded, strlen(padded));
    guint32 cpu_ms = PROBE_MS * cg_executor_toolchain(search->executor)->slowness;
    cg_job_t job = {
        &config, bytes, {cpu_ms, search->memory_mb}, .is_one_off = TRUE, .wants_output = TRUE};
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_run(search->executor, &job, &result, &search->error))
        return NULL;
    if (result.signature)
        search->failed_in = g_intern_string(result.signature->function);
    if (!result.module || cg_pattern_matches(&objection, result.text))
        return NULL;
    g_autofree char *assembly = cg_bytes_to_string(result.module);
    const char *padding = strstr(assembly, "\npadding");
    return padding ? g_strndup(assembly, (gsize)(padding - assembly)) : g_steal_pointer(&assembly);
}

/* --- Vector units, found by how much a feature or CPU shortens the code of some operations --- */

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
typedef struct {
    search_t *search;
    guint usual_operations; /* those that the default target compiles */
    struct names cpus, features;
} vector_units_t;

typedef struct {
    guint compiled;       /* the operations */
    guint of[OPERATIONS]; /* how many instructions each takes */
} lengths_t;

static char *assembly_of(vector_units_t *units, cg_variant_t variant, guint chosen)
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
    return compile_probe(units->search, variant, module->str);
}

/* The index of the operation whose function TEXT names, or OPERATIONS. */
static guint operation_in(const char *text)
{
    const char *name = strstr(text, "operation");
    return name ? MIN((guint)g_ascii_digit_value(name[strlen("operation")]), OPERATIONS)
                : OPERATIONS;
}

/* A unit is not given up because LLVM has a bug with one operation, unless that is the first. */
static lengths_t measure(vector_units_t *units, cg_variant_t variant)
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
static guint next_that_matters(vector_units_t *units, cg_variant_t base, const lengths_t *lengths,
                               char sign, gpointer *names, guint at, guint end)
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
static gpointer implied_unit(vector_units_t *units, cg_variant_t base, const GPtrArray *names,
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
static void step_by_features(vector_units_t *units, cg_variant_t best, const GPtrArray *names,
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

static void step_by_cpus(vector_units_t *units, cg_variant_t variant, lengths_t before,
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

/* Fixed-length vectors go into scalable registers only if a flag of llc gives their size. */
static void add_register_sizes(vector_units_t *units, cg_variant_t best)
{
    static cg_pattern_t option = CG_PATTERN("(?m)^ +-(-\\S+-vector-bits-min)=");
    if (!(cg_backend(best.target.triple)->traits & CG_SCALABLE_VECTORS))
        return;
    search_t *search = units->search;
    g_autofree char *flags =
        cg_tool_listing(search->executor, "llc", "-help-hidden", &search->error);
    g_autofree char *plain = assembly_of(units, best, 1);
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&option, plain ? flags : "");
    CG_EACH_POINTER (const char, name, names) {
        best.flag = cg_phrase("%s=%d", name, VECTOR_BITS);
        g_autofree char *sized = assembly_of(units, best, 1);
        if (sized && g_strcmp0(sized, plain) != 0)
            g_array_append_val(search->variants, best);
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

/* Adds BASE with its richest vector unit to the search's variants. The first target of each pointer
 * width also gets the lesser units, and a fixed size for scalable registers. */
static void add_vector_units(vector_units_t *units, cg_variant_t base, gboolean is_first_of_width)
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

static vector_units_t *vector_units_new(search_t *search, cg_variant_t usual)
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
    vector_units_t *units = g_new(vector_units_t, 1);
    *units = (vector_units_t){
        search, (1U << OPERATIONS) - 1, {cpus, g_ptr_array_new()}, {features, g_ptr_array_new()}};
    units->usual_operations = measure(units, usual).compiled;
    return units;
}

static void vector_units_free(vector_units_t *units)
{
    g_ptr_array_unref(units->cpus.listed);
    g_ptr_array_unref(units->cpus.units);
    g_ptr_array_unref(units->features.listed);
    g_ptr_array_unref(units->features.units);
    g_free(units);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vector_units_t, vector_units_free)

/* --- Architectures and ABIs --- */

/* Its code differs with the size of a pointer, the byte order and the calling convention. */
static const char abi_probe[] = "@slot = external global ptr\n"
                                "declare void @callee(ptr, float, i64)\n"
                                "define void @probe(ptr %p) {\n"
                                "  store ptr %p, ptr @slot\n"
                                "  call void @callee(ptr @slot, float 1.0, i64 1)\n"
                                "  ret void\n"
                                "}\n";

/* Whether VARIANT compiles the ABI probe to code that is not among CODES yet. */
static gboolean is_new_abi(search_t *search, cg_variant_t variant, GHashTable *codes)
{
    char *assembly = compile_probe(search, variant, abi_probe);
    return assembly && g_hash_table_add(codes, assembly);
}

static cg_variant_t with_environment(cg_variant_t variant, const char *environment)
{
    const char *triple = variant.target.triple;
    variant.target.triple =
        cg_phrase("%.*s-%s", (int)(strrchr(triple, '-') - triple), triple, environment);
    return variant;
}

/* Each gets a vector unit too, unless UNITS is NULL. */
static void add_abis(search_t *search, cg_variant_t base, vector_units_t *units)
{
    if (!strstr(base.target.triple, "-linux-"))
        return;
    g_autoptr(GHashTable) codes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    is_new_abi(search, base, codes);
    /* A backend takes an environment that means nothing to it for this one. */
    is_new_abi(search, with_environment(base, "gnu"), codes);
    for (guint i = 0; i < search->table->abis->len; i++) {
        cg_variant_t variant = with_environment(base, search->table->abis->pdata[i]);
        if (!is_new_abi(search, variant, codes))
            continue;
        g_array_append_val(search->variants, variant);
        if (units)
            add_vector_units(units, variant, FALSE);
    }
}

static gboolean works(search_t *search, cg_variant_t variant)
{
    g_autofree char *assembly = compile_probe(search, variant, abi_probe);
    return assembly != NULL;
}

/* An architecture takes the default's CPU and features if it can, and else has none. */
static void add_architectures(search_t *search, const cg_target_t *usual)
{
    g_autoptr(GPtrArray) triples =
        cg_sibling_triples(usual->triple, cg_executor_toolchain(search->executor)->architectures);
    g_autoptr(vector_units_t) units = vector_units_new(search, (cg_variant_t){*usual, NULL});
    guint widths = 0;
    for (guint i = 0; i < triples->len; i++) {
        cg_variant_t base = {*usual, NULL};
        base.target.triple = triples->pdata[i];
        if (!works(search, base))
            base.target.cpu = base.target.features = g_intern_static_string("");
        if (!works(search, base))
            continue;
        guint width = cg_platform_of(base.target.triple).pointer_bits;
        if (i > 0)
            g_array_append_val(search->variants, base);
        add_vector_units(units, base, !(widths & width));
        add_abis(search, base, widths & width ? NULL : units);
        widths |= width;
    }
}

GArray *cg_variants(const GArray *toolchains, const cg_target_table_t *table,
                    const cg_target_t *usual, guint32 memory_mb, GError **error)
{
    g_autoptr(GArray) variants = g_array_new(FALSE, FALSE, sizeof(cg_variant_t));
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
        search_t search = {table, executor, memory_mb, .variants = variants};
        add_architectures(&search, usual);
        if (search.error) {
            g_propagate_error(error, search.error);
            return NULL;
        }
    }
    return g_steal_pointer(&variants);
}
