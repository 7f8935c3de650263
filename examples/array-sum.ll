; Adds up an array. Even this plain loop makes AVR run out of registers at -O0.
define i32 @sum(ptr %values, i32 %count) {
entry:
  br label %test

test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %total = phi i32 [ 0, %entry ], [ %added, %body ]
  %more = icmp ult i32 %i, %count
  br i1 %more, label %body, label %done

body:
  %slot = getelementptr i32, ptr %values, i32 %i
  %value = load i32, ptr %slot
  %added = add i32 %total, %value
  %next = add i32 %i, 1
  br label %test

done:
  ret i32 %total
}
