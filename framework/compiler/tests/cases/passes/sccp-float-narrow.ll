; simplify: double and float promotion.
; After: @f is one float fdiv and one float fneg, with no conversion.
; @keep_chain (two roundings), @keep_constant (0.1 is not a float), @keep_to_int (no
;   final rounding) and @keep_round_trip (a deliberate rounding) are unchanged;
;   narrowing or widening any of them changes a checked result.
; opt: --passes sccp,simplify

define float @f(float %a, float %b) noinline {
  %x = fpext float %a to double
  %y = fpext float %b to double
  %q = fdiv double %x, %y
  %n = fneg double %q
  %r = fptrunc double %n to float
  ret float %r
}

define float @keep_chain(float %a, float %b) noinline {
  %x = fpext float %a to double
  %y = fpext float %b to double
  %sum = fadd double %x, %y
  %back = fsub double %sum, %x
  %r = fptrunc double %back to float
  ret float %r
}

define float @keep_constant(float %a) noinline {
  %x = fpext float %a to double
  %m = fmul double %x, 1.000000e-01
  %r = fptrunc double %m to float
  ret float %r
}

define i32 @keep_to_int(float %a, float %b) noinline {
  %x = fpext float %a to double
  %y = fpext float %b to double
  %wide = fadd double %x, %y
  %r = fptosi double %wide to i32
  ret i32 %r
}

define double @keep_round_trip(double %a) noinline {
  %n = fptrunc double %a to float
  %w = fpext float %n to double
  ret double %w
}

@in0 = global float 0x3FF0000000000000
@in1 = global float 0x4008000000000000
@in2 = global float 0x0000000000000000
@in3 = global float 0x4170000000000000
@in4 = global float 0x4022000000000000
@in5 = global double 0x3FB999999999999A

define i32 @main() {
  %v0 = load volatile float, ptr @in0
  %v1 = load volatile float, ptr @in1
  %r0 = call float @f(float %v0, float %v1)
  %bits0 = bitcast float %r0 to i32
  %eq0 = icmp eq i32 %bits0, -1096111445 ; -0.3333333333333333
  %v2 = load volatile float, ptr @in2
  %r1 = call float @f(float %v2, float %v1)
  %bits1 = bitcast float %r1 to i32
  %eq1 = icmp eq i32 %bits1, -2147483648 ; -0.0
  %ok1 = and i1 %eq0, %eq1
  %v3 = load volatile float, ptr @in3
  %v4 = load volatile float, ptr @in4
  %r2 = call float @f(float %v3, float %v4)
  %bits2 = bitcast float %r2 to i32
  %eq2 = icmp eq i32 %bits2, -907833799 ; -1864135.111111111
  %ok2 = and i1 %ok1, %eq2
  %r3 = call float @keep_chain(float %v3, float %v0)
  %bits3 = bitcast float %r3 to i32
  %eq3 = icmp eq i32 %bits3, 1065353216 ; 1.0
  %ok3 = and i1 %ok2, %eq3
  %r4 = call float @keep_constant(float %v4)
  %bits4 = bitcast float %r4 to i32
  %eq4 = icmp eq i32 %bits4, 1063675494 ; 0.9
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i32 @keep_to_int(float %v3, float %v0)
  %eq5 = icmp eq i32 %r5, 16777217
  %ok5 = and i1 %ok4, %eq5
  %v5 = load volatile double, ptr @in5
  %r6 = call double @keep_round_trip(double %v5)
  %bits6 = bitcast double %r6 to i64
  %eq6 = icmp eq i64 %bits6, 4591870180174331904 ; 0.10000000149011612
  %ok6 = and i1 %ok5, %eq6
  %status = select i1 %ok6, i32 0, i32 1
  ret i32 %status
}
