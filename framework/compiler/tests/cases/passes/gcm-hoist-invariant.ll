; Each value rises to the shallowest loop that its operands allow. Nothing leaves a cycle with two entries.
; opt: --passes gcm

define i32 @f(i32 %a, i32 %b, i32 %n) noinline {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %s = phi i32 [ 0, %entry ], [ %t1, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j1, %inner ]
  %t = phi i32 [ %s, %outer ], [ %t1, %inner ]
  %inv = mul i32 %a, %b
  %row = xor i32 %inv, %i
  %term = add i32 %row, %j
  %t1 = add i32 %t, %term
  %j1 = add i32 %j, 1
  %jc = icmp slt i32 %j1, %n
  br i1 %jc, label %inner, label %latch
latch:
  %i1 = add i32 %i, 1
  %ic = icmp slt i32 %i1, %n
  br i1 %ic, label %outer, label %exit
exit:
  ret i32 %t1
}

define i32 @keep_side_entry(i32 %a, i32 %start) noinline {
entry:
  %c = icmp eq i32 %start, 0
  br i1 %c, label %left, label %right
left:
  %l = phi i32 [ 0, %entry ], [ %r1, %right ]
  %inv = mul i32 %a, %a
  %l1 = add i32 %l, %inv
  br label %right
right:
  %r = phi i32 [ %start, %entry ], [ %l1, %left ]
  %r1 = add i32 %r, 1
  %more = icmp slt i32 %r1, 50
  br i1 %more, label %left, label %exit
exit:
  ret i32 %r1
}

@in0 = global i32 3
@in1 = global i32 5
@in2 = global i32 1
@in3 = global i32 4
@in4 = global i32 -7
@in5 = global i32 0
@in6 = global i32 60

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %v2 = load volatile i32, ptr @in2
  %r0 = call i32 @f(i32 %v0, i32 %v1, i32 %v2)
  %eq0 = icmp eq i32 %r0, 15
  %v3 = load volatile i32, ptr @in3
  %r1 = call i32 @f(i32 %v0, i32 %v1, i32 %v3)
  %eq1 = icmp eq i32 %r1, 240
  %ok1 = and i1 %eq0, %eq1
  %v4 = load volatile i32, ptr @in4
  %r2 = call i32 @f(i32 %v4, i32 %v1, i32 %v0)
  %eq2 = icmp eq i32 %r2, -303
  %ok2 = and i1 %ok1, %eq2
  %v5 = load volatile i32, ptr @in5
  %r3 = call i32 @keep_side_entry(i32 %v0, i32 %v5)
  %eq3 = icmp eq i32 %r3, 50
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i32 @keep_side_entry(i32 %v0, i32 %v1)
  %eq4 = icmp eq i32 %r4, 56
  %ok4 = and i1 %ok3, %eq4
  %v6 = load volatile i32, ptr @in6
  %r5 = call i32 @keep_side_entry(i32 %v0, i32 %v6)
  %eq5 = icmp eq i32 %r5, 61
  %ok5 = and i1 %ok4, %eq5
  %status = select i1 %ok5, i32 0, i32 1
  ret i32 %status
}
