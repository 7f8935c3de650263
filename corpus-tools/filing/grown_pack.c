#include "corpus-tools/filing/grown_pack.h"

#include <string.h>

#include "corpus-tools/filing/lit.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/tidy.h"

/* A sweep fits a module to its configuration, but a RUN: line compiles it as it is. SUPPORT is NULL
 * if the LLVM is gone, and nothing can then be asked about the target. */
static char *fitted_text(const cg_kept_t *kept, cg_support_t *support)
{
    const cg_config_t *config = &kept->config;
    const char *text = kept->stored->text;
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(cg_ir_t) ir = cg_ir_new(bytes, "");
    cg_fit_request_t request = {
        config->triple,
        support && !config->raw,
        config->opt,
        .prober = support ? cg_support_prober(support, config) : NULL,
        .features = config->features,
        .is_intended = g_str_has_prefix(text, "; RUN:"),
        .drops_optnone = cg_config_optimizes_first(config),
        .layout = support && *config->passes ? cg_support_layout(support, config) : NULL};
    g_autoptr(GBytes) fitted = cg_ir_fit(ir, &request).text;
    g_autofree char *commented = cg_bytes_to_string(fitted ? fitted : bytes);
    return cg_tidy_comments(commented);
}

static char *member_text(const cg_kept_t *kept, cg_support_t *support)
{
    if (!kept->stored->config)
        return g_strdup(kept->stored->text);
    g_autofree char *fitted = fitted_text(kept, support);
    return cg_lit_test(fitted, &kept->config, 1);
}

cg_pattern_t cg_grown_pack_names = CG_PATTERN("^(?:failing|passing)/[^/]*/[\\da-f]+\\.ll$");

static gboolean write_member(cg_pack_writer_t *writer, const cg_kept_t *kept, cg_support_t *support,
                             GError **error)
{
    const cg_grown_t *stored = kept->stored;
    char *text = member_text(kept, support);
    g_autoptr(GBytes) module = g_bytes_new_take(text, strlen(text));
    g_autofree char *name = g_strdup_printf("%s/%s/%s.ll", stored->config ? "failing" : "passing",
                                            stored->backend, strchr(kept->name, ':') + 1);
    g_autoptr(cg_entry_t) entry = cg_entry_of_module(name, module);
    if (stored->origin) {
        g_free(entry->detail);
        entry->detail = g_strconcat("grew from ", stored->origin, NULL);
    }
    return (!support || cg_support_check(support, error)) &&
           cg_pack_writer_add(writer, entry, module, NULL, error);
}

gboolean cg_grown_pack_write(cg_store_t *store, const GArray *kept, cg_pack_writer_t *writer,
                             GError **error)
{
    g_autoptr(GArray) toolchains = cg_store_toolchains(store, error);
    if (!toolchains)
        return FALSE;
    g_autoptr(GHashTable) supports =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_support_free);
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        if (cg_toolchain_check(toolchain, NULL))
            g_hash_table_insert(supports, (char *)toolchain->build, cg_support_new(toolchain));
    }
    CG_EACH (const cg_kept_t, module, kept) {
        if (!write_member(writer, module, g_hash_table_lookup(supports, module->config.build),
                          error))
            return FALSE;
    }
    return TRUE;
}
