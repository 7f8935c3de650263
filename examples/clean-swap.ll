; Compiles everywhere: exchanges two values in memory.
define void @swap(ptr %left, ptr %right) {
  %a = load i16, ptr %left
  %b = load i16, ptr %right
  store i16 %b, ptr %left
  store i16 %a, ptr %right
  ret void
}
