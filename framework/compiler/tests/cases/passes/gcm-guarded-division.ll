; A division that may trap stays under its guard, although its operands are invariant: hoisted, it would trap on the
; calls with a zero divisor and with INT_MIN / -1. A division by 7 leaves the loop.
; opt: --passes gcm

define i32 @f(i32 %a, i32 %d, i32 %enable) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %s = phi i32 [ 0, %entry ], [ %s2, %latch ]
  %go = icmp slt i32 %i, %enable
  br i1 %go, label %guarded, label %latch
guarded:
  %q = sdiv i32 %a, %d
  %s1 = add i32 %s, %q
  br label %latch
latch:
  %m = phi i32 [ %s, %loop ], [ %s1, %guarded ]
  %safe = sdiv i32 %a, 7
  %s2 = add i32 %m, %safe
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %s2
}

@in0 = global i32 100
@in1 = global i32 3
@in2 = global i32 2
@in3 = global i32 -100
@in4 = global i32 9
@in5 = global i32 0
@in6 = global i32 -2147483648
@in7 = global i32 -1

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %v2 = load volatile i32, ptr @in2
  %r0 = call i32 @f(i32 %v0, i32 %v1, i32 %v2)
  %eq0 = icmp eq i32 %r0, 122
  %v3 = load volatile i32, ptr @in3
  %v4 = load volatile i32, ptr @in4
  %r1 = call i32 @f(i32 %v3, i32 %v1, i32 %v4)
  %eq1 = icmp eq i32 %r1, -188
  %ok1 = and i1 %eq0, %eq1
  %v5 = load volatile i32, ptr @in5
  %r2 = call i32 @f(i32 %v0, i32 %v5, i32 %v5)
  %eq2 = icmp eq i32 %r2, 56
  %ok2 = and i1 %ok1, %eq2
  %v6 = load volatile i32, ptr @in6
  %v7 = load volatile i32, ptr @in7
  %r3 = call i32 @f(i32 %v6, i32 %v7, i32 %v5)
  %eq3 = icmp eq i32 %r3, -1227133512
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
