#!/usr/bin/env bats
# What a sweep reaches of LLVM, and the small pack that reaches the same.
# shellcheck disable=SC2154  # faults.bash sets $started
load ../common
load ../faults
load ../static-llvm

setup() {
    needs_llvm "$CG_LLVM"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_OPT=0,2
    job=(--target 'x86,avr' "$ROOT/examples")
}

# reached [FLAG...]
reached() {
    cgcorpus coverage --json "$@" | jq -e .reached
}

# is_about NUMBER OTHER: a few blocks depend on the order of jobs.
is_about() {
    echo "$1 against $2"
    ((100 * $1 > 99 * $2 && 99 * $1 < 100 * $2))
}

@test "coverage changes no result, and tells the swept backends from the others" {
    cgsweep --state plain "${job[@]}"
    run -2 cgcorpus coverage --state plain
    [[ $output == *'run cgsweep with --coverage'* ]]
    run -0 cgsweep --coverage "${job[@]}"
    [[ $output == *"Coverage of LLVM $CG_LLVM"* ]]
    diff <(cgcorpus results --state plain) <(cgcorpus results)
    diff <(cgcorpus bugs --state plain) <(cgcorpus bugs)
    cgcorpus coverage --json >coverage.json
    jq -e '[.backends[] | select(.reached > .total / 100).backend] == ["avr", "x86"]
        and .reached == ([.shared, .backends[] | .reached] | add)
        and .total == ([.shared, .backends[] | .total] | add) and .reached < .total / 2' coverage.json
    cgcorpus report --format json | jq -e --slurpfile own coverage.json '.coverage == $own[0]'
    cgcorpus report --format markdown | grep -E '^\| AVR \|.*%'

    # The diagnosis compiles for other backends, and a second sweep could reuse every result.
    cgsweep --coverage --no-diagnose "${job[@]}"
    is_about "$(reached)" "$(jq .reached coverage.json)"
    cgcorpus coverage | grep 'Coverage by sweep'
    cgcorpus export -o state.export
    cgcorpus restore --state restored state.export
    [ "$(reached --state restored --sweep 1)" = "$(jq .reached coverage.json)" ]
}

@test "parts, and a run that resumes another, add up to one sweep's coverage" {
    covered=(--coverage --no-diagnose "${job[@]}")
    cgsweep --state whole "${covered[@]}"
    cgsweep --part 1/2 "${covered[@]}"
    (($(reached) < $(reached --state whole)))
    run -75 cgsweep --part 2/2 --time-limit 0.001 -j 1 "${covered[@]}"
    cgsweep --part 2/2 "${covered[@]}"
    is_about "$(reached)" "$(reached --state whole)"
}

# copies PID: the files with traps that its descendants hold, by inode.
copies() {
    local process
    for process in $(descendants "$1"); do
        find "/proc/$process/fd" -lname '/memfd:cgsweep-coverage*' -exec stat -Lc %i {} + 2>/dev/null
    done
}

holds_copies() {
    (($(copies "$1" | wc -l) >= 6))
}

@test "the ranks of a node share one copy of the code, and growing adds to the corpus's blocks" {
    start_ranks 3 cgsweep --coverage --no-diagnose --grow 5s --target x86 "$ROOT/examples"
    eventually holds_copies "$started"
    [ "$(copies "$started" | sort -u | wc -l)" = 1 ]
    wait "$started"
    cgcorpus coverage --json | jq -e '.grown > 0 and .grown < .reached'
}

@test "with symbols, the passes that no job ran are named" {
    [ -f "/usr/lib/llvm-$CG_LLVM/lib/libLLVMCore.a" ] || skip "LLVM's static libraries are not installed"
    static_llvm "$PWD/tree"
    hide_backends "$PWD/tree" X86 AVR
    cgsweep --llvm tree --coverage --no-diagnose --target x86 --opt 0 "$ROOT/examples"
    cgcorpus coverage --json | jq -e '(.backends[] | select(.backend == "x86")) as $x86
        | $x86.reached > 0 and ($x86.functions | length > 0)
        and ($x86.passes | any(startswith("X86Cmov")) and all(startswith("X86FastPreTile") | not))'
}

@test "coverage is refused where the tools would do every job" {
    run -2 cgsweep --coverage --engine tools "${job[@]}"
    [[ $output == *'needs the fast path'* ]]
}

@test "distil keeps few functions, which reach what the corpus does and show its bugs" {
    mkdir corpus
    for seed in $(seq 12); do
        for constant in $(seq 10); do
            printf 'define i32 @f%d(i32 %%a) {\n  %%r = add i32 %%a, %d\n  ret i32 %%r\n}\n' \
                "$constant" $((1000 * seed + constant))
        done >"corpus/alike-$seed.ll"
    done
    echo 'define double @rare(double %a) { %r = fdiv double %a, 3.0  ret double %r }' >>corpus/alike-7.ll
    failing_function fails >>corpus/alike-9.ll
    cgsweep --coverage --target x86,avr corpus
    mv corpus moved
    run -2 cgcorpus distil --coverage -o small.pack
    cgcorpus distil --coverage -o small.pack moved
    cgcorpus distil --coverage -o small.pack moved
    cgsweep --state small --coverage --target x86,avr small.pack
    is_about "$(reached --state small)" "$(reached)"
    diff <(cgcorpus bugs --json | jq '.[].id') <(cgcorpus bugs --json --state small | jq '.[].id')
    cgcorpus pack extract small.pack -o small-files
    (($(grep -r '^define' small-files | wc -l) < 30))
    grep -rq fdiv small-files
}
