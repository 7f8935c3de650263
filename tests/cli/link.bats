#!/usr/bin/env bats
# cgcorpus link, on a tracker of made-up reports.
load ../common

TRACKER=https://tracker.example/issues
PTRUE='LLVM ERROR: Cannot select: t3: v4i1 = HexagonISD::PTRUE'
VAGUE='LLVM ERROR: Do not know how to soften the result of this operator!'
HARMLESS=$'define void @f() {\n  ret void\n}'

# float_module INTRINSIC ARGUMENTS: LLVM 19 cannot soften it for RV32.
float_module() {
    printf '%s\n' '; RUN: llc -mtriple=riscv32 %s' "define double @f(double %x) {" \
        "  %r = call double @llvm.$1.f64($2)" '  ret double %r' '}'
}

# issue NUMBER STATE TITLE LINE...: one JSON object, whose body has the line ends of GitHub's editor.
issue() {
    jq -n --argjson number "$1" --arg state "$2" --arg title "$3" --arg url "$TRACKER/$1" \
        --arg body "$(printf '%s\r\n' '```' "${@:4}" '```')" '$ARGS.named'
}

setup_file() {
    needs_llvm 19
    cd "$BATS_FILE_TMPDIR" || return
    mkdir corpus
    grep -v XFAIL "$ROOT/tests/fixtures/inputs/expected-failure.ll" >corpus/ptrue.ll
    float_module maximum 'double %x, double 1.0' >corpus/maximum.ll
    float_module canonicalize 'double %x' >corpus/canonicalize.ll
    cgsweep --llvm 19 --as-written -j 1 corpus
    cgcorpus export -o swept.export
    {
        issue 1 CLOSED 'A store of a mask' "$(<corpus/ptrue.ll)" "$PTRUE"
        issue 2 OPEN 'No maximum' "$(sed 's/@f/@other/' corpus/maximum.ll)" "$VAGUE"
        issue 3 OPEN 'Only a vague message' "$VAGUE"
        issue 4 OPEN '<b>Mended</b>' "$HARMLESS" '$ llc -mtriple=hexagon a.ll' "$PTRUE"
        issue 5 OPEN 'A check' "$HARMLESS" '$ llc a.ll' "llc: A.cpp:1: void a(): Assertion \`x' failed."
        issue 6 OPEN 'Poor code' "$HARMLESS" '$ llc a.ll'
        issue 7 OPEN 'On my host' "$HARMLESS" '$ llc a.ll' 'LLVM ERROR: Cannot select: t1: i8 = AVRISD::ROL'
    } | jq -s . >issues.json
}

setup() {
    in_scratch_folder
    cp -r "$BATS_FILE_TMPDIR"/{issues.json,corpus} .
    cgcorpus restore "$BATS_FILE_TMPDIR/swept.export"
}

@test "reports attach to their bugs, and the list and the report set the known apart" {
    cgcorpus link --json issues.json >links.json
    jq -e 'map(.result) == ["reproduces", "reproduces", "untried", "passes", "untried", "untried", "untried"]
        and map(.bugs | map(.certainty)) == [["certain"], ["certain"], ["possible", "possible"],
            ["possible"], [], [], []]' links.json
    cgcorpus bugs --json | jq -e --arg at "$TRACKER" '(.[0].title | test("canonicalize"))
        and map(.known) == [false, true, true] and (map(.url) | sort) == [null, $at + "/1", $at + "/2"]'
    cgcorpus bugs --unreported --json | jq -e 'map(.known) == [false]'

    run -0 cgcorpus bugs
    [[ $output == *"[known, closed] [Hexagon]"*"1 open bug unreported, and 2 known"* ]]
    [[ $output == *"no longer reproduce:"$'\n'"  $TRACKER/4 "*"still reproduce:"$'\n'"  $TRACKER/1 "* ]]
    run -0 cgcorpus show "$TRACKER/1"
    [[ $output == *"$TRACKER/1 (closed; certain: "* ]]

    cgcorpus report --format json | jq -e --arg at "$TRACKER" '.upstream | .unreported == 1
        and (.known | length) == 2 and .open_but_passing[0].url == $at + "/4"
        and .closed_but_failing[0].url == $at + "/1"'
    for format in text markdown html; do
        run -0 cgcorpus report --format $format
        [[ $output == *"Known upstream"*"no longer reproduce"*"still reproduce"* ]]
    done
    [[ $output == *' open unreported"'* && $output != *"<b>Mended"* ]]
}

@test "links outlast an export, reach later bugs, and yield to marks" {
    write_segfault
    llc-19 -mtriple=mipsel -global-isel -O0 spin.ll 2>crash.txt || true
    issue 8 OPEN 'Only a trace' "$(<crash.txt)" | cgcorpus link -
    cgcorpus export -o - | cgcorpus --state later restore -
    cgsweep --state later --llvm 19 --target mipsel --isel global --opt 0 -j 1 spin.ll
    id=$(cgcorpus --state later link --json | jq -er '.[0].bugs[] | select(.certainty == "likely").id')
    cgcorpus --state later mark "$id" --url ''
    cgcorpus --state later bugs --json | jq -e 'all(.known | not)'
    cgcorpus --state later link --clear
    run -2 cgcorpus --state later link
}

@test "the pages of gh api are read in each of their forms, without their pull requests" {
    jq -nc --arg at "$TRACKER" --arg body "$PTRUE" '
        def entry(n): {number: n, url: "https://api.example/\(n)", html_url: "\($at)/\(n)", title: "[x] \"{",
                       state: "open", comments: 2, labels: [{name: "crash"}], body: $body};
        [entry(1), entry(2) + {pull_request: {}}], [entry(3) + {body: null}, entry(1)], []' >lines.json
    tr -d '\n' <lines.json >joined.json
    jq -s . lines.json >slurped.json
    jq -s add lines.json >merged.json
    for form in lines joined slurped merged; do
        run -0 cgcorpus link $form.json
        [[ $output == *"$form.json: 1 pull request left out"* ]]
        cgcorpus link --json | jq -e --arg at "$TRACKER" 'map([.url, .bugs != []]) == [[$at + "/1", true], [$at + "/3", false]]'
        cgcorpus link --clear
    done
    head -1 lines.json | sed 's/]$//' >cut.json
    cat lines.json - <<<'{"message": "API rate limit exceeded"}' >limited.json
    run -2 cgcorpus link cut.json limited.json
    [[ $output == *'cut.json: line 2: damaged JSON'*'limited.json: '*'rate limit exceeded'* ]]
}

@test "passing on an LLVM that is older than the report decides nothing" {
    for major in 19 23; do
        issue $major OPEN 'A mask' "$HARMLESS" "\$ llc-$major -mtriple=hexagon a.ll" "$PTRUE"
    done >versions.json
    cgcorpus link versions.json --json |
        jq -e 'map([.result, .remark]) == [["passes", null], ["untried", "it is about a newer LLVM"]]'
}

@test "a dump that would fill the memory is refused, and such a report is set aside" {
    jq -nc '[{number: 1, body: "", comments: [range(200000) | {}]}]' >wide.json
    yes '{"number":1,"body":""}' | head -250001 >long.json
    jq -n '{number: 2, body: ("\n" * 100001)}' >tall.json
    run -2 cgcorpus link wide.json long.json tall.json
    [[ $output == *'wide.json: line 1: '*'200,000 values'*'long.json: line 250001: '*'100,000 lines'* ]]
}

@test "a folder of reports gives their addresses, and a bad file is named" {
    mkdir reports
    printf '%s\n' 'title: Masks' 'state: open' "url: $TRACKER/10" "Like $TRACKER/9:" "$PTRUE" >reports/a.txt
    printf '%s\n' "Like $TRACKER/9, filed as $TRACKER/11." "$PTRUE" >reports/bug-11.md
    printf '%s\n' "Like $TRACKER/9." "$PTRUE" >reports/own.md
    run -0 cgcorpus link corpus/ptrue.ll
    [[ $output != *GLib* ]]
    cgcorpus link --clear
    head -c 300 issues.json >reports/cut.json
    jq 'map(del(.body))' issues.json >reports/titles.json
    iconv -t UTF-16 issues.json >reports/wide.json
    run -2 cgcorpus link reports
    [[ $output == *"cut.json:"*"damaged JSON"*'titles.json: entry 1 has no "body"'*"wide.json: "*UTF-16* ]]
    cgcorpus link --json | jq -e --arg at "$TRACKER" 'map(.url) == [$at + "/10", $at + "/11", "reports/own.md"]
        and .[0].state == "open" and .[0].title == "Masks" and all(.bugs[0].certainty == "likely")'
}

@test "a report's C is compiled, and a guessed command that passes decides nothing" {
    command -v clang-19 >/dev/null || skip "clang 19 is not installed"
    {
        issue 1 CLOSED 'From C' 'double f(double x) { return __builtin_canonicalize(x); }' '```' '```' \
            '$ clang --target=riscv32 -march=rv32i -O2 -c a.c' "$VAGUE"
        issue 2 OPEN 'From some compiler' "$HARMLESS" '```' '```' "$VAGUE"
    } | cgcorpus link --json - >links.json
    jq -e 'map(.result) == ["reproduces", "untried"] and (.[0].bugs | map(.certainty)) == ["certain"]' links.json
}

@test "a release build leaves the five assertions undecided, but for one that its verifier shows" {
    needs_shared
    needs_llvm 15
    cgcorpus link --llvm 15 --json "$SHARED"/reports | jq -e 'map(.url | ltrimstr("https://github.com/llvm/llvm-project/issues/"))
        == ["55308", "58425", "58904", "81432", "102231"] and all(.bugs == [])
        and map(.result) == ["untried", "untried", "changed", "untried", "untried"]'
}
