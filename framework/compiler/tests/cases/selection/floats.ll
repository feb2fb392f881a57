; Scalar floats.
@half = global double 0.5

; run: double @polynomial(double 3.0, ptr @half) == 4.0
define double @polynomial(double %x, ptr %place) {
  %factor = load double, ptr %place
  %product = fmul double %x, %factor
  %sum = fadd double %product, 2.5
  ret double %sum
}

; run: double @least(double 3.0, double 2.0) == 2.0
define double @least(double %a, double %b) {
  %is_less = fcmp olt double %a, %b
  %least = select i1 %is_less, double %a, double %b
  ret double %least
}

; run: float @magnitude(float -2.0) == 2.0
define float @magnitude(float %a) {
  %magnitude = call float @llvm.fabs.f32(float %a)
  ret float %magnitude
}

; run: i32 @is_equal(double 1.0, double 1.0) == 1
; run: i32 @is_equal(double 0x7FF8000000000000, double 0x7FF8000000000000) == 2
define i32 @is_equal(double %a, double %b) {
  %same = fcmp oeq double %a, %b
  br i1 %same, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; run: i64 @convert(i32 -3) == -1
define i64 @convert(i32 %a) {
  %float = sitofp i32 %a to double
  %half = fmul double %float, 0.5
  %whole = fptosi double %half to i64
  ret i64 %whole
}

; run: double @extended(double 3.0, double 4.0) == 15.0
define double @extended(double %a, double %b) {
  %left = fpext double %a to x86_fp80
  %right = fpext double %b to x86_fp80
  %product = fmul x86_fp80 %left, %right
  %sum = fadd x86_fp80 %product, 0xK4000C000000000000000
  %narrow = fptrunc x86_fp80 %sum to double
  ret double %narrow
}
