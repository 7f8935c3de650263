/* Each way in which a crash is disguised when it is pasted, in several forms. */
#include <string.h>

#include "worker/lib/crash/pasted.h"
#include "worker/lib/crash/signature.h"

#define WORDS "Cannot select: t4: v4i32 = mulhs t2, t3"
#define MESSAGE "LLVM ERROR: " WORDS "\n"
#define DUMP                                                                                       \
    "PLEASE submit a bug report to https://example.org/ and include the crash backtrace.\n"        \
    "Stack dump:\n0.\tProgram arguments: llc -O1 a.ll\n"                                           \
    "1.\tRunning pass 'ARM Instruction Selection' on function '@f'\n"
#define FRAMES                                                                                     \
    " #0 0x00001010 llvm::Sinker::sink(int) (/b/llc+0x1010)\n"                                     \
    " #1 0x00002020 llvm::Sinker::visit() (/b/llc+0x2020)\n"
#define ASSERTION                                                                                  \
    "llc: /s/Sink.cpp:4: void llvm::Sinker::sink(int): Assertion `a && \"b\"' failed.\n"
#define BROKEN                                                                                     \
    "Instruction does not dominate all uses!\n  %a = add i8 %b, 1\n"                               \
    "LLVM ERROR: Broken module found, compilation aborted!\n"
#define GDB_STOP "Program received signal SIGSEGV, Segmentation fault.\n"
#define GDB_TRACE                                                                                  \
    "#0  0x1010 in llvm::Sinker::sink (n=1) at S.cpp:4\n#1  0x2020 in llvm::Sinker::visit () at "  \
    "S.cpp:9\n"
#define LLDB_TOP "frame #0: 0x1010 llc`llvm::Sinker::sink(int) at S.cpp:4:1\n"
#define FENCED(text) "```\n" text "```\n"

static char *summary_of(const char *text)
{
    g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < crashes->len; i++) {
        const cg_signature_t *crash = crashes->pdata[i];
        g_string_append_printf(all, "%s %s [%s]\n", crash->id, crash->title, crash->pass);
    }
    return g_string_free(all, FALSE);
}

static void assert_same_crashes(const char *pasted, const char *bare)
{
    g_test_message("%s", pasted);
    g_autofree char *actual = summary_of(pasted);
    g_autofree char *expected = summary_of(bare);
    g_assert_cmpstr(actual, ==, expected);
}

/* In FORMAT, each "0" stands for any digit, and "L" for a level of logging. */
static void append_prefix(GString *out, const char *format, GRand *random)
{
    static const char *const levels[] = {"INFO ", "ERROR", "debug"};
    for (; *format; format++) {
        if (*format == 'L')
            g_string_append(out, levels[g_rand_int_range(random, 0, G_N_ELEMENTS(levels))]);
        else
            g_string_append_c(out,
                              *format == '0' ? (char)g_rand_int_range(random, '0', ':') : *format);
    }
}

static void test_any_shared_prefix(void)
{
    static const char *const formats[] = {
        "00:00.00 ",
        "#00 0.000 ",
        "[L] ",
        "Dec 00 00:00:00 box make[000]: ",
        "build\tRun tests\t2000-00-00T00:00:00.0000000Z ",
        "  cargo:warning=",
        "remote: ",
        "web_0  | ",
        "E   ",
        "npm ERR! ",
        "[ 00.000000] ",
        "0: ",
        "// ",
        "llvm-00> ",
        "      ",
        "E0000 00:00:00.000000 000 run.cc:00] ",
        "(pid=000) \xe2\x94\x82 ",
        "[00:00:00] [L] out: ",
    };
    static const char *const crashes[] = {MESSAGE "In function: f\n" DUMP FRAMES, DUMP FRAMES,
                                          ASSERTION DUMP FRAMES, "$ opt -p licm a.ll\n" BROKEN,
                                          MESSAGE DUMP "\n" ASSERTION DUMP FRAMES};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats) * G_N_ELEMENTS(crashes); i++) {
        const char *crash = crashes[i % G_N_ELEMENTS(crashes)];
        g_auto(GStrv) lines = g_strsplit(crash, "\n", -1);
        g_autoptr(GString) log = g_string_new("The log ends with\n");
        for (char **line = lines; *line; line++) {
            append_prefix(log, formats[i / G_N_ELEMENTS(crashes)], random);
            g_string_append_printf(log, "%s\n", *line);
        }
        assert_same_crashes(log->str, crash);
    }
}

static void test_wrappers(void)
{
    static const char *const pairs[][2] = {
        {"  LINK : LLVM error : " WORDS "\n" DUMP, MESSAGE DUMP},
        {"ERROR: LoadError: LLVM error: " WORDS "\nStacktrace:\n", MESSAGE},
        {"ld.lld: error: LLVM ERROR: " WORDS "\n" ASSERTION, MESSAGE ASSERTION},
        {"1>CL : fatal error : error in backend: ran out [C:\\w\\a.vcxproj]\n",
         "LLVM ERROR: ran out"},
        {"<unknown>:0: error: fatal error encountered during compilation; please submit a bug "
         "report\n<unknown>:0: note: " WORDS "\n" DUMP,
         MESSAGE DUMP},
        {"LLVM ERROR: Cannot select: intrinsic <<INTERNAL ERROR: bad index>>.arm.hint\n",
         "LLVM ERROR: Cannot select: intrinsic %llvm.arm.hint\n"},
        {"/usr/bin/ld.lld-19: error: ran out of registers during register allocation\n",
         "error: ran out of registers during register allocation\n"},
        {"ld.lld: error: undefined symbol: f\ncollect2: error: ld returned 1 exit status\n", ""},
        {".\\llc : LLVM ERROR: Cannot select: t4: \nv4i32 = mul\nhs t2, t3\nIn Zeile:1 Zeichen:1\n"
         "+ .\\llc a.ll\n+ ~~~~\n    + CategoryInfo : NotSpecified: (LLVM ERROR: Can...:String) \n"
         "   [], RemoteException\n    + FullyQualifiedErrorId : NativeCommandError\n \n" DUMP,
         MESSAGE DUMP},
        {"[7] signal 11 (1): Segmentation fault\nin expression starting at REPL[1]:1\n"
         "_ZN4llvm6Sinker4sinkEi at /j/libLLVM.so (unknown line)\nunknown function (ip: 0x7f)\n"
         "_ZN4llvm6Sinker5visitEv at /j/libLLVM.so (unknown line)\nAllocations: 1\n",
         FRAMES},
        {MESSAGE
         "\nsignal (6): Aborted\nin expression starting at none:0\n"
         "abort at /lib/libc.so.6 (unknown line)\n_ZN4llvm1fEv at /j/libLLVM.so (unknown line)\n",
         MESSAGE},
        {"signal (11): Segmentation fault\njl_gc_collect at /j/gc.c:1\n", ""},
        {"I get an LLVM error: it is about some vector.\n", ""},
        {"It says `LLVM ERROR: ran out` and stops.\n", "LLVM ERROR: ran out"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_same_crashes(pairs[i][0], pairs[i][1]);
}

static void test_one_crash_repeated(void)
{
    static const char *const pairs[][2] = {
        {"LLVM ERROR: Cannot select: t4: v4...\n\nSince today:\n" MESSAGE, MESSAGE},
        {"Title: " MESSAGE FENCED(MESSAGE), MESSAGE},
        {"Segmentation fault\n" FENCED(MESSAGE DUMP), MESSAGE DUMP},
        {FENCED(MESSAGE) "Stack dump:\n" FENCED(DUMP), MESSAGE DUMP},
        {"### Stack dump:\n\n" FENCED("$ llc a.ll\n" MESSAGE DUMP), MESSAGE DUMP},
        {FENCED(ASSERTION DUMP) "In full:\n" FENCED(ASSERTION DUMP FRAMES), ASSERTION DUMP FRAMES},
        {"Process 1 stopped\n  " LLDB_TOP "(lldb) bt\n* " LLDB_TOP
         "  frame #1: 0x2020 llc`llvm::Sinker::visit() at S.cpp:9:1\n",
         FRAMES},
        {GDB_STOP "(gdb) bt\n" GDB_TRACE "(gdb) bt full\n" GDB_TRACE, FRAMES},
        {DUMP FRAMES "$ gdb --args llc -O1 a.ll\n(gdb) run\n" GDB_STOP GDB_TRACE, DUMP FRAMES},
        {ASSERTION DUMP "(gdb) r\n" ASSERTION GDB_STOP GDB_TRACE, ASSERTION DUMP},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_same_crashes(pairs[i][0], pairs[i][1]);
}

static void test_two_crashes_stay_two(void)
{
    static const char *const texts[] = {
        MESSAGE MESSAGE,
        FENCED(MESSAGE DUMP MESSAGE DUMP),
        "LLVM ERROR: another\n" FENCED(MESSAGE),
        FENCED(MESSAGE) FENCED(ASSERTION),
        "(gdb) run\n" GDB_STOP GDB_TRACE "(gdb) run b.ll\n" MESSAGE GDB_STOP GDB_TRACE,
        MESSAGE DUMP FRAMES GDB_STOP "#0  0x1 in llvm::Other::f () at O.cpp:1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_test_message("%s", texts[i]);
        g_autoptr(GPtrArray) crashes = cg_signatures_in(texts[i]);
        g_assert_cmpuint(crashes->len, ==, 2);
    }
}

static void test_commands(void)
{
    /* A "$" before the command says that it was typed. */
    static const char *const pairs[][2] = {
        {"\xe2\x9e\x9c  w git:(main) \xe2\x9c\x97 clang++-19 -c a.cc -O2",
         "$clang++-19 -c a.cc -O2"},
        {"(venv) [me@box w]$ llc -limit 4 crash", "$llc -limit 4 crash"},
        {"PS C:\\w> .\\llc.exe -O1 a.ll", "$.\\llc.exe -O1 a.ll"},
        {"\xce\xbb time opt -passes='default<O2>' <a.ll | llc",
         "$opt -passes='default<O2>' <a.ll | llc"},
        {": 'RUN: at line 2';   /b/bin/llc < /t/a.ll -O0 | /b/bin/FileCheck /t/a.ll",
         "$/b/bin/llc < /t/a.ll -O0 | /b/bin/FileCheck /t/a.ll"},
        {"# executed command: not --crash /b/llc -mcpu=x", "$/b/llc -mcpu=x"},
        {"$ \"c:\\b\\llc.exe\" \"-O1\"", "$\"c:\\b\\llc.exe\" \"-O1\""},
        {"`llc -O1` dies for me, and a debugger says why", "llc -O1"},
        {"llc -mtriple avr crashes on this", "llc -mtriple avr"},
        {"# llc -global-isel is broken", "llc -global-isel"},
        {"It isn't 'llc -O1' that's slow", "llc -O1"},
        {"I built clang. Passing `-O1` and `-mcpu=x` to llc shows it.", "llc -O1 -mcpu=x"},
        {"It hangs with -passes=gvn, sadly", "opt -passes=gvn"},
        {"clang -O2 and `llc -O1` both fail", "llc -O1"},
        {"llc crashes here, -O0 is fine", ""},
        {"llc is fine but not with -O0", ""},
        {"opt crashes in a build with -DLLVM_ENABLE_ASSERTIONS=ON", ""},
        {"llc: error: unknown option given -foo", ""},
        {"$ ninja -j8 llc", ""},
        {"$ llc --version", ""},
        {"ls /opt -l", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        gboolean is_typed = FALSE;
        g_autofree char *command = cg_command_in_line(pairs[i][0], &is_typed);
        g_autofree char *shown = g_strconcat(is_typed ? "$" : "", command, NULL);
        g_assert_cmpstr(shown, ==, pairs[i][1]);
    }
}

static void test_identity_from_all_that_is_offered(void)
{
    static const char *const pairs[][2] = {
        {DUMP "Exception Code: 0x80000003\n",
         "[ARM] Exception 0x80000003 in Instruction Selection"},
        {DUMP "Exception Code: 0xC0000005\n", "[ARM] Crash in Instruction Selection"},
        {"Exception Code: 0xC000001D\n" FRAMES, "Crash in Sinker::sink"},
        {"$ opt '-passes=loop-mssa(licm<allowspeculation>),verify' a.ll\n" BROKEN,
         "Broken IR: Instruction does not dominate all uses after licm"},
        {"$ opt -passes=licm,gvn a.ll\n" BROKEN,
         "Broken IR: Instruction does not dominate all uses"},
        {"$ opt -passes='default<O2>' a.ll\n" BROKEN,
         "Broken IR: Instruction does not dominate all uses"},
        {"$ llc -run-pass=machine-cp a.mir\nSegmentation fault\n", "Crash in machine-cp"},
        {"LLVM ERROR: Cannot select: intrinsic %llvm.amdgcn.s.sleep",
         "[AMDGPU] Cannot select intrinsic llvm.amdgcn.s.sleep"},
        {"LLVM ERROR: Cannot select: t1: i32 = PPCISD::MFVSR t0",
         "[PowerPC] Cannot select PPCISD::MFVSR"},
        {"`llc -mtriple=x86_64` is fine.\n" MESSAGE
         "Stack dump:\n0.\tRunning pass 'ARM Instruction Selection' on function '@f'\n",
         "[ARM] Cannot select mulhs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(GPtrArray) crashes = cg_signatures_in(pairs[i][0]);
        g_assert_cmpuint(crashes->len, ==, 1);
        g_assert_cmpstr(((cg_signature_t *)crashes->pdata[0])->title, ==, pairs[i][1]);
    }
}

static void test_operation_line_only_adds_to_a_message(void)
{
#define VAGUE "LLVM ERROR: Do not know how to split the result of this operator!\n"
    g_autoptr(cg_signature_t) release = cg_signature_of(VAGUE, "arm");
    g_autoptr(cg_signature_t) one = cg_signature_of("Split #0: t1: v8i8 = abds t2\n" VAGUE, "arm");
    g_autoptr(cg_signature_t) other =
        cg_signature_of("Split #0: t1: v8i8 = ctlz t2\n" VAGUE, "arm");
    g_assert_true(cg_signature_same_failure(release, one));
    g_assert_false(cg_signature_same_failure(one, other));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/pasted/prefix", test_any_shared_prefix);
    g_test_add_func("/pasted/wrappers", test_wrappers);
    g_test_add_func("/pasted/repeated", test_one_crash_repeated);
    g_test_add_func("/pasted/two", test_two_crashes_stay_two);
    g_test_add_func("/pasted/commands", test_commands);
    g_test_add_func("/pasted/identity", test_identity_from_all_that_is_offered);
    g_test_add_func("/pasted/operation", test_operation_line_only_adds_to_a_message);
    return g_test_run();
}
