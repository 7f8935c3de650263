#include "worker/lib/corpus/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"
#include "worker/lib/corpus/crash_script.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/prose/commands.h"
#include "worker/lib/prose/report.h"

enum {
    DEPTH_MAX = 8,
    REPORT_MAX_BYTES = 8 << 20,
    REPORT_MAX_LINES = 100000,
    WAITING_MAX_BYTES = 1 << 30,
    /* For files that clang did not name. They are rarely reproducers, and an archive of a project
     * has many. */
    OTHERS_MAX_BYTES = 64 << 20,
};

static cg_pattern_t module_name = CG_PATTERN("(?i)\\.(ll|bc)(\\.(gz|xz|zst|bz2|lz4))*$");
static cg_pattern_t climbs_out = CG_PATTERN("(^|[/\\\\])\\.\\.([/\\\\]|$)");

/* A member of an archive that may be the source of a crash script. */
struct source {
    char *name;
    GBytes *text;
    gboolean is_paired;
};

struct unpacking {
    cg_sink_t sink;
    const char *path; /* of the file that is unpacked, or NULL */
    cg_expansion_t expansion;
    guint depth;
    /* In an archive a script or its source may come first, so both wait for its end. */
    GPtrArray *scripts;
    GArray *sources;
    size_t waiting_bytes;
    guint64 entries; /* given to the sink or left waiting so far */
    GError *error;   /* once set, nothing more is done */
};

static void unpack_stream(struct unpacking *unpacking, const char *name, cg_stream_t *stream);

gboolean cg_is_housekeeping(const char *name)
{
    static const char *const names[] = {".git", ".hg",    ".svn",    ".bzr",     ".jj",
                                        "CVS",  ".state", ".synced", "__MACOSX", NULL};
    return g_strv_contains(names, name);
}

static gboolean is_named_as_module(const struct unpacking *unpacking, const char *name)
{
    gboolean is_source = g_strcmp0(name, unpacking->path) == 0;
    /* A stranger's link "a.ll" could lead to a private key, which would be kept as a module. */
    g_autofree char *real =
        is_source && g_file_test(name, G_FILE_TEST_IS_SYMLINK) ? realpath(name, NULL) : NULL;
    return cg_pattern_matches(&module_name, name) &&
           (!real || cg_pattern_matches(&module_name, real));
}

static void give(struct unpacking *unpacking, const cg_entry_t *entry, GBytes *module)
{
    unpacking->entries++;
    if (!unpacking->error)
        unpacking->sink.take(entry, module, unpacking->sink.data, &unpacking->error);
}

static void leave_out(struct unpacking *unpacking, const char *name, cg_reason_t reason,
                      const char *detail)
{
    g_autoptr(cg_entry_t) entry = cg_entry_left_out(name, reason, detail);
    give(unpacking, entry, NULL);
}

static void give_module(struct unpacking *unpacking, const char *name, GBytes *module)
{
    g_autoptr(cg_entry_t) entry = cg_entry_of_module(name, module);
    give(unpacking, entry, module);
}

/* A single module gets its file's name; several are numbered. */
static void give_modules(struct unpacking *unpacking, const char *name, const GPtrArray *modules,
                         const char *if_none)
{
    if (!modules->len)
        leave_out(unpacking, name, CG_REASON_NOT_IR, if_none);
    for (guint i = 0; i < modules->len; i++) {
        g_autofree char *numbered =
            g_strdup_printf("%s/%u%s", name, i + 1, cg_module_extension(modules->pdata[i]));
        give_module(unpacking, modules->len == 1 ? name : numbered, modules->pdata[i]);
    }
}

static gboolean is_blank(cg_span_t text)
{
    while (text.start < text.end && g_ascii_isspace(*text.start))
        text.start++;
    return text.start == text.end;
}

gboolean cg_is_too_long_for_a_report(cg_span_t text)
{
    size_t lines = 0;
    for (size_t i = 0; i < MIN(cg_span_length(text), REPORT_MAX_BYTES); i++)
        lines += text.start[i] == '\n';
    return cg_span_length(text) > REPORT_MAX_BYTES || lines > REPORT_MAX_LINES;
}

static gboolean compile(struct unpacking *unpacking, const cg_unit_t *unit, cg_compiled_t *compiled)
{
    const cg_front_end_t *front_end = &unpacking->sink.front_end;
    return front_end->compile && !unpacking->error &&
           front_end->compile(unit, front_end->data, compiled, &unpacking->error);
}

static void give_unit(const cg_unit_t *unit, const char *crash, gpointer data)
{
    struct unpacking *unpacking = data;
    g_auto(cg_compiled_t) compiled = {0};
    if (!unit->source) {
        leave_out(unpacking, unit->name, CG_REASON_TOO_LARGE,
                  "only a report's first 8 programs are compiled; split the report");
    } else if (!compile(unpacking, unit, &compiled)) {
        leave_out(unpacking, unit->name, CG_REASON_NOT_IR, "source code");
    } else if (compiled.module) {
        GByteArray *text = g_bytes_unref_to_array(compiled.module);
        g_byte_array_append(text, (const guint8 *)crash, (guint)strlen(crash));
        compiled.module = g_byte_array_free_to_bytes(text);
        give_module(unpacking, unit->name, compiled.module);
    } else {
        leave_out(unpacking, unit->name, compiled.reason, compiled.detail);
    }
}

/* Only clang's driver knows what all of its flags mean. Without one, *MODULE stays as it is. */
static void ask_clang_for_command(struct unpacking *unpacking, const char *name, GBytes **module)
{
    g_autoptr(GBytes) ir = NULL;
    g_auto(GStrv) command = cg_clang_command_of(*module, &ir);
    g_auto(cg_compiled_t) compiled = {0};
    if (command &&
        compile(unpacking, &(cg_unit_t){name, ir, "ir", .command = command}, &compiled) &&
        compiled.module) {
        g_bytes_unref(*module);
        *module = g_steal_pointer(&compiled.module);
    }
}

static void unpack_report(struct unpacking *unpacking, const char *name, GBytes *bytes)
{
    g_autoptr(GPtrArray) modules = cg_report_modules(name, bytes);
    if (cg_take_quoted_sources(name, bytes, give_unit, unpacking) && !modules->len)
        return;
    for (guint i = 0; i < modules->len; i++)
        ask_clang_for_command(unpacking, name, (GBytes **)&modules->pdata[i]);
    cg_sink_t sink = unpacking->sink;
    if (sink.take_quoted && modules->len)
        unpacking->sink.take = sink.take_quoted;
    give_modules(unpacking, name, modules, "text that is neither a module nor a report with one");
    unpacking->sink = sink;
}

static void unpack_text(struct unpacking *unpacking, const char *name, GBytes *bytes)
{
    g_autoptr(GBytes) clean = cg_clean_text(bytes);
    cg_span_t text = cg_span_of_bytes(clean);
    if (is_blank(text)) {
        leave_out(unpacking, name, CG_REASON_EMPTY, "the file is empty");
    } else if (is_named_as_module(unpacking, name) || cg_is_mir(text) ||
               (cg_starts_as_ir(text) && !cg_is_ir_with_report(clean))) {
        give_module(unpacking, name, bytes);
    } else if (cg_source_recipe(name)) {
        leave_out(unpacking, name, CG_REASON_NOT_IR, cg_source_recipe(name));
    } else if (cg_is_too_long_for_a_report(text)) {
        leave_out(unpacking, name, CG_REASON_NOT_IR,
                  "text that is no module, and over a report's 8 MiB or 100,000 lines");
    } else {
        unpack_report(unpacking, name, bytes);
    }
}

static void unpack_parts(struct unpacking *unpacking, const char *name, GBytes *bytes)
{
    g_autoptr(GArray) parts = cg_split_file(bytes);
    if (!parts) {
        unpack_text(unpacking, name, bytes);
        return;
    }
    CG_EACH (const cg_test_part_t, part, parts) {
        g_autofree char *path = g_strconcat(name, "/", part->name, NULL);
        if (cg_pattern_matches(&climbs_out, part->name))
            leave_out(unpacking, path, CG_REASON_UNSAFE, "its path climbs out of the test");
        else
            unpack_text(unpacking, path, part->text);
    }
}

/* Returns whether the file NAME waits, as a crash script or as what may be the source of one. */
static gboolean leave_waiting(struct unpacking *unpacking, const char *name, GBytes *text)
{
    static cg_pattern_t named_by_clang = CG_PATTERN("-[0-9a-f]{6}\\.[\\w.]+$");
    size_t most = cg_pattern_matches(&named_by_clang, name) ? WAITING_MAX_BYTES : OTHERS_MAX_BYTES;
    if (unpacking->waiting_bytes + g_bytes_get_size(text) > most)
        return FALSE;
    cg_crash_script_t *script = cg_crash_script_parse(name, text);
    if (script)
        g_ptr_array_add(unpacking->scripts, script);
    else if (unpacking->depth && cg_may_be_reproducer_source(name))
        g_array_append_vals(unpacking->sources,
                            &(struct source){g_strdup(name), g_bytes_ref(text), FALSE}, 1);
    else
        return FALSE;
    unpacking->waiting_bytes += g_bytes_get_size(text);
    unpacking->entries++;
    return TRUE;
}

/* A source that is not among SOURCES is looked for on disk. */
static void unpack_crash_script(struct unpacking *unpacking, const cg_crash_script_t *script,
                                GHashTable *sources)
{
    for (char **name = script->sources; *name; name++) {
        struct source *waiting = g_hash_table_lookup(sources, *name);
        g_autoptr(GBytes) text = waiting ? g_bytes_ref(waiting->text) : cg_read_regular_file(*name);
        if (waiting)
            waiting->is_paired = TRUE;
        if (text) {
            give_unit(&(cg_unit_t){*name, text, .command = script->command,
                                   .clang_major = script->clang_major, .is_reproducer = TRUE},
                      "", unpacking);
            return;
        }
    }
    const char *likeliest = *script->sources;
    g_autofree char *detail = g_strdup_printf("clang's crash script, without its source %s",
                                              likeliest ? likeliest : "in C or a related language");
    if (likeliest && access(likeliest, F_OK) == 0 && access(likeliest, R_OK) != 0)
        leave_out(unpacking, likeliest, CG_REASON_READ_ERROR, g_strerror(errno));
    else
        leave_out(unpacking, script->name, CG_REASON_UNREADABLE, detail);
}

/* Frees the sources. */
static void unpack_waiting(struct unpacking *unpacking)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH (struct source, source, unpacking->sources)
        g_hash_table_insert(by_name, source->name, source);
    CG_EACH_POINTER (const cg_crash_script_t, script, unpacking->scripts)
        unpack_crash_script(unpacking, script, by_name);
    CG_EACH (struct source, source, unpacking->sources) {
        if (!source->is_paired)
            unpack_parts(unpacking, source->name, source->text);
        g_free(source->name);
        g_bytes_unref(source->text);
    }
}

static void unpack_pack(struct unpacking *unpacking, const char *name, int descriptor)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(cg_pack_t) pack = cg_pack_open_descriptor(name, descriptor, &problem);
    if (g_error_matches(problem, CG_ERROR, CG_ERROR_FORMAT))
        unpacking->error = g_steal_pointer(&problem);
    else if (!pack)
        leave_out(unpacking, name, cg_pack_reason(problem, CG_REASON_READ_ERROR), problem->message);
    for (guint64 i = 0; pack && i < cg_pack_count(pack) && !unpacking->error; i++) {
        g_autoptr(GError) damage = NULL;
        g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, i, &damage);
        g_autoptr(GBytes) module = entry && !entry->reason ? cg_pack_read(pack, i, &damage) : NULL;
        if (damage)
            leave_out(unpacking, entry ? entry->name : name,
                      cg_pack_reason(damage, CG_REASON_READ_ERROR), damage->message);
        else
            give(unpacking, entry, module);
    }
}

/* A pack needs random access, so a streamed one is copied into memory. */
static void unpack_streamed_pack(struct unpacking *unpacking, const char *name, GBytes *bytes)
{
    g_autoptr(GError) problem = NULL;
    g_auto(cg_descriptor_t) copy = cg_memory_file(bytes, &problem);
    if (problem)
        leave_out(unpacking, name, CG_REASON_READ_ERROR, problem->message);
    else
        unpack_pack(unpacking, name, copy);
}

static void unpack_whole(struct unpacking *unpacking, const char *name, cg_stream_t *stream,
                         cg_content_t content)
{
    g_autoptr(GBytes) bytes = cg_stream_read_all(stream, CG_MODULE_MAX_BYTES);
    if (!bytes) {
        if (!stream->problem)
            leave_out(unpacking, name, CG_REASON_TOO_LARGE,
                      stream->size || !unpacking->depth
                          ? "larger than 256 MiB"
                          : "expands to more than 256 MiB; it may be a decompression bomb");
    } else if (content == CG_CONTENT_PACK) {
        unpack_streamed_pack(unpacking, name, bytes);
    } else if (content == CG_CONTENT_TEXT) {
        if (!leave_waiting(unpacking, name, bytes))
            unpack_parts(unpacking, name, bytes);
    } else if (content == CG_CONTENT_OBJECT) {
        g_autoptr(GPtrArray) modules = cg_bitcode_in(bytes);
        if (!modules->len && is_named_as_module(unpacking, name))
            g_ptr_array_add(modules, g_bytes_ref(bytes));
        give_modules(unpacking, name, modules, "an object file without LLVM bitcode");
    } else {
        g_autoptr(GPtrArray) modules = cg_bitcode_split(bytes);
        give_modules(unpacking, name, modules, NULL);
    }
}

static gboolean in_housekeeping(const char *path)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    for (char **component = components; *component; component++) {
        if (cg_is_housekeeping(*component))
            return TRUE;
    }
    return FALSE;
}

struct container {
    struct unpacking *unpacking;
    const char *name;
};

static gboolean unpack_member(cg_member_t *member, gpointer data)
{
    const struct container *container = data;
    struct unpacking *unpacking = container->unpacking;
    const char *path = member->path ? member->path : "";
    while (*path == '/' || g_str_has_prefix(path, "./"))
        path++;
    g_autofree char *name = g_strconcat(container->name, member->path ? "/" : "", path, NULL);
    if (cg_pattern_matches(&climbs_out, path))
        leave_out(unpacking, name, CG_REASON_UNSAFE, "its path climbs out of the archive");
    else if (in_housekeeping(path))
        return TRUE;
    else if (member->path && member->unread)
        leave_out(unpacking, name, CG_REASON_NOT_IR, member->unread);
    else
        unpack_stream(unpacking, name, member->stream);
    return !unpacking->error;
}

static void unpack_container(struct unpacking *unpacking, const char *name, cg_stream_t *stream)
{
    if (unpacking->depth == DEPTH_MAX) {
        leave_out(unpacking, name, CG_REASON_UNSAFE, "archives are nested more than 8 deep");
        return;
    }
    guint64 before = unpacking->entries;
    unpacking->depth++;
    g_autofree char *problem = cg_read_container(stream, &unpacking->expansion, unpack_member,
                                                 &(struct container){unpacking, name});
    unpacking->depth--;
    if (unpacking->expansion.exceeded) {
        if (!unpacking->depth)
            leave_out(unpacking, name, CG_REASON_UNSAFE, CG_BOMB);
    } else if (problem && !stream->problem) {
        stream->problem = g_strconcat("the rest is lost: ", problem, NULL);
    } else if (!problem && unpacking->entries == before) {
        leave_out(unpacking, name, CG_REASON_EMPTY, "the archive holds no files");
    }
}

static void unpack_content(struct unpacking *unpacking, const char *name, cg_stream_t *stream)
{
    cg_content_t content = cg_content_of(stream->head->data, stream->head->len);
    if (content == CG_CONTENT_CONTAINER)
        unpack_container(unpacking, name, stream);
    else if (content == CG_CONTENT_PACK && stream->seekable)
        unpack_pack(unpacking, name, stream->descriptor);
    else if (content == CG_CONTENT_UTF16)
        leave_out(unpacking, name, CG_REASON_UNREADABLE, "UTF-16 text; save it as UTF-8");
    else if (content == CG_CONTENT_THIN_ARCHIVE)
        leave_out(unpacking, name, CG_REASON_NOT_IR, "a thin archive; name its objects instead");
    else if (content == CG_CONTENT_RESOURCE_FORK)
        leave_out(unpacking, name, CG_REASON_NOT_IR, "macOS file attributes");
    else if (content == CG_CONTENT_BINARY && !is_named_as_module(unpacking, name))
        leave_out(unpacking, name, CG_REASON_NOT_IR, "binary data of no known kind");
    else
        unpack_whole(unpacking, name, stream, content);
}

static void unpack_stream(struct unpacking *unpacking, const char *name, cg_stream_t *stream)
{
    cg_stream_peek(stream, CG_HEAD_BYTES);
    if (!stream->problem)
        unpack_content(unpacking, name, stream);
    if (stream->problem && !unpacking->expansion.exceeded)
        leave_out(unpacking, name,
                  stream->has_read_error                     ? CG_REASON_READ_ERROR
                  : strcasestr(stream->problem, "truncated") ? CG_REASON_TRUNCATED
                                                             : CG_REASON_UNREADABLE,
                  stream->problem);
}

static void unpack_file(struct unpacking *unpacking, const char *path)
{
    g_auto(cg_stream_t) stream =
        cg_stream_of_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    unpacking->path = path;
    unpacking->expansion.input = &stream;
    if (stream.seekable || stream.problem)
        unpack_stream(unpacking, path, &stream);
    else /* the walk has seen a regular file here */
        leave_out(unpacking, path, CG_REASON_READ_ERROR, CG_NOT_A_FILE);
    unpacking->expansion.input = NULL;
}

static void unpack_standard_input(struct unpacking *unpacking)
{
    cg_stream_t *input = cg_standard_input();
    unpacking->expansion.input = input;
    /* The walk always peeks at it, so with no head this process did not do the walk. */
    if (!input->head)
        cg_fail(&unpacking->error, CG_ERROR_INPUT,
                "standard input reaches only one rank; run 'cgcorpus import - -o PACK' first");
    else
        unpack_stream(unpacking, "stdin", input);
}

static void unpack_stress(struct unpacking *unpacking, const char *source, const char *tools)
{
    cg_stress_t range;
    g_autoptr(GError) malformed = NULL;
    if (!cg_stress_parse(source, &range, &malformed)) {
        leave_out(unpacking, source, CG_REASON_UNREADABLE, malformed->message);
        return;
    }
    for (guint64 seed = range.first; seed <= range.last && !unpacking->error; seed++) {
        g_autofree char *name = cg_stress_name((cg_stress_t){seed, seed, range.size});
        g_autoptr(GError) problem = NULL;
        g_autoptr(GBytes) module = cg_stress_module(tools, seed, range.size, &problem);
        if (module)
            give_module(unpacking, name, module);
        else if (problem->code == CG_ERROR_INPUT)
            leave_out(unpacking, name, CG_REASON_READ_ERROR, problem->message);
        else
            unpacking->error = g_steal_pointer(&problem);
    }
}

gboolean cg_unpack(const char *source, const char *tools, cg_sink_t sink, GError **error)
{
    g_autoptr(GPtrArray) scripts =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_crash_script_free);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    struct unpacking unpacking = {.sink = sink, .scripts = scripts, .sources = sources};
    if (g_str_equal(source, "-"))
        unpack_standard_input(&unpacking);
    else if (cg_is_stress(source))
        unpack_stress(&unpacking, source, tools);
    else
        unpack_file(&unpacking, source);
    unpack_waiting(&unpacking);
    if (unpacking.error)
        g_propagate_error(error, unpacking.error);
    return unpacking.error == NULL;
}

gboolean cg_unpack_report(const char *name, GBytes *text, cg_sink_t sink, GError **error)
{
    struct unpacking unpacking = {.sink = sink};
    unpack_report(&unpacking, name, text);
    if (unpacking.error)
        g_propagate_error(error, unpacking.error);
    return unpacking.error == NULL;
}
