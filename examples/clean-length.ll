; Compiles everywhere: finds the end of a string.
define ptr @end_of(ptr %text) {
entry:
  br label %scan

scan:
  %here = phi ptr [ %text, %entry ], [ %next, %scan ]
  %byte = load i8, ptr %here
  %next = getelementptr i8, ptr %here, i32 1
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %done, label %scan

done:
  ret ptr %here
}
