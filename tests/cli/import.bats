#!/usr/bin/env bats
load ../common

setup() {
    in_scratch_folder
    mkdir d
    module a >d/a.ll
    module b >d/b.ll
}

module() {
    printf 'define void @%s() {\n  ret void\n}\n' "$1"
}

# "NAME" for a module and "NAME: CAUSE" for what was left out, in one line.
entries() {
    cgcorpus pack list --json "$1" |
        jq -rs 'map(.name + (if .left_out then ": " + .left_out else "" end)) | join(", ")'
}

hashes() {
    cgcorpus pack list --json "$1" | jq -r '.hash // empty' | sort -u
}

@test "modules are told by content, and the rest is counted with its cause" {
    needs_llvm "$CG_LLVM"
    "llvm-as-$CG_LLVM" d/a.ll -o d/id:000001
    head -c 200 d/id:000001 >d/cut.bc
    head -2 d/b.ll >d/cut.ll
    cp d/a.ll d/copy
    printf 'declare void @f()\n@e = external global i8\n' >d/declared
    echo '@g = global i8 0' >d/variable
    echo 'nonsense' >d/named.ll
    echo 'execs_done : 12' >d/fuzzer_stats
    iconv -t UTF-16 d/a.ll >d/wide.ll
    touch d/empty
    truncate -s 300M d/huge.bc
    run -0 cgcorpus import d -o p --json
    [ "$(jq -c '[.added, .duplicates, .flawed]' <<<"$output")" = '[8,1,{"no code":1,"truncated":2}]' ]
    [ "$(jq -c .left_out <<<"$output")" = \
        '{"empty":1,"not LLVM IR":1,"over the size limit":1,"unreadable":1}' ]
    cgcorpus pack list p | grep 'wide.ll.*UTF-16'
}

@test "a name that contains 'define' is no code" {
    echo 'declare void @undefined()' >names.ll
    [ "$(cgcorpus import names.ll -o p --json | jq -c .flawed)" = '{"no code":1}' ]
}

@test "--check counts what an LLVM rejects, and keeps it" {
    needs_llvm 15 "$CG_LLVM"
    echo 'define void @f() memory(none) { ret void }' >d/new.ll
    "llvm-as-$CG_LLVM" d/new.ll -o d/new.bc
    run -0 cgcorpus import d -o p --check --llvm "$CG_LLVM" --json
    [ "$(jq -c '[.added, .flawed]' <<<"$output")" = '[4,{}]' ]
    run -0 cgcorpus import d -o q --check --llvm 15 --json
    [ "$(jq -c '[.added, .flawed]' <<<"$output")" = \
        '[4,{"does not parse":1,"too new for this LLVM":1}]' ]
}

@test "a tree, its archives and its pack have the same modules" {
    cgcorpus import d -o tree
    tar cf plain.tar d
    tar czf a.tgz d
    tar cJf a.txz d
    tar --zstd -cf a.tzst d
    tar cf nested.tar a.tgz
    cmake -E tar cf a.zip --format=zip d
    ar rc a.a d/*
    gzip -c tree >tree.gz
    cp -r d z && gzip z/a.ll && xz z/b.ll
    for source in plain.tar a.tgz a.txz a.tzst nested.tar a.zip a.a tree tree.gz z; do
        cgcorpus import "$source" -o "$source.p"
        [ "$(hashes "$source.p")" = "$(hashes tree)" ]
    done
    cgcorpus pack list nested.tar.p | grep -F nested.tar/a.tgz/d/a.ll
    [ "$(entries tree.p)" = 'd/a.ll, d/b.ll' ]
}

@test "standard input is a module, an archive or a list" {
    module c | cgcorpus import - -o p
    tar c d/a.ll | cgcorpus import - -o p
    find d -name b.ll -print0 | cgcorpus import - -o p
    cmake -E tar cf a.zip --format=zip d/b.ll
    cgcorpus import - -o p < <(cat a.zip)
    [ "$(entries p)" = 'stdin, stdin/d/a.ll, d/b.ll, stdin/d/b.ll' ]
}

@test "objects and libraries give their embedded bitcode" {
    needs_llvm "$CG_LLVM"
    "llvm-as-$CG_LLVM" d/a.ll -o a.bc
    "llvm-as-$CG_LLVM" d/b.ll -o b.bc
    cat a.bc b.bc >both
    "llc-$CG_LLVM" -filetype=obj d/a.ll -o plain.o
    "llvm-objcopy-$CG_LLVM" --add-section .llvmbc=a.bc plain.o fat.o
    "llvm-objcopy-$CG_LLVM" --add-section .llvmbc=both plain.o linked
    "llvm-ar-$CG_LLVM" rcs lib.a plain.o fat.o b.bc
    cgcorpus import lib.a linked -o p
    [ "$(entries p)" = \
        'lib.a/plain.o: not LLVM IR, lib.a/fat.o, lib.a/b.bc, linked/1.bc, linked/2.bc' ]
    cgcorpus import a.bc b.bc -o q
    [ "$(hashes p)" = "$(hashes q)" ]
}

@test "a link cannot pass another file off as a module" {
    echo secret-of-the-canary >canary
    echo 'no IR' >flawed.ll
    module c >by-hash
    ln -s ../by-hash d/c.ll
    ln -s ../flawed.ll d/d.ll
    ln -s ../canary d/e.ll
    cgcorpus import d -o p
    [ "$(entries p)" = 'd/a.ll, d/b.ll, d/c.ll, d/d.ll, d/e.ll: not LLVM IR' ]
}

@test "a ThinLTO index has no code" {
    needs_llvm "$CG_LLVM"
    "opt-$CG_LLVM" -mtriple=x86_64-linux -data-layout=e -module-summary d/a.ll -o a.bc
    "llvm-lto-$CG_LLVM" -thinlto-action=thinlink a.bc -o a.index.bc
    run -0 cgcorpus import a.bc a.index.bc -o p --json
    [ "$(jq -c .flawed <<<"$output")" = '{"no code":1}' ]
}

@test "stress gives llvm-stress's modules" {
    needs_llvm "$CG_LLVM"
    cgcorpus import --llvm "$CG_LLVM" stress:4-5:30 -o p
    [ "$(entries p)" = 'stress:4:30, stress:5:30' ]
    cgcorpus pack extract p -o out
    "llvm-stress-$CG_LLVM" -seed=5 -size=30 | cmp - out/stress:5:30.ll
}

@test "climbing paths, deep nesting and bombs are refused" {
    tar -Pcf climb.tar --transform 's,^d/a,../a,' d/a.ll d/b.ll
    cp d/a.ll deep
    for _ in 1 2 3 4 5 6 7 8 9; do tar cf outer deep && mv outer deep; done
    truncate -s 1T zeros
    tar -Sczf bomb.tgz zeros
    yes | head -c 300M | zstd -1 >bomb.ll.zst
    cgcorpus import climb.tar deep bomb.tgz bomb.ll.zst -o p
    run -0 cgcorpus pack list p
    [[ ${lines[0]} == *'climb.tar/../a.ll'*'climbs out'* ]]
    [[ ${lines[1]} == *'climb.tar/d/b.ll' ]]
    [[ ${lines[2]} == *'nested more than 8 deep'* ]]
    [[ ${lines[3]} == *'bomb.tgz'*'decompression bomb'* ]]
    [[ ${lines[4]} == *'bomb.ll.zst'*'decompression bomb'* ]]
}

@test "a truncated archive gives what it has, and says so" {
    seq 100000 >>d/b.ll
    tar c d/a.ll d/b.ll | head -c 20000 >cut.tar
    gzip -c d/b.ll | head -c 2000 >cut.ll.gz
    cgcorpus import cut.tar cut.ll.gz -o p
    [ "$(entries p)" = \
        'cut.tar/d/a.ll, cut.tar/d/b.ll: truncated, cut.tar: truncated, cut.ll.gz: truncated' ]
}

@test "importing again adds only what is new, and never the pack itself" {
    cgcorpus import d -o d/p
    module c >d/c.ll
    run -0 cgcorpus import d -o d/p --json
    [ "$(jq -c '[.added, .known]' <<<"$output")" = '[1,2]' ]
    [ "$(entries d/p)" = 'd/a.ll, d/b.ll, d/c.ll' ]
}

@test "importers at the same time lose nothing" {
    for i in 1 2 3 4 5 6; do
        module "f$i" >"$i.ll"
        cgcorpus import "$i.ll" d -o p 3>&- &
    done
    wait
    run -0 cgcorpus pack verify p
    [ "$output" = '8 modules verified' ]
}

@test "unusable input changes nothing" {
    run -2 cgcorpus import gone -o p
    [[ $output == *'gone: No such file'* ]]
    echo hello >README
    run -2 cgcorpus import README -o p
    [[ $output == *'not LLVM IR'*'found no module'* ]]
    [ ! -e p ]
    run -2 cgcorpus import d -o README
    [ "$(cat README)" = hello ]
    run -2 cgcorpus import d
}

@test "extracting stays inside its folder and overwrites nothing" {
    (cd d && cgcorpus import ../d/a.ll b.ll -o ../p)
    mkdir out elsewhere
    ln -s ../elsewhere out/d
    echo mine >out/b.ll
    cgcorpus pack extract p -o out
    cgcorpus pack extract p -o out 'b.*'
    [ "$(find out elsewhere -type f | LC_ALL=C sort | xargs)" = 'out/b.ll out/b~2.ll out/d~2/a.ll' ]
    cmp d/b.ll out/b~2.ll
    run -2 cgcorpus pack extract p -o out b.ll nothing
    [[ $output == *'has no module named nothing'* ]]
}

@test "damage is found, and the rest can be saved" {
    cgcorpus import d/a.ll -o p
    cgcorpus import d/b.ll -o p
    printf XX | dd of=p bs=1 seek=1040 conv=notrunc
    run -2 cgcorpus pack verify p
    [[ $output == *'d/a.ll: p is damaged'* ]]
    cgcorpus import p -o q
    [ "$(entries q)" = 'd/a.ll: unreadable, d/b.ll' ]
}

@test "each public report gives a module that parses, with its command and crash" {
    needs_shared
    needs_llvm "$CG_LLVM"
    (cd "$SHARED/reports" && cgcorpus import . -o "$BATS_TEST_TMPDIR/p")
    run -0 cgcorpus pack extract p -o out
    [ "$output" = '5 modules extracted' ]
    for file in out/*; do
        "llvm-as-$CG_LLVM" "$file" -o /dev/null
        head -1 "$file" | grep -E '^; RUN: (llc|opt) -.* %s$'
        grep '^; REPORTED: .*Assertion' "$file"
    done
}

@test "LLVM's tests pack to less than a fifth of their size" {
    needs_shared
    cgcorpus import "$SHARED/corpora/llvm15-tests.tar.zst" -o p
    read -r count bytes < <(cgcorpus pack list --json p | jq -rs '"\(length) \(map(.size) | add)"')
    # Each part of a split-file test is a module.
    [ "$count" = 6480 ]
    [ $((5 * $(stat -c %s p))) -le "$bytes" ]
}

@test "a tree, its archive and its pack sweep alike" {
    needs_llvm "$CG_LLVM"
    echo 'define nonsense' >d/invalid.ll
    echo 'declare void @f()' >d/declared.ll
    sed 's/$/\r/' d/a.ll | gzip >d/crlf.ll.gz
    tar czf a.tgz d
    cgcorpus import d -o p
    for source in d a.tgz p; do
        cgsweep --state "$source.state" -j1 --llvm "$CG_LLVM" --target msp430 --opt 0 "$source"
        cgcorpus results --state "$source.state" |
            jq -r '"\(.module | ltrimstr("a.tgz/")) \(.outcome)"' | sort >"$source.results"
    done
    [ "$(cut -d' ' -f2 d.results | xargs)" = 'ok ok ok skipped invalid' ]
    cmp d.results a.tgz.results
    cmp d.results p.results
}

@test "--as-written tells which reports still reproduce" {
    needs_llvm "$CG_LLVM"
    mkdir reports
    for name in fixed open; do
        echo 'Run llc -mtriple=avr on this:' >"reports/$name.md"
    done
    module a >>reports/fixed.md
    failing_function f >>reports/open.md
    cgsweep --as-written -j1 --llvm "$CG_LLVM" reports
    run -0 cgcorpus results
    [ "$(jq -r '"\(.module) \(.outcome)"' <<<"$output" | sort | xargs)" = \
        'reports/fixed.md ok reports/open.md fatal' ]
}
