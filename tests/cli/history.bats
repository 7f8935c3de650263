#!/usr/bin/env bats
# One answer everywhere: real sweeps on three versions, counted in every place, and asked about.
load ../common

CASES=$ROOT/tests/fixtures/regressions

setup_file() {
    needs_llvm 16 19 22
    cd "$BATS_FILE_TMPDIR" || return
    for llvm in 16 19 22; do
        cgsweep --llvm $llvm --target avr --target riscv32 --target mips --target hexagon \
            --opt 2 -j 1 "$CASES"/avr* "$CASES"/soften* "$ROOT/examples/mask-store.ll" >summary
    done
}

setup() {
    in_scratch_folder
}

use_three_sweeps() {
    cp -r "$BATS_FILE_TMPDIR"/{cgsweep-state,summary} .
}

ids() {
    cgcorpus bugs --json "$@" | jq -r '.[].id' | sort
}

# ids_where CONDITION: the same by jq, which must find some.
ids_where() {
    cgcorpus bugs --json | jq -er ".[] | select($1).id" | sort | grep .
}

@test "the summary, the trend, the changes, diff and the index have one count of fixed bugs" {
    use_three_sweeps
    fixed=$(sed -nE 's/.*; ([0-9]+) fixed\.$/\1/p' summary)
    [ "$fixed" -gt 1 ]
    cgcorpus report --publish site
    jq -e --argjson n "$fixed" '[.trends[-1].fixed, .changes.counts.fixed] == [$n, $n]' site/latest.json
    [ "$(jq .fixed site/*/summary.json)" = "$fixed" ]
    [ "$(cgcorpus diff sweep:2 sweep:3 --json | jq '.fixed | length')" = "$fixed" ]
    grep -F "<b>$fixed</b> fixed" site/latest.html
}

@test "a bug whose text changed has that one state" {
    use_three_sweeps
    expected=$(ids_where '.became')
    [ "$(ids --status changed)" = "$expected" ]
    [ "$(ids --status new,open,regressed,fixed)" = "$(ids_where '.became | not')" ]
}

@test "a new module that fails on the LLVM before too is new from the corpus, not regressed" {
    mkdir corpus
    printf 'define i24 @f(i24 %%a, i24 %%b) {\n  %%r = shl i24 %%a, %%b\n  ret i24 %%r\n}\n' >corpus/shl.ll
    for llvm in 16 19; do
        cgsweep --llvm $llvm --target avr --opt 2 -j 1
    done
    cp "$ROOT/examples/odd-width.ll" corpus
    cgsweep --llvm 22 --target avr --opt 2 -j 1
    cgcorpus report --format json | jq -e '[.changes.new[] | [.status, .cause]] == [["new", "corpus"]]
        and .trends[-1].regressed == 0 and .bugs[0].passes_on == []'
}

@test "by default a bug is replayed on every installed LLVM" {
    needs_llvm 16
    unset CGSWEEP_COMPARE
    cgsweep --llvm 19 --target avr --opt 2 -j 1 "$CASES/avr-shift-ashr.ll" |
        grep -E 'passes on .*16; fails on 19 (and|to) '
    cgcorpus bugs --json | jq -e '.[0] | .regression and (.last_good_version | test("^16"))'
}

@test "bugs filters by backend, status, verdict, pass and time" {
    use_three_sweeps
    expected=$(ids_where '.backends | index("riscv")')
    for name in riscv RISC-V riscv32; do
        [ "$(ids --backend $name)" = "$expected" ]
    done
    expected=$(ids_where '.status == "changed" and (.backends | index("mips") or index("avr"))')
    [ "$(ids --backend mips --backend avr --status changed)" = "$expected" ]
    expected=$(ids_where '.pass | test("selection"; "i")')
    [ "$(ids --pass SELECTION)" = "$expected" ]
    [ "$(ids --since 2000-01-01)" = "$(ids)" ]
    [ -z "$(ids --since 3)$(ids --since 2999-01-01)$(ids --backend x86)" ]
    [ "$(ids --since 2)" = "$(ids --status new,regressed)" ]
    for filter in --backend=risk --status=gone --verdict=maybe --since=monday --since=9; do
        run -2 cgcorpus bugs "$filter"
        [[ $output == *"${filter%=*}"* ]]
    done
}

@test "mark takes several ids, and a link names its bug" {
    use_three_sweeps
    mapfile -t some < <(ids --status fixed)
    run -2 cgcorpus mark "${some[0]}" zzz --verdict gap
    [[ $(ids --verdict gap) != *"${some[0]}"* ]]
    cgcorpus mark "${some[@]:0:2}" --verdict gap
    [ "$(ids --verdict gap | grep -cF -e "${some[0]}" -e "${some[1]}")" = 2 ]

    id=$(ids --status new,open | head -1)
    cgcorpus mark "$id" --url https://example.org/issues/123
    for name in https://example.org/issues/123 'http://example.org/issues/123/#top' '#123'; do
        [ "$(cgcorpus show "$name" --json | jq -r .id)" = "$id" ]
    done
    [ "$(ids --url https://example.org/issues/123)" = "$id" ]
    run -2 cgcorpus show https://example.org/issues/12
}
