; simplify: phi to select.
; After: @f is one block ending in select(%c, %a, %b).
; @keep_division keeps its branch: the arm would trap if run for a zero divisor.
; opt: --passes sccp,simplify

define i32 @f(i32 %k, i32 %a, i32 %b) noinline {
entry:
  %c = icmp eq i32 %k, 1
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %r
}

define i32 @keep_division(i32 %a, i32 %b) noinline {
entry:
  %c = icmp ne i32 %b, 0
  br i1 %c, label %yes, label %no
yes:
  %q = udiv i32 %a, %b
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ %q, %yes ], [ -1, %no ]
  ret i32 %r
}

@in0 = global i32 1
@in1 = global i32 20
@in2 = global i32 6
@in3 = global i32 0

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %v2 = load volatile i32, ptr @in2
  %r0 = call i32 @f(i32 %v0, i32 %v1, i32 %v2)
  %eq0 = icmp eq i32 %r0, 20
  %v3 = load volatile i32, ptr @in3
  %r1 = call i32 @f(i32 %v3, i32 %v1, i32 %v2)
  %eq1 = icmp eq i32 %r1, 6
  %ok1 = and i1 %eq0, %eq1
  %r2 = call i32 @keep_division(i32 %v1, i32 %v2)
  %eq2 = icmp eq i32 %r2, 3
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @keep_division(i32 %v1, i32 %v3)
  %eq3 = icmp eq i32 %r3, -1
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
