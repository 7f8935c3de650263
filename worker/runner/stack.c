#include "worker/runner/stack.h"

#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FRAMES_MAX = 256,
    LINE_BYTES = 512
};

struct place {
    ElfW(Addr) address, offset;
    const char *file;
};

static struct sigaction crash_handler;

void stack_init(void)
{
    /* The C API has no call that prints the passes, but one that installs a handler which does. */
    static struct sigaction own[NSIG];
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &own[number]);
    llvm.EnablePrettyStackTrace();
    sigaction(SIGABRT, NULL, &crash_handler);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &own[number], NULL);

    /* The first call loads the unwinder. */
    void *frame;
    backtrace(&frame, 1);
}

static void print_text(const char *text, size_t size)
{
    ssize_t written = write(STDERR_FILENO, text, size);
    (void)written;
}

/* The handler ends by raising its signal again. Signal 0 does nothing. */
void stack_run_crash_handler(void)
{
    crash_handler.sa_sigaction(0, &(siginfo_t){.si_pid = getpid()}, NULL);
}

void stack_print_passes(string_ref_t text)
{
    static const char title[] = "Stack dump:\n";
    const char *passes = strstr(text.text, title);
    passes = passes ? passes : title;
    print_text(passes, strlen(passes));
}

static int locate(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct place *place = data;
    ElfW(Addr) offset = place->address - object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            place->offset = offset;
            place->file = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

void stack_print_frames(void)
{
    static char text[FRAMES_MAX * LINE_BYTES];
    void *frames[FRAMES_MAX];
    int count = backtrace(frames, FRAMES_MAX);
    size_t used = 0;
    for (int i = 0, number = 0; i < count; i++) {
        struct place place = {.address = (ElfW(Addr))frames[i]};
        bool is_runner = dl_iterate_phdr(locate, &place) && !*place.file;
        if (is_runner)
            continue;
        used += (size_t)sprintf(text + used, "%s#%d 0x%016zx", number < 10 ? " " : "", number,
                                (size_t)place.address);
        if (place.file)
            used +=
                (size_t)sprintf(text + used, " (%.440s+0x%zx)", place.file, (size_t)place.offset);
        text[used++] = '\n';
        number++;
    }
    print_text(text, used);
}
