; Chooses between two vectors of booleans and replaces one lane, picked at run time.
define void @choose(i1 %which, ptr %left, ptr %right, i32 %lane) {
  %a = load <4 x i1>, ptr %left
  %b = load <4 x i1>, ptr %right
  %chosen = select i1 %which, <4 x i1> %a, <4 x i1> %b
  %changed = insertelement <4 x i1> %chosen, i1 true, i32 %lane
  store <4 x i1> %changed, ptr %left
  ret void
}
