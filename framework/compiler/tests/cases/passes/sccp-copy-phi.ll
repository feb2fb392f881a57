; sccp: copy propagation through a loop.
; After: in @f, %p and %q are replaced by %x; %z and %mask are gone; only the counter
;   phi remains.
; In @keep_delayed, %p and %q look like copies of %x on the first trips and then stop
;   being so. Both phis remain.
; opt: --print lattice
; opt: --passes sccp,simplify

define i32 @f(i32 %x, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %p = phi i32 [ %x, %entry ], [ %q, %loop ]
  %z = phi i32 [ 0, %entry ], [ %mask, %loop ]
  %q = add i32 %p, %z
  %mask = shl i32 %z, 1
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = mul i32 %q, %i1
  ret i32 %r
}

define i32 @keep_delayed(i32 %x, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %p = phi i32 [ %x, %entry ], [ %q, %loop ]
  %q = phi i32 [ %x, %entry ], [ %n, %loop ]
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %p
}

@in0 = global i32 40
@in1 = global i32 1
@in2 = global i32 3
@in3 = global i32 -9
@in4 = global i32 2

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, 40
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v0, i32 %v2)
  %eq1 = icmp eq i32 %r1, 120
  %ok1 = and i1 %eq0, %eq1
  %v3 = load volatile i32, ptr @in3
  %v4 = load volatile i32, ptr @in4
  %r2 = call i32 @f(i32 %v3, i32 %v4)
  %eq2 = icmp eq i32 %r2, -18
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @keep_delayed(i32 %v0, i32 %v1)
  %eq3 = icmp eq i32 %r3, 40
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i32 @keep_delayed(i32 %v0, i32 %v4)
  %eq4 = icmp eq i32 %r4, 40
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i32 @keep_delayed(i32 %v0, i32 %v2)
  %eq5 = icmp eq i32 %r5, 3
  %ok5 = and i1 %ok4, %eq5
  %status = select i1 %ok5, i32 0, i32 1
  ret i32 %status
}
