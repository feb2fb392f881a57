; Dividing integer lanes raises no floating-point exception that a strict function could see.

declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)

@lanes = global <4 x i32> <i32 3, i32 7, i32 11, i32 13>

define i32 @main() strictfp {
  call i32 @feclearexcept(i32 63) strictfp
  %divisors = load volatile <4 x i32>, ptr @lanes
  %quotients = sdiv <4 x i32> splat (i32 100), %divisors
  store volatile <4 x i32> %quotients, ptr @lanes
  %raised = call i32 @fetestexcept(i32 63) strictfp
  ret i32 %raised
}
