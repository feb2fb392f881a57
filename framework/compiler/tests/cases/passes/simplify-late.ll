; Some rewrites wait for the late run, and those that change a float's rounding wait for an option.
; opt: --passes simplify
; opt: --passes gvn,simplify-late
; opt: --passes simplify --set simplify.inexact=true

@cell = global i32 0

define i32 @divide(i32 %x) noinline {
  %tens = sdiv i32 %x, 10
  %units = srem i32 %x, 10
  %r = xor i32 %tens, %units
  ret i32 %r
}

define i32 @questions(ptr %p, i32 %x) noinline {
  %slot = alloca [12 x i8]
  %inside = getelementptr i8, ptr %slot, i64 4
  %left = call i32 @llvm.objectsize.i32.p0(ptr %inside, i1 false, i1 true, i1 false)
  %unknown = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  %r = select i1 %known, i32 %left, i32 %unknown
  ret i32 %r
}

define i32 @both(i32 %a, i32 %b) noinline {
entry:
  %first = icmp sgt i32 %a, 0
  %second = icmp sgt i32 %b, 0
  %and = select i1 %first, i1 %second, i1 false
  br i1 %and, label %yes, label %exit
yes:
  store volatile i32 %a, ptr @cell
  br label %exit
exit:
  %r = phi i32 [ %a, %yes ], [ %b, %entry ]
  ret i32 %r
}

define i32 @two_roundings(float %a, float %b) noinline {
  %x = fpext float %a to double
  %y = fpext float %b to double
  %sum = fadd double %x, %y
  %twice = fmul double %sum, %y
  %r = fptrunc double %twice to float
  %bits = bitcast float %r to i32
  ret i32 %bits
}

define i32 @round_trip(double %a) noinline {
  %x = fptrunc double %a to float
  %sum = fadd float %x, 1.0
  %r = fptosi float %sum to i32
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @divide(i32 -1234)
  %right1 = icmp eq i32 %got1, 121
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @divide(i32 2147483647)
  %right2 = icmp eq i32 %got2, 214748363
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @questions(ptr @cell, i32 1)
  %right3 = icmp eq i32 %got3, -1
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @both(i32 1, i32 2)
  %right4 = icmp eq i32 %got4, 1
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @both(i32 1, i32 -2)
  %right5 = icmp eq i32 %got5, -2
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @both(i32 -1, i32 2)
  %right6 = icmp eq i32 %got6, 2
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @two_roundings(float 1.5, float 2.0)
  %right7 = icmp eq i32 %got7, 1088421888
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @round_trip(double 2.5)
  %right8 = icmp eq i32 %got8, 3
  %status8 = select i1 %right8, i32 %status7, i32 8
  ret i32 %status8
}
