; Arithmetic on 16-bit floats, which most targets widen to 32 bits and narrow again.
define void @scale(ptr %value, ptr %sign) {
  %x = load half, ptr %value
  %s = load half, ptr %sign
  %doubled = fadd half %x, %x
  %signed = call half @llvm.copysign.f16(half %doubled, half %s)
  store half %signed, ptr %value
  ret void
}

declare half @llvm.copysign.f16(half, half)
