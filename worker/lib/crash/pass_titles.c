/* pass_titles.c - one name for a pass of the code generator, under either pass manager. Any edit
 * that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/crash.h"

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"

/* An id comes from text alone, which may be pasted, so no LLVM can be asked. A pass needs no row if
 * its title is its class in words. "$" stands for the backend. */
static const struct {
    const char *names, *title;
} titles[] = {
    {"objc-arc-contract ObjCARCContractPass", "ObjC ARC contraction"},
    {"pre-isel-intrinsic-lowering PreISelIntrinsicLoweringPass", "Pre-ISel Intrinsic Lowering"},
    {"expand-ir-insts ExpandIRInstsPass", "Expand IR instructions"},
    {"atomic-expand AtomicExpandPass", "Expand Atomic instructions"},
    {"verify VerifierPass", "Module Verifier"},
    {"canon-freeze CanonicalizeFreezeInLoopsPass", "Canonicalize Freeze Instructions in Loops"},
    {"loop-reduce LoopStrengthReducePass", "Loop Strength Reduction"},
    {"gc-lowering GCLoweringPass", "Lower Garbage Collection Instructions"},
    {"shadow-stack-gc-lowering", "Shadow Stack GC Lowering"},
    {"unreachableblockelim UnreachableBlockElimPass", "Remove unreachable blocks from the CFG"},
    {"consthoist", "Constant Hoisting"},
    {"replace-with-veclib ReplaceWithVeclib", "Replace intrinsics with calls to vector library"},
    {"partially-inline-libcalls PartiallyInlineLibCallsPass",
     "Partially inline calls to library functions"},
    {"scalarize-masked-mem-intrin ScalarizeMaskedMemIntrinPass",
     "Scalarize Masked Memory Intrinsics"},
    {"expand-reductions ExpandReductionsPass", "Expand reduction intrinsics"},
    {"expand-variadics ExpandVariadicsPass", "Expand variadic functions"},
    {"infer-address-spaces InferAddressSpacesPass", "Infer address spaces"},
    {"load-store-vectorizer LoadStoreVectorizerPass", "GPU Load and Store Vectorizer"},
    {"sroa", "SROA"},
    {"early-cse", "Early CSE"},
    {"slsr StraightLineStrengthReducePass", "Straight line strength reduction"},
    {"nary-reassociate NaryReassociatePass", "Nary reassociation"},
    {"separate-const-offset-from-gep",
     "Split GEPs to a variadic base and a constant offset for better CSE"},
    {"codegenprepare CodeGenPreparePass", "CodeGen Prepare"},
    {"lower-invoke LowerInvokePass", "Lower invoke and unwind, for unwindless code generators"},
    {"sjlj-eh-prepare SjLjEHPreparePass", "SJLJ Exception Handling preparation"},
    {"dwarf-eh-prepare DwarfEHPreparePass", "Exception handling preparation"},
    {"inline-asm-prepare InlineAsmPreparePass", "Prepare inline asm insts"},
    {"safe-stack SafeStackPass", "Safe Stack instrumentation pass"},
    {"stack-protector StackProtectorPass", "Insert stack protectors"},
    {"generic-to-nvvm GenericToNVVMPass",
     "Ensure that the global variables are in the global address space"},
    {"nvptx-lower-args NVPTXLowerArgsPass", "Lower pointer arguments of CUDA kernels"},
    {"nvptx-lower-alloca NVPTXLowerAllocaPass",
     "convert address space of alloca'ed memory to local"},
    {"nvptx-lower-aggr-copies NVPTXLowerAggrCopiesPass",
     "Lower aggregate copies/intrinsics into loops"},
    {"nvptx-atomic-lower NVPTXAtomicLowerPass", "NVPTX lower atomics of local memory"},
    {"SelectionDAGISelPass", "$ DAG->DAG Pattern Instruction Selection"},
    {"IRTranslatorPass", "IRTranslator"},
    {"RegBankSelectPass", "RegBankSelect"},
    {"InstructionSelectPass", "InstructionSelect"},
    {"FinalizeISelPass", "Finalize ISel and expand pseudo-instructions"},
    {"EarlyTailDuplicatePass", "Early Tail Duplication"},
    {"OptimizePHIsPass", "Optimize machine instruction PHIs"},
    {"StackColoringPass", "Merge disjoint stack slots"},
    {"DeadMachineInstructionElimPass", "Remove dead machine instructions"},
    {"EarlyMachineLICMPass", "Early Machine Loop Invariant Code Motion"},
    {"MachineCSEPass", "Machine Common Subexpression Elimination"},
    {"MachineSinkingPass", "Machine code sinking"},
    {"PeepholeOptimizerPass", "Peephole Optimizations"},
    {"InitUndefPass", "Init Undef Pass"},
    {"ProcessImplicitDefsPass", "Process Implicit Definitions"},
    {"UnreachableMachineBlockElimPass", "Remove unreachable machine basic blocks"},
    {"LiveVariablesAnalysis", "Live Variable Analysis"},
    {"LiveIntervalsAnalysis", "Live Interval Analysis"},
    {"PHIEliminationPass", "Eliminate PHI nodes for register allocation"},
    {"TwoAddressInstructionPass", "Two-Address instruction pass"},
    {"RenameIndependentSubregsPass", "Rename Disconnected Subregister Components"},
    {"MachineSchedulerPass", "Machine Instruction Scheduler"},
    {"RAGreedyPass", "Greedy Register Allocator"},
    {"RegAllocFastPass", "Fast Register Allocator"},
    {"VirtRegRewriterPass", "Virtual Register Rewriter"},
    {"MachineCopyPropagationPass", "Machine Copy Propagation Pass"},
    {"MachineLICMPass", "Machine Loop Invariant Code Motion"},
    {"PostRAMachineSinkingPass", "PostRA Machine Sink"},
    {"ShrinkWrapPass", "Shrink Wrapping analysis"},
    {"PrologEpilogInserterPass", "Prologue/Epilogue Insertion & Frame Finalization"},
    {"MachineLateInstrsCleanupPass", "Machine Late Instructions Cleanup Pass"},
    {"BranchFolderPass", "Control Flow Optimizer"},
    {"TailDuplicatePass TailDuplicatePassBase", "Tail Duplication"},
    {"ExpandPostRAPseudosPass", "Post-RA pseudo instruction expansion pass"},
    {"PostRASchedulerPass", "Post RA top-down list latency scheduler"},
    {"MachineBlockPlacementPass", "Branch Probability Basic Block Placement"},
    {"BranchRelaxationPass", "Branch relaxation pass"},
    {"FEntryInserterPass", "Insert fentry calls"},
    {"XRayInstrumentationPass", "Insert XRay ops"},
    {"PatchableFunctionPass", "Implement the 'patchable-function' attribute"},
    {"StackMapLivenessPass", "StackMap Liveness Analysis"},
    {"LiveDebugValuesPass", "Live DEBUG_VALUE analysis"},
    {"MachineVerifierPass", "Verify generated machine code"},
    {"MSP430BranchSelectPass", "MSP430 Branch Selector"},
    {"LanaiMemAluCombinerPass", "Lanai load / store optimization pass"},
    {"AsmPrinter", "$ Assembly Printer"},
};

char *cg_pass_title(const char *name, const char *backend)
{
    static cg_rewrite_t class_in_words[] = {
        {CG_PATTERN("Pass$"), ""},
        {CG_PATTERN("(?<=[a-z\\d])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])"), " "},
    };
    static cg_pattern_t printer = CG_PATTERN("AsmPrinter(?:Pass)?$");
    /* The printer's first and last steps are in no pass of the legacy pass manager. */
    static cg_pattern_t around_passes = CG_PATTERN("-asm-printer-|AsmPrinter(?:Begin|End)");
    if (cg_pattern_matches(&around_passes, name))
        return g_strdup("");
    cg_span_t wanted = cg_span_of(cg_pattern_matches(&printer, name) ? "AsmPrinter" : name);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        const char *title = titles[i].title;
        if (cg_span_in(wanted, titles[i].names))
            return *title == '$'
                       ? g_strchug(g_strconcat(cg_backend_title(backend), title + 1, NULL))
                       : g_strdup(title);
    }
    return cg_rewrite(class_in_words, G_N_ELEMENTS(class_in_words), name);
}
