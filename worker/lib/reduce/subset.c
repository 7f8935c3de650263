#include "worker/lib/reduce/subset.h"

/* Tries to leave out each run of LENGTH of the items in LEFT. It starts at the end, since in IR
 * later items depend on earlier ones. Returns whether any went. */
static gboolean leave_out_runs(GArray *left, gboolean *kept, guint length, cg_subset_test_t test,
                               gpointer data)
{
    guint before = left->len;
    for (guint end = before, first = 0; end > 0; end = first) {
        first = end - MIN(end, length);
        for (guint i = first; i < end; i++)
            kept[g_array_index(left, guint, i)] = FALSE;
        if (test(kept, data)) {
            g_array_remove_range(left, first, end - first);
            continue;
        }
        for (guint i = first; i < end; i++)
            kept[g_array_index(left, guint, i)] = TRUE;
    }
    return left->len < before;
}

void cg_subset_shrink(guint count, cg_subset_test_t test, gpointer data)
{
    g_autofree gboolean *kept = g_new(gboolean, count);
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(guint)); /* indices of kept items */
    for (guint i = 0; i < count; i++) {
        kept[i] = TRUE;
        g_array_append_val(left, i);
    }
    for (guint length = count / 2; length > 1; length = MIN(length, left->len) / 2)
        leave_out_runs(left, kept, length, test, data);
    while (leave_out_runs(left, kept, 1, test, data))
        continue;
}
