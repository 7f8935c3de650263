/* report_fuzz.c - any text as a bug report, and the RUN: lines of what comes out. */
#include <stdint.h>
#include <string.h>

#include "worker/lib/ir/source.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/prose/report.h"

/* Matching happens inside GLib, where the fuzzer cannot see how near it came. So a byte from 0x80
 * up to this table's length stands for a whole piece of a report. */
static const char *const pieces[] = {
    "define void @f(i8 %a) {\n",
    "  ret void\n}\n",
    "@g = global [2 x i8] [",
    "declare void @h()\n",
    "target triple = \"avr\"\n",
    "\n```\n",
    "\n; RUN: ",
    "\n$ ",
    "llc ",
    "opt ",
    "llvm-as ",
    "not ",
    " -mtriple",
    " -passes=a<b>",
    " -o ",
    " a.ll",
    " %s",
    " %t",
    " | ",
    " 2>&1",
    "...\n",
    "<pre>",
    "<br>",
    "&lt;",
    "\nStack dump:\n",
    "0. Program arguments: /bin/",
    "\nLLVM ERROR: x\n",
    "\nUNREACHABLE executed at a.cpp:1!\n",
    "\n #1 0x12 llvm::f() a.cpp:1:1\n",
    "\nContent-Transfer-Encoding: quoted-printable\n",
    "=3D",
    "\\\n",
};

static void check_commands(const char *module)
{
    g_auto(GStrv) lines = g_strsplit(module, "\n", -1);
    g_autoptr(cg_script_t) script = cg_script_new();
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "; RUN:"))
            cg_script_add_line(script, *line + strlen("; RUN:"));
    }
    for (guint i = 0; i < script->commands->len; i++) {
        const cg_config_t *pipe = &g_array_index(script->commands, cg_config_t, i);
        for (const char *const *word = cg_stages_at(pipe->stages, 0)->argv + 1; *word; word++)
            g_assert_true(**word == '-' && !g_str_has_prefix(*word, "-o="));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++) {
        if (data[i] >= 0x80 && data[i] - 0x80U < G_N_ELEMENTS(pieces))
            g_string_append(text, pieces[data[i] - 0x80]);
        else
            g_string_append_c(text, (char)data[i]);
    }
    g_autoptr(GBytes) document = g_string_free_to_bytes(text);
    cg_module_flaw(document);
    g_autoptr(GPtrArray) modules = cg_report_modules("report.md", document);
    for (guint i = 0; i < modules->len; i++) {
        g_autofree char *module = g_strndup(g_bytes_get_data(modules->pdata[i], NULL),
                                            g_bytes_get_size(modules->pdata[i]));
        g_assert_true(*module);
        check_commands(module);
    }
    return 0;
}
