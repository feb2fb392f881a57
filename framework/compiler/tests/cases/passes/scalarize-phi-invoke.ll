; An invoke's result exists only on its normal edge, so its lanes are taken out in a new block there.
; opt: --passes scalarize-phis

define i32 @personality() {
  ret i32 0
}

define <2 x i32> @make(i32 %a) noinline {
  %v = insertelement <2 x i32> <i32 0, i32 9>, i32 %a, i32 0
  ret <2 x i32> %v
}

define i32 @f(i32 %a) noinline personality ptr @personality {
entry:
  %made = invoke <2 x i32> @make(i32 %a) to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  br label %join
join:
  %v = phi <2 x i32> [ %made, %entry ], [ <i32 1, i32 2>, %pad ]
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @f(i32 4)
  %right1 = icmp eq i32 %got1, 13
  %status1 = select i1 %right1, i32 0, i32 1
  ret i32 %status1
}
