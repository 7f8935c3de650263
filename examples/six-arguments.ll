; Not a bug: BPF passes at most five arguments, and says so. Such a refusal is listed as a gap.
define i64 @last(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) {
  ret i64 %f
}
