; A 64-bit multiplication that reports overflow, as __builtin_mul_overflow does.
define i1 @multiply(i64 %a, i64 %b, ptr %product) {
  %pair = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %value = extractvalue { i64, i1 } %pair, 0
  %overflow = extractvalue { i64, i1 } %pair, 1
  store i64 %value, ptr %product
  ret i1 %overflow
}

declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
