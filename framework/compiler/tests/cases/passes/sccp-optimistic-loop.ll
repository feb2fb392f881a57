; sccp: optimistic phi and branch feasibility.
; After: %k and %k2 are the constant 5, block never is gone, and @f returns %i1 + 5. The
;   counter %i remains a phi.
; Folding alone cannot show this: %k is constant only because never is unreachable, and
;   the reverse.
; opt: --print lattice
; opt: --passes sccp,simplify

define i32 @f(i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %k = phi i32 [ 5, %entry ], [ %k2, %latch ]
  %odd = icmp ne i32 %k, 5
  br i1 %odd, label %never, label %latch
never:
  %k1 = add i32 %k, %n
  br label %latch
latch:
  %k2 = phi i32 [ %k, %loop ], [ %k1, %never ]
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = add i32 %i1, %k2
  ret i32 %r
}

@in0 = global i32 0
@in1 = global i32 1
@in2 = global i32 9

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %r0 = call i32 @f(i32 %v0)
  %eq0 = icmp eq i32 %r0, 6
  %v1 = load volatile i32, ptr @in1
  %r1 = call i32 @f(i32 %v1)
  %eq1 = icmp eq i32 %r1, 6
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %r2 = call i32 @f(i32 %v2)
  %eq2 = icmp eq i32 %r2, 14
  %ok2 = and i1 %ok1, %eq2
  %status = select i1 %ok2, i32 0, i32 1
  ret i32 %status
}
