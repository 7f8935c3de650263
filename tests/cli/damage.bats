#!/usr/bin/env bats
# Damage to a pack or to the state is named, never passes for a clean run, and is never final.
load ../common
load ../faults

KEYS='cgsweep:{default}'

setup_file() {
    needs_llvm "$CG_LLVM"
    cd "$BATS_FILE_TMPDIR" || return
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_TARGET=mips CGSWEEP_OPT=0,1 CGSWEEP_ISEL=global
    export CORPUS=$PWD/corpus EXPECTED=$PWD/expected SWEPT=$PWD/swept.cgx
    mkdir corpus
    (cd corpus && write_segfault)
    printf 'define void @f() {\n  ret void\n}\n' >corpus/fine.ll
    cgsweep "$CORPUS" >/dev/null 2>&1
    outcome >expected
    cgcorpus mark "$(jq -r '.id // empty' expected | head -n 1)" --note mine
    cgcorpus export -o swept.cgx
}

@test "a damaged pack is named once, the rest is swept, and a whole copy finishes the sweep" {
    cgcorpus import "$CORPUS/spin.ll" -o whole
    cgcorpus import "$CORPUS/fine.ll" -o whole
    cp whole p
    printf XX | dd of=p bs=1 seek=1040 conv=notrunc
    for flag in --raw --as-written --fail-on=new; do
        run -2 cgsweep $flag p
        [ "$(grep -c 'p is damaged' <<<"$output")" -eq 1 ]
        [[ $output == *'corrupt in its pack'*'No bugs so far'* ]]
    done
    status_is '.state == "stopped"'
    cgcorpus results | grep fine.ll | grep -q '"ok"'
    head -c -1 whole >short
    run -2 cgsweep short "$CORPUS/fine.ll"
    [[ $output == *'short is damaged: it is truncated'* ]]
    cp whole p
    run -1 cgsweep --fail-on=new p
    [[ $output == *'resuming sweep 3'* ]]
}

# corrupt HOW KEY...: changes one field of each key. HOW is Lua that makes the new value from v.
corrupt() {
    local key
    for key in "${@:2}"; do
        [ "$key" != rows ] || key=$(ask_redis keys "$KEYS:rows:*" | sort | head -n 1 | cut -d: -f3-)
        ask_redis -e eval "local field = ARGV[1] ~= '' and ARGV[1] or redis.call('HKEYS', KEYS[1])[1]
            local v = redis.call('HGET', KEYS[1], field)
            local function flip(at) return v:sub(1, at - 1) ..
                string.char(bit.bxor(v:byte(at), 1)) .. v:sub(at + 1) end
            redis.call('HSET', KEYS[1], field, $1)" 1 "$KEYS:${key%/*}" "$(cut -sd/ -f2 <<<"$key")"
    done
}

# Every query goes on and names each KEY; a sweep repairs it, and the next finds nothing wrong.
assert_recovers() {
    local key query
    ask_redis flushall
    cgcorpus restore "$SWEPT"
    corrupt "$@"
    : >said
    for query in 'bugs --all' results status 'report --format html' 'prune --keep 1 --dry-run'; do
        # shellcheck disable=SC2086
        cgcorpus $query >/dev/null 2>>said || grep -q 'no sweep has run yet' said
    done
    cgsweep "$CORPUS" 2>>said
    cat said
    for key in "${@:2}"; do
        key=${key/evidence/findings}
        grep -q "record '${key/\// }[ :']" said
    done
    assert_undisturbed 2>said
    [ ! -s said ]
}

use_own_redis() {
    start_redis
    export CGSWEEP_REDIS=unix://r.sock
}

@test "corrupt results are named, left out, and redone by the next sweep" {
    use_own_redis
    assert_recovers "'garbage'" findings examinations marks listings
    assert_recovers 'flip(#v)' rows evidence
    assert_recovers "string.rep('\\0', #v)" rows configs toolchains finding-keys
}

@test "a gate does not pass over a corrupt row" {
    use_own_redis
    cgcorpus restore "$SWEPT"
    cgsweep "$CORPUS"
    cgcorpus diff sweep:1 sweep:2 --fail-on new
    corrupt "'garbage'" rows
    run -2 cgcorpus diff sweep:1 sweep:2 --fail-on new
    [[ $output == *'may hide a failure'* ]]
}

@test "corrupt records of sweeps, and counters, are named and made anew" {
    use_own_redis
    assert_recovers "'{}'" runs history meta/{schema,latest,configs,finding-keys,sweeps,runs}
    assert_recovers "'[1'" sweeps
}

@test "every record, in every way (CG_EVERY_DAMAGE)" {
    [ -n "${CG_EVERY_DAMAGE:-}" ] || skip "the long form"
    use_own_redis
    for key in findings evidence rows examinations marks listings configs toolchains finding-keys \
        runs parts history sweeps meta/{schema,latest,configs,finding-keys,sweeps,runs}; do
        for how in "''" "'garbage'" "'{}'" "string.rep('\\0', #v)"; do
            echo "$key: $how"
            assert_recovers "$how" "$key"
        done
    done
    for at in 1 2 3 '#v - 1' 'math.floor(#v / 2)'; do
        assert_recovers "flip($at)" rows findings
    done
}
