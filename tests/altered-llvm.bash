# shellcheck shell=bash
# An installed LLVM whose library differs from the one that its tools use.

altered_llvm_root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..

# Prints the names of the C++ functions that the runner calls.
cxx_functions() {
    cc -E -P -I"$altered_llvm_root" -include proto/runner/functions.h \
        '-DNAME(member,capabilities,name,...)=name' - <<<'CG_CXX_FUNCTIONS(NAME)' |
        tail -1 | xargs -n 1
}

# altered_llvm MAJOR HIDDEN [C-SOURCE]: makes ./tree. Its library lacks the C++ functions whose
# names start with HIDDEN, and has those of C-SOURCE in place of LLVM's own.
altered_llvm() {
    local llvm=/usr/lib/llvm-$1 tool
    mkdir -p tree/bin tree/lib
    cc -shared -fPIC -I"$altered_llvm_root" -xc - -xnone -o tree/lib/libLLVM-altered.so \
        -Wl,--no-as-needed "$(ldd "$llvm/bin/llc" | grep -o '/[^ ]*libLLVM[^ ]*')" <<EOF
#include "proto/runner/functions.h"
#define ROW(member, capabilities, name, ...) {name, __VA_ARGS__},
static const char *const rows[][8] = {CG_CXX_FUNCTIONS(ROW)};
cg_table_entry_t cgsweep_functions[sizeof rows / sizeof **rows];
__attribute__((constructor)) static void hide(void)
{
    for (size_t i = 0, count = 0; i < sizeof rows / sizeof *rows; i++)
        for (size_t k = 1; rows[i][k] && strstr(rows[i][0], "$2") == rows[i][0]; k++)
            cgsweep_functions[count++].symbol = rows[i][k];
}
${3:-}
EOF
    for tool in llc opt; do
        [ -e "tree/bin/$tool" ] || cc -xc - -o "tree/bin/$tool" -Ltree/lib -Wl,--no-as-needed \
            -lLLVM-altered -Wl,-rpath,"$PWD/tree/lib" <<EOF
#include <unistd.h>
int main(int argc, char **argv) { argv[0] = "tool"; return execv("$llvm/bin/$tool", argv); }
EOF
    done
}
