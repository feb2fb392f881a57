; simplify: phi to min or max.
; After: no branch is left. @f is smin(a, b), @f_umax is umax(a, b), @f_off_by_one is
;   smax(a, 4).
; @keep_float may become a compare and select but no min intrinsic: it returns %b for a
;   NaN on either side and for two zeros.
; opt: --passes sccp,simplify

define i32 @f(i32 %a, i32 %b) noinline {
entry:
  %c = icmp slt i32 %a, %b
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %r
}

define i32 @f_umax(i32 %a, i32 %b) noinline {
entry:
  %c = icmp ule i32 %a, %b
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ %b, %yes ], [ %a, %no ]
  ret i32 %r
}

define i32 @f_off_by_one(i32 %a) noinline {
entry:
  %c = icmp sle i32 %a, 3
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %r = phi i32 [ 4, %yes ], [ %a, %no ]
  ret i32 %r
}

define double @keep_float(double %a, double %b) noinline {
entry:
  %c = fcmp olt double %a, %b
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %r = phi double [ %a, %yes ], [ %b, %no ]
  ret double %r
}

@in0 = global i32 3
@in1 = global i32 4
@in2 = global i32 -1
@in3 = global i32 -2147483648
@in4 = global i32 5
@in5 = global double 0x3FF0000000000000
@in6 = global double 0x7FF8000000000000
@in7 = global double 0x8000000000000000
@in8 = global double 0x0000000000000000

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, 3
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v1, i32 %v2)
  %eq1 = icmp eq i32 %r1, -1
  %ok1 = and i1 %eq0, %eq1
  %v3 = load volatile i32, ptr @in3
  %r2 = call i32 @f(i32 %v3, i32 %v0)
  %eq2 = icmp eq i32 %r2, -2147483648
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @f_umax(i32 %v0, i32 %v1)
  %eq3 = icmp eq i32 %r3, 4
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i32 @f_umax(i32 %v1, i32 %v2)
  %eq4 = icmp eq i32 %r4, -1
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i32 @f_off_by_one(i32 %v2)
  %eq5 = icmp eq i32 %r5, 4
  %ok5 = and i1 %ok4, %eq5
  %r6 = call i32 @f_off_by_one(i32 %v0)
  %eq6 = icmp eq i32 %r6, 4
  %ok6 = and i1 %ok5, %eq6
  %r7 = call i32 @f_off_by_one(i32 %v1)
  %eq7 = icmp eq i32 %r7, 4
  %ok7 = and i1 %ok6, %eq7
  %v4 = load volatile i32, ptr @in4
  %r8 = call i32 @f_off_by_one(i32 %v4)
  %eq8 = icmp eq i32 %r8, 5
  %ok8 = and i1 %ok7, %eq8
  %v5 = load volatile double, ptr @in5
  %v6 = load volatile double, ptr @in6
  %r9 = call double @keep_float(double %v5, double %v6)
  %bits9 = bitcast double %r9 to i64
  %eq9 = icmp eq i64 %bits9, 9221120237041090560 ; nan
  %ok9 = and i1 %ok8, %eq9
  %r10 = call double @keep_float(double %v6, double %v5)
  %bits10 = bitcast double %r10 to i64
  %eq10 = icmp eq i64 %bits10, 4607182418800017408 ; 1.0
  %ok10 = and i1 %ok9, %eq10
  %v7 = load volatile double, ptr @in7
  %v8 = load volatile double, ptr @in8
  %r11 = call double @keep_float(double %v7, double %v8)
  %bits11 = bitcast double %r11 to i64
  %eq11 = icmp eq i64 %bits11, 0 ; 0.0
  %ok11 = and i1 %ok10, %eq11
  %r12 = call double @keep_float(double %v8, double %v5)
  %bits12 = bitcast double %r12 to i64
  %eq12 = icmp eq i64 %bits12, 0 ; 0.0
  %ok12 = and i1 %ok11, %eq12
  %status = select i1 %ok12, i32 0, i32 1
  ret i32 %status
}
