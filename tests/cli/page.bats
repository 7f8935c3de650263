#!/usr/bin/env bats
# The HTML report in a real browser. The steps are in tests/browser.
load ../common

MARKUP='<img src=x onerror=alert(1)>'

sweep_and_publish() {
    cgsweep --target avr --target hexagon --target arm --target aarch64 --target riscv64 \
        --target bpf --opt 0,2 "$@"
    cgcorpus report --publish site
}

# The LLVMs are swept out of order. The last sweep has new, fixed and changed bugs and a gap, and
# its ARM bug comes from a folder that is named after another backend.
make_site() {
    local number
    mkdir -p corpus/riscv64
    cp "$ROOT"/examples/{mask-store,six-arguments}.ll corpus
    cp "$ROOT"/examples/float-maximum.ll corpus/riscv64
    sweep_and_publish --llvm 19
    sweep_and_publish --llvm 16
    cp "$ROOT"/examples/vector-shift.ll "corpus/$MARKUP"$'\n`touch run`]]>\e[31m\xff.ll'
    cp "$ROOT"/examples/odd-width.ll corpus
    printf '%s\n' 'declare fp128 @llvm.maximum.f128(fp128, fp128)' \
        'define fp128 @larger(fp128 %a, fp128 %b) {' \
        '  %max = call fp128 @llvm.maximum.f128(fp128 %a, fp128 %b)' \
        '  ret fp128 %max' '}' >corpus/riscv64/wide-maximum.ll
    for number in {1..7}; do
        echo "oops $number" >"corpus/invalid-$number.ll"
    done
    sweep_and_publish --llvm 22
}

@test "the page works in a browser" {
    local browser
    needs_llvm 16 19 22
    browser=$(command -v chromium) || skip "chromium is not installed"
    command -v pdftotext >/dev/null || skip "pdftotext is not installed"
    command -v node >/dev/null || skip "Node.js is not installed"
    "$ROOT/tests/browser/check" --install || skip "the browser test's tools cannot be installed"
    in_scratch_folder
    make_site >log 2>&1
    cgcorpus results >results.jsonl
    node "$ROOT/tests/browser/report.mjs" "$browser" . "$MARKUP"
}
