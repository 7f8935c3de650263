/* One failure has one id, however a release or a pass manager words it. */
#include <string.h>

#include "worker/lib/crash/signature.h"

static void assert_one_failure(const char *text, const char *other, const char *backend)
{
    g_autoptr(cg_signature_t) a = cg_signature_of(text, backend);
    g_autoptr(cg_signature_t) b = cg_signature_of(other, backend);
    if (!g_str_equal(a->id, b->id) || a->verdict != b->verdict)
        g_test_message("'%s' and '%s' differ", a->title, b->title);
    g_assert_cmpstr(a->id, ==, b->id);
    g_assert_cmpint(a->verdict, ==, b->verdict);
    g_assert_cmpint(a->opaque, ==, b->opaque);
    g_assert_cmpstr(a->pass, ==, b->pass);
    g_assert_cmpint(g_ascii_strcasecmp(a->title, b->title), ==, 0);
}

/* The words before any colon are LLVM's prose. Returns whether TEXT has a message. */
static gboolean check_other_cases(const char *text, const char *backend)
{
    g_autoptr(cg_signature_t) signature = cg_signature_of(text, backend);
    g_autofree char *other = g_strdup(text);
    char *prose = *signature->normalised ? strstr(other, signature->message) : NULL;
    if (!prose || cg_outcome_is_limit(signature->outcome))
        return FALSE;
    for (size_t i = 0; i < strcspn(signature->message, ":"); i++)
        prose[i] = g_ascii_tolower(prose[i]);
    assert_one_failure(text, other, backend);
    *prose = g_ascii_toupper(*prose);
    assert_one_failure(text, other, backend);
    return TRUE;
}

static void test_real_failures(gconstpointer file)
{
    g_autofree char *path = g_build_filename(CG_SOURCE_DIR, "tests/fixtures/crashes", file, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) records = g_strsplit(text, "\n=== ", -1);
    guint checked = 0;
    for (char **record = records + 1; *record; record++) {
        g_auto(GStrv) lines = g_strsplit(*record, "\n", 3);
        g_auto(GStrv) label = g_strsplit(lines[0], " ", 4);
        checked += check_other_cases(lines[2], label[2]);
    }
    g_assert_cmpuint(checked, >, g_strv_length(records) / 2);
}

static void test_assertion(void)
{
    g_autoptr(cg_signature_t) upper =
        cg_signature_of("llc: A.cpp:1: void a(): Assertion `N && \"Bad node\"' failed.", "x86");
    g_autoptr(cg_signature_t) lower =
        cg_signature_of("llc: A.cpp:1: void a(): Assertion `N && \"bad node\"' failed.", "x86");
    g_autoptr(cg_signature_t) other_variable =
        cg_signature_of("llc: A.cpp:1: void a(): Assertion `n && \"Bad node\"' failed.", "x86");
    g_assert_cmpstr(upper->id, ==, lower->id);
    g_assert_cmpstr(upper->id, !=, other_variable->id);
}

static void test_legacy_passes_under_the_common_driver(void)
{
    static const char crash[] =
        "Stack dump:\n"
        "0.\tRunning pass 'RegBankSelect' on function '@f'\n"
        " #0 0x1000 llvm::RegBankSelect::assignInstr(llvm::MachineInstr&) (libLLVM.so+0x1000)\n"
        " #1 0x2000 llvm::legacy::PassManagerImpl::run(llvm::Module&) (libLLVM.so+0x2000)\n";
    g_autofree char *driven = g_strconcat(
        crash, " #2 0x3000 llvm::runCodeGenPipeline(llvm::Module&) (libLLVM.so+0x3000)\n", NULL);
    assert_one_failure(crash, driven, "mips");
}

static void test_other_words(void)
{
    static const char *const pairs[][2] = {
        {"LLVM ERROR: Error while trying to spill A14 from class AR: Cannot scavenge register",
         "LLVM ERROR: Error while trying to spill A7 from class AR: Cannot scavenge register"},
        {"error: no libcall available for fmaximum",
         "error: no libcall available for fmaximum with type f128"},
        {"error: couldn't allocate output register for constraint 'x'",
         "error: could not allocate output register for constraint 'x'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(cg_signature_t) older = cg_signature_of(pairs[i][0], "xtensa");
        g_autoptr(cg_signature_t) newer = cg_signature_of(pairs[i][1], "xtensa");
        g_assert_cmpstr(older->id, ==, newer->id);
    }
}

#define LEGACY(pass)                                                                               \
    "Stack dump:\n1.\tRunning pass 'Function Pass Manager' on module 'a.ll'.\n"                    \
    "2.\tRunning pass '" pass "' on function '@f'\n"
#define PASSES "machine-function(lanai-isel,finalize-isel,greedy<all>,prolog-epilog)"
#define NEW                                                                                        \
    "Stack dump:\n1.\tRunning pass \"function(" PASSES ")\" on module \"a.ll\"\n"                  \
    "2.\tRunning pass \"" PASSES "\" on function \"f\"\n"
#define FRAME(number, name) " #" #number " 0x00007f0000001000 " name "() (libLLVM.so+0x1000)\n"
#define WEIGHING                                                                                   \
    FRAME(0, "llvm::VirtRegAuxInfo::isRematerializable")                                           \
    FRAME(1, "llvm::VirtRegAuxInfo::weightCalcHelper")
#define COMPLAINT "*** Bad machine code: Reading virtual register without a def ***\n"
#define AFTER(pass)                                                                                \
    "# Broken machine function found after pass \"" pass "\", compilation aborted!\n"
#define TRUNCATION "trunc source and destination must both be a vector or neither\n"

static void test_pass_managers(void)
{
    static const char *const pairs[][2] = {
        {LEGACY("Greedy Register Allocator") WEIGHING,
         NEW WEIGHING FRAME(2, "RAGreedyPass::run")
             FRAME(3, "llvm::PassManager<llvm::MachineFunction>::run")},
        {"# After Instruction Selection\n" COMPLAINT LEGACY("Verify generated machine code"),
         AFTER("SelectionDAGISelPass") COMPLAINT NEW},
        {"# After Instruction Selection\n" COMPLAINT, AFTER("FinalizeISelPass") COMPLAINT NEW},
        {"# After Control Flow Optimizer\n" COMPLAINT, AFTER("BranchFolderPass") COMPLAINT NEW},
        {TRUNCATION "LLVM ERROR: Broken function found\n" LEGACY("Module Verifier"),
         TRUNCATION "LLVM ERROR: Broken function found after pass \"AtomicExpandPass\"\n" NEW},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_one_failure(pairs[i][0], pairs[i][1], "lanai");
}

static void test_renamed_class(void)
{
    g_autoptr(cg_signature_t) older = cg_signature_of(
        LEGACY("RegBankSelect") FRAME(0, "llvm::RegBankSelect::assignInstr"), "mips");
    g_autoptr(cg_signature_t) newer = cg_signature_of(
        LEGACY("RegBankSelect") FRAME(0, "llvm::RegBankSelectImpl::assignInstr"), "mips");
    g_assert_cmpstr(older->id, ==, newer->id);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/wording/case/tuning", "tuning.txt", test_real_failures);
    g_test_add_data_func("/wording/case/held-out", "held-out.txt", test_real_failures);
    g_test_add_func("/wording/common-driver", test_legacy_passes_under_the_common_driver);
    g_test_add_func("/wording/case/assertion", test_assertion);
    g_test_add_func("/wording/other-words", test_other_words);
    g_test_add_func("/wording/pass-managers", test_pass_managers);
    g_test_add_func("/wording/renamed-class", test_renamed_class);
    return g_test_run();
}
