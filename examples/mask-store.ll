; Stores a constant vector of booleans, which takes less than a byte of memory.
define void @set_all(ptr %mask) {
  store <4 x i1> <i1 true, i1 true, i1 true, i1 true>, ptr %mask
  ret void
}
