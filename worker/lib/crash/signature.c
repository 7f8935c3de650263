#include "worker/lib/crash/signature.h"

#include "worker/lib/crash/identity.h"
#include "worker/lib/crash/normalise.h"
#include "worker/lib/crash/wording.h"

enum {
    FRAMES_COMPARED = 3,
    INLINED_MAX = 12
};

cg_signature_t *cg_signature_of(const char *text, const char *backend)
{
    g_autoptr(cg_lines_t) lines = cg_lines_read(text);
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, lines->lines, lines->count, &(cg_crash_context_t){.backend = backend});
    return cg_signature_of_crash(&crash);
}

gboolean cg_signature_is_from_verifier(const cg_signature_t *signature)
{
    /* The register allocator and the scheduler call the verifier from inside their own pass. */
    for (char **frame = signature->frames; *frame; frame++) {
        if (strstr(*frame, "MachineVerifier::"))
            return TRUE;
    }
    return signature->outcome == CG_VERIFIER ||
           g_str_equal(signature->pass, "Verify generated machine code");
}

static gboolean agree(const char *a, const char *b)
{
    return !*a || !*b || g_str_equal(a, b);
}

/* Whether SPARSE could be FULL with some of its names missing. */
static gboolean frames_fit(char **sparse, char **full)
{
    return !*sparse || !*full || g_strv_contains((const char *const *)full, *sparse);
}

/* Whether the innermost frames of SPARSE all stand, in order, near the top of FULL. */
static gboolean is_inlined_into(char **sparse, char **full)
{
    guint found = 0;
    for (guint i = 0; full[i] && i < INLINED_MAX && sparse[found] && found < FRAMES_COMPARED; i++)
        found += g_str_equal(full[i], sparse[found]);
    return found == FRAMES_COMPARED || !sparse[found];
}

static gboolean passes_agree(const cg_signature_t *a, const cg_signature_t *b)
{
    g_autofree char *pass_a = cg_generic_pass(a->pass);
    g_autofree char *pass_b = cg_generic_pass(b->pass);
    gboolean are_spelt_alike = a->pass_is_from_command == b->pass_is_from_command ||
                               g_ascii_islower(*pass_a) == g_ascii_islower(*pass_b);
    return agree(pass_a, pass_b) || (!are_spelt_alike && *a->normalised);
}

/* Only an assertion build names the operation that an opaque message is about. */
static gboolean adds_operation(const cg_signature_t *full, const cg_signature_t *vague)
{
    return vague->opaque && *vague->normalised &&
           g_ascii_strncasecmp(full->normalised, vague->normalised, strlen(vague->normalised)) ==
               0 &&
           g_str_has_prefix(full->normalised + strlen(vague->normalised), ": ");
}

static gboolean backends_agree(const cg_signature_t *a, const cg_signature_t *b)
{
    gboolean lacks_culprit = a->blames_caller && b->blames_caller && (a->opaque || b->opaque);
    if (!lacks_culprit)
        return a->shared || b->shared || agree(a->backend, b->backend);
    /* Any code can trip a check in a common header, so its text alone is no evidence. */
    if (*a->backend && *b->backend)
        return (a->shared && b->shared) || g_str_equal(a->backend, b->backend);
    return (*a->pass && *b->pass) || (*a->frames && *b->frames);
}

static gboolean is_hang(const cg_signature_t *signature)
{
    return signature->outcome == CG_TIMEOUT && signature->verdict != CG_VERDICT_RESOURCE;
}

gboolean cg_signature_same_loop(const cg_signature_t *a, const cg_signature_t *b)
{
    return ((is_hang(a) && b->outcome == CG_MEMORY) || (is_hang(b) && a->outcome == CG_MEMORY)) &&
           *a->pass && *b->pass && passes_agree(a, b) && backends_agree(a, b);
}

gboolean cg_signature_same_failure(const cg_signature_t *a, const cg_signature_t *b)
{
    if (cg_signature_has_id(a, b->id) || cg_signature_has_id(b, a->id) ||
        cg_signature_same_loop(a, b))
        return TRUE;
    if (a->outcome != b->outcome || !backends_agree(a, b))
        return FALSE;
    gboolean say_the_same = cg_say_the_same(a->normalised, b->normalised) || adds_operation(a, b) ||
                            adds_operation(b, a);
    if (!say_the_same || !passes_agree(a, b))
        return FALSE;
    /* Two crashes that say nothing at all have nothing in common. */
    if (!*a->normalised && !(*a->pass && *b->pass) && !(*a->frames && *b->frames))
        return FALSE;
    /* A bad pointer may fault in the culprit on one run, and in a helper of it on the next. */
    if (a->opaque && b->opaque && *a->code_offset && g_str_equal(a->code_offset, b->code_offset))
        return TRUE;
    /* Where both name the code at fault, only inlining can make it look different. */
    if (!a->opaque && !b->opaque && *a->frames && *b->frames)
        return is_inlined_into(a->frames, b->frames) || is_inlined_into(b->frames, a->frames);
    return frames_fit(a->frames, b->frames) || frames_fit(b->frames, a->frames);
}

void cg_signature_free(cg_signature_t *signature)
{
    if (!signature)
        return;
    g_free(signature->message);
    g_free(signature->normalised);
    g_free(signature->pass);
    g_free(signature->function);
    g_strfreev(signature->frames);
    g_free(signature->command);
    g_free(signature->backend);
    g_free(signature->code_offset);
    g_free(signature->title);
    g_free(signature->reason);
    g_free(signature);
}
