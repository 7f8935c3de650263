#!/usr/bin/env bats
# cgcorpus report, on three real sweeps of a growing corpus that holds hostile names.
load ../common

FORMATS=(text html json markdown junit prometheus)
MARKUP='<img src=x onerror=alert(1)>'

# shift_module FUNCTION: AVR compiles it on LLVM 16, and fails from 19 on.
shift_module() {
    printf 'define <4 x i8> @"%s"(<4 x i8> %%v, <4 x i8> %%n) {\n' "$1"
    printf '  %%r = ashr <4 x i8> %%v, %%n\n  ret <4 x i8> %%r\n}\n'
}

sweep() {
    cgsweep --target avr --target hexagon --target riscv32 --target bpf --opt 0,2 "$@" >>log 2>&1
}

setup_file() {
    needs_llvm 16 19 22
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p corpus/plain 'corpus/<b>"odd'\''</b>'
    cp "$ROOT"/examples/{clean-swap,mask-store,six-arguments,x86-only}.ll corpus/plain
    # shellcheck disable=SC2016 # the names must stay as they are
    shift_module '</script><script>alert(2)</script>]]>`a`|\22\0A\1B[31m\FF\EF\BF\BF' \
        >"corpus/<b>\"odd'</b>/$MARKUP"$'\n`touch run`$(touch run)|]]>\e[31m\xff\xef\xbf\xbf.ll'
    sweep --llvm 16
    cp "$ROOT"/examples/float-maximum.ll corpus/plain
    sweep --llvm 19
    cp corpus/plain/clean-swap.ll corpus/plain/twin.ll
    echo 'define void @f() { oops }' >$'corpus/bad\r<i>.ll'
    : >corpus/empty.ll
    sweep --llvm 22
    local format
    for format in "${FORMATS[@]}"; do
        cgcorpus report --format "$format" >"report.$format"
    done
}

setup() {
    JSON=$BATS_TEST_TMPDIR/fresh.json
    cd "$BATS_FILE_TMPDIR" || return
}

needs_xmllint() {
    command -v xmllint >/dev/null || skip "xmllint is not installed"
}

ids() {
    grep -oE '\b[0-9a-f]{10}\b' | sort -u
}

# listed FORMAT KIND HEADING: the ids that report.FORMAT gives as new, or as fixed.
listed() {
    case $1 in
    json) jq -r ".changes.$2[].id" report.json ;;
    junit) grep -F "name=\"changes.$2\"" report.junit ;;
    prometheus) grep "^cgsweep_$2_bug_info" report.prometheus ;;
    text) awk -v RS= "found { print; exit } /^$3 \\(/ { found = 1 }" report.text ;;
    markdown) awk -v RS= "found { print; exit } /^### $3 \\(/ { found = 1 }" report.markdown ;;
    html) sed -n "/^<h3 [^>]*>$3 (/,/<\\/table>/p" report.html ;;
    esac | ids
}

# expect_changes FROM TO REPORT-FLAG...
expect_changes() {
    local format difference
    export CGSWEEP_STATE=$BATS_FILE_TMPDIR/cgsweep-state
    in_scratch_folder
    cgcorpus report --publish . "${@:3}"
    for format in text:txt html:html json:json markdown:md junit:xml prometheus:prom; do
        mv "latest.${format#*:}" "report.${format%:*}"
    done
    difference=$(cgcorpus diff "sweep:$1" "sweep:$2" --json)
    for format in "${FORMATS[@]}"; do
        [ "$(listed "$format" new 'New or regressed')" = "$(jq '.new[].id' <<<"$difference" | ids)" ]
        [ "$(listed "$format" fixed Fixed)" = "$(jq '.fixed[].id' <<<"$difference" | ids)" ]
    done
}

@test "new bugs match diff in every format, and tell LLVM from the corpus" {
    expect_changes 1 2 --sweep 2
    jq -e '.changes.new | map(select(.title | test("AVR")).cause) | index("llvm")' report.json
    jq -e '.changes.new | map(select(.title | test("llvm.maximum")).cause) | index("corpus")' report.json
    grep -q 'LLVM went from 16.* to 19' report.text
}

@test "fixed bugs match diff in every format" {
    expect_changes 2 3
    jq -e '.changes.fixed | map(.title) | any(test("Hexagon"))' report.json
}

@test "--since takes an older sweep" {
    expect_changes 1 3 --since 1
    jq -e '.changes | .since.sweep == 1 and .counts.new > 0 and .counts.fixed > 0' report.json
}

@test "--since takes a date" {
    cgcorpus report -o "$JSON" --since 2999-01-01
    jq -e '.changes.since.sweep == 2' "$JSON"
    cgcorpus report -o "$JSON" --since '2001-01-01 12:00'
    jq -e '.changes.since == null and .changes.counts.new == .trends[-1].bugs' "$JSON"
}

@test "totals match results in every format" {
    local outcome count jobs
    cgcorpus results | jq -s '{modules: map(.module) | unique | length, jobs: length,
        outcomes: group_by(.outcome) | map({(.[0].outcome): length}) | add}' >expected
    jq '.totals | {modules, jobs, outcomes: .outcomes | map_values(select(. > 0))}' report.json |
        jq -e --slurpfile expected expected '. == $expected[0]'
    while read -r outcome count; do
        grep -qE "^  $outcome +$count\$" report.text
        grep -qFx "| $outcome | $count |" report.markdown
        grep -qF "<tr><td>$outcome<td data-value=\"$count\"" report.html
        grep -qF "name=\"outcomes.$outcome\" value=\"$count\"" report.junit
        grep -qFx "cgsweep_outcome_jobs{outcome=\"$outcome\"} $count" report.prometheus
    done < <(jq -r '.outcomes | to_entries[] | "\(.key) \(.value)"' expected)
    jobs=$(jq -r '"\(.jobs) jobs on \(.modules) modules"' expected)
    [ "$(grep -lF "$jobs" report.{text,markdown,html} | wc -l)" = 3 ]
}

@test "the parts of the report add up" {
    jq -e '(.backends.rows | map(.jobs) | add) == .totals.jobs
        and (.backends.rows | map(.bug) | add) == .totals.verdicts.bug
        and (.backends.rows | map(.compiled + .in_part) | add) == .totals.outcomes.ok
        and (.corpus.origins | map(.modules) | add) == .totals.modules
        and (.corpus.sizes | map(.modules) | add) == .totals.modules
        and (.discovery.curve[-1] | [.jobs, .bugs]) == [.totals.jobs, .trends[-1].bugs]
        and ((.discovery.curve[] | select(.modules == 1).bugs) * .totals.modules | round) ==
            (.bugs | map(select(.verdict == "bug").sweep_modules) | add)
        and (.trends | map(.modules)) == [5, 6, 7]' report.json
    [ "$(jq '.bugs[].id' report.json | ids)" = "$(cgcorpus bugs --all --json | jq '.[].id' | ids)" ]
}

@test "corpus health names what is wrong, and gaps are listed" {
    jq -e '.corpus | [.duplicates, .invalid, .foreign, .left_out] == [1, 1, 1, 1]' report.json
    grep -qE 'duplicate +corpus/plain/twin.ll +same as corpus/plain/clean-swap.ll' report.text
    grep -qE 'invalid +corpus/bad\\x0d<i>.ll .*expected' report.text
    jq -e '.gaps.unsupported | any(.title | test("BPF"))' report.json
    grep -q 'built without assertions' report.text
}

@test "hostile names stay text" {
    local format
    for format in "${FORMATS[@]}"; do
        iconv -f UTF-8 -t UTF-8 "report.$format" >/dev/null
        run -1 env LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f]' "report.$format"
    done
    jq -e --arg name "$MARKUP" 'any(.bugs[].examples[]; contains($name + "\n`touch run`"))' report.json
    grep -qF '\x0a`touch' report.text
    grep -qF '&lt;img src=x onerror=alert(1)&gt;\x0a`touch' report.html
    [ "$(grep -oE '<(img|i>|script|/script)' report.html | tr -d '\n')" = '<script</script' ]
    # shellcheck disable=SC2016
    grep -qF '&lt;img src=x onerror=alert(1)&gt;\\x0a\`touch run\`\$(touch run)\|' report.markdown
    run -1 awk '/^```/ { code = !code } !code && /<[a-z\/]/ { found = 1 } END { exit !found }' report.markdown
}

@test "JUnit is well-formed, and fails exactly the open bugs" {
    needs_xmllint
    [ "$(xmllint --xpath '//testcase[failure]/@name' report.junit | ids)" = \
        "$(jq '.bugs[] | select(.open).id' report.json | ids)" ]
    [ "$(xmllint --xpath 'count(//testcase) = //testsuite/@tests and count(//failure) =
        //testsuite/@failures and count(//skipped) = //testsuite/@skipped' report.junit)" = true ]
    xmllint --xpath '//failure/text()' report.junit | grep -qF 'onerror=alert(1)'
}

@test "Prometheus text is valid, and repeats no series" {
    local label='[a-z_]+="([^"\\]|\\["\\n])*"'
    run -1 grep -vE "^(# (HELP|TYPE) cgsweep_.*|cgsweep_[a-z_]+(\{$label(,$label)*\})? [0-9.e+-]+)\$" \
        report.prometheus
    [ -z "$(grep -v '^#' report.prometheus | sed 's/ [^ ]*$//' | sort | uniq -d)" ]
}

@test "printed commands work from a state with a hostile name" {
    in_scratch_folder
    # shellcheck disable=SC2016
    local state='it'\''s `touch run` $(touch run) <b>'
    cgsweep --state "$state" --llvm 19 --target avr --opt 0 "$BATS_FILE_TMPDIR"/corpus/'<b>'*
    cgcorpus --state "$state" report --include-modules --format json | jq '.bugs[0]' >bug
    bash -c "$(jq -r .show bug)" | grep -qF "$(jq -r .title bug)"
    jq -r .reproducer bug >"$(jq -r .file bug)"
    run ! bash -c "$(jq -r .command bug)"
    [[ $output == *"$(jq -r .message bug)"* ]]
    [ ! -e run ]
}

@test "--publish keeps dated reports, an index, and the newest as the latest" {
    # shellcheck disable=SC2030,SC2031  # each test has its own
    export CGSWEEP_STATE=$PWD/cgsweep-state
    in_scratch_folder
    umask 022
    run -0 --separate-stderr cgcorpus report --publish site/reports
    [ -z "$output" ]
    cd site/reports
    cgcorpus report --publish . --sweep 1
    jq -e '.sweep.number == 3' latest.json
    jq -e '.totals.open_bugs == .trends[0].bugs and any(.bugs[]; .later)' ./*-sweep-1/report.json
    [ "$(grep -oE 'sweep-[0-9]/report' index.html | tr -d '\n')" = sweep-3/reportsweep-1/report ]

    local before
    before=$(stat -c %i latest.html)
    rm -r ./*-sweep-1
    cgcorpus report --publish .
    [ "$(stat -c %i latest.html)" != "$before" ]
    [ "$(grep -oP '<a href="\K[^"]+' index.html | xargs stat -c %a | uniq -c | xargs)" = '7 644' ]
    [ "$(find . -type f | wc -l)" = 14 ]
}

@test "the index leaves out a damaged summary, and reads one without revisions" {
    # shellcheck disable=SC2030,SC2031  # each test has its own
    export CGSWEEP_STATE=$PWD/cgsweep-state
    in_scratch_folder
    cgcorpus report --publish .
    mkdir old mistyped newer
    jq 'del(.revisions)' ./*-sweep-3/summary.json >old/summary.json
    jq '.jobs = "many"' old/summary.json >mistyped/summary.json
    jq '.version = 2' old/summary.json >newer/summary.json
    run -0 cgcorpus report --publish .
    [[ $output == *'mistyped/summary.json is damaged'* ]]
    [[ $output == *'newer/summary.json is damaged'* ]]
    grep 'href="old/report.html"' index.html
    run ! grep -E '(mistyped|newer)/' index.html
}

@test "-o picks the format by its extension, and writes through a link" {
    ln -s real.txt "$BATS_TEST_TMPDIR/link.JSON"
    cgcorpus report -o "$BATS_TEST_TMPDIR/link.JSON"
    cmp report.json "$BATS_TEST_TMPDIR/real.txt"
    cgcorpus report --format markdown -o "$BATS_TEST_TMPDIR/page.html"
    cmp report.markdown "$BATS_TEST_TMPDIR/page.html"
}

@test "wrong usage is refused with its cause" {
    local flags
    for flags in '--format pdf' '--since soon' '--since 2025-02-30' '--since 3' '--sweep 9' \
        '-o missing/report.html' '--publish log' extra; do
        # shellcheck disable=SC2086 # a flag and its value
        run -2 --separate-stderr cgcorpus report $flags
        [ -z "$output" ]
        # shellcheck disable=SC2154 # run sets it
        [[ $stderr == *"${flags#* }"* ]]
    done
}

@test "an empty state says how to begin, and nothing is made" {
    in_scratch_folder
    run -2 cgcorpus report --publish site
    [[ $output == *cgsweep* ]]
    [ -z "$(ls)" ]
}

@test "a partial sweep says so in every format, and GlobalISel gaps have their opcode" {
    in_scratch_folder
    printf 'define i1 @c(double %%a) {\n  %%r = fcmp olt double %%a, 1.0\n  ret i1 %%r\n}\n' >a.ll
    cgsweep --llvm 19 --target riscv64:generic-rv64 --opt 2 --isel global a.ll
    cgcorpus report -o "$JSON"
    jq -e '.gaps.global_isel[0] | .opcode == "G_FCMP" and .modules == 1' "$JSON"
    cgsweep --llvm 19 --target riscv64 --opt 0 --part 1/2 "$BATS_FILE_TMPDIR/corpus"
    cgcorpus report --publish .
    [ "$(grep -lF 'This sweep is partial' latest.{txt,html,json,md,xml} | wc -l)" = 5 ]
    grep -qx 'cgsweep_sweep_complete 0' latest.prom
}

@test "a running sweep says so" {
    in_scratch_folder
    # GlobalISel never finishes this.
    printf 'define void @f(ptr %%p) {\n  store <2 x i32> zeroinitializer, ptr %%p\n  ret void\n}\n' >a.ll
    cgsweep --llvm 19 --target x86_64 --opt 0 --isel global --timeout 60 a.ll 2>log 3>&- &
    local sweeper=$!
    until cgcorpus report -o report.json || ! kill -0 "$sweeper"; do sleep 0.2; done
    kill -INT "$sweeper"
    wait "$sweeper" || true
    jq -e '.sweep.state == "running" and .notices[0].kind == "running" and .totals.jobs == 0' report.json
}

@test "marks show, and trends outlive pruning" {
    in_scratch_folder
    cgcorpus --state "$BATS_FILE_TMPDIR/cgsweep-state" export -o saved
    cgcorpus restore saved
    local id url='https://example.org/issues/1?a=(1)&b=2'
    id=$(jq -r '.bugs[0].id' "$BATS_FILE_TMPDIR/report.json")
    cgcorpus mark "$id" --url "$url" --note '<i>[x](y)'
    cgcorpus prune --keep 1
    cgcorpus report --publish .
    grep -qF "<a href=\"${url%&*}&amp;b=2\"" latest.html
    grep -qFx -- "- **Upstream:** <$url>" latest.md
    grep -qFx -- '- **Note:** &lt;i&gt;\[x\](y)' latest.md
    [ "$(jq -c .trends latest.json)" = "$(jq -c .trends "$BATS_FILE_TMPDIR/report.json")" ]

    cgcorpus mark "$id" --ignore
    cgcorpus report -o "$JSON"
    jq -e --arg id "$id" '.bugs[] | select(.id == $id) | .open | not' "$JSON"
}

@test "a changed bug whose title stayed says how its crash changed" {
    in_scratch_folder
    cgsweep --llvm 16 --target arm --opt 2 "$ROOT/examples/float-maximum.ll"
    cgsweep --llvm 19 --target arm --opt 2 "$ROOT/examples/float-maximum.ll"
    cgcorpus report -o "$JSON"
    jq -e '(.bugs | map(.title) | unique | length) == 1 and
        (.changes.changed[0] | (.before | test("fmaximum")) and (.after | test("setcc")))' "$JSON"
}

@test "many folders are merged into a few origins" {
    in_scratch_folder
    local number
    for number in {1..40}; do
        mkdir -p "corpus/group$((number % 2))/$number"
        echo "define i32 @f() { ret i32 $number }" >"corpus/group$((number % 2))/$number/a.ll"
    done
    cgsweep --llvm 19 --target x86_64 --opt 0
    cgcorpus report -o "$JSON"
    jq -e '.corpus.origins | map([.origin, .modules]) ==
        [["corpus/group0", 20], ["corpus/group1", 20]]' "$JSON"
}

@test "an unchanged corpus is never the cause, even of a bug that another used to hide" {
    in_scratch_folder
    cgsweep --llvm 16 --target avr --opt 2 "$ROOT/examples"
    cgsweep --llvm 19 --target avr --opt 2 "$ROOT/examples"
    cgcorpus report -o "$JSON"
    jq -e '.changes.new | map(.cause) | unique == ["llvm"]' "$JSON"
}
