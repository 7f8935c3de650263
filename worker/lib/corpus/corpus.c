#include "worker/lib/corpus/corpus.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/pack.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/corpus/unpack.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"

enum {
    OPEN_PACKS_MAX = 8
};

struct cg_corpus {
    const char *spool, *tools; /* interned */
    GQueue packs;              /* the latest used first */
    cg_front_end_t front_end;
    char last_path[PATH_MAX];
};

cg_corpus_t *cg_corpus_new(const char *spool, const char *tools)
{
    cg_corpus_t *corpus = g_new0(cg_corpus_t, 1);
    corpus->spool = g_intern_string(spool);
    corpus->tools = g_intern_string(tools);
    return corpus;
}

void cg_corpus_free(cg_corpus_t *corpus)
{
    g_list_free_full(corpus->packs.head, (GDestroyNotify)cg_pack_free);
    g_free(corpus);
}

void cg_corpus_set_front_end(cg_corpus_t *corpus, cg_front_end_t front_end)
{
    corpus->front_end = front_end;
}

const char *cg_corpus_last_path(const cg_corpus_t *corpus)
{
    return *corpus->last_path ? corpus->last_path : "none";
}

static void set_last_path(cg_corpus_t *corpus, const char *path)
{
    g_strlcpy(corpus->last_path, path, sizeof corpus->last_path);
}

static gboolean check_spool(const cg_corpus_t *corpus, GError **error)
{
    if (access(corpus->spool, R_OK) == 0)
        return TRUE;
    const char *cause = g_strerror(errno);
    g_autofree char *state = g_path_get_dirname(corpus->spool);
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "cannot use the state folder %s, where archives are unpacked: %s; --state must "
                   "be writable, and shared by all nodes",
                   state, cause);
}

static gboolean is_spooled(const cg_corpus_t *corpus, const char *pack)
{
    return g_str_has_prefix(pack, corpus->spool);
}

/* The pack at PATH, borrowed. One that was opened when it had fewer than COUNT entries has been
 * appended to since, and is opened again. */
static cg_pack_t *open_pack(cg_corpus_t *corpus, const char *path, guint64 count, GError **error)
{
    set_last_path(corpus, path);
    cg_pack_t *pack = NULL;
    for (GList *link = corpus->packs.head; link && !pack; link = link->next) {
        if (g_str_equal(cg_pack_path(link->data), path) && cg_pack_count(link->data) >= count)
            pack = link->data;
    }
    if (pack)
        g_queue_remove(&corpus->packs, pack);
    else if (!is_spooled(corpus, path) || check_spool(corpus, error))
        pack = cg_pack_open(path, error);
    if (pack)
        g_queue_push_head(&corpus->packs, pack);
    if (corpus->packs.length > OPEN_PACKS_MAX)
        cg_pack_free(g_queue_pop_tail(&corpus->packs));
    return pack;
}

/* Collects the entries of one source. A single entry, the usual case, needs no pack. */
struct collection {
    const cg_corpus_t *corpus;
    cg_entry_t *first;
    GBytes *first_module;
    char *pack, *read_error;
    cg_pack_writer_t *writer;
    gboolean has_compiled;
};

static gboolean start_spooling(struct collection *collection, GError **error)
{
    const char *spool = collection->corpus->spool;
    if (!check_spool(collection->corpus, error))
        return FALSE;
    g_autofree char *unique = g_uuid_string_random();
    collection->pack = g_strconcat(spool, "/", unique, ".cgpack", NULL);
    collection->writer = cg_pack_writer_open(collection->pack, CG_PACK_SCRATCH, error);
    return collection->writer && cg_pack_writer_add(collection->writer, collection->first,
                                                    collection->first_module, NULL, error);
}

static gboolean collect(const cg_entry_t *entry, GBytes *module, gpointer data, GError **error)
{
    struct collection *collection = data;
    if (entry->reason == CG_REASON_READ_ERROR && !collection->read_error)
        collection->read_error = g_strdup(entry->detail);
    if (!collection->first) {
        collection->first = cg_entry_left_out(entry->name, entry->reason, entry->detail);
        collection->first->hash = entry->hash;
        collection->first->size = entry->size;
        collection->first_module = module ? g_bytes_ref(module) : NULL;
        return TRUE;
    }
    return (collection->writer || start_spooling(collection, error)) &&
           cg_pack_writer_add(collection->writer, entry, module, NULL, error);
}

static gboolean compile(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                        GError **error)
{
    struct collection *collection = data;
    const cg_front_end_t *front_end = &collection->corpus->front_end;
    collection->has_compiled = TRUE;
    return front_end->compile(unit, front_end->data, compiled, error);
}

static gboolean finish_collection(struct collection *collection, const char *path,
                                  cg_contents_t *contents, GError **error)
{
    if (!collection->first)
        collection->first = cg_entry_left_out(path, CG_REASON_EMPTY, "the pack is empty");
    /* A module that has its file's name can be read from that file again later. */
    gboolean rereadable = g_str_equal(collection->first->name, path) && !cg_is_stress(path) &&
                          !collection->has_compiled;
    if (!collection->writer && (collection->first->reason || rereadable)) {
        contents->entry = g_steal_pointer(&collection->first);
        if (collection->first_module && !cg_may_have_run_lines(collection->first_module))
            contents->only_triple = cg_stated_triple(collection->first_module);
        return TRUE;
    }
    if ((!collection->writer && !start_spooling(collection, error)) ||
        !cg_pack_writer_commit(collection->writer, error))
        return FALSE;
    contents->pack = g_steal_pointer(&collection->pack);
    contents->read_error = g_steal_pointer(&collection->read_error);
    contents->count = cg_pack_writer_count(collection->writer);
    return TRUE;
}

gboolean cg_corpus_identify(cg_corpus_t *corpus, const char *path, cg_contents_t *contents,
                            GError **error)
{
    set_last_path(corpus, path);
    *contents = (cg_contents_t){0};
    /* Files named .ll or .bc are not tried as packs, which saves opening each twice. If one is a
     * pack after all, or a pack does not open, cg_unpack() handles it. */
    gboolean may_be_pack = !g_str_has_suffix(path, ".ll") && !g_str_has_suffix(path, ".bc");
    const cg_pack_t *pack = may_be_pack ? open_pack(corpus, path, G_MAXUINT64, NULL) : NULL;
    if (pack && cg_pack_count(pack)) {
        contents->pack = g_strdup(path);
        contents->count = cg_pack_count(pack);
        return TRUE;
    }
    struct collection collection = {.corpus = corpus};
    cg_sink_t sink = {collect, &collection,
                      .front_end = {corpus->front_end.compile ? compile : NULL, &collection}};
    gboolean done = cg_unpack(path, corpus->tools, sink, error) &&
                    finish_collection(&collection, path, contents, error);
    g_clear_pointer(&collection.first, cg_entry_free);
    g_clear_pointer(&collection.first_module, g_bytes_unref);
    g_clear_pointer(&collection.writer, cg_pack_writer_free);
    g_free(collection.pack);
    g_free(collection.read_error);
    return done;
}

gboolean cg_corpus_list(cg_corpus_t *corpus, const char *pack, guint64 first, guint64 count,
                        GPtrArray *entries, GError **error)
{
    g_autoptr(GError) problem = NULL;
    cg_pack_t *opened = open_pack(corpus, pack, first + count, &problem);
    if (problem && (problem->code == CG_ERROR_ENVIRONMENT || problem->code == CG_ERROR_FORMAT)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    if (problem)
        g_ptr_array_add(entries,
                        cg_entry_left_out(pack, cg_pack_reason(problem, CG_REASON_READ_ERROR),
                                          problem->message));
    for (guint64 index = first; opened && index < first + count; index++) {
        g_autoptr(GError) damage = NULL;
        cg_entry_t *entry = cg_pack_entry(opened, index, &damage);
        if (!entry) {
            g_autofree char *name = g_strdup_printf("%s/%" G_GUINT64_FORMAT, pack, index);
            entry = cg_entry_left_out(name, cg_pack_reason(damage, CG_REASON_READ_ERROR),
                                      damage->message);
        } else if (cg_reason_is_temporary(entry->reason) && !is_spooled(corpus, pack)) {
            /* No sweep can make up for what clang could not do at the time of the import. */
            entry->reason = CG_REASON_NOT_COMPILED;
        }
        g_ptr_array_add(entries, entry);
    }
    return TRUE;
}

struct search {
    const cg_entry_t *wanted;
    GBytes *found;
};

static gboolean keep_if_wanted(const cg_entry_t *entry, GBytes *module, gpointer data,
                               GError **error)
{
    struct search *search = data;
    if (!module)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", entry->name, entry->detail);
    if (!search->found && cg_hash_equal(&entry->hash, &search->wanted->hash))
        search->found = g_bytes_ref(module);
    return TRUE;
}

static GBytes *read_as_found(cg_corpus_t *corpus, const cg_entry_t *entry, GError **error)
{
    set_last_path(corpus, entry->name);
    struct search search = {.wanted = entry};
    if (*entry->pack) {
        cg_pack_t *pack = open_pack(corpus, entry->pack, entry->index + 1, error);
        g_autoptr(cg_entry_t) listed = pack ? cg_pack_entry(pack, entry->index, error) : NULL;
        if (!listed)
            return NULL;
        if (cg_hash_equal(&listed->hash, &entry->hash))
            return cg_pack_read(pack, entry->index, error);
    } else if (!cg_unpack(entry->name, corpus->tools, (cg_sink_t){keep_if_wanted, .data = &search},
                          error)) {
        g_clear_pointer(&search.found, g_bytes_unref);
        return NULL;
    }
    if (!search.found)
        cg_fail(error, CG_ERROR_INPUT, "%s has changed since it was listed", entry->name);
    return search.found;
}

GBytes *cg_corpus_read(cg_corpus_t *corpus, const cg_entry_t *entry, GError **error)
{
    if (entry->bytes)
        return g_bytes_ref(entry->bytes);
    g_autoptr(GBytes) module = read_as_found(corpus, entry, error);
    if (!module || cg_is_bitcode(module))
        return g_steal_pointer(&module);
    return cg_clean_text(module);
}
