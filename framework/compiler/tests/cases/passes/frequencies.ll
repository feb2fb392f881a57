; frequencies: a loop multiplies, stated weights hold, and what leads to a cold call is rare.
; opt: --print frequencies

declare void @abort() cold

define i32 @f(i32 %n) {
entry:
  %bad = icmp sgt i32 %n, 1000
  br i1 %bad, label %fail, label %loop
fail:
  call void @abort()
  br label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %seldom, label %latch, !prof !0
seldom:
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

define i32 @main() {
  %status = call i32 @f(i32 3)
  ret i32 %status
}

!0 = !{!"branch_weights", i32 1, i32 3}
