#include <math.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/record.h"

typedef enum {
    RED,
    GREEN
} colour_t;

typedef struct {
    guint32 x;
    char *label;
} point_t;

typedef struct {
    gboolean is_closed;
    guint64 count, key;
    double area;
    const char *name;
    json_t *extra;
    GPtrArray *tags;
    colour_t colour;
    point_t centre;
    GArray *points, *numbers;
} shape_t;

static const char *const colours[] = {"red", "green", NULL};
static CG_DEFINE_RECORD(point, "a point", CG_FIELD(point_t, x), CG_OPTIONAL(point_t, label));
static CG_DEFINE_RECORD(shape, "a shape", CG_NAMED("closed", shape_t, is_closed, FALSE),
                        CG_FIELD(shape_t, count), CG_HEX(shape_t, key, FALSE),
                        CG_OPTIONAL(shape_t, area), CG_OPTIONAL(shape_t, name),
                        CG_OPTIONAL(shape_t, extra), CG_OPTIONAL(shape_t, tags),
                        CG_ENUM(shape_t, colour, colours, TRUE),
                        CG_NESTED(shape_t, centre, &point_record, FALSE),
                        CG_LIST(shape_t, points, &point_record, TRUE),
                        CG_LIST(shape_t, numbers, NULL, TRUE));

static const char full[] =
    "{\"closed\":true,\"count\":5000000000,\"key\":\"ffffffffffffffff\",\"area\":1.5,\"name\":"
    "\"n\","
    "\"extra\":[1],\"tags\":[\"a\",\"b\"],\"colour\":\"green\",\"centre\":{\"x\":1,\"label\":\"\"},"
    "\"points\":[{\"x\":2},{\"x\":3,\"label\":\"l\"}],\"numbers\":[4,4294967295]}";
static const char least[] =
    "{\"closed\":false,\"count\":0,\"key\":\"0000000000000000\",\"centre\":{\"x\":0}}";

static void test_round_trip(void)
{
    for (const char *const *text = (const char *[]){full, least, NULL}; *text; text++) {
        g_autoptr(json_t) object = json_loads(*text, 0, NULL);
        shape_t shape;
        g_assert_true(cg_record_from_json(&shape_record, object, &shape, NULL));
        g_assert_cmpstr(shape.name, ==, *text == full ? "n" : "");
        g_assert_cmpuint(shape.points->len, ==, *text == full ? 2 : 0);
        g_autoptr(json_t) again = cg_record_to_json(&shape_record, &shape);
        g_assert_true(json_equal(object, again));
        cg_record_clear(&shape_record, &shape);
    }
}

static void test_damage_is_named(void)
{
    static const struct {
        const char *member, *value, *message;
    } cases[] = {
        {"count", NULL, "\"count\" is missing"},
        {"count", "\"5\"", "\"count\" is wrong"},
        {"closed", "1", "\"closed\" is wrong"},
        {"key", "\"xyz\"", "\"key\" is wrong"},
        {"name", "1", "\"name\" is wrong"},
        {"tags", "[\"a\",2]", "\"tags\" is wrong"},
        {"colour", "\"blue\"", "\"colour\" is wrong"},
        {"centre", "3", "a point is damaged: it is no JSON object"},
        {"points", "[{\"x\":1,\"label\":\"l\"},{\"x\":-1}]", "a point is damaged: \"x\" is wrong"},
        {"numbers", "[4294967296]", "\"numbers\" is wrong"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) object = json_loads(full, 0, NULL);
        json_object_del(object, cases[i].member);
        if (cases[i].value)
            json_object_set_new(object, cases[i].member,
                                json_loads(cases[i].value, JSON_DECODE_ANY, NULL));
        g_autoptr(GError) error = NULL;
        shape_t shape;
        g_assert_false(cg_record_from_json(&shape_record, object, &shape, &error));
        g_assert_error(error, CG_ERROR, CG_ERROR_FORMAT);
        g_assert_nonnull(strstr(error->message, cases[i].message));
        cg_record_clear(&shape_record, &shape);
    }
}

typedef struct {
    point_t point;
    const char *name;
    GPtrArray *tags;
    double share;
    guint32 low, high;
} label_t;

static CG_DEFINE_RECORD(label, "a label", CG_INLINE(label_t, point, &point_record),
                        CG_NULLABLE("name", label_t, name), CG_NULLABLE("tags", label_t, tags),
                        CG_NULLABLE("share", label_t, share), CG_FIELDS(label_t, low, high));

static void test_nulls_and_inlining(void)
{
    g_autoptr(json_t) object = json_loads(
        "{\"x\":1,\"name\":null,\"tags\":[null,\"a\"],\"share\":null,\"low\":2,\"high\":3}", 0,
        NULL);
    label_t label;
    g_assert_true(cg_record_from_json(&label_record, object, &label, NULL));
    g_assert_cmpuint(label.point.x, ==, 1);
    g_assert_cmpstr(label.tags->pdata[0], ==, "");
    label.share = NAN;
    g_autoptr(json_t) again = cg_record_to_json(&label_record, &label);
    g_assert_true(json_equal(object, again));
    cg_record_clear(&label_record, &label);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/record/round trip", test_round_trip);
    g_test_add_func("/record/damage is named", test_damage_is_named);
    g_test_add_func("/record/nulls and inlining", test_nulls_and_inlining);
    return g_test_run();
}
