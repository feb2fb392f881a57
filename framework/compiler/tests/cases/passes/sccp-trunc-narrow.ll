; simplify: narrowing under a trunc.
; After: @f computes in i8 with no zext, sext or trunc; the constant 300 becomes 44; nsw
;   and nuw are dropped.
; @keep_min and @keep_shift keep their wide umin and shl: the first reads high bits, the
;   second would be poison in i8.
; opt: --passes sccp,simplify

define i8 @f(i8 %a, i8 %b) noinline {
  %x = zext i8 %a to i32
  %y = sext i8 %b to i32
  %m = mul nsw i32 %x, %y
  %p = add nsw i32 %m, 300
  %e = xor i32 %p, %x
  %r = trunc i32 %e to i8
  ret i8 %r
}

define i8 @keep_min(i8 %a, i8 %b) noinline {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %sum = add nuw i32 %x, %y
  %sat = call i32 @llvm.umin.i32(i32 %sum, i32 255)
  %r = trunc i32 %sat to i8
  ret i8 %r
}

define i8 @keep_shift(i8 %a, i8 %b) noinline {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %sh = shl i32 %x, %y
  %r = trunc i32 %sh to i8
  ret i8 %r
}

declare i32 @llvm.umin.i32(i32, i32)

@in0 = global i8 3
@in1 = global i8 4
@in2 = global i8 -56
@in3 = global i8 100
@in4 = global i8 -1
@in5 = global i8 -128
@in6 = global i8 9

define i32 @main() {
  %v0 = load volatile i8, ptr @in0
  %v1 = load volatile i8, ptr @in1
  %r0 = call i8 @f(i8 %v0, i8 %v1)
  %eq0 = icmp eq i8 %r0, 59
  %v2 = load volatile i8, ptr @in2
  %v3 = load volatile i8, ptr @in3
  %r1 = call i8 @f(i8 %v2, i8 %v3)
  %eq1 = icmp eq i8 %r1, -124
  %ok1 = and i1 %eq0, %eq1
  %v4 = load volatile i8, ptr @in4
  %v5 = load volatile i8, ptr @in5
  %r2 = call i8 @f(i8 %v4, i8 %v5)
  %eq2 = icmp eq i8 %r2, 83
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i8 @keep_min(i8 %v0, i8 %v1)
  %eq3 = icmp eq i8 %r3, 7
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i8 @keep_min(i8 %v2, i8 %v3)
  %eq4 = icmp eq i8 %r4, -1
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i8 @keep_shift(i8 %v0, i8 %v1)
  %eq5 = icmp eq i8 %r5, 48
  %ok5 = and i1 %ok4, %eq5
  %v6 = load volatile i8, ptr @in6
  %r6 = call i8 @keep_shift(i8 %v0, i8 %v6)
  %eq6 = icmp eq i8 %r6, 0
  %ok6 = and i1 %ok5, %eq6
  %status = select i1 %ok6, i32 0, i32 1
  ret i32 %status
}
