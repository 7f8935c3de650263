#include "worker/runner/stack.h"

#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "worker/runner/llvm.h"

enum {
    FRAMES_MAX = 256,
    PASSES_MAX = 32,
    LINE_BYTES = 512
};

/* llvm::PrettyStackTraceEntry. LLVM prints these only while it crashes, and only once. */
struct activity {
    const struct {
        void *destructors[2];
        void (*print)(const struct activity *self, void *stream);
    } * methods;
    const struct activity *outer;
};

struct place {
    ElfW(Addr) address, offset;
    const char *file;
};

void stack_init(void)
{
    /* The first call loads the unwinder. */
    void *frame;
    backtrace(&frame, 1);
}

static void print_text(const char *text, size_t size)
{
    ssize_t written = write(STDERR_FILENO, text, size);
    (void)written;
}

static void print_passes(void)
{
    static const char title[] = "Stack dump:\n";
    print_text(title, sizeof title - 1);
    const struct activity *nest[PASSES_MAX];
    size_t depth = 0;
    for (const struct activity *at = llvm.innermost_activity(); at && depth < PASSES_MAX;
         at = at->outer)
        nest[depth++] = at;
    for (size_t i = depth; i-- > 0;) {
        char number[16];
        print_text(number, (size_t)snprintf(number, sizeof number, "%zu.\t", depth - i));
        nest[i]->methods->print(nest[i], llvm.error_stream());
    }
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

static void print_frames(void)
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

void stack_print(void)
{
    print_passes();
    print_frames();
}
