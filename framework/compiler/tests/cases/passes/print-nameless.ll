; What an analysis prints must name values and blocks as the text does, those that came without a name too.
; opt: --print lattice --print dominators --print liveness
; check @copy: 1 "%v2 = add i32 %v1, 0  ; copy of %v1"
; check @copy: 1 "b5:  ; dominated by b4  ; in {v1}, out {v2}"
; check @copy b4: 1 "always goes to %b5"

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
