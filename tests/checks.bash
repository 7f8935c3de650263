# The commands of ./dev that check the project: test, lint, format, bench and fuzz.
# shellcheck shell=bash disable=SC2154  # dev sets $root, $out and $cores

# is_older TEXT VERSION: whether the version that TEXT ends in is below VERSION.
is_older() {
    ! printf '%s\n' "$2" "${1##*[ v]}" | sort -CV
}

configure_checked() {
    configure "$out/checked" -DCGSWEEP_WERROR=ON -DCGSWEEP_TEST_PREFIX="$out/installed" \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O2 -g1'
}

# --- Linting ---

# sources PATTERN [FILE...]: those of the files, by default the project's, whose path matches.
sources() {
    local pattern=$1
    shift
    (($#)) || set -- "$root"/{dev,.ci,proto,worker,coordinator,corpus-tools,slurm,tests,docs}
    find "$@" -name node_modules -prune -o -type f -print0 | grep -zE "$pattern" | sort -z || true
}

# Scripts are known by their name or their first line.
shell_sources() {
    local file
    while IFS= read -rd '' file; do
        if [[ $file =~ \.(sh|bash|bats|sbatch)$ ]] ||
            grep -qE '^#!.*\<(ba)?sh\>' <(head -1 "$file"); then
            printf '%s\0' "$file"
        fi
    done < <(sources '\.(sh|bash|bats|sbatch)$|(^|/)[^./]+$' "$@")
}

lint_layout() {
    sources '\.[ch]$' "$@" | xargs -0r "$(clang_tool clang-format)" --dry-run -Werror
}

# One file a process: clang-tidy 14 mistakes va_lists in every file after its first.
lint_c() {
    configure_checked || return
    sources '\.c$' "$@" |
        xargs -0r -n 1 -P "$cores" "$(clang_tool clang-tidy)" --quiet -p "$out/checked" 2>&1 |
        sed '/^[0-9]* warnings* generated\.$/d'
}

# A file includes only from the folders that CMakeLists.txt allows its own. Of another top-level
# folder it sees only proto/, lib/ and the loop of a rank.
lint_includes() {
    configure_checked || return
    (cd "$root" && grep -r --include='*.[ch]' '^#include "' proto worker coordinator corpus-tools) |
        awk -F '[:"]' '
            function folder(path) { sub(/\/[^\/]*$/, "", path); return path }
            function top(path) { sub(/\/.*/, "", path); return path }
            NR == FNR { count = split($0, row, " "); while (count) allowed[row[1], row[count--]]; next }
            !((folder($1), folder($3)) in allowed) ||
                (top($1) != top($3) && $3 !~ /^proto\/|\/lib\/|^worker\/rank\//) {
                print $1 ": may not include " $3
                status = 1
            }
            END { exit status }' "$out/checked/allowed-includes" -
}

lint_shell() {
    shell_sources "$@" | xargs -0r -n 8 -P "$cores" shellcheck -x -P "SCRIPTDIR:$root"
}

lint_browser() {
    (($# == 0)) || return 0
    if is_older "$(node --version)" 18.18; then
        say "skipped: ESLint needs Node.js 18.18"
    else
        "$root/tests/browser/check"
    fi
}

# --- Stages ---

failed=()

# stage NAME COMMAND...: a failure does not stop the later stages.
stage() {
    local name=$1 start=$SECONDS result=passed
    shift
    say "== $name"
    "$@" || { result=FAILED && failed+=("$name"); }
    say "== $name $result in $((SECONDS - start)) s"
}

conclude() {
    ((${#failed[@]} == 0)) || die 1 "failed: ${failed[*]}"
    say "all passed in $SECONDS s"
}

run_lint() {
    stage clang-format lint_layout "$@"
    stage includes lint_includes
    stage shellcheck lint_shell "$@"
    stage eslint-tsc lint_browser "$@"
    stage clang-tidy lint_c "$@"
}

# Ubuntu 22.04 has bats 1.2.
use_recent_bats() {
    PATH=$out/bats/node_modules/.bin:$PATH
    if is_older "$(bats --version)" 1.7; then
        quietly npm install --prefix "$out/bats" bats@1.11
        hash -r
    fi
}

# run_ctest TREE CTEST-FLAG... Many tests wait on servers, so one more runs than there are cores.
run_ctest() {
    (cd "$1" && ctest --output-on-failure --no-tests=error -j $((cores + 1)) "${@:2}") || return
    sed -n 's/^ok [0-9]* \(.*\) # skip/skipped: \1:/Ip' "$1/Testing/Temporary/LastTest.log"
}

test_plain() {
    configure_checked && compile "$out/checked" && rm -rf "$out/installed" &&
        quietly cmake --install "$out/checked" --prefix "$out/installed" &&
        run_ctest "$out/checked" "$@"
}

test_sanitized() {
    configure "$out/sanitized" -DCGSWEEP_WERROR=ON -DCGSWEEP_SANITIZE=ON \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O0 -g1' &&
        compile "$out/sanitized" && run_ctest "$out/sanitized" "$@"
}

# Running every test in both builds takes over 15 minutes, so by default each runs in one. The
# sanitizers get the unit tests and those that read users' files and stored records.
sanitized_by_default='unit/|runner/|cli/(clang|crash-text|damage|grown|history|import|link|lit|mir|pasted|state|triage|usage|verifier)\.'

command_test() {
    local stages=() name
    while (($#)) && [ "$1" != -- ]; do
        [[ $1 =~ ^(lint|plain|sanitized)$ ]] || die 2 "no stage $1: choose lint, plain or sanitized"
        stages+=("$1")
        shift
    done
    shift || true
    require build run format lint test deb
    use_recent_bats
    if ((${#stages[@]} == 0)); then
        run_lint
        stage plain test_plain -E "$sanitized_by_default" "$@"
        stage sanitized test_sanitized -R "$sanitized_by_default" "$@"
    fi
    for name in "${stages[@]}"; do
        case $name in
        lint) run_lint ;;
        *) stage "$name" "test_$name" "$@" ;;
        esac
    done
    conclude
}

command_lint() {
    (($# == 0)) || ls -d -- "$@" >/dev/null || exit 2
    require build format lint
    run_lint "$@"
    conclude
}

command_format() {
    require format
    sources '\.[ch]$' "$@" | xargs -0r "$(clang_tool clang-format)" -i
}

# --- Benchmarks and fuzzing ---

# names FOLDER SUFFIX-PATTERN: the files of tests/FOLDER, as `bench` and `fuzz` call them.
names() {
    find "$root/tests/$1" -maxdepth 1 -type f -printf '%f\n' | sed -nE "s/$2\$//p" | sort -u | xargs
}

command_bench() {
    local name=${1:-} known program
    known=$(names bench '(\.sh|_bench\.c)')
    [[ -n $name && " $known " == *" $name "* ]] || die 2 "name a benchmark: $known"
    require build run test
    configure_checked
    compile "$out/checked"
    allow_mpi_as_root
    export CG_BUILD=$out/checked PATH=$out/checked/bin:$PATH
    for program in "$root/tests/bench/$name.sh" "$CG_BUILD/tests/"{,bench/}"${name}_bench"; do
        [ ! -x "$program" ] || exec "$program" "${@:2}"
    done
    die 3 "tests/bench/CMakeLists.txt does not build $name"
}

command_fuzz() {
    local name=${1:-} seconds=${2:-60} known
    local seeds=$root/tests/fuzz/seeds/$name.sh found=$out/fuzz/found/$name
    known=$(names fuzz '_fuzz\.c')
    [[ -n $name && " $known " == *" $name "* ]] || die 2 "name a fuzz target: $known"
    [[ $seconds =~ ^[1-9][0-9]*$ ]] || die 2 "$seconds is not a number of seconds"
    require build run fuzz
    CC=$(clang_tool clang) configure "$out/fuzz" -DCGSWEEP_FUZZ=ON
    compile "$out/fuzz" "${name}_fuzz"
    mkdir -p "$found"
    if [ -e "$seeds" ]; then
        build_programs
        PATH=$out/bin:$PATH bash "$seeds" "$found"
    fi
    G_SLICE=always-malloc exec "$out/fuzz/tests/${name}_fuzz" -max_total_time="$seconds" \
        -timeout=10 -artifact_prefix="$found-" "$found"
}
