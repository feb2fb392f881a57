; What an analysis prints must name values and blocks as the text does, those that came without a name too.
; opt: --print lattice --print dominators --print liveness

define i32 @copy(i32 %0) {
  br i1 true, label %2, label %4
2:
  %3 = add i32 %0, 0
  br label %4
4:
  %5 = phi i32 [ 0, %1 ], [ %3, %2 ]
  ret i32 %5
}

define i32 @main() {
  %1 = call i32 @copy(i32 0)
  ret i32 %1
}
