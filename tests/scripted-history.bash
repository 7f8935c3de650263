# A git history whose commits build a scripted llc. Loaded by the tests of bisecting.
#
# Each file in llvm/lib/faults is a fault. It holds a word, and llc fails on a module that has the word.
# The earliest name fails first. llvm/lib/broken stops the build, and llvm/lib/rules is pasted into llc.

export GIT_AUTHOR_NAME=Author GIT_AUTHOR_EMAIL=author@example.org GIT_CONFIG_GLOBAL=/dev/null
export GIT_COMMITTER_NAME=Author GIT_COMMITTER_EMAIL=author@example.org

# begin_history: ./repo, whose `sh build.sh` leaves the tools in build/bin and logs to ./builds.
begin_history() {
    local real=/usr/lib/llvm-$CG_LLVM/bin
    git init -q -b main repo
    mkdir -p repo/llvm/lib/faults corpus
    cat >repo/build.sh <<END
git rev-parse HEAD >>"$PWD/builds"
[ ! -e llvm/lib/broken ] || { echo 'Broken.cpp:1:1: error: expected expression' && exit 1; }
mkdir -p build/bin
ln -sf $real/opt $real/llvm-reduce build/bin
rm -f build/bin/llc
{
    echo '#!/bin/bash'
    echo "case \\\$* in *--version*) echo 'LLVM version 90.0.0git \${REVISION-\$(git rev-parse HEAD)}'; \\
        echo '    x86-64 - X86'; exit ;; *help*) exec $real/llc \\"\\\$@\\" ;; esac"
    echo 'IFS= read -rd "" module'
    cat llvm/lib/rules 2>/dev/null
    grep -r . llvm/lib/faults 2>/dev/null | sort | sed -E 's|.*/(.*):(.*)|[[ \$module != *\\2* ]] \\|\\| { echo "LLVM ERROR: \\1 went wrong" >\\&2; exit 1; }|'
    echo 'echo .text'
} >build/bin/llc
chmod +x build/bin/llc
END
    echo build >repo/.gitignore
    commit Begin
    export CGSWEEP_OPT=2 CGSWEEP_TARGET=x86_64-unknown-linux-gnu
}

# commit SUBJECT [BODY]: of all changes, and tags it with the subject's first word.
commit() {
    git -C repo add -A
    git -C repo commit -q --allow-empty -m "$1" ${2:+-m "$2"}
    git -C repo tag -f "${1%% *}" >/dev/null
}

# filler COUNT [FILE]: commits that change FILE.
filler() {
    local file=repo/${2:-llvm/lib/Filler.cpp} count=$1
    mkdir -p "${file%/*}"
    while ((count--)); do
        echo "$RANDOM $count" >>"$file"
        commit Filler
    done
}

# plant NAME [WORD [SUBJECT]]: a commit that adds a fault, and a module that shows it.
plant() {
    mkdir -p repo/llvm/lib/faults
    echo "${2:-$1}" >"repo/llvm/lib/faults/$1"
    commit "${3:-$1 is planted}"
    printf 'define i32 @f(i32 %%a, i32 %%b) {\n  %%r = %s i32 %%a, %%b\n  ret i32 %%r\n}\n' "${2:-$1}" >"corpus/${2:-$1}.ll"
}

# mend NAME
mend() {
    rm "repo/llvm/lib/faults/$1"
    commit "mend-$1 at last"
}

hash_of() {
    git -C repo rev-parse "$1"
}

# build_at COMMIT: rebuilds ./tree in place, as a nightly job does. The log of builds is emptied.
build_at() {
    [ -d tree ] || git clone -qs repo tree
    git -C tree checkout -q "$(hash_of "$1")"
    (cd tree && sh build.sh)
    : >builds
}

sweep_at() {
    build_at "$1"
    cgsweep --llvm tree/build "${@:2}"
}

bisect() {
    cgcorpus bisect --repo repo --build 'sh build.sh' --llvm build "$@"
}

# field_of FAULT JQ-PATH
field_of() {
    cgcorpus bugs --json | jq -r "map(select(.message | contains(\"$1 went\"))) | select(length == 1)[0] | $2"
}

# blames FAULT COMMIT
blames() {
    [ "$(field_of "$1" .first_bad_commit)" = "$(hash_of "$2")" ]
}

built_nothing_twice() {
    [ -z "$(sort builds | uniq -d)" ]
}

# seeded_history SEED COMMITS FAULTY-COMMITS FAULTS [hard]: a history with merged branches, and
# ./truth, with a line "FAULT FIRST-BAD FIX" for each fault. A hard one also has stretches that do not
# build, reverts, and commits of documents. Every fault is there at the tag `swept`.
seeded_history() {
    begin_history
    awk -v seed="$1" -v total="$2" -v faulty="$3" -v faults="$4" -v hard="${5:-}" -v root="$(hash_of main)" '
        function put(path, text) { return "M 644 inline " path "\ndata <<E\n" text "\nE\n" }
        function emit(parent, merged, message, changes) {
            printf "commit refs/heads/main\nmark :%d\ncommitter A <a@example.org> %d +0000\n", ++mark, mark
            printf "data <<E\n%s\nE\nfrom %s\n%s%s\n", message, parent, merged, changes
            return ":" mark
        }
        function change(    text, f) {
            text = put("llvm/lib/Filler" (mark % 7) ".cpp", mark)
            for (f = 0; f < faults; f++)
                if (at[f % faulty] == mark + 1) {
                    text = text put("llvm/lib/faults/fault" name[f], "word" name[f])
                    print "fault" name[f], ":" (mark + 1), (hard && f % 4 == 0 ? "fix" f : "null") >"marked"
                }
            return text
        }
        function is_quiet(from, to) { while (from <= to && !(from in taken)) from++; return from > to }
        BEGIN {
            srand(seed)
            for (f = 0; f < faults; f++) name[f] = sprintf("%c%c", 97 + f / 26, 97 + f % 26)
            for (c = 0; c < faulty; taken[at[c++]])
                do at[c] = 1 + int(rand() * total * (hard ? 0.8 : 1)); while (at[c] in taken)
            for (tip = root; mark < total;) {
                size = 1 + int(rand() * 8)
                choice = rand()
                if (choice < 0.03 && is_quiet(mark + size + 2, mark + size + 2)) {
                    side = tip
                    for (all = ""; size--; all = all text) side = emit(side, "", "On a branch", text = change())
                    tip = emit(tip, "", "Meanwhile", change())
                    tip = emit(tip, "merge " side "\n", "Merge a branch", all)
                } else if (hard && choice < 0.05 && is_quiet(mark, mark + size + 4)) {
                    tip = emit(tip, "", "Break the build", put("llvm/lib/broken", 1))
                    while (size--) tip = emit(tip, "", "Still broken", change())
                    tip = emit(tip, "", "Mend the build", "D llvm/lib/broken\n")
                } else if (hard && choice < 0.3 && is_quiet(mark + 1, mark + 1)) {
                    tip = emit(tip, "", "Documents", put("llvm/docs/Guide.txt", mark))
                } else {
                    tip = emit(tip, "", "A change", change())
                }
                if (hard && !swept && mark > total * 0.8 + 12) {
                    swept = tip
                    next_fix = 0
                }
                if (swept && next_fix < faults && rand() < 0.2) {
                    tip = emit(tip, "", "Revert a change", "D llvm/lib/faults/fault" name[next_fix] "\n")
                    print "fix" next_fix, tip >"fixes"
                    next_fix += 4
                }
            }
            printf "reset refs/tags/swept\nfrom %s\n\n", swept ? swept : tip
        }' | git -C repo fast-import --quiet --force --export-marks="$PWD/marks"
    git -C repo reset -q --hard
    touch fixes
    awk 'FILENAME != "marked" { known[$1] = $2; next }
        { print $1, known[$2], ($3 in known ? known[known[$3]] : "null") }' marks fixes marked | sort >truth
    while read -r fault _; do
        echo "define void @${fault/fault/word}() { ret void }" >"corpus/$fault.ll"
    done <truth
}

answers_are_true() {
    cgcorpus bugs --json | jq -r '.[] | "\(.message | capture("(?<f>fault..)").f) \(.first_bad_commit) \(.fixing_commit)"' |
        sort | diff truth -
}
