#include "coordinator/matrix/variants.h"

#include "coordinator/matrix/vector_units.h"
#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/model/triple.h"

enum {
    PADDING_BYTES = 4096,
    PROBE_MS = 2000 /* some mixtures of features hang */
};

/* Its code differs with the size of a pointer, the byte order and the calling convention. */
static const char abi_probe[] = "@slot = external global ptr\n"
                                "declare void @callee(ptr, float, i64)\n"
                                "define void @probe(ptr %p) {\n"
                                "  store ptr %p, ptr @slot\n"
                                "  call void @callee(ptr @slot, float 1.0, i64 1)\n"
                                "  ret void\n"
                                "}\n";

char *cg_variant_assembly(cg_variant_search_t *search, cg_variant_t variant, const char *module)
{
    static cg_pattern_t objection = CG_PATTERN("(?m)^(?!.* is deprecated).");
    cg_config_t config = cg_config_blank();
    config.triple = variant.target.triple;
    config.cpu = variant.target.cpu;
    config.features = variant.target.features;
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

/* Whether VARIANT compiles the ABI probe to code that is not among CODES yet. */
static gboolean is_new_abi(cg_variant_search_t *search, cg_variant_t variant, GHashTable *codes)
{
    char *assembly = cg_variant_assembly(search, variant, abi_probe);
    return assembly && g_hash_table_add(codes, assembly);
}

static cg_variant_t with_environment(cg_variant_t variant, const char *environment)
{
    const char *triple = variant.target.triple;
    g_autofree char *other =
        g_strdup_printf("%.*s-%s", (int)(strrchr(triple, '-') - triple), triple, environment);
    variant.target.triple = g_intern_string(other);
    return variant;
}

/* Each gets a vector unit too, unless UNITS is NULL. */
static void add_abis(cg_variant_search_t *search, cg_variant_t base, cg_vector_units_t *units)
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
            cg_vector_units_add(units, variant, FALSE);
    }
}

static gboolean works(cg_variant_search_t *search, cg_variant_t variant)
{
    g_autofree char *assembly = cg_variant_assembly(search, variant, abi_probe);
    return assembly != NULL;
}

/* An architecture takes the default's CPU and features if it can, and else has none. */
static void add_architectures(cg_variant_search_t *search, const cg_target_t *usual)
{
    g_autoptr(GPtrArray) triples =
        cg_sibling_triples(usual->triple, cg_executor_toolchain(search->executor)->architectures);
    g_autoptr(cg_vector_units_t) units = cg_vector_units_new(search, (cg_variant_t){*usual, NULL});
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
        cg_vector_units_add(units, base, !(widths & width));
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
        cg_variant_search_t search = {table, executor, memory_mb, .variants = variants};
        add_architectures(&search, usual);
        if (search.error) {
            g_propagate_error(error, search.error);
            return NULL;
        }
    }
    return g_steal_pointer(&variants);
}
