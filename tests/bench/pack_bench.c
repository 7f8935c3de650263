/* pack_bench.c - whether reading at random stays quick as a pack grows, in CPU time. */
#include <glib/gstdio.h>
#include <malloc.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/pack.h"

enum {
    SMALL = 10000,
    LARGE = 1000000,
    READS = 5000,
    RATIO_MAX = 2,
};

static gboolean fill(const char *path, guint count, GError **error)
{
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(path, CG_PACK_SCRATCH, error);
    for (guint i = 0; writer && i < count; i++) {
        GString *text = g_string_new(NULL);
        g_string_printf(text, "define i32 @f%u(i32 %%a) {\n  ret i32 %u\n}\n", i, i);
        g_autoptr(GBytes) module = g_string_free_to_bytes(text);
        g_autofree char *name = g_strdup_printf("queue/id:%07u", i);
        g_autoptr(cg_entry_t) entry = cg_entry_new(name);
        entry->hash = cg_hash_bytes(module);
        entry->size = g_bytes_get_size(module);
        if (!cg_pack_writer_add(writer, entry, module, NULL, error))
            return FALSE;
    }
    return writer && cg_pack_writer_commit(writer, error);
}

static double microseconds_since(clock_t start)
{
    return 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* Returns the microseconds of one read, or 0. */
static double measure(const char *path, guint count, GError **error)
{
    g_remove(path);
    if (!fill(path, count, error))
        return 0;
    malloc_trim(0); /* or the first allocation would pay for tidying up after the writer */
    clock_t start = clock();
    g_autoptr(cg_pack_t) pack = cg_pack_open(path, error);
    double opening = microseconds_since(start);
    if (!pack)
        return 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    start = clock();
    for (int i = 0; i < READS; i++) {
        g_autoptr(GBytes) module =
            cg_pack_read(pack, (guint64)g_rand_int_range(random, 0, (gint32)count), error);
        if (!module)
            return 0;
    }
    double reading = microseconds_since(start) / READS;
    printf("%7u modules: %.0f us to open, %.0f us a random read\n", count, opening, reading);
    return reading;
}

int main(void)
{
    g_set_prgname("pack_bench");
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("pack-XXXXXX", &path, &error);
    if (descriptor < 0)
        return cg_report_error(error);
    close(descriptor);
    double small = measure(path, SMALL, &error);
    double large = error ? 0 : measure(path, LARGE, &error);
    g_remove(path);
    if (error)
        return cg_report_error(error);
    printf("ratio %.2f (at most %d)\n", large / small, RATIO_MAX);
    return large > RATIO_MAX * small;
}
