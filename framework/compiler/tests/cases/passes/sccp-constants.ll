; Constants fold at every width, in every float format, lane by lane, and through addresses and constant memory.
; A division that traps and a comparison with a weak symbol are left for the program to run.
; opt: --passes sccp

@table = constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@pointers = constant [2 x ptr] [ptr @table, ptr getelementptr (i8, ptr @table, i64 8)]
@cell = global i32 0
@absent = extern_weak global i32

define i32 @wide() noinline {
  %big = shl i200 3, 190
  %product = mul i200 %big, 171
  %quotient = sdiv i200 %product, -1000000007
  %high = ashr i200 %quotient, 150
  %low = trunc i200 %high to i32
  %zeros = call i128 @llvm.ctlz.i128(i128 4096, i1 false)
  %count = trunc i128 %zeros to i32
  %r = add i32 %low, %count
  ret i32 %r
}

define i32 @floats() noinline {
  %third = fdiv x86_fp80 0xK3FFF8000000000000000, 0xK4000C000000000000000
  %double = fptrunc x86_fp80 %third to double
  %root = call double @llvm.sqrt.f64(double %double)
  %half = fptrunc double %root to half
  %single = fpext half %half to float
  %scaled = fmul float %single, 1.0e6
  %floor = call float @llvm.floor.f32(float %scaled)
  %number = fptosi float %floor to i32
  %nan = fdiv double 0.0, 0.0
  %unordered = fcmp ult double %nan, 0.0
  %clamped = call i32 @llvm.fptoui.sat.i32.f64(double -5.0)
  %r = select i1 %unordered, i32 %number, i32 %clamped
  ret i32 %r
}

define i32 @vectors() noinline {
  %loaded = load <4 x i32>, ptr @table
  %sum = add <4 x i32> %loaded, <i32 1, i32 2, i32 3, i32 4>
  %mixed = shufflevector <4 x i32> %sum, <4 x i32> zeroinitializer, <4 x i32> <i32 3, i32 4, i32 1, i32 0>
  %large = icmp ugt <4 x i32> %mixed, splat (i32 15)
  %chosen = select <4 x i1> %large, <4 x i32> %mixed, <4 x i32> splat (i32 -1)
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %chosen)
  %mask = bitcast <4 x i1> %large to i4
  %bits = zext i4 %mask to i32
  %r = mul i32 %total, %bits
  ret i32 %r
}

define i32 @aggregates() noinline {
  %checked = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 100, i8 -3)
  %changed = insertvalue { i8, i1 } %checked, i8 7, 0
  %value = extractvalue { i8, i1 } %changed, 0
  %overflowed = extractvalue { i8, i1 } %changed, 1
  %wide = sext i8 %value to i32
  %r = select i1 %overflowed, i32 %wide, i32 0
  ret i32 %r
}

define i32 @addresses() noinline {
  %slot = getelementptr ptr, ptr @pointers, i64 1
  %third = load ptr, ptr %slot
  %fourth = getelementptr i32, ptr %third, i64 1
  %value = load i32, ptr %fourth
  %after = icmp ugt ptr %fourth, @table
  %distinct = icmp ne ptr %third, @cell
  %present = icmp ne ptr @cell, null
  %both = and i1 %after, %distinct
  %all = and i1 %both, %present
  %r = select i1 %all, i32 %value, i32 0
  ret i32 %r
}

define i32 @keep_trap(i1 %never) noinline {
entry:
  br i1 %never, label %trap, label %done
trap:
  %by_zero = sdiv i32 1, 0
  %overflow = sdiv i32 -2147483648, -1
  %sum = add i32 %by_zero, %overflow
  ret i32 %sum
done:
  ret i32 1
}

define i32 @keep_weak() noinline {
  %missing = icmp eq ptr @absent, null
  %r = zext i1 %missing to i32
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @wide()
  %right1 = icmp eq i32 %got1, 561965
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @floats()
  %right2 = icmp eq i32 %got2, 577148
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @vectors()
  %right3 = icmp eq i32 %got3, 320
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @aggregates()
  %right4 = icmp eq i32 %got4, 7
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @addresses()
  %right5 = icmp eq i32 %got5, 40
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @keep_trap(i1 false)
  %right6 = icmp eq i32 %got6, 1
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_weak()
  %right7 = icmp eq i32 %got7, 1
  %status7 = select i1 %right7, i32 %status6, i32 7
  ret i32 %status7
}
