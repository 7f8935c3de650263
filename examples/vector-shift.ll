; Shifts each lane of a vector by its own amount. A target without vectors has to split this into
; scalar shifts.
define void @shift_lanes(ptr %values, ptr %amounts) {
  %v = load <2 x i32>, ptr %values
  %n = load <2 x i32>, ptr %amounts
  %shifted = shl <2 x i32> %v, %n
  store <2 x i32> %shifted, ptr %values
  ret void
}
