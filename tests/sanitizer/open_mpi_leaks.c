/* Linked into a sanitized cgsweep, so that LeakSanitizer reports every leak but Open MPI's own.
 * A list of suppressions alone cannot: Open MPI has no frame pointers and unloads its plug-ins,
 * so its stacks name nothing. */
#include <mpi.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own interface */
void __lsan_disable(void);
void __lsan_enable(void);

/* What the threads that Open MPI starts allocate. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix.so\nleak:libevent\nleak:libopen-pal.so\nleak:libopen-rte.so\n"
           "leak:/openmpi/\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Keeps those libraries loaded, and so named, until the check at exit. */
int dlclose(void *library)
{
    (void)library;
    return 0;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int status = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

int MPI_Finalize(void)
{
    __lsan_disable();
    int status = PMPI_Finalize();
    __lsan_enable();
    return status;
}
