; Rotates an integer whose width no machine has, as C23's _BitInt(24) allows.
define void @rotate(ptr %value, i24 %by) {
  %x = load i24, ptr %value
  %rotated = call i24 @llvm.fshl.i24(i24 %x, i24 %x, i24 %by)
  store i24 %rotated, ptr %value
  ret void
}

declare i24 @llvm.fshl.i24(i24, i24, i24)
