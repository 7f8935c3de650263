#include "worker/lib/ir/rules.h"

#include "worker/lib/ir/probes.h"

#define TYPE "type", CG_REASON_TYPE
#define CONVENTION "calling convention", CG_REASON_CALLING_CONVENTION
#define INTRINSIC "intrinsic", CG_REASON_INTRINSIC
#define FEATURE "feature", CG_REASON_PLATFORM
#define ON(backend) CG_NEEDS_BACKEND, backend, NULL
#define ON_ITS_OWN ON("")
#define NOT_ON(backend) CG_NEEDS_OTHER, backend, NULL
#define ON_WINDOWS CG_NEEDS_WINDOWS, "", NULL
#define IF_COMPILES(probe) CG_NEEDS_SUPPORT, "", probe
#define IF_SCALABLE CG_NEEDS_SCALABLE, "", cg_scalable_probe
#define AT_SAME_WIDTH CG_NEEDS_POINTER_WIDTH, "", NULL

/* Elsewhere every address space is ordinary memory. No probe can tell what a number means. */
#define WITH_ADDRESS_SPACES "amdgpu r600 nvptx spirv spir spir64 directx avr webassembly"

const cg_rule_t cg_asm_rule = {"", "inline", CG_REASON_INLINE_ASM, ON_ITS_OWN};
const cg_rule_t cg_address_space_rule = {
    "", "address space", CG_REASON_ADDRESS_SPACE, CG_NEEDS_ADDRESS_SPACE, "", NULL};
const cg_rule_t cg_numbered_convention_rule = {"", CONVENTION, ON_ITS_OWN};

/* Whole words only: these go into a hash table. */
static const cg_rule_t word_rules[] = {
    {"x86_fp80 x86_mmx x86_amx", TYPE, ON("x86")},
    {"ppc_fp128", TYPE, ON("powerpc")},
    {"ptrtoaddr", "instruction", CG_REASON_TYPE, AT_SAME_WIDTH},
    {"vscale", TYPE, IF_SCALABLE},
    {"addrspacecast", "instruction", CG_REASON_ADDRESS_SPACE, CG_NEEDS_CAST, "", cg_cast_probe},

    {"x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc x86_regcallcc x86_intrcc "
     "x86_64_sysvcc intel_ocl_bicc hhvmcc hhvm_ccc inalloca preallocated",
     CONVENTION, ON("x86")},
    {"aarch64_vector_pcs aarch64_sve_vector_pcs aarch64_sme_preservemost_from_x0 "
     "aarch64_sme_preservemost_from_x1 aarch64_sme_preservemost_from_x2",
     CONVENTION, ON("aarch64")},
    {"arm_apcscc arm_aapcscc arm_aapcs_vfpcc", CONVENTION, ON("arm")},
    {"amdgpu_kernel amdgpu_vs amdgpu_ls amdgpu_hs amdgpu_es amdgpu_gs amdgpu_ps amdgpu_cs "
     "amdgpu_gfx amdgpu_gfx_whole_wave amdgpu_cs_chain amdgpu_cs_chain_preserve",
     CONVENTION, ON("amdgpu")},
    {"avr_intrcc avr_signalcc", CONVENTION, ON("avr")},
    {"m68k_rtdcc", CONVENTION, ON("m68k")},
    {"msp430_intrcc", CONVENTION, ON("msp430")},
    {"ptx_kernel ptx_device", CONVENTION, ON("nvptx")},
    {"riscv_vector_cc riscv_vls_cc", CONVENTION, ON("riscv")},
    {"spir_func spir_kernel", CONVENTION, ON("spirv")},
    {"ghccc graalcc webkit_jscc win64cc preserve_mostcc preserve_allcc preserve_nonecc "
     "cxx_fast_tlscc tailcc swiftcc swifttailcc",
     CONVENTION, IF_COMPILES(cg_convention_probe)},
    {"anyregcc", CONVENTION, IF_COMPILES(cg_anyreg_probe)},
    {"swifterror", CONVENTION, IF_COMPILES(cg_swifterror_probe)},
    {"swiftasync", CONVENTION, IF_COMPILES(cg_swiftasync_probe)},
    {"cheriot_compartmentcallcc cheriot_compartmentcalleecc cheriot_librarycallcc", CONVENTION,
     ON_ITS_OWN},
    {"cfguard_checkcc", CONVENTION, ON_WINDOWS},

    {"catchswitch cleanuppad", "exception handling by", CG_REASON_PLATFORM, ON_WINDOWS},
    {"ptrauth", FEATURE, ON("aarch64")},
};

static const cg_rule_t symbol_rules[] = {
    {"llvm.aarch64.* llvm.ptrauth.*", INTRINSIC, ON("aarch64")},
    {"llvm.amdgcn.*", INTRINSIC, ON("amdgpu")},
    {"llvm.arm.*", INTRINSIC, ON("arm")},
    {"llvm.bpf.* llvm.preserve.*", INTRINSIC, ON("bpf")},
    {"llvm.dx.*", INTRINSIC, ON("directx")},
    {"llvm.hexagon.*", INTRINSIC, ON("hexagon")},
    {"llvm.loongarch.*", INTRINSIC, ON("loongarch")},
    {"llvm.mips.*", INTRINSIC, ON("mips")},
    {"llvm.nvvm.*", INTRINSIC, ON("nvptx")},
    {"llvm.ppc.*", INTRINSIC, ON("powerpc")},
    {"llvm.r600.*", INTRINSIC, ON("r600")},
    {"llvm.riscv.*", INTRINSIC, ON("riscv")},
    {"llvm.s390.*", INTRINSIC, ON("systemz")},
    {"llvm.spv.*", INTRINSIC, ON("spirv")},
    {"llvm.ve.*", INTRINSIC, ON("ve")},
    {"llvm.wasm.*", INTRINSIC, ON("webassembly")},
    {"llvm.x86.* llvm.call.preallocated.* llvm.icall.branch.funnel llvm.asan.check.*", INTRINSIC,
     ON("x86")},
    {"llvm.xcore.*", INTRINSIC, ON("xcore")},

    /* Neutral by name, but tied to registers, frames or passes that few targets have. */
    {"llvm.read_register.* llvm.write_register.* llvm.read_volatile_register.* llvm.eh.sjlj.* "
     "llvm.eh.return.* llvm.xray.* llvm.hwasan.check.* llvm.swift.async.* "
     "llvm.set.loop.* llvm.start.loop.* llvm.test.set.loop.* llvm.test.start.loop.* "
     "llvm.loop.decrement* llvm.localescape llvm.localrecover llvm.localaddress",
     INTRINSIC, ON_ITS_OWN},
    /* A pass of opt lowers these, and no backend can. */
    {"llvm.coro.* llvm.instrprof.* llvm.type.* llvm.public.type.test llvm.matrix.* "
     "llvm.experimental.guard llvm.experimental.widenable.condition",
     INTRINSIC, ON_ITS_OWN},
    {"llvm.ptrmask.*", "intrinsic", CG_REASON_TYPE, AT_SAME_WIDTH},
    {"llvm.get.dynamic.area.offset.*", "intrinsic", CG_REASON_TYPE, CG_NEEDS_POINTER_WIDTH,
     "amdgpu", NULL},
    {"llvm.addressofreturnaddress*", INTRINSIC, IF_COMPILES(cg_return_address_probe)},
    {"llvm.sponentry*", INTRINSIC, IF_COMPILES(cg_sponentry_probe)},
    {"llvm.experimental.stackmap", INTRINSIC, IF_COMPILES(cg_stack_map_probe)},
    {"llvm.experimental.patchpoint*", INTRINSIC, IF_COMPILES(cg_patchpoint_probe)},
    {"llvm.experimental.gc.*", INTRINSIC, IF_COMPILES(cg_statepoint_probe)},
    {"llvm.experimental.deoptimize*", INTRINSIC, IF_COMPILES(cg_deopt_probe)},
    {"llvm.vscale.*", INTRINSIC, IF_SCALABLE},
    /* They give or take a stack address, which on AMDGPU is no ordinary pointer. */
    {"llvm.stacksave* llvm.stackrestore* llvm.stackprotector llvm.gcroot llvm.frameaddress*",
     "intrinsic", CG_REASON_ADDRESS_SPACE, NOT_ON("amdgpu")},

    {"llvm.seh.* llvm.eh.recoverfp llvm.eh.exceptioncode __CxxFrameHandler* __C_specific_handler "
     "_except_handler3 _except_handler4 ProcessCLRException",
     "exception handling by", CG_REASON_PLATFORM, ON_WINDOWS},
    {"__gxx_wasm_personality_v0", "exception handling by", CG_REASON_PLATFORM, ON("webassembly")},
};

static const cg_rule_t bundle_rules[] = {
    {"ptrauth", FEATURE, ON("aarch64")},           {"clang.arc.attachedcall", FEATURE, ON_ITS_OWN},
    {"kcfi", FEATURE, IF_COMPILES(cg_kcfi_probe)}, {"deopt", FEATURE, IF_COMPILES(cg_deopt_probe)},
    {"cfguardtarget", FEATURE, ON_WINDOWS},
};

static const cg_rule_t target_type_rules[] = {
    {"aarch64.*", TYPE, ON("aarch64")}, {"amdgcn.*", TYPE, ON("amdgpu")},
    {"dx.*", TYPE, ON("directx")},      {"riscv.*", TYPE, ON("riscv")},
    {"spirv.*", TYPE, ON("spirv")},     {"*", TYPE, ON_ITS_OWN},
};

static const char platform_attributes[] =
    "target-abi interrupt signal use-soft-float probe-stack stack-probe-size split-stack "
    "fentry-call mnop-mcount mrecord-mcount patchable-function* function-instrument xray-* "
    "instrument-function-* sign-return-address* branch-target-enforcement branch-protection-* "
    "guarded-control-stack ptrauth-* zero-call-used-regs no_caller_saved_registers "
    "no_callee_saved_registers cmse_nonsecure_* reciprocal-estimates safestack shadowcallstack "
    "sanitize_memtag";

static const char platform_flags[] =
    "target-abi float-abi riscv-isa Code* Large* SmallDataLimit NumRegisterParameters "
    "override-stack-alignment stack-protector-guard* cf-protection-* cfguard ehcontguard kcfi* "
    "branch-target-enforcement branch-protection-* guarded-control-stack sign-return-address* "
    "ptrauth* aarch64-* amdgpu* amdhsa* nvvm* wasm-feature-* Objective-C* Swift* SDK* darwin.* "
    "function_return_thunk_extern indirect_branch_cs_prefix RtLibUseGOT DWARF64";

static const cg_rule_t *find_rule(const cg_rule_t *rules, size_t count, cg_span_t name)
{
    for (size_t i = 0; i < count; i++) {
        if (cg_span_in(name, rules[i].names))
            return &rules[i];
    }
    return NULL;
}

static gpointer index_words(G_GNUC_UNUSED gpointer unused)
{
    GHashTable *words = g_hash_table_new(cg_span_hash, cg_span_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(word_rules); i++) {
        for (cg_span_t rest = cg_span_of(word_rules[i].names); rest.start < rest.end;) {
            cg_span_t *word = g_new(cg_span_t, 1);
            *word = cg_lex(&rest).text;
            g_hash_table_insert(words, word, (gpointer)&word_rules[i]);
        }
    }
    return words;
}

const cg_rule_t *cg_rule_of_word(cg_span_t word)
{
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_lookup(g_once(&once, index_words, NULL), &word);
}

const cg_rule_t *cg_rule_of_symbol(cg_span_t name, const char *own_backend)
{
    static const cg_rule_t out_of_tree = {"", INTRINSIC, ON_ITS_OWN};
    if (!cg_span_in(name, "llvm.* _* Process*"))
        return NULL;
    const cg_rule_t *rule = find_rule(symbol_rules, G_N_ELEMENTS(symbol_rules), name);
    g_autofree char *prefix = g_strconcat("llvm.", own_backend, ".", NULL);
    return !rule && cg_span_starts(name, prefix) ? &out_of_tree : rule;
}

const cg_rule_t *cg_rule_of_bundle(cg_span_t name)
{
    return find_rule(bundle_rules, G_N_ELEMENTS(bundle_rules), name);
}

const cg_rule_t *cg_rule_of_target_type(cg_span_t name)
{
    return find_rule(target_type_rules, G_N_ELEMENTS(target_type_rules), name);
}

gboolean cg_rule_is_platform_attribute(cg_span_t name)
{
    return cg_span_in(name, platform_attributes);
}

gboolean cg_rule_is_platform_flag(cg_span_t name)
{
    return cg_span_in(name, platform_flags);
}

const char *cg_rule_owner(const cg_rule_t *rule)
{
    return rule->need == CG_NEEDS_BACKEND && *rule->backend ? rule->backend : NULL;
}

gboolean cg_move_supports(const cg_move_t *move, const char *probe, cg_span_t keyword)
{
    if (!move->prober)
        return FALSE;
    g_autofree char *module = cg_probe_module(probe, keyword, &move->to);
    return move->prober->compiles(move->prober, module, cg_probe_symbol(probe));
}

/* A module that names no target is at home where llc would put it. */
static gboolean is_home(const cg_move_t *move)
{
    return move->to.backend == (*move->from.backend ? move->from.backend : cg_platform_host());
}

static gboolean has_address_space(const cg_move_t *move, cg_span_t digits)
{
    enum {
        GLOBAL_MEMORY = 1,
        LAST_OF_EVERY_GPU = 5,
        FIRST_X86_SEGMENT = 256
    };
    g_autofree char *text = cg_span_dup(digits);
    guint64 number = g_ascii_strtoull(text, NULL, 10);
    if (move->leaves_program_space && number == 1)
        return TRUE;
    if (number >= FIRST_X86_SEGMENT)
        return is_home(move);
    if (cg_platform_in(&move->from, WITH_ADDRESS_SPACES))
        return FALSE;
    if (cg_platform_in(&move->to, "amdgpu nvptx spirv"))
        return number <= (*move->from.backend ? GLOBAL_MEMORY : LAST_OF_EVERY_GPU);
    return !cg_platform_in(&move->to, WITH_ADDRESS_SPACES);
}

gboolean cg_trait_is_foreign(const cg_trait_t *trait, const cg_move_t *move)
{
    const cg_rule_t *rule = trait->rule;
    gboolean stays = move->from.backend == move->to.backend;
    if (rule->need == CG_NEEDS_WINDOWS)
        return move->to.format != CG_FORMAT_COFF && !(stays && move->from.format != CG_FORMAT_COFF);
    if (rule->need == CG_NEEDS_POINTER_WIDTH)
        return move->from.architecture != move->to.architecture &&
               (move->from.pointer_bits != move->to.pointer_bits ||
                cg_platform_in(&move->to, rule->backend));
    if (stays)
        return FALSE;
    if (rule->need == CG_NEEDS_ADDRESS_SPACE)
        return !has_address_space(move, trait->text);
    if (rule->need == CG_NEEDS_OTHER)
        return cg_platform_in(&move->to, rule->backend);
    if (rule->need == CG_NEEDS_CAST && move->leaves_program_space)
        return TRUE;
    if (rule->probe)
        return !cg_move_supports(move, rule->probe, trait->text);
    return *rule->backend ? !cg_platform_in(&move->to, rule->backend) : !is_home(move);
}
