#include "worker/lib/reduce/subset.h"

struct subset {
    gboolean *kept;
    GArray *left; /* the indices of the kept items */
    cg_subset_test_t test;
    gpointer data;
};

static void mark(struct subset *subset, guint first, guint end, gboolean is_kept)
{
    for (guint i = first; i < end; i++)
        subset->kept[g_array_index(subset->left, guint, i)] = is_kept;
}

/* From the end, since in IR later items depend on earlier ones. */
static gboolean leave_out_runs(struct subset *subset, guint length)
{
    guint before = subset->left->len;
    for (guint end = before; end > 0;) {
        guint first = end - MIN(end, length);
        mark(subset, first, end, FALSE);
        if (subset->test(subset->kept, subset->data))
            g_array_remove_range(subset->left, first, end - first);
        else
            mark(subset, first, end, TRUE);
        end = first;
    }
    return subset->left->len < before;
}

void cg_subset_shrink(guint count, cg_subset_test_t test, gpointer data)
{
    g_autofree gboolean *kept = g_new(gboolean, count);
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < count; i++) {
        kept[i] = TRUE;
        g_array_append_val(left, i);
    }
    struct subset subset = {kept, left, test, data};
    for (guint length = count / 2; length > 1; length = MIN(length, left->len) / 2)
        leave_out_runs(&subset, length);
    while (leave_out_runs(&subset, 1))
        continue;
}
