; Phis belong to the edges, so two that swap their values are both live round the loop. The unused %spare is in no set.
; Block exit is printed before its dominator on purpose.
; opt: --print liveness

define i32 @f(i32 %x, i32 %y, i32 %n) noinline {
entry:
  br label %loop
exit:
  %d = sub i32 %a, %b
  %r = add i32 %d, %i
  ret i32 %r
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %spare = phi i32 [ undef, %entry ], [ %next, %loop ]
  %more = icmp slt i32 %i, %n
  %next = add i32 %i, 1
  br i1 %more, label %loop, label %exit
}

@in0 = global i32 100
@in1 = global i32 7
@in2 = global i32 0
@in3 = global i32 1
@in4 = global i32 4
@in5 = global i32 5

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %v2 = load volatile i32, ptr @in2
  %r0 = call i32 @f(i32 %v0, i32 %v1, i32 %v2)
  %eq0 = icmp eq i32 %r0, 93
  %v3 = load volatile i32, ptr @in3
  %r1 = call i32 @f(i32 %v0, i32 %v1, i32 %v3)
  %eq1 = icmp eq i32 %r1, -92
  %ok1 = and i1 %eq0, %eq1
  %v4 = load volatile i32, ptr @in4
  %r2 = call i32 @f(i32 %v0, i32 %v1, i32 %v4)
  %eq2 = icmp eq i32 %r2, 97
  %ok2 = and i1 %ok1, %eq2
  %v5 = load volatile i32, ptr @in5
  %r3 = call i32 @f(i32 %v1, i32 %v0, i32 %v5)
  %eq3 = icmp eq i32 %r3, 98
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
