; Compares two vectors and packs the results into the bits of an integer, as a vectorised
; memchr does.
define i8 @equal_bytes(ptr %left, ptr %right) {
  %a = load <8 x i8>, ptr %left
  %b = load <8 x i8>, ptr %right
  %equal = icmp eq <8 x i8> %a, %b
  %bits = bitcast <8 x i1> %equal to i8
  ret i8 %bits
}
