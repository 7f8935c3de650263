#!/usr/bin/env bats
# A sweep that tested little says so first, and never says "No bugs".
load ../common

setup() {
    in_scratch_folder
    mkdir corpus
}

# write_test NAME COMMAND
write_test() {
    printf '; RUN: %s\ndefine void @%s() { ret void }\n' "$2" "$1" >"corpus/$1.ll"
}

@test "commands that LLVM rejects lead the summary, the list and the report" {
    write_test a 'opt -gone-pass -S < %s'
    write_test b 'opt -gone-pass -S < %s'
    write_test c 'opt -passes=instcombine -S < %s'
    write_test d 'true'
    run -0 --separate-stderr cgsweep -j 1 --llvm "$CG_LLVM" --as-written corpus
    [ "${lines[0]}" = '3 of 4 jobs did not run.' ]
    [[ ${lines[1]} == '  2 jobs: LLVM rejects the command line'*-gone-pass* ]]
    [ "${lines[2]}" = '  1 job: no usable llc or opt command.' ]
    [[ $output == *'Nothing was found in the 1 job that ran.'* && $output != *'No bugs'* ]]
    run -0 cgcorpus bugs
    [[ ${lines[0]} == *'3 of 4 jobs did not run.' ]]
    cgcorpus report --format json |
        jq -e '.notices[0] | .kind == "not-run" and (.text | test("^3 of 4 jobs.*command line") and (test("gone") | not))'
    run -0 cgsweep -j 1 --llvm "$CG_LLVM" --as-written --force corpus/a.ll
    [[ $output == *'1 job: 1 done now'*'No job ran.'* ]]
}

@test "invalid modules lead the summary once they are the most" {
    echo 'define void @f() { oops }' >corpus/bad.ll
    run -0 --separate-stderr cgsweep -j 1 --llvm "$CG_LLVM" --target x86_64 --opt 0 corpus
    [[ $output == '1 of 1 job did not run.'*'rejects the module'*'No job ran.'* ]]
    write_test a true
    write_test b true
    run -0 --separate-stderr cgsweep -j 1 --llvm "$CG_LLVM" --target x86_64 --opt 0 corpus
    [[ $output == 'Sweep 2: '*'No bugs.'* ]]
}

@test "files that give no module lead the summary once they are the most" {
    write_test a true
    ln -s gone corpus/b.ll
    ln -s gone corpus/c.ll
    echo 'Some notes.' >corpus/README
    run -0 --separate-stderr cgsweep -j 1 --llvm "$CG_LLVM" --target x86_64 --opt 0 corpus
    [[ $output == '2 of 3 files gave no module.'*'2 files: unreadable.'* && $output != *'No bugs'* ]]
}
