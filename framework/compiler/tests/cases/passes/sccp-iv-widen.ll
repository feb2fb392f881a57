; simplify: widening an induction variable.
; After: in @f (sext, nsw) and @f_unsigned (zext, nuw) the counter, its step and its
;   compare are i64, and no extension is left inside the loop.
; @keep_wraps has no flag and really wraps from 127 to -128. @keep_signed_compare pairs
;   zext with a signed compare. Both keep the narrow counter.
; opt: --passes sccp,simplify

define i64 @f(i32 %lo, i32 %hi) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ %lo, %entry ], [ %i1, %body ]
  %s = phi i64 [ 0, %entry ], [ %s1, %body ]
  %more = icmp slt i32 %i, %hi
  br i1 %more, label %body, label %exit
body:
  %w = sext i32 %i to i64
  %s1 = add i64 %s, %w
  %i1 = add nsw i32 %i, 1
  br label %head
exit:
  ret i64 %s
}

define i64 @f_unsigned(i32 %lo, i32 %hi) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ %lo, %entry ], [ %i1, %body ]
  %s = phi i64 [ 0, %entry ], [ %s1, %body ]
  %more = icmp ult i32 %i, %hi
  br i1 %more, label %body, label %exit
body:
  %w = zext i32 %i to i64
  %s1 = add i64 %s, %w
  %i1 = add nuw i32 %i, 1
  br label %head
exit:
  ret i64 %s
}

define i64 @keep_wraps(i8 %lo, i8 %hi) noinline {
entry:
  br label %head
head:
  %i = phi i8 [ %lo, %entry ], [ %i1, %body ]
  %s = phi i64 [ 0, %entry ], [ %s1, %body ]
  %more = icmp ne i8 %i, %hi
  br i1 %more, label %body, label %exit
body:
  %w = sext i8 %i to i64
  %s1 = add i64 %s, %w
  %i1 = add i8 %i, 1
  br label %head
exit:
  ret i64 %s
}

define i64 @keep_signed_compare(i8 %lo, i8 %hi) noinline {
entry:
  br label %head
head:
  %i = phi i8 [ %lo, %entry ], [ %i1, %body ]
  %s = phi i64 [ 0, %entry ], [ %s1, %body ]
  %more = icmp slt i8 %i, %hi
  br i1 %more, label %body, label %exit
body:
  %w = zext i8 %i to i64
  %s1 = add i64 %s, %w
  %i1 = add nuw i8 %i, 1
  br label %head
exit:
  ret i64 %s
}

@in0 = global i32 -5
@in1 = global i32 3
@in2 = global i32 2147483645
@in3 = global i32 2147483647
@in4 = global i32 9
@in5 = global i32 -2147483646
@in6 = global i8 125
@in7 = global i8 -125
@in8 = global i8 3
@in9 = global i8 -5
@in10 = global i8 -9

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i64 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i64 %r0, -12
  %r1 = call i64 @f(i32 %v1, i32 %v1)
  %eq1 = icmp eq i64 %r1, 0
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %v3 = load volatile i32, ptr @in3
  %r2 = call i64 @f(i32 %v2, i32 %v3)
  %eq2 = icmp eq i64 %r2, 4294967291
  %ok2 = and i1 %ok1, %eq2
  %v4 = load volatile i32, ptr @in4
  %r3 = call i64 @f_unsigned(i32 %v1, i32 %v4)
  %eq3 = icmp eq i64 %r3, 33
  %ok3 = and i1 %ok2, %eq3
  %v5 = load volatile i32, ptr @in5
  %r4 = call i64 @f_unsigned(i32 %v2, i32 %v5)
  %eq4 = icmp eq i64 %r4, 10737418235
  %ok4 = and i1 %ok3, %eq4
  %v6 = load volatile i8, ptr @in6
  %v7 = load volatile i8, ptr @in7
  %r5 = call i64 @keep_wraps(i8 %v6, i8 %v7)
  %eq5 = icmp eq i64 %r5, -3
  %ok5 = and i1 %ok4, %eq5
  %v8 = load volatile i8, ptr @in8
  %v9 = load volatile i8, ptr @in9
  %r6 = call i64 @keep_signed_compare(i8 %v8, i8 %v9)
  %eq6 = icmp eq i64 %r6, 0
  %ok6 = and i1 %ok5, %eq6
  %v10 = load volatile i8, ptr @in10
  %r7 = call i64 @keep_signed_compare(i8 %v10, i8 %v9)
  %eq7 = icmp eq i64 %r7, 994
  %ok7 = and i1 %ok6, %eq7
  %status = select i1 %ok7, i32 0, i32 1
  ret i32 %status
}
