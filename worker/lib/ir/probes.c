/* Each probe is as plain as it can be: a bug that it runs into counts as a lack of support. */
#include "worker/lib/ir/probes.h"

const char cg_convention_probe[] = "declare $ void @callee(ptr)\n"
                                   "define $ void @probe(ptr %p) {\n"
                                   "  tail call $ void @callee(ptr %p)\n"
                                   "  ret void\n"
                                   "}\n";

const char cg_swifterror_probe[] = "declare swiftcc void @callee(ptr swifterror)\n"
                                   "define swiftcc void @probe() {\n"
                                   "  %error = alloca swifterror ptr\n"
                                   "  store ptr null, ptr %error\n"
                                   "  call swiftcc void @callee(ptr swifterror %error)\n"
                                   "  ret void\n"
                                   "}\n";

const char cg_swiftasync_probe[] = "declare swifttailcc void @callee(ptr swiftasync)\n"
                                   "define swifttailcc void @probe(ptr swiftasync %context) {\n"
                                   "  call swifttailcc void @callee(ptr swiftasync %context)\n"
                                   "  ret void\n"
                                   "}\n";

const char cg_stack_map_probe[] =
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
const char cg_patchpoint_probe[] = PATCHPOINT("ccc");
const char cg_anyreg_probe[] = PATCHPOINT("anyregcc");

const char cg_statepoint_probe[] =
    "declare void @callee()\n"
    "declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)\n"
    "define void @probe() gc \"statepoint-example\" {\n"
    "  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(\n"
    "    i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0)\n"
    "  ret void\n"
    "}\n";

const char cg_deopt_probe[] = "declare void @callee()\n"
                              "define void @probe() {\n"
                              "  call void @callee() [ \"deopt\"(i32 0) ]\n"
                              "  ret void\n"
                              "}\n";

const char cg_kcfi_probe[] = "define void @probe(ptr %callee) {\n"
                             "  call void %callee() [ \"kcfi\"(i32 1) ]\n"
                             "  ret void\n"
                             "}\n";

#define FRAME_QUERY(intrinsic)                                                                     \
    "declare ptr @" intrinsic "()\n"                                                               \
    "define ptr @probe() {\n"                                                                      \
    "  %address = call ptr @" intrinsic "()\n"                                                     \
    "  ret ptr %address\n"                                                                         \
    "}\n"
const char cg_return_address_probe[] = FRAME_QUERY("llvm.addressofreturnaddress.p0");
const char cg_sponentry_probe[] = FRAME_QUERY("llvm.sponentry.p0");

const char cg_stack_protector_probe[] = "define void @probe() sspreq {\n"
                                        "  ret void\n"
                                        "}\n";

const char cg_asm_probe[] = "define void @probe() {\n"
                            "  call void asm sideeffect \"# comment\", \"~{memory}\"()\n"
                            "  ret void\n"
                            "}\n";

const char cg_cast_probe[] = "define ptr @probe(ptr addrspace(1) %p) {\n"
                             "  %cast = addrspacecast ptr addrspace(1) %p to ptr\n"
                             "  ret ptr %cast\n"
                             "}\n";

const char cg_scalable_probe[] = "declare i32 @llvm.vscale.i32()\n"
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

/* Backends with no stack maps may print the pseudo instruction, or drop it, and report success. */
const char *cg_probe_symbol(const char *probe)
{
    return strstr(probe, "@llvm.experimental.") || probe == cg_deopt_probe ? "__LLVM_StackMaps"
                                                                           : NULL;
}

char *cg_probe_module(const char *probe, cg_span_t keyword, const cg_backend_t *target)
{
    const char *feature = target->scalable_feature;
    if (probe == cg_scalable_probe && feature)
        return g_strdup_printf("%sattributes #0 = { \"target-features\"=\"%s\" }\n", probe,
                               feature);
    g_auto(GStrv) pieces = g_strsplit(probe, "$", -1);
    g_autofree char *word = cg_span_dup(keyword);
    return g_strjoinv(word, pieces);
}
