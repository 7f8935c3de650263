# shellcheck shell=bash
# static_llvm DIR: makes DIR look like a static build tree of the LLVM under test, with the real
# archives. Debian has no static llc, so the tools load their library under another name.
static_llvm() {
    local tree=$1 llvm=/usr/lib/llvm-$CG_LLVM tool library
    mkdir -p "$tree/bin" "$tree/lib"
    ln -s "$llvm"/lib/libLLVM*.a "$tree/lib"
    library=$(ldd "$llvm/bin/llc" | grep -o '/[^ ]*libLLVM[^ ]*')
    ln -s "$library" "$tree/lib/libtool${library##*/libLLVM}"
    # Not every package's tools look in ../lib.
    export LD_LIBRARY_PATH=$tree/lib
    for tool in llc opt llvm-reduce; do
        LC_ALL=C sed 's/libLLVM\.so\./libtool.so./' "$llvm/bin/$tool" >"$tree/bin/$tool"
        chmod +x "$tree/bin/$tool"
    done
    cp "$llvm/bin/llvm-config" "$tree/bin"
}

# hide_backends DIR BACKEND...: as in a real static build, where no backend exports a symbol. The
# archives of all other backends go, to keep the link short, and so does llvm-config, which names them.
hide_backends() {
    local tree=$1 llvm=/usr/lib/llvm-$CG_LLVM backend archive
    for backend in $("$llvm/bin/llvm-config" --targets-built); do
        for archive in "$tree/lib/libLLVM$backend"{CodeGen,Desc,Info,AsmParser,Disassembler,Utils}.a; do
            [ -L "$archive" ] || continue
            rm "$archive"
            [[ " ${*:2} " != *" $backend "* ]] ||
                "$llvm/bin/llvm-objcopy" --wildcard --set-symbol-visibility='LLVMInitialize*=hidden' \
                    "$llvm/lib/${archive##*/}" "$archive"
        done
    done
    rm "$tree/bin/llvm-config"
}
