#!/usr/bin/env bats
# Triage over many builds. A scripted llc has the bugs, so that LLVM need not stay broken.
load ../common
load ../faults

# night NAME BUG...: builds LLVM in ./build. A BUG is OPERATION or OPERATION:TRIPLE, and llc fails on
# the first that a module has. ./reductions gets a line for each run of llvm-reduce.
night() {
    local real=/usr/lib/llvm-$CG_LLVM/bin folder=${BUILD:-build}
    mkdir -p "$folder/bin" corpus
    ln -sf "$real/opt" "$folder/bin/opt"
    printf '#!/bin/sh\necho >>%s/reductions\nexec %s/llvm-reduce "$@"\n' "$PWD" "$real" >"$folder/bin/llvm-reduce"
    cat >"$folder/bin/llc" <<END
#!/bin/bash
# $1
case \$* in *--version* | *help*) exec $real/llc "\$@" ;; esac
module=\$(cat)
for bug in ${*:2}; do
    [[ \$module == *" \${bug%:*} "* && (\$bug != *:* || \$* == *\${bug#*:}*) ]] || continue
    [ "\$bug" != sleep ] || { sleep 1 && break; }
    echo "LLVM ERROR: ${PREAMBLE:-}\${bug%:*} went wrong" >&2
    exit 1
done
exec $real/llc "\$@" <<<"\$module"
END
    chmod +x "$folder"/bin/{llc,llvm-reduce}
    let_tools_write_here
    export CGSWEEP_LLVM=$PWD/$folder CGSWEEP_OPT=2
}

# module NAME OPERATION...: one function that has them all.
module() {
    local operation value=%a
    {
        echo "define i32 @$1(i32 %a, i32 %b) {"
        for operation in "${@:2}"; do
            echo "  %$operation = $operation i32 $value, %b"
            value=%$operation
        done
        printf '  ret i32 %s\n}\n' "$value"
    } >"corpus/$1.ll"
}

sweep() {
    cgsweep --target x86 "$@"
}

# bug OPERATION JQ-CONDITION
bug() {
    cgcorpus bugs --json | jq -e "map(select(.message | contains(\"$1 went\"))) | length == 1 and (.[0] | $2)"
}

@test "a bug keeps its diagnosis, title and rank on the next LLVM" {
    needs_llvm 19 22
    local job=(--target mips "$ROOT/examples/float-maximum.ll") fields='map({id, title, why, diagnosed})'
    cgsweep --llvm 19 "${job[@]}"
    cgcorpus bugs --json | jq -c "$fields" >before
    run -0 cgsweep --llvm 22 "${job[@]}"
    [[ $output != *diagnosed* ]]
    cgcorpus bugs --json | jq -c "$fields" | diff before -
    cgcorpus show "$(jq -r '.[0].id' before)" --json |
        jq -e '.diagnosed and (.command | contains("22")) and (.text | contains("22"))'
}

@test "a bug that persists is reduced once, and old nights are folded with nothing lost" {
    night 1 udiv srem
    module first udiv add
    module second srem add
    run -0 sweep
    [ "$(grep -c '^cgsweep: diagnosed .* went wrong' <<<"$output")" = 2 ]
    cp reductions once
    for number in 2 3 4 5 6 7; do
        if ((number == 3)); then night $number udiv; else night $number udiv srem; fi
        sweep
        cgcorpus results >"results.$number"
        ((number != 3)) || bug srem '.status == "fixed"'
        ((number != 4)) || bug srem '.status == "regressed" and .diagnosed'
    done
    diff once reductions
    bug udiv '.status == "open" and .diagnosed and .count == 7 and .first_sweep == 1 and .last_sweep == 7'
    bug srem '.status == "open" and .diagnosed and .count == 6'
    cgcorpus show "$(jq -r 'select(.module == "corpus/first.ll").bug' results.7)" --json |
        jq -e '(.findings | length) == 4'
    cgcorpus export -o state.cgx
    cgcorpus restore state.cgx --state copy
    for number in 2 3 4; do
        cgcorpus results --state copy --sweep $number | diff "results.$number" -
    done
    cgcorpus diff sweep:2 sweep:3 --json | jq -e '(.fixed | length) == 1 and (.same | length) == 1'
    cgcorpus diff sweep:3 sweep:4 --json | jq -e '(.new | map(.cause)) == ["llvm"] and (.same | length) == 1'
}

@test "a bug does not become the one that it hid, and that one is no regression" {
    BUILD=old night 1 udiv srem
    module both udiv srem
    sweep
    BUILD=new night 2 srem
    sweep
    bug udiv '.status == "fixed" and .became == null'
    bug srem '.status == "new" and .was == null and .last_good_version == null'
    cgcorpus diff sweep:1 sweep:2 --json | jq -e '.changed == [] and (.new | map(.cause)) == ["corpus"]'
}

@test "a fix for one backend splits a bug, and both parts keep its marks" {
    night 1 udiv
    module first udiv
    sweep --target aarch64
    id=$(cgcorpus bugs --json | jq -er 'select(length == 1)[0].id')
    cgcorpus mark "$id" --note kept
    for name in 2 3; do
        night $name udiv:x86
        sweep --target aarch64
        cgcorpus bugs --json >"bugs-$name"
    done
    jq -e 'map([.status, .backends, .note]) ==
        [["open", ["x86"], "kept"], ["fixed", ["aarch64"], "kept"]]' bugs-3
    [ "$(jq 'map(.id)' bugs-2)" = "$(jq 'map(.id)' bugs-3)" ]
    cgcorpus diff sweep:1 sweep:2 --json | jq -e '(.fixed | map(.backends)) == [["aarch64"]] and .new == []'
}

@test "a bug stays open when its smallest module passes and another goes on failing" {
    night 1 udiv sdiv
    sed -i 's/ERROR: .* went/ERROR: division went/' build/bin/llc
    module a udiv
    module larger add sdiv
    sweep
    night 2 sdiv
    sed -i 's/ERROR: .* went/ERROR: division went/' build/bin/llc
    sweep --fail-on new
    bug division '.status == "open"'
}

# release NAME VERSION BUG...: as night, for another LLVM in ./NAME.
release() {
    BUILD=$1 night "$1" "${@:3}"
    sed -i "3i case \$* in *--version*) llc-$CG_LLVM --version | sed 's/version [0-9.a-z]*/version $2/' \&\& exit ;; esac" "$1/bin/llc"
}

@test "live regressions lead, the more recent first, and what the newest build passes follows" {
    release a 90.1.0 mul xor
    release b 91.1.0 mul xor srem urem:x86
    release d 93.0.0git mul srem udiv urem
    release c 92.1.0 mul xor srem udiv urem
    for operation in mul xor srem udiv urem; do
        module "$operation" "$operation"
    done
    sweep --target aarch64 --compare a --compare b --compare d >summary
    [ "$(cgcorpus bugs --json | jq -c 'map([(.message | split(" ")[0]), .backends, .last_good_version])' |
        jq -c '.[:2] |= sort | .[2:4] |= sort')" = "$(jq -c . <<<'[
        ["udiv", ["aarch64", "x86"], "91.1.0"], ["urem", ["aarch64"], "91.1.0"],
        ["srem", ["aarch64", "x86"], "90.1.0"], ["urem", ["x86"], "90.1.0"],
        ["mul", ["aarch64", "x86"], null], ["xor", ["aarch64", "x86"], null]]')" ]
    bug udiv '.regression and (.passes_on_newest | not) and .status == "new"'
    bug xor '(.regression | not) and .passes_on_newest'
    cgcorpus bugs --regressions --json | jq -e 'length == 4'
    cgcorpus bugs --origin grown --json | jq -e 'length == 0'
    cgcorpus bugs --origin corpus --tool llc --json | jq -e 'length == 6'
    cgcorpus bugs | grep -E '\[fixed in 93.0.0git\] .*xor.* fails on 90 to 92; passes on trunk$'
    grep -F 'passes on 90 and 91; fails on 92 and trunk' summary
    id=$(cgcorpus bugs --json | jq -r '.[] | select(.message | test("udiv")).id')
    local history='passes on 90.1.0 and 91.1.0; fails on 92.1.0 and 93.0.0git'
    cgcorpus show "$id" | grep -F "$history"
    cgcorpus report --format markdown | grep -F "$history"
    run -2 sweep --compare none --compare a
    run ! sweep --compare missing
    [[ $output == *--compare*missing* ]]
}

@test "a bug of one's own patch is a regression, and no later release has fixed it" {
    unset CGSWEEP_COMPARE
    night 1 udiv
    module first udiv
    sweep
    bug udiv '.regression and (.passes_on_newest | not)'
}

@test "any later sweep finishes the diagnoses that one left, also on a later build" {
    night 1 udiv
    module first udiv add
    sweep --diagnose-time 0.000001
    bug udiv '.diagnosed | not'
    rm corpus/first.ll
    module other add
    night 2 udiv
    sweep
    bug udiv '.diagnosed and .status == "open"'
}

@test "--baseline and diff mean one build by one name" {
    night 1 udiv
    module first udiv
    sweep --llvm "$CG_LLVM"
    sweep
    night 2 udiv
    run -1 sweep --fail-on regression --baseline "llvm:$CG_LLVM"
    run -1 cgcorpus diff "llvm:$CG_LLVM" sweep:3 --fail-on regression
}

@test "bugs are diagnosed and named while jobs still run, and status --follow says the same" {
    night 1 udiv sleep
    module first udiv add sub mul
    for number in {1..100}; do
        echo "@text$number = constant [7 x i8] c\" sleep \"" >"corpus/$number.ll"
    done
    start cgsweep --target x86 -j 2 --time-limit 1m
    eventually status_is '.state == "running" and .jobs == 101' &>/dev/null
    cgcorpus status --follow >followed 3>&- &
    eventually grep '^diagnosed .*udiv went wrong' followed
    status_is '.jobs_done < .jobs and .seconds_left < 60'
    # shellcheck disable=SC2154 # faults.bash sets it
    kill "$started"
    wait $!
    grep -xF "cgsweep: $(grep ^diagnosed followed)" log
    grep -E '^compiling: .*/101 jobs' followed
    grep ': stopped$' followed
}

@test "what GlobalISel has lost is a regression and stays one, and what it never had is a gap" {
    PREAMBLE='unable to lower '
    BUILD=old night 1 srem
    night 2 udiv srem
    module first udiv add
    module second srem add
    sweep --compare old
    lost='map([.verdict, .regression, (.message | contains("udiv"))]) | sort ==
        [["bug", true, true], ["gap", false, false]]'
    cgcorpus bugs --all --json | jq -e "$lost"
    rm -r old
    for number in 3 4 5 6 7; do
        night $number udiv srem
        sweep
    done
    cgcorpus bugs --all --json | jq -e "$lost"
}

@test "the job that showed a bug goes first on the next build" {
    night 1 udiv
    for number in $(seq 12); do module "small$number" add; done
    module large add sub mul and or xor udiv
    sweep --no-diagnose --opt 0,2 -j 1
    night 2 udiv
    sed -i "/^module=/a grep -o '@small\\\\|@large' <<<\"\$module\" >>$PWD/order" build/bin/llc
    sweep --no-diagnose --opt 0,2 -j 1
    head -n 5 order | grep large
}

@test "a module that uses up the time limit again and again gets only a part of it" {
    echo 'define void @marked() { ret void }' >slow.ll
    write_build patched 'sleep 0.4'
    job=(--llvm patched --no-diagnose -j 4 --target 'x86,mips,sparc,lanai,avr,bpf' --opt '0,1,2,3' slow.ll)
    run -0 cgsweep --timeout 0.3 "${job[@]}"
    [[ $output == *'too slow for --timeout'* ]]
    cgcorpus results | jq -se 'map(select(.outcome == "timeout")) | length | . >= 16 and . < 20'
    run -0 cgsweep --timeout 0.3 "${job[@]}"
    [[ $output == *'24 reused'* ]]
    cgsweep --timeout 30 "${job[@]}"
    cgcorpus results | jq -se 'all(.outcome == "ok")'
}
