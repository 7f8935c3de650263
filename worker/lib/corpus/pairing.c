#include "worker/lib/corpus/pairing.h"

#include "proto/base/each.h"
#include "proto/base/pattern.h"

enum {
    KEPT_MAX_BYTES = 1 << 30,
    /* Files with other names are rarely reproducers, and an archive of a project has many. */
    OTHERS_MAX_BYTES = 64 << 20
};

struct source {
    char *name;
    GBytes *text;
    gboolean is_paired;
};

struct cg_pairing {
    GPtrArray *scripts, *sources;
    GHashTable *by_name; /* of SOURCES */
    size_t kept_bytes;
};

static void free_source(gpointer data)
{
    struct source *source = data;
    g_free(source->name);
    g_bytes_unref(source->text);
    g_free(source);
}

cg_pairing_t *cg_pairing_new(void)
{
    cg_pairing_t *pairing = g_new0(cg_pairing_t, 1);
    pairing->scripts = g_ptr_array_new_with_free_func((GDestroyNotify)cg_reproducer_free);
    pairing->sources = g_ptr_array_new_with_free_func(free_source);
    pairing->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return pairing;
}

void cg_pairing_free(cg_pairing_t *pairing)
{
    g_ptr_array_unref(pairing->scripts);
    g_ptr_array_unref(pairing->sources);
    g_hash_table_unref(pairing->by_name);
    g_free(pairing);
}

gboolean cg_pairing_keep(cg_pairing_t *pairing, const char *name, GBytes *text, gboolean is_member)
{
    static cg_pattern_t named_by_clang = CG_PATTERN("-[0-9a-f]{6}\\.[\\w.]+$");
    size_t most = cg_pattern_matches(&named_by_clang, name) ? KEPT_MAX_BYTES : OTHERS_MAX_BYTES;
    if (pairing->kept_bytes + g_bytes_get_size(text) > most)
        return FALSE;
    cg_reproducer_t *script = cg_reproducer_parse(name, text);
    if (script) {
        g_ptr_array_add(pairing->scripts, script);
    } else if (is_member && cg_may_be_reproducer_source(name)) {
        struct source *source = g_new(struct source, 1);
        *source = (struct source){g_strdup(name), g_bytes_ref(text), FALSE};
        g_ptr_array_add(pairing->sources, source);
        g_hash_table_insert(pairing->by_name, source->name, source);
    } else {
        return FALSE;
    }
    pairing->kept_bytes += g_bytes_get_size(text);
    return TRUE;
}

static GBytes *find_source(cg_pairing_t *pairing, const char *name)
{
    struct source *source = g_hash_table_lookup(pairing->by_name, name);
    if (!source)
        return cg_reproducer_read(name);
    source->is_paired = TRUE;
    return g_bytes_ref(source->text);
}

void cg_pairing_finish(cg_pairing_t *pairing, cg_pair_taker_t take, gpointer data)
{
    CG_EACH_POINTER (cg_reproducer_t, script, pairing->scripts) {
        g_autoptr(GBytes) source = NULL;
        char **name = script->sources;
        while (*name && !(source = find_source(pairing, *name)))
            name++;
        take(source ? *name : script->name, script, source, data);
    }
    CG_EACH_POINTER (struct source, source, pairing->sources) {
        if (!source->is_paired)
            take(source->name, NULL, source->text, data);
    }
}
