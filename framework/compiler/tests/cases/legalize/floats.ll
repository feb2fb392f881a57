; The floats that SSE2 lacks round as their own format does, and conversions hold at the edges of their range.
target triple = "x86_64-pc-linux-gnu"

define half @half_sum(half %a, half %b) noinline {
  %once = fadd half %a, %b
  %twice = fadd half %once, %b
  ret half %twice
}

; Rounding to float first would make a tie of what is just above one.
define i16 @to_bfloat(double %a) noinline {
  %short = fptrunc double %a to bfloat
  %bits = bitcast bfloat %short to i16
  ret i16 %bits
}

define float @bfloat_product(bfloat %a, bfloat %b) noinline {
  %product = fmul bfloat %a, %b
  %wide = fpext bfloat %product to float
  ret float %wide
}

define i128 @quad(i128 %a) noinline {
  %float = uitofp i128 %a to fp128
  %negated = fneg fp128 %float
  %doubled = fsub fp128 %float, %negated
  %back = fptoui fp128 %doubled to i128
  ret i128 %back
}

define i64 @extended(i64 %a, double %b) noinline {
  %left = uitofp i64 %a to x86_fp80
  %right = fpext double %b to x86_fp80
  %difference = fsub x86_fp80 %left, %right
  %back = fptoui x86_fp80 %difference to i64
  ret i64 %back
}

define float @from_unsigned(i64 %a) noinline {
  %float = uitofp i64 %a to float
  ret float %float
}

define i32 @saturated(float %a) noinline {
  %integer = call i32 @llvm.fptosi.sat.i32.f32(float %a)
  ret i32 %integer
}

define i1 @is_negative_and_tiny(double %a) noinline {
  %is = call i1 @llvm.is.fpclass.f64(double %a, i32 48)
  ret i1 %is
}

define i32 @exponent(float %a) noinline {
  %pair = call { float, i32 } @llvm.frexp.f32.i32(float %a)
  %exponent = extractvalue { float, i32 } %pair, 1
  ret i32 %exponent
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call half @half_sum(half 2048.0, half 1.0)
  %same1 = fcmp oeq half %got1, 2048.0
  call void @require(i1 %same1, i32 1)
  %got2 = call i16 @to_bfloat(double 0x3FF0100000001000)
  %same2 = icmp eq i16 %got2, 16257
  call void @require(i1 %same2, i32 2)
  %got3 = call i16 @to_bfloat(double 0x3FF0100000000000)
  %same3 = icmp eq i16 %got3, 16256
  call void @require(i1 %same3, i32 3)
  %got4 = call float @bfloat_product(bfloat 17.0, bfloat 19.0)
  %same4 = fcmp oeq float %got4, 324.0
  call void @require(i1 %same4, i32 4)
  %got5 = call i128 @quad(i128 1298074214633706907132624082305025)
  %same5 = icmp eq i128 %got5, 2596148429267413814265248164610050
  call void @require(i1 %same5, i32 5)
  %got6 = call i64 @extended(i64 -1, double 2.0)
  %same6 = icmp eq i64 %got6, -3
  call void @require(i1 %same6, i32 6)
  %got7 = call i64 @extended(i64 9, double 0.25)
  %same7 = icmp eq i64 %got7, 8
  call void @require(i1 %same7, i32 7)
  %got8 = call float @from_unsigned(i64 -9223371487098961919)
  %same8 = fcmp oeq float %got8, 0x43E0000020000000
  call void @require(i1 %same8, i32 8)
  %got9 = call i32 @saturated(float 0x41E0000000000000)
  %same9 = icmp eq i32 %got9, 2147483647
  call void @require(i1 %same9, i32 9)
  %got10 = call i32 @saturated(float 0x7FF8000000000000)
  %same10 = icmp eq i32 %got10, 0
  call void @require(i1 %same10, i32 10)
  %got11 = call i32 @saturated(float 0xFFF0000000000000)
  %same11 = icmp eq i32 %got11, -2147483648
  call void @require(i1 %same11, i32 11)
  %got12 = call i1 @is_negative_and_tiny(double 0x8000000000000001)
  %same12 = icmp eq i1 %got12, true
  call void @require(i1 %same12, i32 12)
  %got13 = call i1 @is_negative_and_tiny(double 0.0)
  %same13 = icmp eq i1 %got13, false
  call void @require(i1 %same13, i32 13)
  %got14 = call i32 @exponent(float 48.0)
  %same14 = icmp eq i32 %got14, 6
  call void @require(i1 %same14, i32 14)
  ret i32 0
}

declare i1 @llvm.is.fpclass.f64(double, i32)
declare i32 @llvm.fptosi.sat.i32.f32(float)
declare { float, i32 } @llvm.frexp.f32.i32(float)
