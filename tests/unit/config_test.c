#include "proto/model/config.h"

#include "proto/base/error.h"
#include "proto/base/text.h"

static gboolean read_config(const char *text, cg_config_t *config, GError **error)
{
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    return cg_record_from_json(&cg_config_record, object, config, error);
}

/* A configuration's JSON is its key in Redis, so reading and writing must not change a byte. */
static void test_stored_forms(void)
{
    static const struct {
        const char *key, *command;
        gboolean suits_runner, generates_code;
    } examples[] = {
        {"{\"isel\":\"fast\",\"opt\":\"0\",\"triple\":\"avr\",\"unmask\":3,\"verify\":true}",
         "llc -mtriple=avr -O0 -fast-isel -verify-machineinstrs -filetype=obj", TRUE, TRUE},
        {"{\"passes\":\"default<O2>\",\"triple\":\"avr\"}",
         "opt -mtriple=avr '-passes=default<O2>'", TRUE, FALSE},
        {"{\"raw\":true,\"written\":\"opt '-a=x | y' | llc -O1\"}", "opt '-a=x | y' | llc -O1",
         FALSE, TRUE},
        {"{\"written\":\"opt -instcombine\"}", "opt -instcombine", FALSE, FALSE},
        {"{\"opt\":\"3\",\"stages\":\"opt -O2 | llc -x\",\"triple\":\"avr\"}",
         "opt -mtriple=avr -O2 | llc -mtriple=avr -O3 -filetype=obj -x", FALSE, TRUE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        cg_config_t config;
        g_assert_true(read_config(examples[i].key, &config, NULL));
        g_autofree char *key = cg_config_key(&config);
        g_autofree char *command = cg_stages_to_shell(cg_config_stages(&config), "", "");
        g_assert_cmpstr(key, ==, examples[i].key);
        g_assert_cmpstr(command, ==, examples[i].command);
        g_assert_cmpint(cg_config_suits_runner(&config), ==, examples[i].suits_runner);
        g_assert_cmpint(cg_config_generates_code(&config), ==, examples[i].generates_code);
    }
}

static void test_damage(void)
{
    const char *const *damaged = CG_WORDS("{\"written\":\"rm -r x\"}", "{\"written\":\"opt | sh\"}",
                                          "{\"written\":\"opt |\"}", "{\"written\":\"llc '\"}",
                                          "{\"written\":1}", "{\"isel\":\"other\"}");
    for (; *damaged; damaged++) {
        cg_config_t config;
        g_autoptr(GError) error = NULL;
        g_assert_false(read_config(*damaged, &config, &error));
        g_assert_error(error, CG_ERROR, CG_ERROR_FORMAT);
    }
}

static void test_stages_are_interned(void)
{
    const cg_stage_t *opt = cg_stage(NULL, CG_WORDS("opt", "-O2"));
    g_assert_true(cg_stage(opt, CG_WORDS("llc")) == cg_stages_from_shell("opt -O2 | llc"));
    g_assert_true(cg_stage(opt, CG_WORDS("llc")) != cg_stage_bare(CG_TOOL_LLC));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/stored-forms", test_stored_forms);
    g_test_add_func("/config/damage", test_damage);
    g_test_add_func("/config/interned", test_stages_are_interned);
    return g_test_run();
}
