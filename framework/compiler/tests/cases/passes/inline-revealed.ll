; The call through the vtable becomes direct only once the constructor is inlined and the slot is gone, and is then
; inlined by the second run. A constant argument cuts off the costly arm of @pick, so only that call of it is inlined.
; opt: -O2

@vtable = internal constant [2 x ptr] [ptr null, ptr @area]
@log = global i32 0

define internal void @construct(ptr %this, i32 %side) {
  store ptr getelementptr (ptr, ptr @vtable, i64 1), ptr %this
  %field = getelementptr i8, ptr %this, i64 8
  store i32 %side, ptr %field
  ret void
}

define i32 @square(i32 %side) noinline {
  %shape = alloca [16 x i8], align 8
  call void @construct(ptr %shape, i32 %side)
  %table = load ptr, ptr %shape
  %method = load ptr, ptr %table
  %area = call i32 %method(ptr %shape)
  ret i32 %area
}

define internal i32 @area(ptr %this) {
  %field = getelementptr i8, ptr %this, i64 8
  %side = load i32, ptr %field
  %area = mul i32 %side, %side
  ret i32 %area
}

define void @note(i32 %x) noinline {
  store volatile i32 %x, ptr @log
  ret void
}

define i32 @pick(i32 %mode, i32 %x) {
entry:
  %is_quiet = icmp ult i32 %mode, 2
  br i1 %is_quiet, label %done, label %loud
loud:
  call void @note(i32 %x)
  call void @note(i32 1)
  call void @note(i32 2)
  call void @note(i32 3)
  call void @note(i32 4)
  br label %done
done:
  ret i32 %x
}

define i32 @both(i32 %x) noinline {
  %quiet = call i32 @pick(i32 1, i32 %x)
  %loud = call i32 @pick(i32 2, i32 %x)
  %sum = add i32 %quiet, %loud
  ret i32 %sum
}

define i32 @main() {
  %area = call i32 @square(i32 7)
  %sum = call i32 @both(i32 %area)
  %status = sub i32 %sum, 98
  ret i32 %status
}
