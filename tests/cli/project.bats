#!/usr/bin/env bats
# Compilation databases: how their commands are read, and what they may read.
load ../common

setup() {
    needs_llvm "$CG_LLVM"
    command -v "clang-$CG_LLVM" >/dev/null || skip "clang $CG_LLVM is not installed"
    in_scratch_folder
    export CGSWEEP_LLVM=$CG_LLVM CGSWEEP_JOBS=1
    mkdir -p project/{src,build} private
    echo 'int clean;' >project/src/a.c
    echo 'const char *canary = "secret-of-the-canary";' | tee private/canary.{c,h} >project/.env
    private=$PWD/private
}

# database FOLDER COMMAND...: compiles a copy of project/src/a.c with each. A pack lists a name once.
database() {
    tee project/src/{0..11}.c <project/src/a.c >/dev/null
    jq -n --arg src "$PWD/project/src" --args '$ARGS.positional | to_entries
        | map({directory: $src, file: "\(.key).c", command: .value})' "${@:2}" >"$1/compile_commands.json"
}

# add_entry FOLDER DIRECTORY FILE COMMAND
add_entry() {
    jq --arg directory "$2" --arg file "$3" --arg command "$4" '. + [$ARGS.named]' "$1/compile_commands.json" >longer
    mv longer "$1/compile_commands.json"
}

# imported ARGUMENT...: the IR of all that a new pack gets.
imported() {
    rm -rf p.cgpack ir
    cgcorpus import "$@" -o p.cgpack 2>notes >&2 || return 0
    cgcorpus pack extract p.cgpack -o ir >/dev/null
    find ir -type f -exec "llvm-dis-$CG_LLVM" -o - {} \;
}

@test "a database's own words open no file, and each denial names --allow-read" {
    needs_landlock
    ln -s ../private project/link
    echo '-DFROM=secret-of-the-canary' >private/flags
    database project/build 'cc a.c' "cc -include $private/canary.h a.c" "cc -imacros $private/canary.h a.c" \
        "cc -I$private -include canary.h a.c" "cc -isystem $private -include canary.h a.c" \
        "cc --sysroot=$private -I=/ -include canary.h a.c" "CPATH=$private cc -include canary.h a.c" \
        "cc @$private/flags a.c" 'cc -include ../link/canary.h a.c' 'cc -include ../.env a.c' \
        "cc -fsanitize=address -fsanitize-ignorelist=$private/flags a.c"
    add_entry project/build "$private" "$PWD/project/src/a.c" 'cc -include canary.h a.c'
    add_entry project/build "$private" canary.c 'cc canary.c'
    run -0 imported project/build/compile_commands.json --clang-flag=-I.
    [[ $output == *@clean* && $output != *secret-of* && $(<notes) == *--allow-read* ]]
    [ "$(cgcorpus pack list p.cgpack --json | jq -r .detail | grep -c -e --allow-read)" = 12 ]

    database project/build "cc -include $private/canary.h a.c"
    [[ $(imported project/build/compile_commands.json --allow-read private) == *secret-of* ]]
}

@test "a database reads the sources around its build folder, and nothing around another folder" {
    needs_landlock
    mkdir -p project/{out/Release,download,build-tools/.git} build
    for folder in project project/out/Release; do
        database $folder 'cc a.c'
        [[ $(imported $folder/compile_commands.json) == *@clean* ]]
    done
    for folder in project/download project/build-tools build; do
        database $folder 'cc a.c'
        [[ -z $(imported $folder/compile_commands.json) && $(<notes) == *--allow-read* ]]
    done
    [ -z "$(HOME=$PWD/project imported project/compile_commands.json)" ]
    [[ $(cd project && imported ../build/compile_commands.json) == *@clean* ]]

    ln -s "$private/canary.c" project/src/link.c
    run -0 imported project/src
    [[ $output == *@clean* && $output != *secret-of* ]]
}

@test "a command has quotes and backslashes, and no operators" {
    printf '%s\n' '#define TEXT(x) #x' '#define OF(x) TEXT(x)' 'char all[] = OF(A B C D E F);' >project/src/a.c
    database project "cc -DA=1|2 -DB=x;y -DC=<a>&b '-DD=m n' -DE=\"p q\"\\ r -DF=#z -c a.c > log && true"
    [[ $(imported project/compile_commands.json) == *'c"1|2 x;y <a>&b m n p q r #z\00"'* ]]
}

@test "CPATH and --gcc-toolchain find their headers" {
    needs_landlock
    echo '#include <canary.h>' >project/src/a.c
    database project 'cc a.c'
    [[ $(CPATH=$private imported project/compile_commands.json) == *secret-of* ]]
    database project "env C_INCLUDE_PATH=$private cc --gcc-toolchain=/gone a.c"
    [[ $(imported project/compile_commands.json --allow-read private) == *secret-of* ]]
    [[ $(<notes) == *'without '*' --gcc-toolchain=/gone'* ]]

    mkdir -p gcc/{lib/gcc/x86_64-linux-gnu/12,include/c++/12}
    touch gcc/lib/gcc/x86_64-linux-gnu/12/crtbegin.o
    echo 'int of_this_gcc;' >gcc/include/c++/12/canary.h
    database project "x86_64-linux-gnu-g++ --gcc-toolchain=$PWD/gcc a.c"
    [[ -z $(imported project/compile_commands.json) && $(<notes) == *--allow-read* ]]
    [[ $(imported project/compile_commands.json --allow-read gcc) == *of_this_gcc* ]]
}

@test "a long command is compiled, and one that is too long costs only its unit" {
    echo 'int size = sizeof TEXT;' | tee project/src/{a,b,c}.c
    printf -- '-DTEXT=%0140000d' 0 >project/flags
    jq -n 'def text(size): "-DTEXT=\"\("x" * size)\"";
        [["cc", text(140000), "b.c"], ["cc", "@../flags", "c.c"], ["cc", text(100000), "a.c"]]
        | map({directory: "src", file: last, arguments: .})' >project/compile_commands.json
    [[ $(imported project/compile_commands.json) == *'i32 100001'* ]]
    [ "$(cgcorpus pack list p.cgpack --json | grep -c 'over the length limit')" = 2 ]
}
