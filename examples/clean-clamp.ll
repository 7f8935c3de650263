; Compiles everywhere: keeps a value between two bounds.
define i32 @clamp(i32 %x, i32 %low, i32 %high) {
  %below = icmp slt i32 %x, %low
  %raised = select i1 %below, i32 %low, i32 %x
  %above = icmp sgt i32 %raised, %high
  %result = select i1 %above, i32 %high, i32 %raised
  ret i32 %result
}
