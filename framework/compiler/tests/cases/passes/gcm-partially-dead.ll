; A value that one path does not need is copied to the paths that do, and not into a loop. The phi names it twice, and
; each of those edges must get the copy from its own block.
; opt: --passes gcm

define i32 @f(i32 %k, i32 %a, i32 %b) noinline {
entry:
  %x = mul i32 %a, %b
  switch i32 %k, label %skip [ i32 0, label %direct
                               i32 1, label %via1
                               i32 2, label %via2
                               i32 3, label %pre ]
direct:
  %d = add i32 %x, 1
  br label %join
via1:
  br label %join
via2:
  br label %join
pre:
  br label %loop
loop:
  %i = phi i32 [ 0, %pre ], [ %i1, %loop ]
  %s = phi i32 [ 0, %pre ], [ %s1, %loop ]
  %s1 = add i32 %s, %x
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, 3
  br i1 %more, label %loop, label %join
skip:
  br label %join
join:
  %r = phi i32 [ %d, %direct ], [ %x, %via1 ], [ %x, %via2 ], [ %s1, %loop ], [ -1, %skip ]
  ret i32 %r
}

@in0 = global i32 0
@in1 = global i32 6
@in2 = global i32 7
@in3 = global i32 1
@in4 = global i32 2
@in5 = global i32 3
@in6 = global i32 4

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %v2 = load volatile i32, ptr @in2
  %r0 = call i32 @f(i32 %v0, i32 %v1, i32 %v2)
  %eq0 = icmp eq i32 %r0, 43
  %v3 = load volatile i32, ptr @in3
  %r1 = call i32 @f(i32 %v3, i32 %v1, i32 %v2)
  %eq1 = icmp eq i32 %r1, 42
  %ok1 = and i1 %eq0, %eq1
  %v4 = load volatile i32, ptr @in4
  %r2 = call i32 @f(i32 %v4, i32 %v1, i32 %v2)
  %eq2 = icmp eq i32 %r2, 42
  %ok2 = and i1 %ok1, %eq2
  %v5 = load volatile i32, ptr @in5
  %r3 = call i32 @f(i32 %v5, i32 %v1, i32 %v2)
  %eq3 = icmp eq i32 %r3, 126
  %ok3 = and i1 %ok2, %eq3
  %v6 = load volatile i32, ptr @in6
  %r4 = call i32 @f(i32 %v6, i32 %v1, i32 %v2)
  %eq4 = icmp eq i32 %r4, -1
  %ok4 = and i1 %ok3, %eq4
  %status = select i1 %ok4, i32 0, i32 1
  ret i32 %status
}
