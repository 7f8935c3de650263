#include "proto/settings/settings.h"

/* What a found file may say. A version picks among the installed LLVMs, where a path would name a
 * program. A pass names a file in a parameter that is no number, or is one that writes files. */
static const char plain[] = "^[\\w.:+, -]*$";
static const char version[] = "^\\d+(\\.\\d+)*$";
static const char pipeline[] = "^(?!.*\\b(dot|view|gcov|export|show)\\b)([\\w<>(),; -]|=\\d+\\b)*$";

static const struct {
    cg_option_t option;
    /* What each value must match in a file that was merely found. NULL, which is right for all that
     * does more than choose what to compile, leaves the setting to --config. */
    const char *if_found;
} table[] = {
    {{"llvm", 0, "X", "Major version, install prefix or build directory (default: newest found)",
      TRUE, NULL},
     version},
    {{"target", 0, "T", "all, native, a backend's name, or TRIPLE[:CPU[:FEATURES]] (default: all)",
      TRUE, NULL},
     plain},
    {{"opt", 0, "LIST", "Levels, of 0,1,2,3,s,z", FALSE, "0,1,2,3"}, plain},
    {{"isel", 0, "LIST", "Selectors, of default,dag,fast,global,global-fallback", FALSE, "default"},
     plain},
    {{"verify", 0, NULL, "Run the machine verifier", FALSE, NULL}, plain},
    {{"passes", 0, "P", "Add jobs that run this opt pipeline", TRUE, NULL}, pipeline},
    {{"optimize", 0, "P", "Add jobs that run this opt pipeline and compile its output", TRUE, NULL},
     pipeline},
    {{"llc-flag", 0, "FLAG", "Give this flag to every llc job", TRUE, NULL}, NULL},
    {{"preset", 0, "deep", "Triple and CPU variants, all selectors, the verifier and IR passes",
      FALSE, NULL},
     plain},
    {{"target-table", 0, "FILE", "Add to the table of targets, variants and passes", TRUE, NULL},
     NULL},
    {{"as-written", 0, NULL, "Run each module's own RUN: lines or reported command, raw", FALSE,
      NULL},
     plain},
    {{"raw", 0, NULL, "Do exactly what llc would: nothing retargeted or skipped", FALSE, NULL},
     plain},
    {{"unmask", 0, "N", "Go on past up to N crashing functions of a module (default: 3; raw: 0)",
      FALSE, NULL},
     plain},
    {{"reduce", 0, NULL, "At the end, reduce the bugs that have no reduced form", FALSE, NULL},
     NULL},
    {{"no-diagnose", 0, NULL, "List the failures as they are, without reducing and diagnosing them",
      FALSE, NULL},
     NULL},
    {{"diagnose-time", 0, "T", "Time for diagnosing (default: 15% of the jobs' time, at least 60s)",
      FALSE, NULL},
     NULL},
    {{"engine", 0, "fast|tools", "With tools, stock llc and opt compile every job", FALSE, "fast"},
     NULL},
    {{"grow", 0, "TIME|rest", "After the corpus, make and compile new modules for this long", FALSE,
      NULL},
     plain},
    {{"no-feedback", 0, NULL, "Grow blindly, to measure what feedback gains", FALSE, NULL}, plain},
    {{"seed", 0, "N", "Seed of growing, of the order of work, and of the rechecked sample", FALSE,
      "1"},
     plain},
    {{"jobs", 'j', "N",
      "Tasks at once in each process (default: 1 under a launcher, else all cores)", FALSE, NULL},
     NULL},
    {{"timeout", 0, "SECONDS",
      "CPU time limit of one job; longer by default for an unoptimized LLVM", FALSE, "10"},
     NULL},
    {{"memory", 0, "SIZE", "Memory limit of one job", FALSE, "2G"}, NULL},
    {{"node-memory", 0, "SIZE", "Memory for all ranks on a node (default: 80% of what it has)",
      FALSE, NULL},
     NULL},
    {{"containment", 0, "strict|best-effort|off",
      "With best-effort, also run what this kernel cannot contain", FALSE, "strict"},
     NULL},
    {{"allow-read", 0, "PATH", "Let the tools read and run this file or folder", TRUE, NULL}, NULL},
    {{"allow-write", 0, "PATH", "Let the tools write this file or folder", TRUE, NULL}, NULL},
    {{"time-limit", 0, "T", "Drain and exit 75 after this long, such as 90s, 20m or 8:00:00", FALSE,
      NULL},
     NULL},
    {{"part", 0, "I/N", "Sweep part I of N, counted from 1", FALSE, NULL}, NULL},
    {{"lease", 0, "T", "Give a silent rank's work to others after this long", FALSE, "20s"}, NULL},
    {{"force", 0, NULL, "Compile again what is already known", FALSE, NULL}, NULL},
    {{"dry-run", 0, NULL, "Print the matrix and the job count, and stop", FALSE, NULL}, NULL},
    {{"fail-on", 0, "new|regression",
      "Exit 1 for a new or regressed bug, or for a job that passes only on the baseline", FALSE,
      NULL},
     NULL},
    {{"baseline", 0, "X",
      "sweep:N or llvm:X to compare with (default: the LLVM named or swept before)", FALSE, NULL},
     NULL},
    {{"report", 0, "PATH", "Keep this run's report at PATH, in the format of its extension", FALSE,
      NULL},
     NULL},
    {{"state", 0, "DIR", "Folder of the private Redis", FALSE, "cgsweep-state"}, NULL},
    {{"redis", 0, "URL",
      "Use this Redis: redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss:// or unix://PATH", FALSE,
      NULL},
     NULL},
    {{"namespace", 0, "NAME", "Keep this project's keys apart in a shared Redis", FALSE, "default"},
     NULL},
    {{"redis-wait", 0, "T", "How long to wait for a Redis that went away or is full", FALSE, "5m"},
     NULL},
    {{"redis-ca", 0, "FILE", "Certificates to trust for rediss://", FALSE, NULL}, NULL},
    {{"config", 0, "FILE", "Read the settings in this file, which you trust", FALSE, NULL}, NULL},
};

const cg_option_t *cg_setting_named(const char *name, const char **if_found)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (!g_str_equal(table[i].option.name, name))
            continue;
        if (if_found)
            *if_found = table[i].if_found;
        return &table[i].option;
    }
    return NULL;
}
