#include "corpus-tools/bisect/repository.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/process.h"

#define UPSTREAM "https://github.com/llvm/llvm-project"

/* Only what is known to be no part of llc and opt is left out, so another layout costs builds but
 * gives no wrong answer. Polly and libc are not here, since the tools can hold their code. */
static const char other_projects[] =
    "bolt clang clang-tools-extra compiler-rt cross-project-tests flang flang-rt libclc libcxx "
    "libcxxabi libsycl libunwind lld lldb llvm-libgcc mlir offload openmp orc-rt pstl runtimes "
    ".ci .github utils/bazel";
static const char beside_tools[] = "benchmarks docs examples test unittests utils/gn utils/lit";

char *cg_git(const char *const *words, const char *input, GError **error)
{
    g_autofree const char **command = cg_words_concat(CG_WORDS("git"), words);
    g_autoptr(GBytes) bytes = input ? g_bytes_new_static(input, strlen(input)) : NULL;
    g_auto(cg_descriptor_t) file = cg_memory_file(bytes, error);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (file < 0 || lseek(file, 0, SEEK_SET) != 0 ||
        !cg_process_run((cg_process_t){command, .input = file}, &output, &complaint, &status,
                        error))
        return NULL;
    if (status == 0)
        return g_strchomp(g_steal_pointer(&output));
    cg_fail(error, CG_ERROR_ENVIRONMENT, "git: %s", g_strchomp(complaint));
    return NULL;
}

static char *ask(const cg_repository_t *repository, const char *const *words, const char *input,
                 GError **error)
{
    g_autofree const char **command =
        cg_words_concat(CG_WORDS("--git-dir", repository->git_dir), words);
    return cg_git(command, input, error);
}

static const char *ask_briefly(const cg_repository_t *repository, const char *const *words)
{
    gpointer question = (gpointer)cg_phrase_take(cg_text_shell_command(words));
    if (!g_hash_table_contains(repository->answers, question))
        g_hash_table_insert(repository->answers, question,
                            (gpointer)cg_phrase_take(ask(repository, words, NULL, NULL)));
    return g_hash_table_lookup(repository->answers, question);
}

/* Upstream if that is one of the remotes, else "origin" if that is on the web. A remote's user and
 * password are left out. */
static const char *web_address(const cg_repository_t *repository)
{
    static cg_pattern_t remote =
        CG_PATTERN("(?m)^remote\\.(?<name>\\S+)\\.url (?:(?<web>https?://)|(?:ssh|git)://)?"
                   "(?:[^/\\s]*@)?(?<host>[\\w-]+(?:\\.[\\w-]+)+)(?<port>:\\d+(?=/))?[:/]"
                   "(?<path>[\\w./~-]+?)(?:\\.git)?/?$");
    const char *remotes =
        ask_briefly(repository, CG_WORDS("config", "--get-regexp", "^remote\\..*\\.url$"));
    const char *origin = UPSTREAM;
    CG_EACH_MATCH (match, cg_pattern_match(&remote, remotes ? remotes : "")) {
        const char *web = cg_phrase_take(cg_pattern_group(match, "web"));
        const char *address = cg_phrase("%s%s%s/%s", *web ? web : "https://",
                                        cg_phrase_take(cg_pattern_group(match, "host")),
                                        *web ? cg_phrase_take(cg_pattern_group(match, "port")) : "",
                                        cg_phrase_take(cg_pattern_group(match, "path")));
        if (g_str_equal(address, UPSTREAM))
            return address;
        if (g_str_equal(cg_phrase_take(cg_pattern_group(match, "name")), "origin"))
            origin = address;
    }
    return origin;
}

gboolean cg_repository_open(cg_repository_t *repository, const char *folder, GError **error)
{
    /* In a hook or under `git bisect run`, these would lead every git to the user's work tree. */
    g_autofree char *names = cg_git(CG_WORDS("rev-parse", "--local-env-vars"), NULL, error);
    if (!names)
        return FALSE;
    g_auto(GStrv) variables = g_strsplit(names, "\n", -1);
    for (char **variable = variables; *variable; variable++) {
        if (!g_str_has_prefix(*variable, "GIT_CONFIG"))
            g_unsetenv(*variable);
    }
    g_autoptr(GError) problem = NULL;
    g_autofree char *git_dir =
        cg_git(CG_WORDS("-C", folder, "rev-parse", "--absolute-git-dir"), NULL, &problem);
    if (!git_dir)
        return cg_fail(error, CG_ERROR_USAGE, "--repo %s: %s", folder, problem->message);
    *repository = (cg_repository_t){g_intern_string(folder), g_intern_string(git_dir),
                                    .answers = g_hash_table_new(NULL, NULL)};
    repository->web = web_address(repository);
    repository->is_partial =
        ask_briefly(repository, CG_WORDS("config", "--get-regexp", "\\.promisor$", "true")) != NULL;
    return TRUE;
}

const char *cg_repository_resolve(const cg_repository_t *repository, const char *name)
{
    return ask_briefly(repository, CG_WORDS("rev-parse", "--verify", "--quiet", "--end-of-options",
                                            cg_phrase("%s^{commit}", name)));
}

const char *cg_repository_merge_base(const cg_repository_t *repository, const char *const *commits)
{
    g_autofree const char **words = cg_words_concat(CG_WORDS("merge-base", "--octopus"), commits);
    return ask_briefly(repository, words);
}

static void exclude(GPtrArray *words, const char *prefix, const char *folders)
{
    g_auto(GStrv) names = g_strsplit(folders, " ", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(words, (gpointer)cg_phrase(":(exclude)%s%s/", prefix, *name));
}

/* Of COMMITS, which are lines of a hash and its parents, those that differ in PATHS from their
 * first parent; one a line. */
static char *changing_commits(const cg_repository_t *repository, const char *commits,
                              const char *const *paths, GError **error)
{
    static cg_rewrite_t first_parent = {CG_PATTERN("(?m)^(\\w+ \\w+) .*$"), "\\1"};
    g_autoptr(GPtrArray) specs = g_ptr_array_new();
    exclude(specs, "", other_projects);
    exclude(specs, "", beside_tools);
    exclude(specs, "llvm/", beside_tools);
    g_ptr_array_add(specs, ":(exclude)*.md");
    g_ptr_array_add(specs, ":(exclude)*.rst");
    g_ptr_array_add(specs, NULL);
    g_autofree const char **words =
        cg_words_concat(CG_WORDS("diff-tree", "--stdin", "-r", "--root", "--no-patch", "--"),
                        *paths ? paths : (const char *const *)specs->pdata);
    g_autofree char *pairs = cg_rewrite(&first_parent, 1, commits);
    g_autofree char *input = g_strconcat(pairs, "\n", NULL);
    return ask(repository, words, input, error);
}

/* git names the reverted commit by its hash, and GitHub only by its subject. */
static gboolean add_reverts(const cg_repository_t *repository, cg_graph_t *graph, const char *range,
                            GError **error)
{
    static cg_pattern_t line =
        CG_PATTERN("(?m)^commit (?<hash>\\w+)\\n\\x01"
                   "(?<subject>Revert \"(?<quoted>.*?)(?: \\(#\\d+\\))?\"|.*?)(?: \\(#\\d+\\))?$"
                   "|This reverts commit\\s+(?<named>[0-9a-f]{7,64})");
    g_autofree char *messages =
        ask(repository,
            CG_WORDS("rev-list", "--stdin", "--topo-order", "--reverse", "--format=%x01%s%n%b"),
            range, error);
    g_autoptr(GHashTable) by_subject = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cg_node_t *commit = NULL;
    CG_EACH_MATCH (match, cg_pattern_match(&line, messages ? messages : "")) {
        g_autofree char *hash = cg_pattern_group(match, "hash");
        g_autofree char *quoted = cg_pattern_group(match, "quoted");
        g_autofree char *named = cg_pattern_group(match, "named");
        commit = *hash ? cg_graph_find(graph, hash) : commit;
        cg_node_t *reverted =
            *quoted ? g_hash_table_lookup(by_subject, quoted) : cg_graph_find_prefix(graph, named);
        if (reverted && commit)
            g_ptr_array_add(reverted->reverted_by, commit);
        if (*hash)
            g_hash_table_insert(by_subject, cg_pattern_group(match, "subject"), commit);
    }
    return messages != NULL;
}

cg_graph_t *cg_repository_graph(const cg_repository_t *repository, const char *base,
                                const char *const *tips, const char *const *paths, GError **error)
{
    g_autofree char *joined = g_strjoinv("\n", (char **)tips);
    g_autofree char *range = g_strdup_printf("%s\n^%s\n", joined, base);
    g_autofree char *commits =
        ask(repository, CG_WORDS("rev-list", "--stdin", "--parents", "--topo-order", "--reverse"),
            range, error);
    g_autofree char *changing =
        commits ? changing_commits(repository, commits, paths, error) : NULL;
    if (!changing)
        return NULL;
    g_auto(GStrv) hashes = g_strsplit(changing, "\n", -1);
    g_autoptr(GHashTable) changes_tools = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **hash = hashes; *hash; hash++)
        g_hash_table_add(changes_tools, *hash);
    g_autoptr(cg_graph_t) graph = cg_graph_new();
    cg_graph_add(graph, base, CG_WORDS(NULL), TRUE);
    g_auto(GStrv) lines = g_strsplit(commits, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        cg_graph_add(graph, words[0], (const char *const *)words + 1,
                     g_hash_table_contains(changes_tools, words[0]));
    }
    return add_reverts(repository, graph, range, error) ? g_steal_pointer(&graph) : NULL;
}

cg_commit_t cg_repository_commit(const cg_repository_t *repository, const char *hash)
{
    static cg_pattern_t pull_request =
        CG_PATTERN("(?|\\(#(\\d{1,9})\\)$|^Merge pull request #(\\d{1,9})\\b)");
    const char *text = ask_briefly(
        repository, CG_WORDS("rev-list", "-1", "--encoding=UTF-8", "--format=%an%n%s", hash, "--"));
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *padded = g_strconcat(valid, "\n\n", NULL);
    g_auto(GStrv) lines = g_strsplit(padded, "\n", -1);
    g_autofree char *number = cg_pattern_find(&pull_request, lines[2]);
    return (cg_commit_t){g_intern_string(hash),
                         g_intern_string(lines[2]),
                         g_intern_string(lines[1]),
                         cg_phrase("%s/commit/%s", repository->web, hash),
                         number ? (guint32)g_ascii_strtoull(number, NULL, 10) : 0,
                         number ? cg_phrase("%s/pull/%s", repository->web, number) : ""};
}
