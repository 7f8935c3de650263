# The commands of ./dev that check the project: test, lint, format, bench and fuzz.
# shellcheck shell=bash disable=SC2154  # dev sets $root, $out and $cores

# is_older TEXT VERSION: whether the version that TEXT ends in is below VERSION.
is_older() {
    ! printf '%s\n' "$2" "${1##*[ v]}" | sort -CV
}

strict_flags=(-DCGSWEEP_WERROR=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O2 -g1')

configure_checked() {
    configure "$out/checked" "${strict_flags[@]}" -DCGSWEEP_TEST_PREFIX="$out/installed"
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
    sources '\.c$' "$@" |
        xargs -0r -n 1 -P "$cores" "$(clang_tool clang-tidy)" --quiet -p "$out/lint" 2>&1 |
        sed '/^[0-9]* warnings* generated\.$/d'
}

# A file includes only from the folders that CMakeLists.txt allows its own. Of another top-level
# folder it sees only proto/, lib/ and the loop of a rank.
lint_includes() {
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
            END { exit status }' "$out/lint/allowed-includes" -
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

# It has a build tree of its own, so that it can run beside a build.
run_lint() {
    configure "$out/lint" "${strict_flags[@]}" || { failed+=(lint) && return; }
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

# run_ctest TREE CTEST-FLAG... Many tests wait on servers, so more run than there are cores.
run_ctest() {
    local status=0
    (cd "$1" && ctest --output-on-failure --no-tests=error -j $((cores + 2)) "${@:2}") || status=$?
    sed -n 's/^ok [0-9]* \(.*\) # skip/skipped: \1:/Ip' "$1/Testing/Temporary/LastTest.log"
    return $status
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
sanitized_by_default='unit/|runner/|cli/(bisect|clang|crash-text|damage|grown|history|import|link|lit|mir|pasted|state|triage|usage|verifier)\.'

require_test_tools() {
    require build libs run lint test deb
    use_recent_bats
}

# finish_lint PID
finish_lint() {
    local status=0
    wait "$1" || status=$?
    cat "$out/lint.log" >&2
    return $status
}

# Lint only computes, so it gets the time that installing and the tests leave idle.
test_by_default() {
    local linter
    require build libs format lint
    mkdir -p "$out"
    # The shell would have it ignore Ctrl-C.
    env --default-signal=INT nice -n 19 bash "$root/dev" run-lint &>"$out/lint.log" &
    linter=$!
    require_test_tools
    stage plain test_plain -E "$sanitized_by_default" "$@"
    stage sanitized test_sanitized -R "$sanitized_by_default" "$@"
    stage lint finish_lint $linter
}

command_test() {
    local stages=() name
    while (($#)) && [ "$1" != -- ]; do
        [[ $1 =~ ^(lint|plain|sanitized|trunk)$ ]] ||
            die 2 "no stage $1: choose lint, plain, sanitized or trunk"
        stages+=("$1")
        shift
    done
    shift || true
    ((${#stages[@]})) || test_by_default "$@"
    for name in "${stages[@]}"; do
        case $name in
        lint)
            require build format lint
            run_lint
            ;;
        trunk) stage trunk test_trunk "$@" ;;
        *)
            require_test_tools
            stage "$name" "test_$name" "$@"
            ;;
        esac
    done
    conclude
}

command_lint() {
    (($# == 0)) || ls -d -- "$@" >/dev/null || exit 2
    require build format lint
    command_run_lint "$@"
}

command_run_lint() {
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
