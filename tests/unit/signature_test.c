/* The text of a job that has just failed. */
#include "worker/lib/crash/signature.h"

#define DUMP(pass) "Stack dump:\n0.\tRunning pass '" pass "' on function '@f'\n"
#define FRAME(name, offset) " #1 0x7f0000000" offset " " name " (/lib/libLLVM.so+0x" offset ")\n"
#define UNNAMED(offset) " #1 0x7f0000000" offset " (/lib/libLLVM.so+0x" offset ")\n"
#define LIBC " #1 0x7f1000000050 (/lib/libc.so.6+0x50)\n"
#define PASS_MANAGER FRAME("llvm::FPPassManager::runOnFunction(llvm::Function&)", "504")
#define SIX_ARGUMENTS(function)                                                                    \
    "error: <unknown>:0:0: in function " function " i64 (i64): stack arguments are not "           \
    "supported\n"
#define UNKNOWN_CPU "'x86-64' is not a recognized processor for this target (ignoring processor)\n"
#define SOFTEN "LLVM ERROR: Do not know how to soften the result of this operator!\n"
#define BAD_CODE(pass)                                                                             \
    "# After " pass "\n*** Bad machine code: Using an undefined physical register ***\n"           \
    "LLVM ERROR: Found 2 machine code errors.\n" DUMP("Verify generated machine code")
#define NOT_A_REGISTER                                                                             \
    "llc: /src/include/llvm/CodeGen/MachineOperand.h:9: llvm::Register "                           \
    "llvm::MachineOperand::getReg() const: Assertion `isReg()' failed.\n"
#define IN_SHARED_CALLER                                                                           \
    DUMP("P") FRAME("llvm::MachineOperand::getReg() const", "001") FRAME("llvm::P::run()", "002")
#define PROMOTE(node)                                                                              \
    "PromoteIntegerResult #0: t5: " node " TargetConstant:i64<9>, t2\n\n"                          \
    "Do not know how to promote this operator!\n"                                                  \
    "UNREACHABLE executed at /src/lib/CodeGen/SelectionDAG/LegalizeIntegerTypes.cpp:57!\n"
#define SPLIT(node)                                                                                \
    "SplitVectorResult #0: t5: " node " TargetConstant:i64<9>, t2\n\n"                             \
    "LLVM ERROR: Do not know how to split the result of this operator!\n"

typedef struct {
    const char *backend, *text;
} job_t;

static const struct {
    job_t job;
    cg_outcome_t outcome;
    cg_verdict_t verdict;
    const char *title;
} meanings[] = {
    {{"x86", "llc: error: llc: a.ll:1:1: error: expected top-level entity\n"},
     CG_INVALID,
     CG_VERDICT_INVALID,
     "expected top-level entity"},
    {{"x86", "opt-19: a.ll: error: input module is broken!\n"},
     CG_INVALID,
     CG_VERDICT_INVALID,
     "input module is broken"},
    {{"x86",
      "llc: Unknown command line argument '-zz'.  Try: 'llc --help'\n" CG_ENDED_BY_STATUS "1"},
     CG_DIAGNOSTIC,
     CG_VERDICT_INVALID,
     "Unknown command line argument '-zz'"},
    {{"riscv", "LLVM ERROR: unimplemented operand\n"},
     CG_FATAL,
     CG_VERDICT_BUG,
     "[RISC-V] unimplemented operand"},
    {{"avr", "error: POWI exponent does not match sizeof(int)\n"},
     CG_DIAGNOSTIC,
     CG_VERDICT_FOREIGN,
     "[AVR] POWI exponent does not match sizeof(int)"},
    {{"x86", "error: call to g marked \"dontcall-error\": Assertion `x' failed.\n"},
     CG_DIAGNOSTIC,
     CG_VERDICT_INVALID,
     "[X86] call to a function marked \"dontcall-error\""},
    {{"x86", "opt: unknown pass name 'zz'\n"},
     CG_DIAGNOSTIC,
     CG_VERDICT_INVALID,
     "unknown pass name 'zz'"},
    {{"arm", "LLVM ERROR: Cannot select: intrinsic %llvm.x86.sse2.pause\n"},
     CG_FATAL,
     CG_VERDICT_FOREIGN,
     "[ARM] Cannot select intrinsic llvm.x86.sse2.pause"},
    {{"x86", "LLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesenc\n"},
     CG_FATAL,
     CG_VERDICT_GAP,
     "[X86] Cannot select intrinsic llvm.x86.aesni.aesenc"},
    {{"x86", "LLVM ERROR: Cannot select: intrinsic %llvm.objectsize\n"},
     CG_FATAL,
     CG_VERDICT_BUG,
     "[X86] Cannot select intrinsic llvm.objectsize"},
    {{"riscv", "LLVM ERROR: unable to legalize instruction: %4:_(s64) = G_FCMP floatpred(olt), "
               "%0:_(s64), %1:_ (in function: c)\n"},
     CG_FATAL,
     CG_VERDICT_GAP,
     "[RISC-V] GlobalISel: unable to legalize G_FCMP s64"},
    {{"amdgpu", "error: <unknown>:0:0: in function f void (): illegal VGPR to SGPR copy\n"},
     CG_DIAGNOSTIC,
     CG_VERDICT_BUG,
     "[AMDGPU] illegal VGPR to SGPR copy"},
    {{"bpf", SIX_ARGUMENTS("f") DUMP("BPF Assembly Printer")},
     CG_SIGNAL,
     CG_VERDICT_GAP,
     "[BPF] stack arguments are not supported"},
    {{"bpf", SIX_ARGUMENTS("other") DUMP("BPF Assembly Printer")},
     CG_SIGNAL,
     CG_VERDICT_BUG,
     "[BPF] Crash in Assembly Printer"},
    {{"hexagon", UNKNOWN_CPU DUMP("Hexagon Packetizer")},
     CG_SIGNAL,
     CG_VERDICT_FOREIGN,
     "[Hexagon] Crash with a CPU of another target"},
    {{"mips", UNKNOWN_CPU DUMP("RegBankSelect")},
     CG_SIGNAL,
     CG_VERDICT_BUG,
     "[MIPS] Crash in RegBankSelect"},
    {{"ve", BAD_CODE("Instruction Selection")},
     CG_VERIFIER,
     CG_VERDICT_BUG,
     "[VE] Bad machine code: Using an undefined physical register after Instruction Selection"},
    {{"x86", "Instruction does not dominate all uses!\n  %a = add i8 1, 1\n"
             "LLVM ERROR: Broken function found after pass \"GVNPass\", compilation aborted!\n"},
     CG_VERIFIER,
     CG_VERDICT_BUG,
     "Broken IR: Instruction does not dominate all uses after GVNPass"},
    {{"x86", DUMP("Legalizer") CG_ENDED_STUCK},
     CG_TIMEOUT,
     CG_VERDICT_BUG,
     "[X86] Hang in Legalizer"},
    {{"x86", DUMP("Legalizer") CG_ENDED_SLOW},
     CG_TIMEOUT,
     CG_VERDICT_RESOURCE,
     "[X86] Compilation is too slow for the time limit"},
    {{"riscv", "LLVM ERROR: Invalid size request on a scalable vector.\n" DUMP("P") FRAME(
                   "llvm::EVT::getSizeInBits() const", "001") FRAME("llvm::P::fold()", "002")},
     CG_FATAL,
     CG_VERDICT_BUG,
     "Invalid size request on a scalable vector in P::fold (P)"},
    {{"riscv", "LLVM ERROR: Unimplemented RISCVTargetLowering::LowerOperation Case\n"},
     CG_FATAL,
     CG_VERDICT_BUG,
     "[RISC-V] Unimplemented RISCVTargetLowering::LowerOperation Case"},
    {{"x86", "/bin/opt: pass 'codegenprepare' requires TargetMachine\n"},
     CG_DIAGNOSTIC,
     CG_VERDICT_INVALID,
     "pass 'codegenprepare' requires TargetMachine"},
    {{"x86", CG_ENDED_OUT_OF_MEMORY}, CG_MEMORY, CG_VERDICT_RESOURCE, "[X86] Out of memory"},
    {{"x86", CG_ENDED_BY_SIGNAL "SIGILL"}, CG_SIGNAL, CG_VERDICT_BUG, "[X86] Crash"},
    {{"x86", CG_ENDED_BY_STATUS "3"},
     CG_DIAGNOSTIC,
     CG_VERDICT_BUG,
     "[X86] Failure without a message (exit status 3)"},
    {{"ve", "# After Machine LICM\nLLVM ERROR: Found 2 machine code errors.\n" DUMP("Verify")},
     CG_VERIFIER,
     CG_VERDICT_BUG,
     "[VE] Bad machine code after Machine LICM"},
    /* "arc" is a part of "aarch64", whose rule says bug */
    {{"arc", "LLVM ERROR: Invalid size request on a scalable vector.\n"},
     CG_FATAL,
     CG_VERDICT_GAP,
     "[arc] Invalid size request on a scalable vector"},
    {{"riscv", PROMOTE("i8 = llvm.riscv.orc.b")},
     CG_UNREACHABLE,
     CG_VERDICT_BUG,
     "[RISC-V] UNREACHABLE: Do not know how to promote this operator: llvm.riscv.orc.b in "
     "LegalizeIntegerTypes.cpp"},
    {{"arm", PROMOTE("i8,ch = llvm.x86.xtest")},
     CG_UNREACHABLE,
     CG_VERDICT_FOREIGN,
     "[ARM] UNREACHABLE: Do not know how to promote this operator: llvm.x86.xtest in "
     "LegalizeIntegerTypes.cpp"},
    {{"x86", SPLIT("v8i64,ch = llvm.vp.gather<(load (s512))>")},
     CG_FATAL,
     CG_VERDICT_BUG,
     "Do not know how to split the result of this operator: llvm.vp.gather"},
    {{"x86", ""}, CG_DIAGNOSTIC, CG_VERDICT_BUG, "[X86] Failure without a message"},
};

static void test_meanings(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        g_autoptr(cg_signature_t) signature =
            cg_signature_of(meanings[i].job.text, meanings[i].job.backend);
        g_assert_cmpstr(signature->title, ==, meanings[i].title);
        g_assert_cmpstr(cg_outcome_name(signature->outcome), ==,
                        cg_outcome_name(meanings[i].outcome));
        g_assert_cmpstr(cg_verdict_name(signature->verdict), ==,
                        cg_verdict_name(meanings[i].verdict));
    }
}

typedef enum {
    ONE_ID,
    ALIKE, /* two ids, but cg_signature_same_failure() */
    APART
} relation_t;

static const struct {
    relation_t relation;
    job_t a, b;
} pairs[] = {
    /* a runner and llc without a symbolizer */
    {ONE_ID,
     {"mips",
      DUMP("RegBankSelect") " #0 0x550000000123 on_signal (/x/cgsweep-runner+0x123)\n" LIBC UNNAMED(
          "4a9") FRAME("llvm::RegBankSelect::assignInstr(llvm::MachineInstr&)", "3c5")
          PASS_MANAGER FRAME("LLVMTargetMachineEmitToMemoryBuffer", "111") CG_ENDED_BY_SIGNAL
      "SIGSEGV"},
     {NULL, "0.\tProgram arguments: llc -mtriple=mipsel\n" DUMP(
                "RegBankSelect") "0  libLLVM.so 0x7e00000003c6 "
                                 "llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54\n"
                                 "1  libLLVM.so 0x7e0000000a8b\n2  libc.so.6  0x7e1000000050\n3  "
                                 "libLLVM.so 0x7e00000004a9\n"
                                 "4  libLLVM.so 0x7e00000003c5 "
                                 "llvm::RegBankSelect::assignInstr(llvm::MachineInstr&) + 197\n"}},
    {ONE_ID,
     {"arm", "error: <inline asm>:1:2: invalid instruction\n" CG_ENDED_BY_STATUS "1"},
     {"arm", "<inline asm>:1:2: error: invalid instruction\n"}},
    {ONE_ID,
     {"arm", "error: <unknown>:0: branch out of range\n"},
     {"arm", "<unknown>:0: error: branch out of range\n"}},
    {ONE_ID,
     {"x86", DUMP("Legalizer") FRAME("llvm::a()", "001") CG_ENDED_STUCK},
     {"x86", DUMP("Legalizer") FRAME("llvm::b()", "002") CG_ENDED_STUCK}},
    {ONE_ID, {"x86", DUMP("Legalizer") CG_ENDED_SLOW}, {"x86", DUMP("Localizer") CG_ENDED_SLOW}},
    {ONE_ID,
     {"riscv", SOFTEN DUMP("RISC-V DAG->DAG Pattern Instruction Selection")},
     {"arm", UNKNOWN_CPU SOFTEN DUMP("ARM Instruction Selection")}},
    {ONE_ID,
     {"x86",
      DUMP("X86 DAG->DAG Instruction Selection") FRAME("llvm::DAGCombiner::visitOR()", "001")},
     {"arm", DUMP("ARM Instruction Selection") FRAME("llvm::DAGCombiner::visitOR()", "001")}},
    {APART, {"x86", DUMP("Legalizer") UNNAMED("001")}, {"arm", DUMP("Legalizer") UNNAMED("002")}},
    {APART, {"ve", BAD_CODE("Instruction Selection")}, {"avr", BAD_CODE("Instruction Selection")}},
    {APART, {"ve", BAD_CODE("Instruction Selection")}, {"ve", BAD_CODE("Machine LICM")}},
    {APART,
     {"x86", DUMP("P") FRAME("llvm::a()", "001")},
     {"x86", DUMP("P") FRAME("llvm::b()", "002")}},
    {APART,
     {"x86", DUMP("P") FRAME("llvm::a()", "001") FRAME("llvm::c()", "003")},
     {"x86", DUMP("P") FRAME("llvm::b()", "002") FRAME("llvm::a()", "001")}},
    /* with symbols and stripped */
    {ALIKE,
     {"mips", DUMP("P") FRAME("llvm::MipsBank::map()", "001") FRAME("llvm::P::run()", "002")},
     {"mips", DUMP("P") UNNAMED("001") FRAME("llvm::P::run()", "002")}},
    /* one bad pointer that faults at two depths */
    {ALIKE,
     {"riscv", DUMP("P") UNNAMED("1ec") PASS_MANAGER FRAME("LLVMRunPassManager", "0c6")},
     {"riscv",
      DUMP("P") FRAME("llvm::MachineRegisterInfo::getVRegDef() const", "807") UNNAMED("1ec")}},
    /* a loop that allocates */
    {ALIKE,
     {"x86", DUMP("Legalizer") CG_ENDED_STUCK},
     {"x86", DUMP("Legalizer") CG_ENDED_OUT_OF_MEMORY}},
    {APART, {"x86", CG_ENDED_STUCK}, {"x86", CG_ENDED_OUT_OF_MEMORY}},
    {APART,
     {"x86", DUMP("Legalizer") CG_ENDED_STUCK},
     {"x86", DUMP("Localizer") CG_ENDED_OUT_OF_MEMORY}},
    {APART,
     {"x86", DUMP("Legalizer") CG_ENDED_SLOW},
     {"x86", DUMP("Legalizer") CG_ENDED_OUT_OF_MEMORY}},
    /* BPF prints the callee's node: before the message, or after it up to LLVM 16 */
    {ONE_ID,
     {"bpf", "error: 0x5a0: i64 = GlobalAddress<ptr @h> 0 too many arguments\n"},
     {"bpf", "error: t9: i64,ch = load<(load (s64) from %ir.p)> t0, t2, undef:i64 too many "
             "arguments\n"}},
    {ONE_ID,
     {"bpf", "error: too many args to 0x5a0: i64 = GlobalAddress<ptr @h> 0\n"},
     {"bpf", "error: too many args to t4: i64,ch = CopyFromReg t0, Register:i64 %0\n"}},
    /* abort() is the last instruction of llvm_unreachable_internal(), so its caller is misnamed */
    {ONE_ID,
     {"riscv", PROMOTE("i8 = add") LIBC FRAME("llvm::install_out_of_memory_new_handler()", "001")
                   FRAME("llvm::P::promote()", "002")},
     {"riscv", PROMOTE("i8 = add") LIBC FRAME("llvm::llvm_unreachable_internal()", "001")
                   FRAME("llvm::P::promote()", "002")}},
    /* one intrinsic on two types, and two intrinsics */
    {ONE_ID,
     {"riscv", PROMOTE("i8 = llvm.riscv.orc.b")},
     {"riscv", PROMOTE("i16 = llvm.riscv.orc.b")}},
    {APART,
     {"riscv", PROMOTE("i8 = llvm.riscv.orc.b")},
     {"riscv", PROMOTE("i8 = llvm.riscv.clmul")}},
    /* a check in a common header, or a signal, with no stack to say whose fault it is */
    {APART, {"amdgpu", NOT_A_REGISTER}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    {APART, {"amdgpu", NOT_A_REGISTER DUMP("P")}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    {APART, {"amdgpu", DUMP("P")}, {"arm", IN_SHARED_CALLER}},
    {APART, {NULL, NOT_A_REGISTER}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    {ALIKE, {"arm", NOT_A_REGISTER}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    {ALIKE, {NULL, NOT_A_REGISTER DUMP("P")}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    {ONE_ID, {"amdgpu", NOT_A_REGISTER IN_SHARED_CALLER}, {"arm", NOT_A_REGISTER IN_SHARED_CALLER}},
    /* a paste that does not say its target */
    {ALIKE, {"bpf", SIX_ARGUMENTS("f")}, {NULL, SIX_ARGUMENTS("g")}},
};

static void test_pairs(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(cg_signature_t) a = cg_signature_of(pairs[i].a.text, pairs[i].a.backend);
        g_autoptr(cg_signature_t) b = cg_signature_of(pairs[i].b.text, pairs[i].b.backend);
        g_test_message("%s | %s", a->title, b->title);
        g_assert_cmpint(g_str_equal(a->id, b->id), ==, pairs[i].relation == ONE_ID);
        g_assert_cmpint(cg_signature_same_failure(a, b), ==, pairs[i].relation != APART);
        if (pairs[i].relation == ONE_ID)
            g_assert_cmpstr(a->code_offset, ==, b->code_offset);
    }
}

static cg_signature_t *overflow(const char *top, guint first)
{
    static const char *const cycle[] = {FRAME("llvm::a()", "001"), FRAME("llvm::b()", "002"),
                                        FRAME("llvm::c()", "003")};
    g_autoptr(GString) text = g_string_new(top);
    for (guint i = first; i < first + 250; i++)
        g_string_append(text, cycle[i % G_N_ELEMENTS(cycle)]);
    return cg_signature_of(text->str, "x86");
}

static void test_overflow_anywhere_in_its_cycle(void)
{
    g_autoptr(cg_signature_t) expected = overflow("", 0);
    g_assert_cmpstr(expected->title, ==, "Stack overflow in a");
    for (guint first = 0; first < 3; first++) {
        g_autoptr(cg_signature_t) other = overflow(LIBC FRAME("llvm::leaf()", "009"), first);
        g_assert_cmpstr(other->id, ==, expected->id);
        g_assert_cmpstr(other->code_offset, ==, "");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signature/meanings", test_meanings);
    g_test_add_func("/signature/pairs", test_pairs);
    g_test_add_func("/signature/overflow", test_overflow_anywhere_in_its_cycle);
    return g_test_run();
}
