/* html_chart.c - charts of counts, as inline SVG. */
#include <math.h>

#include "coordinator/lib/report/html.h"
#include "coordinator/lib/report/markup.h"

enum {
    WIDTH = 460,
    HEIGHT = 210,
    LEFT = 46,
    RIGHT = WIDTH - 26,
    TOP = 12,
    BOTTOM = HEIGHT - 40,
    STEPS_MAX = 4,
    BARS_MAX = 60,
    BAR_LABELS_MAX = 10,
    BAR_WIDTH_MAX = 44
};

/* From 0 to TOP, with a tick at each STEP. */
typedef struct {
    guint64 step, top;
} scale_t;

static double value_at(const cg_chart_t *chart, const cg_column_t *column, guint row)
{
    return cg_table_cell(column, chart->rows, row).number;
}

static scale_t scale_for(const cg_chart_t *chart, const cg_column_t *column, guint first)
{
    static const guint factors[] = {1, 2, 5};
    double most = 1;
    for (guint row = first; row < chart->rows->len; row++)
        most = MAX(most, value_at(chart, column, row));
    for (guint64 power = 1;; power *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
            guint64 step = power * factors[i];
            if (most <= (double)step * STEPS_MAX)
                return (scale_t){step, step * (guint64)ceil(most / (double)step)};
        }
    }
}

static double place(scale_t scale, double value, double from, double to)
{
    return from + (to - from) * value / (double)scale.top;
}

static void label(GString *out, double x, double y, const char *anchor, guint64 count)
{
    gboolean in_millions = count && count % 1000000 == 0;
    const char *text = cg_phrase_number(in_millions ? count / 1000000 : count);
    cg_markup(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s%s</text>", x, y, anchor, text,
              in_millions ? " M" : "");
}

static void tooltip(GString *out, const cg_chart_t *chart, guint row)
{
    const char *x = cg_cell_text(cg_table_cell(&chart->x, chart->rows, row));
    const char *y = cg_cell_text(cg_table_cell(&chart->y, chart->rows, row));
    cg_markup(out, "<title>%s: %s, %s: %s</title>", chart->x.heading, x, chart->y.heading, y);
}

static void draw_bars(GString *out, const cg_chart_t *chart, guint first, scale_t up)
{
    guint count = chart->rows->len - first;
    guint labelled = (count + BAR_LABELS_MAX - 1) / BAR_LABELS_MAX;
    double slot = (RIGHT - LEFT) / (double)count;
    double width = MIN(0.7 * slot, BAR_WIDTH_MAX);
    for (guint i = 0; i < count; i++) {
        double x = LEFT + slot * ((double)i + 0.5);
        double y = place(up, value_at(chart, &chart->y, first + i), BOTTOM, TOP);
        cg_markup(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">", x - width / 2,
                  y, width, BOTTOM - y);
        tooltip(out, chart, first + i);
        g_string_append(out, "</rect>");
        if ((count - 1 - i) % labelled == 0)
            label(out, x, BOTTOM + 16, "middle", (guint64)value_at(chart, &chart->x, first + i));
    }
}

static void draw_line(GString *out, const cg_chart_t *chart, scale_t up)
{
    scale_t across = scale_for(chart, &chart->x, 0);
    for (guint64 tick = 0; tick <= across.top; tick += across.step)
        label(out, place(across, (double)tick, LEFT, RIGHT), BOTTOM + 16, "middle", tick);
    double x = 0;
    double y = 0;
    g_string_append(out, "<polyline points=\"");
    for (guint row = 0; row < chart->rows->len; row++) {
        x = place(across, value_at(chart, &chart->x, row), LEFT, RIGHT);
        y = place(up, value_at(chart, &chart->y, row), BOTTOM, TOP);
        cg_markup(out, "%.1f,%.1f ", x, y);
    }
    cg_markup(out, "\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\">", x, y);
    tooltip(out, chart, chart->rows->len - 1);
    g_string_append(out, "</circle>");
}

void cg_html_chart(GString *out, const cg_chart_t *chart)
{
    guint count = chart->rows->len;
    guint first = chart->bars && count > BARS_MAX ? count - BARS_MAX : 0;
    scale_t up = scale_for(chart, &chart->y, first);
    cg_markup(out,
              "<figure><figcaption>%s</figcaption>\n"
              "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
              chart->title, WIDTH, HEIGHT, chart->title);
    for (guint64 tick = 0; tick <= up.top; tick += up.step) {
        double y = place(up, (double)tick, BOTTOM, TOP);
        cg_markup(out, "<path d=\"M%d %.1fH%d\"/>", LEFT, y, RIGHT);
        label(out, LEFT - 6, y + 4, "end", tick);
    }
    if (chart->bars)
        draw_bars(out, chart, first, up);
    else
        draw_line(out, chart, up);
    cg_markup(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text></svg></figure>\n",
              (LEFT + RIGHT) / 2, HEIGHT - 6, chart->x.heading);
}
