; simplify: a branch on a phi compared with a constant.
; After: block join and %code are gone. Block fail goes straight to error; work compares
;   %v with 0 and branches.
; In @f_nan the constant incoming is a NaN, for which ult is true, so fail again goes to
;   error.
; opt: --passes sccp,simplify

@cell = global i32 0

define i32 @f(i32 %k, i32 %a) noinline {
entry:
  %bad = icmp eq i32 %k, 0
  br i1 %bad, label %fail, label %work
fail:
  store volatile i32 1, ptr @cell
  br label %join
work:
  store volatile i32 2, ptr @cell
  %v = sub i32 %a, 5
  br label %join
join:
  %code = phi i32 [ -1, %fail ], [ %v, %work ]
  %neg = icmp slt i32 %code, 0
  br i1 %neg, label %error, label %fine
error:
  ret i32 -100
fine:
  ret i32 %k
}

define i32 @f_nan(i32 %k, double %a) noinline {
entry:
  %bad = icmp eq i32 %k, 0
  br i1 %bad, label %fail, label %work
fail:
  store volatile i32 1, ptr @cell
  br label %join
work:
  store volatile i32 2, ptr @cell
  %v = fsub double %a, 5.0
  br label %join
join:
  %code = phi double [ 0x7FF8000000000000, %fail ], [ %v, %work ]
  %neg = fcmp ult double %code, 0.0
  br i1 %neg, label %error, label %fine
error:
  ret i32 -100
fine:
  ret i32 %k
}

@in0 = global i32 0
@in1 = global i32 9
@in2 = global i32 2
@in3 = global i32 5
@in4 = global double 0x4022000000000000
@in5 = global double 0x4000000000000000

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, -100
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v2, i32 %v1)
  %eq1 = icmp eq i32 %r1, 2
  %ok1 = and i1 %eq0, %eq1
  %v3 = load volatile i32, ptr @in3
  %r2 = call i32 @f(i32 %v2, i32 %v3)
  %eq2 = icmp eq i32 %r2, 2
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @f(i32 %v2, i32 %v2)
  %eq3 = icmp eq i32 %r3, -100
  %ok3 = and i1 %ok2, %eq3
  %v4 = load volatile double, ptr @in4
  %r4 = call i32 @f_nan(i32 %v0, double %v4)
  %eq4 = icmp eq i32 %r4, -100
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i32 @f_nan(i32 %v2, double %v4)
  %eq5 = icmp eq i32 %r5, 2
  %ok5 = and i1 %ok4, %eq5
  %v5 = load volatile double, ptr @in5
  %r6 = call i32 @f_nan(i32 %v2, double %v5)
  %eq6 = icmp eq i32 %r6, -100
  %ok6 = and i1 %ok5, %eq6
  %status = select i1 %ok6, i32 0, i32 1
  ret i32 %status
}
