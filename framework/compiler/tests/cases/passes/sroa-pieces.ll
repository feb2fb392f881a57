; Slots become values, whether they are used whole, by field, through copies and fills, or as another type.
; opt: --passes sroa

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @fields(i1 %c) noinline {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store { i32, i32 } { i32 1, i32 20 }, ptr %pair
  br i1 %c, label %change, label %join
change:
  store i32 30, ptr %second
  br label %join
join:
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @copies(i16 %x) noinline {
  %from = alloca [12 x i8]
  %to = alloca [12 x i8]
  call void @llvm.memset.p0.i64(ptr %from, i8 1, i64 12, i1 false)
  %middle = getelementptr i8, ptr %from, i64 6
  store i16 %x, ptr %middle
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 12, i1 false)
  %across = getelementptr i8, ptr %to, i64 5
  %bytes = load i32, ptr %across, align 1
  ret i32 %bytes
}

define i32 @punned(double %x) noinline {
  %union = alloca double
  store double %x, ptr %union
  %upper = getelementptr i8, ptr %union, i64 4
  %high = load i32, ptr %upper
  ret i32 %high
}

define i32 @indirect() noinline {
  %value = alloca i32
  %pointer = alloca ptr
  store ptr %value, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 7, ptr %p
  %r = load i32, ptr %value
  ret i32 %r
}

define void @set(ptr %p) noinline {
  store i32 9, ptr %p
  ret void
}

define i32 @keep_escaped() noinline {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @set(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @keep_indexed(i64 %i) noinline {
  %array = alloca [2 x i32]
  store [2 x i32] [i32 4, i32 5], ptr %array
  %p = getelementptr i32, ptr %array, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @keep_volatile() noinline {
  %slot = alloca i32
  store volatile i32 3, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @fields(i1 true)
  %right1 = icmp eq i32 %got1, 31
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @fields(i1 false)
  %right2 = icmp eq i32 %got2, 21
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @copies(i16 770)
  %right3 = icmp eq i32 %got3, 16974337
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @punned(double 1.0)
  %right4 = icmp eq i32 %got4, 1072693248
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @indirect()
  %right5 = icmp eq i32 %got5, 7
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @keep_escaped()
  %right6 = icmp eq i32 %got6, 9
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_indexed(i64 1)
  %right7 = icmp eq i32 %got7, 5
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @keep_volatile()
  %right8 = icmp eq i32 %got8, 3
  %status8 = select i1 %right8, i32 %status7, i32 8
  ret i32 %status8
}
