#include "worker/lib/ir/portability.h"

/* A probe is a tiny module that uses one construct, and that every LLVM from 15 on can parse. A
 * target has the construct if it compiles the module. Each probe is as plain as it can be: a bug
 * that it runs into counts as a lack of support. */
static const char convention_probe[] = "declare $ void @callee(ptr)\n"
                                       "define $ void @probe(ptr %p) {\n"
                                       "  tail call $ void @callee(ptr %p)\n"
                                       "  ret void\n"
                                       "}\n";

static const char swifterror_probe[] = "declare swiftcc void @callee(ptr swifterror)\n"
                                       "define swiftcc void @probe() {\n"
                                       "  %error = alloca swifterror ptr\n"
                                       "  store ptr null, ptr %error\n"
                                       "  call swiftcc void @callee(ptr swifterror %error)\n"
                                       "  ret void\n"
                                       "}\n";

static const char swiftasync_probe[] = "declare swifttailcc void @callee(ptr swiftasync)\n"
                                       "define swifttailcc void @probe(ptr swiftasync %context) {\n"
                                       "  call swifttailcc void @callee(ptr swiftasync %context)\n"
                                       "  ret void\n"
                                       "}\n";

static const char stack_map_probe[] =
    "declare void @llvm.experimental.stackmap(i64, i32, ...)\n"
    "define void @probe(ptr %p) {\n"
    "  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, ptr %p)\n"
    "  ret void\n"
    "}\n";

#define PATCHPOINT(convention)                                                                     \
    "declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)\n"                   \
    "define void @probe(ptr %p) {\n"                                                               \
    "  call " convention " void (i64, i32, ptr, i32, ...)\n"                                       \
    "    @llvm.experimental.patchpoint.void(i64 1, i32 48, ptr null, i32 1, ptr %p)\n"             \
    "  ret void\n"                                                                                 \
    "}\n"
static const char patchpoint_probe[] = PATCHPOINT("ccc");
static const char anyreg_probe[] = PATCHPOINT("anyregcc");

static const char statepoint_probe[] =
    "declare void @callee()\n"
    "declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)\n"
    "define void @probe() gc \"statepoint-example\" {\n"
    "  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(\n"
    "    i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0)\n"
    "  ret void\n"
    "}\n";

static const char deopt_probe[] = "declare void @callee()\n"
                                  "define void @probe() {\n"
                                  "  call void @callee() [ \"deopt\"(i32 0) ]\n"
                                  "  ret void\n"
                                  "}\n";

static const char kcfi_probe[] = "define void @probe(ptr %callee) {\n"
                                 "  call void %callee() [ \"kcfi\"(i32 1) ]\n"
                                 "  ret void\n"
                                 "}\n";

#define FRAME_QUERY(intrinsic)                                                                     \
    "declare ptr @" intrinsic "()\n"                                                               \
    "define ptr @probe() {\n"                                                                      \
    "  %address = call ptr @" intrinsic "()\n"                                                     \
    "  ret ptr %address\n"                                                                         \
    "}\n"
static const char return_address_probe[] = FRAME_QUERY("llvm.addressofreturnaddress.p0");
static const char sponentry_probe[] = FRAME_QUERY("llvm.sponentry.p0");

const char cg_stack_protector_probe[] = "define void @probe() sspreq {\n"
                                        "  ret void\n"
                                        "}\n";

static const char asm_probe[] = "define void @probe() {\n"
                                "  call void asm sideeffect \"# comment\", \"~{memory}\"()\n"
                                "  ret void\n"
                                "}\n";

static const char cast_probe[] = "define ptr @probe(ptr addrspace(1) %p) {\n"
                                 "  %cast = addrspacecast ptr addrspace(1) %p to ptr\n"
                                 "  ret ptr %cast\n"
                                 "}\n";

static const char scalable_probe[] = "declare i32 @llvm.vscale.i32()\n"
                                     "define i32 @probe(ptr %p) #0 {\n"
                                     "  %vector = load <vscale x 4 x i32>, ptr %p\n"
                                     "  %sum = add <vscale x 4 x i32> %vector, %vector\n"
                                     "  store <vscale x 4 x i32> %sum, ptr %p\n"
                                     "  %vscale = call i32 @llvm.vscale.i32()\n"
                                     "  ret i32 %vscale\n"
                                     "}\n";

/* Unlike the one above, it is not given the feature. */
const char cg_vector_unit_probe[] = "define <vscale x 4 x i32> @probe(<vscale x 4 x i32> %v) {\n"
                                    "  %sum = add <vscale x 4 x i32> %v, %v\n"
                                    "  ret <vscale x 4 x i32> %sum\n"
                                    "}\n";

#define TYPE "type", CG_REASON_TYPE
#define CONVENTION "calling convention", CG_REASON_CALLING_CONVENTION
#define INTRINSIC "intrinsic", CG_REASON_INTRINSIC
#define FEATURE "feature", CG_REASON_PLATFORM
#define EXCEPTIONS "exception handling by", CG_REASON_PLATFORM
#define ON_OWN_TARGET .need = CG_NEEDS_OWN_TARGET
#define ON_WINDOWS .need = CG_NEEDS_WINDOWS
#define ON_OWNER(kind) CG_NEEDS_OWNER, NULL, kind
#define IF_COMPILES(text) CG_NEEDS_SUPPORT, .probe = text
#define IF_SCALABLE CG_NEEDS_SCALABLE, .probe = scalable_probe

const cg_construct_rule_t cg_asm_rule = {"", "inline", CG_REASON_INLINE_ASM, ON_OWN_TARGET};
const cg_construct_rule_t cg_portable_asm_rule = {"", "inline", CG_REASON_INLINE_ASM,
                                                  IF_COMPILES(asm_probe)};
const cg_construct_rule_t cg_address_space_rule = {"", "address space", CG_REASON_ADDRESS_SPACE,
                                                   .need = CG_NEEDS_ADDRESS_SPACE};
static const cg_construct_rule_t numbered_convention = {"", CONVENTION, ON_OWN_TARGET};
static const cg_construct_rule_t out_of_tree_intrinsic = {"", INTRINSIC, ON_OWN_TARGET};

/* Whole words only: these go into a hash table. */
static const cg_construct_rule_t word_rules[] = {
    {NULL, TYPE, ON_OWNER(CG_TYPES)},
    {NULL, TYPE, ON_OWNER(CG_EXTENSION_TYPES)},
    {NULL, CONVENTION, ON_OWNER(CG_CONVENTIONS)},
    {NULL, FEATURE, ON_OWNER(CG_BUNDLES)}, /* a constant may have a bundle's name */
    {"ptrtoaddr", "instruction", CG_REASON_TYPE, .need = CG_NEEDS_POINTER_WIDTH},
    {"vscale", TYPE, IF_SCALABLE},
    {"addrspacecast", "instruction", CG_REASON_ADDRESS_SPACE, CG_NEEDS_CAST, .probe = cast_probe},
    {"ghccc graalcc webkit_jscc win64cc preserve_mostcc preserve_allcc preserve_nonecc "
     "cxx_fast_tlscc tailcc swiftcc swifttailcc",
     CONVENTION, IF_COMPILES(convention_probe)},
    {"anyregcc", CONVENTION, IF_COMPILES(anyreg_probe)},
    {"swifterror", CONVENTION, IF_COMPILES(swifterror_probe)},
    {"swiftasync", CONVENTION, IF_COMPILES(swiftasync_probe)},
    {"cheriot_compartmentcallcc cheriot_compartmentcalleecc cheriot_librarycallcc", CONVENTION,
     ON_OWN_TARGET},
    {"cfguard_checkcc", CONVENTION, ON_WINDOWS},
    {"catchswitch cleanuppad", EXCEPTIONS, ON_WINDOWS},
};

enum {
    HARDWARE_LOOPS = 2,
    LOWERED_BY_OPT = 4
};
static const cg_construct_rule_t symbol_rules[] = {
    {NULL, INTRINSIC, ON_OWNER(CG_INTRINSICS)},
    {NULL, INTRINSIC, ON_OWNER(CG_OTHER_INTRINSICS)},
    /* A backend makes these itself, for the CPUs that have such loops. */
    [HARDWARE_LOOPS] = {"llvm.set.loop.* llvm.start.loop.* llvm.test.set.loop.* "
                        "llvm.test.start.loop.* llvm.loop.decrement*",
                        INTRINSIC, ON_OWN_TARGET},
    /* Neutral by name, but tied to registers, frames or passes that few targets have. */
    {"llvm.read_register.* llvm.write_register.* llvm.read_volatile_register.* "
     "llvm.write_volatile_register.* llvm.structured.* llvm.eh.sjlj.* "
     "llvm.eh.return.* llvm.xray.* llvm.hwasan.check.* llvm.swift.async.* "
     "llvm.localescape llvm.localrecover llvm.localaddress",
     INTRINSIC, ON_OWN_TARGET},
    /* A pass of opt lowers these, and no backend can. */
    [LOWERED_BY_OPT] =
        {"llvm.coro.* llvm.instrprof.* llvm.type.* llvm.public.type.test llvm.matrix.* "
         "llvm.experimental.guard llvm.experimental.widenable.condition",
         INTRINSIC, ON_OWN_TARGET},
    {"llvm.ptrmask.*", "intrinsic", CG_REASON_TYPE, .need = CG_NEEDS_POINTER_WIDTH},
    {"llvm.get.dynamic.area.offset.*", "intrinsic", CG_REASON_TYPE, .need = CG_NEEDS_STACK_WIDTH},
    {"llvm.addressofreturnaddress*", INTRINSIC, IF_COMPILES(return_address_probe)},
    {"llvm.sponentry*", INTRINSIC, IF_COMPILES(sponentry_probe)},
    {"llvm.experimental.stackmap", INTRINSIC, IF_COMPILES(stack_map_probe)},
    {"llvm.experimental.patchpoint*", INTRINSIC, IF_COMPILES(patchpoint_probe)},
    {"llvm.experimental.gc.*", INTRINSIC, IF_COMPILES(statepoint_probe)},
    {"llvm.experimental.deoptimize*", INTRINSIC, IF_COMPILES(deopt_probe)},
    {"llvm.vscale.*", INTRINSIC, IF_SCALABLE},
    /* They give or take a stack address as an ordinary pointer. */
    {"llvm.stacksave* llvm.stackrestore* llvm.stackprotector llvm.gcroot llvm.frameaddress*",
     "intrinsic", CG_REASON_ADDRESS_SPACE, .need = CG_NEEDS_PLAIN_STACK},

    {"llvm.seh.* llvm.eh.recoverfp llvm.eh.exceptioncode __CxxFrameHandler* __C_specific_handler "
     "_except_handler3 _except_handler4 ProcessCLRException",
     EXCEPTIONS, ON_WINDOWS},
    {NULL, EXCEPTIONS, ON_OWNER(CG_PERSONALITIES)},
};

static const cg_construct_rule_t bundle_rules[] = {
    {NULL, FEATURE, ON_OWNER(CG_BUNDLES)},      {"clang.arc.attachedcall", FEATURE, ON_OWN_TARGET},
    {"kcfi", FEATURE, IF_COMPILES(kcfi_probe)}, {"deopt", FEATURE, IF_COMPILES(deopt_probe)},
    {"cfguardtarget", FEATURE, ON_WINDOWS},
};

static const cg_construct_rule_t target_type_rules[] = {{NULL, TYPE, ON_OWNER(CG_TYPES)},
                                                        {"*", TYPE, ON_OWN_TARGET}};

static const char platform_attributes[] =
    "target-abi interrupt signal use-soft-float probe-stack stack-probe-size split-stack "
    "fentry-call mnop-mcount mrecord-mcount patchable-function* function-instrument xray-* "
    "instrument-function-* sign-return-address* branch-target-enforcement branch-protection-* "
    "guarded-control-stack ptrauth-* zero-call-used-regs no_caller_saved_registers "
    "no_callee_saved_registers cmse_nonsecure_* reciprocal-estimates safestack shadowcallstack "
    "sanitize_memtag";

static const char platform_flags[] =
    "target-abi float-abi Code* Large* SmallDataLimit NumRegisterParameters "
    "exception-model long-double-type thread-model "
    "override-stack-alignment stack-protector-guard* cf-protection-* cfguard ehcontguard kcfi* "
    "branch-target-enforcement branch-protection-* guarded-control-stack sign-return-address* "
    "ptrauth* Objective-C* Swift* SDK* darwin.* "
    "function_return_thunk_extern indirect_branch_cs_prefix RtLibUseGOT DWARF64";

static cg_construct_t look_up(const cg_construct_rule_t *rules, size_t count, cg_span_t name)
{
    for (const cg_construct_rule_t *rule = rules; rule < rules + count; rule++) {
        const cg_backend_t *owner = rule->names ? NULL : cg_backend_owning(rule->kind, name);
        if (owner || (rule->names && cg_span_in(name, rule->names)))
            return (cg_construct_t){rule, name, owner};
    }
    return (cg_construct_t){0};
}

static void add_words(GHashTable *words, const char *list, const cg_construct_rule_t *rule,
                      const cg_backend_t *owner)
{
    for (const char *end; list && *list; list = end + (*end == ' ')) {
        end = strchrnul(list, ' ');
        cg_construct_t *word = g_new(cg_construct_t, 1);
        *word = (cg_construct_t){rule, {list, end}, owner};
        g_hash_table_insert(words, &word->text, word);
    }
}

static gpointer index_words(G_GNUC_UNUSED gpointer unused)
{
    GHashTable *words = g_hash_table_new(cg_span_hash, cg_span_equal);
    for (const cg_construct_rule_t *rule = word_rules; rule < word_rules + G_N_ELEMENTS(word_rules);
         rule++) {
        add_words(words, rule->names, rule, NULL);
        for (const cg_backend_t *owner = cg_backends; !rule->names && owner->name; owner++)
            add_words(words, owner->owns[rule->kind], rule, owner);
    }
    return words;
}

cg_construct_t cg_construct_of_word(cg_span_t word)
{
    static GOnce once = G_ONCE_INIT;
    const cg_construct_t *known = g_hash_table_lookup(g_once(&once, index_words, NULL), &word);
    if (known)
        return (cg_construct_t){known->rule, word, known->owner};
    gboolean is_numbered =
        cg_span_length(word) > 2 && cg_span_starts(word, "cc") && g_ascii_isdigit(word.start[2]);
    return (cg_construct_t){is_numbered ? &numbered_convention : NULL, word, NULL};
}

cg_construct_t cg_construct_of_symbol(cg_span_t name, const cg_backend_t *own)
{
    if (!cg_span_in(name, "llvm.* _* Process*"))
        return (cg_construct_t){0};
    cg_construct_t known = look_up(symbol_rules, G_N_ELEMENTS(symbol_rules), name);
    g_autofree char *prefix = g_strconcat("llvm.", own->name, ".", NULL);
    if (known.rule || !cg_span_starts(name, prefix))
        return known;
    return (cg_construct_t){&out_of_tree_intrinsic, name, NULL};
}

cg_construct_t cg_construct_of_bundle(cg_span_t name)
{
    return look_up(bundle_rules, G_N_ELEMENTS(bundle_rules), name);
}

cg_construct_t cg_construct_of_target_type(cg_span_t name)
{
    return look_up(target_type_rules, G_N_ELEMENTS(target_type_rules), name);
}

gboolean cg_construct_is_extension(cg_construct_t construct)
{
    const cg_construct_rule_t *rule = construct.rule;
    if (construct.owner)
        return rule->reason == CG_REASON_INTRINSIC || rule->kind == CG_EXTENSION_TYPES;
    return rule && (rule == &out_of_tree_intrinsic || rule == &symbol_rules[HARDWARE_LOOPS] ||
                    rule->need == CG_NEEDS_SCALABLE);
}

gboolean cg_is_lowered_by_opt(const char *intrinsic)
{
    return cg_construct_of_symbol(cg_span_of(intrinsic), cg_backend("")).rule ==
           &symbol_rules[LOWERED_BY_OPT];
}

gboolean cg_is_platform_attribute(cg_span_t name)
{
    return cg_span_in(name, platform_attributes);
}

gboolean cg_is_platform_flag(cg_span_t name)
{
    return cg_span_in(name, platform_flags) || cg_backend_owning(CG_MODULE_FLAGS, name);
}

gboolean cg_move_supports(const cg_move_t *move, const char *probe, cg_span_t keyword)
{
    if (!move->prober)
        return FALSE;
    const char *feature = probe == scalable_probe ? move->to.backend->scalable_feature : NULL;
    g_auto(GStrv) pieces = g_strsplit(probe, "$", -1);
    g_autofree char *word = cg_span_dup(keyword);
    g_autofree char *module =
        feature
            ? g_strdup_printf("%sattributes #0 = { \"target-features\"=\"%s\" }\n", probe, feature)
            : g_strjoinv(word, pieces);
    /* A backend with no stack maps may print the pseudo instruction, or drop it, and report
     * success. */
    gboolean has_stack_map = strstr(probe, "@llvm.experimental.") || probe == deopt_probe;
    return move->prober->compiles(move->prober, module, has_stack_map ? "__LLVM_StackMaps" : NULL);
}

/* llc compiles a module that names no target for the host. */
static gboolean is_own_target(const cg_move_t *move)
{
    return move->to.backend == (*move->from.backend->name ? move->from.backend : cg_host_backend());
}

gboolean cg_move_changes_architecture(const cg_move_t *move)
{
    return *move->from.backend->name ? move->from.architecture != move->to.architecture
                                     : !is_own_target(move);
}

static gboolean has_address_space(const cg_move_t *move, cg_span_t digits)
{
    enum {
        GLOBAL_MEMORY = 1,
        STACK = 5,
        LAST_OF_EVERY_GPU = 5,
        FIRST_SEGMENT = 256 /* from here on, numbers name segments and pointer sizes */
    };
    g_autofree char *text = cg_span_dup(digits);
    guint64 number = g_ascii_strtoull(text, NULL, 10);
    if (move->leaves_program_space && number == 1)
        return TRUE;
    if (number >= FIRST_SEGMENT)
        return is_own_target(move);
    if (move->from.backend->traits & CG_ADDRESS_SPACES)
        return FALSE;
    /* Retargeting itself moves allocas to the stack's address space. */
    gboolean is_stack = number == STACK && (move->to.backend->traits & CG_STACK_IN_SPACE_5);
    gboolean is_host_code = *move->from.backend->name || (move->is_strict && !is_stack);
    if (move->to.backend->traits & CG_GPU_MEMORY)
        return number <= (is_host_code ? GLOBAL_MEMORY : LAST_OF_EVERY_GPU);
    return !(move->to.backend->traits & CG_ADDRESS_SPACES);
}

gboolean cg_construct_is_foreign(const cg_construct_t *construct, const cg_move_t *move)
{
    const cg_construct_rule_t *rule = construct->rule;
    gboolean stays = move->from.backend == move->to.backend;
    gboolean has_plain_stack = !(move->to.backend->traits & CG_STACK_IN_SPACE_5);
    if (rule->need == CG_NEEDS_WINDOWS)
        return move->to.format != CG_OBJECT_COFF && !(stays && move->from.format != CG_OBJECT_COFF);
    if (rule->need == CG_NEEDS_POINTER_WIDTH || rule->need == CG_NEEDS_STACK_WIDTH)
        return move->from.architecture != move->to.architecture &&
               (move->from.pointer_bits != move->to.pointer_bits ||
                (rule->need == CG_NEEDS_STACK_WIDTH && !has_plain_stack));
    /* Backends put up with each other's calling conventions, but not with types or intrinsics. */
    if (stays)
        return move->is_strict && construct->owner && construct->owner != move->to.backend &&
               (rule->reason == CG_REASON_TYPE || rule->kind == CG_INTRINSICS);
    if (rule->need == CG_NEEDS_ADDRESS_SPACE)
        return !has_address_space(move, construct->text);
    if (rule->need == CG_NEEDS_PLAIN_STACK)
        return !has_plain_stack;
    if (rule->need == CG_NEEDS_CAST && move->leaves_program_space)
        return TRUE;
    if (rule->probe)
        return !cg_move_supports(move, rule->probe, construct->text);
    return construct->owner ? construct->owner != move->to.backend : !is_own_target(move);
}
