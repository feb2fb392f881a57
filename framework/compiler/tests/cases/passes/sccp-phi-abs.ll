; simplify: phi to abs.
; After: @f is abs(a) with the INT_MIN-is-poison argument false, because the negation
;   has no nsw.
; @keep_float is not fabs (it returns -0.0 for -0.0). @keep_not_zero is not abs (its
;   bound is 2^32, whose low 32 bits are zero). Either may become a select.
; opt: --passes sccp,simplify

define i32 @f(i32 %a) noinline {
entry:
  %c = icmp slt i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  %neg = sub i32 0, %a
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ %neg, %yes ], [ %a, %no ]
  ret i32 %r
}

define double @keep_float(double %a) noinline {
entry:
  %c = fcmp olt double %a, 0.0
  br i1 %c, label %yes, label %no
yes:
  %neg = fneg double %a
  br label %join
no:
  br label %join
join:
  %r = phi double [ %neg, %yes ], [ %a, %no ]
  ret double %r
}

define i64 @keep_not_zero(i64 %a) noinline {
entry:
  %c = icmp slt i64 %a, 4294967296
  br i1 %c, label %yes, label %no
yes:
  %neg = sub i64 0, %a
  br label %join
no:
  br label %join
join:
  %r = phi i64 [ %neg, %yes ], [ %a, %no ]
  ret i64 %r
}

@in0 = global i32 -6
@in1 = global i32 0
@in2 = global i32 6
@in3 = global i32 -2147483648
@in4 = global double 0xC000000000000000
@in5 = global double 0x8000000000000000
@in6 = global double 0x0000000000000000
@in7 = global i64 5
@in8 = global i64 8589934592

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %r0 = call i32 @f(i32 %v0)
  %eq0 = icmp eq i32 %r0, 6
  %v1 = load volatile i32, ptr @in1
  %r1 = call i32 @f(i32 %v1)
  %eq1 = icmp eq i32 %r1, 0
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %r2 = call i32 @f(i32 %v2)
  %eq2 = icmp eq i32 %r2, 6
  %ok2 = and i1 %ok1, %eq2
  %v3 = load volatile i32, ptr @in3
  %r3 = call i32 @f(i32 %v3)
  %eq3 = icmp eq i32 %r3, -2147483648
  %ok3 = and i1 %ok2, %eq3
  %v4 = load volatile double, ptr @in4
  %r4 = call double @keep_float(double %v4)
  %bits4 = bitcast double %r4 to i64
  %eq4 = icmp eq i64 %bits4, 4611686018427387904 ; 2.0
  %ok4 = and i1 %ok3, %eq4
  %v5 = load volatile double, ptr @in5
  %r5 = call double @keep_float(double %v5)
  %bits5 = bitcast double %r5 to i64
  %eq5 = icmp eq i64 %bits5, -9223372036854775808 ; -0.0
  %ok5 = and i1 %ok4, %eq5
  %v6 = load volatile double, ptr @in6
  %r6 = call double @keep_float(double %v6)
  %bits6 = bitcast double %r6 to i64
  %eq6 = icmp eq i64 %bits6, 0 ; 0.0
  %ok6 = and i1 %ok5, %eq6
  %v7 = load volatile i64, ptr @in7
  %r7 = call i64 @keep_not_zero(i64 %v7)
  %eq7 = icmp eq i64 %r7, -5
  %ok7 = and i1 %ok6, %eq7
  %v8 = load volatile i64, ptr @in8
  %r8 = call i64 @keep_not_zero(i64 %v8)
  %eq8 = icmp eq i64 %r8, 8589934592
  %ok8 = and i1 %ok7, %eq8
  %status = select i1 %ok8, i32 0, i32 1
  ret i32 %status
}
