/* bare_loop.c - the least that the C API needs: a child compiles job after job until one kills it.
 * It keeps no crash text and tells no failures apart. */
#include <dlfcn.h>
#include <llvm-c/IRReader.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/baseline/baseline.h"
#include "worker/runner/layout.h"
#include "worker/runner/llvm.h"

/* A function that the runner does not use. */
#define C_API(name) ((__typeof__(LLVM##name) *)dlsym(RTLD_DEFAULT, "LLVM" #name))

static LLVMTargetMachineRef machine_for(GHashTable *machines, const cg_config_t *config)
{
    char *key = g_strconcat(cg_config_target(config), " ", config->opt, NULL);
    LLVMTargetMachineRef machine = g_hash_table_lookup(machines, key);
    LLVMTargetRef target;
    char *message;
    char *triple = llvm.NormalizeTargetTriple(config->triple);
    if (!machine && !llvm.GetTargetFromTriple(triple, &target, &message))
        machine = llvm.CreateTargetMachine(target, triple, config->cpu, config->features,
                                           (LLVMCodeGenOptLevel)(*config->opt - '0'),
                                           LLVMRelocDefault, LLVMCodeModelDefault);
    free(triple);
    g_hash_table_insert(machines, key, machine);
    return machine;
}

static void note_error(LLVMDiagnosticInfoRef info, void *has_errors)
{
    *(gboolean *)has_errors |= llvm.GetDiagInfoSeverity(info) == LLVMDSError;
}

static gboolean compile(const job_t *job, LLVMTargetMachineRef machine, LLVMContextRef context)
{
    g_autofree char *file = NULL;
    size_t size;
    if (!g_file_get_contents(job->module, &file, &size, NULL))
        return FALSE;
    g_autofree char *layout = llvm.CopyStringRepOfTargetData(llvm.CreateTargetDataLayout(machine));
    g_autofree char *text = g_str_has_prefix(file, "BC") ? NULL : layout_apply(file, &size, layout);
    g_autofree char *triple = llvm.NormalizeTargetTriple(job->config.triple);
    g_autofree char *message = NULL;
    LLVMModuleRef module;
    LLVMMemoryBufferRef input =
        llvm.CreateMemoryBufferWithMemoryRange(text ? text : file, size, "", 1);
    if (C_API(ParseIRInContext)(context, input, &module, &message))
        return FALSE;
    llvm.SetTarget(module, triple);
    llvm.SetDataLayout(module, layout);
    LLVMMemoryBufferRef output;
    LLVMCodeGenFileType kind = job->config.assembly ? LLVMAssemblyFile : LLVMObjectFile;
    if (llvm.VerifyModule(module, LLVMReturnStatusAction, NULL) ||
        llvm.TargetMachineEmitToMemoryBuffer(machine, module, kind, &message, &output))
        return FALSE;
    C_API(DisposeMemoryBuffer)(output);
    return TRUE;
}

static void compile_until_killed(const work_t *work, GHashTable *machines)
{
    for (guint at; (at = (guint)g_atomic_int_add(&work->board->next, 1)) < work->count;) {
        gboolean has_errors = FALSE;
        LLVMContextRef context = llvm.ContextCreate();
        llvm.ContextSetDiagnosticHandler(context, note_error, &has_errors);
        start_timer(work);
        const job_t *job = &work->jobs[at];
        work->board->passed[at] =
            compile(job, machine_for(machines, &job->config), context) && !has_errors;
        llvm.ContextDispose(context);
    }
}

void bare_loop(const work_t *work)
{
    if (!llvm_load(work->toolchain.library))
        return;
    confine(work);
    g_autoptr(GHashTable) machines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < work->count; i++)
        machine_for(machines, &work->jobs[i].config);
    while ((guint)g_atomic_int_get(&work->board->next) < work->count) {
        pid_t pid = fork();
        if (pid == 0) {
            compile_until_killed(work, machines);
            _exit(0);
        }
        waitpid(pid, NULL, 0);
    }
}
