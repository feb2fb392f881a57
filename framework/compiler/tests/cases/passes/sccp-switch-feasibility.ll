; sccp: switch feasibility is per edge, not per block.
; After: neither switch remains, blocks one and wrong are gone, and @f returns %x + 20.
; The first switch has two edges into join and takes neither; the second matches no case
;   and takes its default.
; opt: --passes sccp,simplify

define i32 @f(i32 %x) noinline {
entry:
  %sel = add i32 1, 1
  switch i32 %sel, label %join [ i32 1, label %one
                                 i32 2, label %two
                                 i32 3, label %join ]
one:
  br label %join
two:
  br label %join
join:
  %v = phi i32 [ %x, %entry ], [ %x, %entry ], [ 10, %one ], [ 20, %two ]
  switch i32 %v, label %done [ i32 10, label %wrong ]
wrong:
  ret i32 -1
done:
  %r = add i32 %x, %v
  ret i32 %r
}

@in0 = global i32 0
@in1 = global i32 10
@in2 = global i32 -33

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %r0 = call i32 @f(i32 %v0)
  %eq0 = icmp eq i32 %r0, 20
  %v1 = load volatile i32, ptr @in1
  %r1 = call i32 @f(i32 %v1)
  %eq1 = icmp eq i32 %r1, 30
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %r2 = call i32 @f(i32 %v2)
  %eq2 = icmp eq i32 %r2, -13
  %ok2 = and i1 %ok1, %eq2
  %status = select i1 %ok2, i32 0, i32 1
  ret i32 %status
}
