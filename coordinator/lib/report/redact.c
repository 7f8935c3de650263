/* redact.c - takes out of a report what the corpus's owner may not want to publish: whole paths,
 * and the text of unreduced modules. */
#include <string.h>

#include "coordinator/lib/catalog/upstream.h"
#include "coordinator/lib/report/model.h"
#include "proto/base/pattern.h"
#include "worker/lib/ir/anonymize.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/lexer.h"

typedef struct {
    const char *path; /* without a last slash */
    const char *name; /* that stands for it */
    guint64 length;
} root_t;

/* A lone root needs no name, unless it is a file. Several are told apart by their last names. */
static void add_root(GArray *roots, const char *path, gboolean is_alone)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    path = cg_phrase("%.*s", (int)length, path);
    const char *slash = strrchr(path, '/');
    if (!slash)
        return;
    gboolean is_named = !is_alone || g_file_test(path, G_FILE_TEST_IS_REGULAR);
    CG_ADD_ROW(roots, root_t, path, is_named ? slash + 1 : ".", length);
}

static gboolean is_below(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

static const root_t *root_of(const GArray *roots, const char *path)
{
    CG_EACH (const root_t, root, roots) {
        if (is_below(path, root->path))
            return root;
    }
    return NULL;
}

/* A pack or a list names its modules by where they were, so their common folder is the root. */
static void add_common_root(GArray *roots, const GArray *origins)
{
    const char *common = NULL;
    CG_EACH (const cg_report_origin_t, row, origins) {
        if (!g_path_is_absolute(row->origin) || root_of(roots, row->origin))
            continue;
        common = common ? common : row->origin;
        while (common[1] && !is_below(row->origin, common))
            common = cg_phrase_take(g_path_get_dirname(common));
    }
    /* Below "/" or "/home" come names that are no part of a corpus. */
    if (common && strchr(common + 1, '/'))
        add_root(roots, common, TRUE);
}

/* The folders of REPORT's corpus and of earlier sweeps'. */
static GArray *corpus_roots(const cg_report_t *report, const cg_catalog_t *catalog)
{
    GArray *roots = CG_ROWS(root_t);
    for (guint i = catalog->history->len; i-- > 0;) {
        GPtrArray *corpus = ((const cg_history_t *)catalog->history->pdata[i])->corpus;
        guint grown = g_ptr_array_find_with_equal_func(corpus, CG_GROWN_ORIGIN, g_str_equal, NULL);
        CG_EACH_POINTER (const char, path, corpus) {
            if (!root_of(roots, path))
                add_root(roots, path, corpus->len - grown == 1);
        }
    }
    add_common_root(roots, report->corpus.origins);
    return roots;
}

/* TEXT, which is a path or may hold some, with each relative to its root. Of a path elsewhere only
 * the last name is left. The result is TEXT itself, or interned. */
static const char *relative_paths(const GArray *roots, const char *text)
{
    static cg_rewrite_t elsewhere[] = {
        /* An error may name the state's server. */
        {CG_PATTERN("\\b(unix|rediss?)://\\S+"), "\\1://..."},
        /* These texts end with a path, whose folders may have spaces. */
        {CG_PATTERN("(?s)^((?:same as |grown:\\w+ from )?)@?(?:\\.\\.)?/(?:.*/)?"), "\\1"},
        {CG_PATTERN("(?<![^\\s'\"(=,@])(?!/dev/null\\b)(?:(?:\\.\\.)?/|[A-Z]:\\\\)"
                    "(?:[^\\s'\"]*[/\\\\])+"),
         ""},
    };
    if (!text || !strpbrk(text, "/\\"))
        return text;
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const root_t *root = at == text || strchr(" '\"(=", at[-1]) ? root_of(roots, at) : NULL;
        if (!root) {
            g_string_append_c(out, *at++);
            continue;
        }
        at += root->length;
        if (*at && g_str_equal(root->name, "."))
            at += strspn(at, "/");
        else
            g_string_append(out, root->name);
    }
    return cg_phrase_take(
        cg_rewrite(elsewhere, G_N_ELEMENTS(elsewhere), out->len ? out->str : "."));
}

/* relative_paths() would take all of a command that starts with a folder for one path. */
static const char *without_folder_of_tool(const char *command)
{
    static cg_rewrite_t tools[] = {
        /* Debian's tools have a name that tells their version. */
        {CG_PATTERN("(?<!\\S)/usr/lib/llvm-(\\d+)/bin/(llc|opt) "), "\\2-\\1 "},
        {CG_PATTERN("(?<!\\S)(?|/\\S*/(llc|opt)|'/(?:[^']|'\\\\'')*+(?<=/(llc|opt))') "), "\\1 "},
    };
    return cg_phrase_take(cg_rewrite(tools, G_N_ELEMENTS(tools), command));
}

const char *cg_without_folders(const char *text)
{
    g_autoptr(GArray) no_roots = CG_ROWS(root_t);
    return relative_paths(no_roots, text);
}

typedef struct {
    cg_report_t *report;
    GArray *roots;
    GHashTable *titles; /* from one that quotes its module to one that does not */
} redactor_t;

enum {
    WORD_BYTES_MIN = 4 /* a shorter name tells nothing, and is often one of LLVM's words too */
};

/* The formats read the catalog's structs, so the report keeps copies of those that must change. */
static void *keep(const redactor_t *redactor, void *copy, GDestroyNotify release)
{
    g_ptr_array_add(redactor->report->copies, g_bytes_new_with_free_func("", 0, release, copy));
    return copy;
}

#define COPY(redactor, value)                                                                      \
    keep(redactor, memcpy(g_malloc(sizeof *(value)), value, sizeof *(value)), g_free)

static char *redacted(const redactor_t *redactor, const char *text)
{
    const char *title = text ? g_hash_table_lookup(redactor->titles, text) : NULL;
    return (char *)relative_paths(redactor->roots, title ? title : text);
}

/* Redacts every borrowed string that a record describes, so that a new member is covered too. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the model's records nest
static void redact_record(const redactor_t *redactor, const cg_record_t *record, void *value)
{
    for (const cg_field_t *field = record->fields; field->name; field++) {
        void *member = (char *)value + field->offset;
        if (field->kind == CG_FIELD_INTERNED) {
            *(char **)member = redacted(redactor, *(char **)member);
        } else if (field->kind == CG_FIELD_STRINGS && *(GPtrArray **)member) {
            g_autoptr(GPtrArray) texts = *(GPtrArray **)member;
            *(GPtrArray **)member = g_ptr_array_sized_new(texts->len);
            CG_EACH_POINTER (const char, text, texts)
                g_ptr_array_add(*(GPtrArray **)member, redacted(redactor, text));
        } else if (field->kind == CG_FIELD_RECORD) {
            redact_record(redactor, field->record, member);
        } else if (field->kind == CG_FIELD_LIST && field->record && *(GArray **)member) {
            GArray *rows = *(GArray **)member;
            for (guint i = 0; i < rows->len; i++)
                redact_record(redactor, field->record, rows->data + i * field->record->size);
        }
    }
}

/* LLVM's COMPLAINT about a file, without the pieces of the file that it quotes. */
static const char *without_quotations(const char *complaint)
{
    static cg_rewrite_t quotations[] = {
        {CG_PATTERN("(?s)(?<![\\w'])['\"`](?:.*['\"`]|.*)"), "'...'"},
        {CG_PATTERN("(?<!\\w)([%@$!])[-\\w$.]+"), "\\1..."},
        {CG_PATTERN("(?s)(?<!\\d|error|rejected): (?!error).*"), ""},
    };
    return cg_phrase_take(cg_rewrite(quotations, G_N_ELEMENTS(quotations), complaint));
}

static void redact_complaints(GArray *files)
{
    CG_EACH (cg_example_t, file, files) {
        /* Only clang says "error" of a left-out file, and its message may quote the source. */
        if (g_str_equal(file->kind, "left out") && strstr(file->detail, "error"))
            file->detail = cg_reason_name(CG_REASON_NOT_COMPILED);
        else if (g_str_equal(file->kind, "invalid"))
            file->detail = without_quotations(file->detail);
    }
}

/* Whether TITLE may hold a name that the rules for ids do not know to be one. */
static gboolean may_quote(const char *title)
{
    static cg_pattern_t composed =
        CG_PATTERN("Cannot select |Do not know how to |GlobalISel: | cannot be selected|"
                   "Assertion |UNREACHABLE|Bad machine code|\\b(?:Crash|Hang|Stack overflow)\\b");
    return title && !cg_pattern_matches(&composed, title);
}

/* Adds the words of TEXT that are spelt as only a program's names are, if NAMES has them or is
 * NULL. That also finds a name that was cut short, and one that is a piece of a string. */
static void add_identifiers(GPtrArray *words, const char *text, const char *names)
{
    static cg_pattern_t identifier = CG_PATTERN(
        "(?<![\\w.:])(?!llvm\\.|x86_|ppc_)(?:_|[a-z][a-z\\d]*+[A-Z_]|[A-Z][a-z]\\w*_)[\\w$]+");
    g_autoptr(GMatchInfo) match = cg_pattern_match(&identifier, text);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        if (!names || strstr(names, word))
            g_ptr_array_add(words, g_steal_pointer(&word));
    }
}

/* LLVM prints a value's name with its sigil, and an array not at all, so those need no search. */
static void add_own_words(GPtrArray *words, const char *text, GBytes *module)
{
    g_autofree char *ir = cg_bytes_to_string(module);
    g_auto(GStrv) own = cg_identifying_words(ir);
    for (char **word = own; *word; word++) {
        g_autofree char *bare = cg_span_dup(cg_span_bare(cg_span_of(*word)));
        g_autofree char *global = g_strconcat("@", *word, NULL);
        if (strstr(text, bare) && (**word == '"' || strstr(ir, global)))
            g_ptr_array_add(words, g_steal_pointer(&bare));
    }
    g_autofree char *names = g_strjoinv("\n", own);
    add_identifiers(words, text, names);
}

/* TEXT with dots for the names and strings of FINDING's module. Bitcode packs its names, so for
 * bitcode every word that looks like a name is replaced. */
static const char *without_own_words(const char *text, const cg_finding_t *finding)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    if (cg_is_bitcode(finding->reproducer))
        add_identifiers(words, text, NULL);
    else
        add_own_words(words, text, finding->reproducer);
    CG_EACH_POINTER (const char, word, words) {
        g_autofree char *literal = g_regex_escape_string(word, -1);
        g_autoptr(GRegex) whole =
            g_regex_new(cg_phrase("(?<!\\w)%s(?!\\w)", literal), G_REGEX_RAW, 0, NULL);
        if (whole && strlen(word) >= WORD_BYTES_MIN)
            text = cg_phrase_take(g_regex_replace_literal(whole, text, -1, 0, "...", 0, NULL));
    }
    return text;
}

static void add_title(const redactor_t *redactor, const char *title, const cg_finding_t *finding)
{
    const char *plain = may_quote(title) ? without_own_words(title, finding) : title;
    if (g_strcmp0(plain, title) != 0)
        g_hash_table_insert(redactor->titles, (char *)title, (char *)plain);
}

/* An earlier release did not check which names a failure needs, so its reductions count as stripped
 * only if they have no name left. */
static gboolean is_stripped(const cg_evidence_t *reduced)
{
    if (!reduced || *reduced->reduction->unfinished)
        return FALSE;
    g_auto(GStrv) left = cg_identifying_words(reduced->reduction->module);
    return reduced->reduction->is_stripped || !*left;
}

/* Takes ENTRY's message from its reduced module if it can, and else withholds the module. */
static const char *redact_evidence(const redactor_t *redactor, cg_report_bug_t *entry,
                                   const cg_finding_t *original)
{
    const cg_bug_t *bug = entry->bug;
    const cg_signature_t *signature = bug->best->signature;
    g_autoptr(cg_signature_t) reduced =
        is_stripped(bug->reduced) ? cg_signature_of(bug->reduced->reduction->text, NULL) : NULL;
    if (!reduced || !g_str_equal(reduced->normalised, signature->normalised)) {
        add_title(redactor, bug->title, original);
        add_title(redactor, signature->title, original);
    }
    add_title(redactor, entry->fails_as, original);
    CG_EACH (const cg_bug_row_t, row, redactor->report->changes.lists[CG_CHANGE_CHANGED]) {
        if (g_str_equal(row->id, bug->id)) {
            add_title(redactor, row->before, original);
            add_title(redactor, row->after, original);
        }
    }
    entry->function = reduced ? g_intern_string(reduced->function) : "";
    if (reduced)
        return g_intern_string(reduced->message);
    entry->withheld = bug->reduced ? "its reduction is unfinished" : "it is not reduced";
    if (cg_config_is_written(&original->config)) /* a RUN: line is a part of the module */
        entry->command = without_own_words(entry->command, original);
    g_clear_pointer(&entry->reproducer, g_free);
    /* The assembler's message can be any line of the module's assembly. */
    if (strstr(original->text, "<inline asm>"))
        return "";
    return may_quote(signature->title) ? without_own_words(signature->normalised, original)
                                       : signature->normalised;
}

static GArray *redacted_links(const redactor_t *redactor, const GArray *links)
{
    GArray *copies = keep(redactor, CG_ROWS(cg_match_t), (GDestroyNotify)g_array_unref);
    CG_EACH (const cg_match_t, link, links) {
        cg_filed_t *filed = COPY(redactor, link->report);
        filed->address = redacted(redactor, filed->address);
        filed->remark = redacted(redactor, filed->remark);
        CG_ADD_ROW(copies, cg_match_t, filed, link->certainty, link->why);
    }
    return copies;
}

static cg_bug_t *redacted_bug(const redactor_t *redactor, const cg_bug_t *bug, const char *message)
{
    cg_bug_t *copy = COPY(redactor, bug);
    cg_evidence_t *best = COPY(redactor, bug->best);
    copy->best = best;
    copy->title = redacted(redactor, bug->title);
    copy->links = redacted_links(redactor, bug->links);
    copy->examples = keep(redactor, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    CG_EACH_POINTER (const char, name, bug->examples)
        g_ptr_array_add(copy->examples, redacted(redactor, name));
    best->finding = COPY(redactor, best->finding);
    best->finding->module = redacted(redactor, best->finding->module);
    best->signature = COPY(redactor, best->signature);
    best->signature->title = redacted(redactor, best->signature->title);
    best->signature->message = redacted(redactor, message);
    return copy;
}

static gboolean redact_bugs(const redactor_t *redactor, cg_store_t *store, GError **error)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    CG_EACH (cg_report_bug_t, entry, redactor->report->bugs) {
        const cg_bug_t *bug = entry->bug;
        g_autoptr(cg_finding_t) original =
            cg_store_finding(store, bug->best->finding->number, error);
        if (!original)
            return FALSE;
        entry->command = without_folder_of_tool(entry->command);
        entry->bug = redacted_bug(redactor, bug, redact_evidence(redactor, entry, original));
        g_hash_table_insert(copies, (gpointer)bug, (gpointer)entry->bug);
        if (strchr(entry->show, '/'))
            entry->show = cg_phrase("cgcorpus show %s", bug->id);
    }
    CG_EACH (const cg_report_bug_t, entry, redactor->report->bugs) {
        cg_bug_t *copy = (cg_bug_t *)entry->bug;
        copy->was = g_hash_table_lookup(copies, copy->was);
        copy->became = g_hash_table_lookup(copies, copy->became);
    }
    return TRUE;
}

/* A flag can name a file. */
static const cg_stage_t *redacted_stages(const redactor_t *redactor, const cg_stage_t *stages)
{
    const cg_stage_t *copy = NULL;
    for (guint i = 0; i < stages->count; i++) {
        g_autofree const char **argv =
            cg_words_concat(cg_stages_at(stages, i)->argv, CG_WORDS(NULL));
        for (const char **word = argv; *word; word++)
            *word = redacted(redactor, *word);
        copy = cg_stage(copy, argv);
    }
    return copy;
}

static void redact_causes(const redactor_t *redactor, GArray *causes)
{
    CG_EACH (cg_cause_t, cause, causes) {
        cg_job_change_t *job = COPY(redactor, cause->example);
        gboolean is_complaint = !cause->bug && g_str_has_prefix(cause->title, "The module is");
        cause->title =
            redacted(redactor, is_complaint ? without_quotations(cause->title) : cause->title);
        cause->example = job;
        job->module = redacted(redactor, job->module);
        cg_config_t *config = COPY(redactor, job->config);
        config->stages = redacted_stages(redactor, config->stages);
        job->config = config;
        if (job->check) {
            cg_check_t *check = COPY(redactor, job->check);
            check->module = check->is_stripped ? check->module : NULL;
            if (check->module)
                check->config.stages = redacted_stages(redactor, check->config.stages);
            job->check = check;
        }
    }
}

gboolean cg_report_redact(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                          GError **error)
{
    g_autoptr(GArray) roots = corpus_roots(report, catalog);
    g_autoptr(GHashTable) titles = g_hash_table_new(g_str_hash, g_str_equal);
    redactor_t redactor = {report, roots, titles};
    report->copies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!redact_bugs(&redactor, store, error))
        return FALSE;
    CG_EACH (const cg_problem_t, problem, report->corpus.problems)
        redact_complaints(problem->examples);
    redact_complaints(report->corpus.unusable);
    CG_EACH (cg_report_build_t, build, report->llvm)
        build->tools = "";
    redact_record(&redactor, &cg_report_record, report);
    cg_comparison_t *comparison = report->comparison;
    if (comparison) {
        redact_causes(&redactor, comparison->broken);
        redact_causes(&redactor, comparison->mended);
        CG_EACH (cg_omission_t, omission, comparison->omissions)
            omission->example = redacted(&redactor, omission->example);
        g_autofree char *obstacle = comparison->obstacle;
        comparison->obstacle = g_strdup(redacted(&redactor, obstacle));
    }
    return TRUE;
}
