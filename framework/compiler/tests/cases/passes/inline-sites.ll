; Small callees are inlined, with their slots, their copies of byval arguments and the calls that become direct. Those
; that need their own frame or other processor features are not, and alwaysinline holds even for an optnone caller.
; opt: --passes inline
; opt: -O0

declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_end.p0(ptr)

define internal i32 @clamp(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %zero, label %same
zero:
  ret i32 0
same:
  ret i32 %x
}

define i32 @branches(i32 %x) noinline {
  %a = call i32 @clamp(i32 %x)
  %minus = sub i32 0, %x
  %b = call i32 @clamp(i32 %minus)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @clobber(ptr byval(i32) %p) {
  %old = load i32, ptr %p
  store i32 0, ptr %p
  ret i32 %old
}

define i32 @by_value() noinline {
  %slot = alloca i32
  store i32 21, ptr %slot
  %a = call i32 @clobber(ptr byval(i32) %slot)
  %b = load i32, ptr %slot
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

define i32 @through_pointer(i32 %x) noinline {
  %r = call i32 @apply(ptr @clamp, i32 %x)
  ret i32 %r
}

define internal i32 @first_extra(i32 %ignored, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  %r = va_arg ptr %list, i32
  call void @llvm.va_end.p0(ptr %list)
  ret i32 %r
}

define internal i32 @wide(i32 %x) "target-features"="+avx2" {
  ret i32 %x
}

define internal i32 @refuses(i32 %x) noinline {
  ret i32 %x
}

define i32 @keep_special() noinline {
  %a = call i32 (i32, ...) @first_extra(i32 0, i32 6)
  %b = call i32 @wide(i32 %a)
  %c = call i32 @refuses(i32 %b)
  ret i32 %c
}

define internal i32 @twice(i32 %x) alwaysinline {
  %slot = alloca i32, i32 %x
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %r = add i32 %x, %y
  ret i32 %r
}

define i32 @unoptimised(i32 %x) noinline optnone {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @branches(i32 -5)
  %right1 = icmp eq i32 %got1, 5
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @by_value()
  %right2 = icmp eq i32 %got2, 42
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @through_pointer(i32 -1)
  %right3 = icmp eq i32 %got3, 0
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @keep_special()
  %right4 = icmp eq i32 %got4, 6
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @unoptimised(i32 4)
  %right5 = icmp eq i32 %got5, 8
  %status5 = select i1 %right5, i32 %status4, i32 5
  ret i32 %status5
}
