; Has something for each pass of docs/toolkit.md. Exits with 0.

@rows = global [64 x [32 x i32]] zeroinitializer

define internal i32 @column_sum(i64 %count) noinline {
entry:
  br label %loop
loop:
  %row = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %address = getelementptr inbounds [32 x i32], ptr @rows, i64 %row
  %element = load i32, ptr %address
  %more = add i32 %sum, %element
  %next = add nuw i64 %row, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %more
}

define internal i32 @less_five(i32 %x) {
  %less = sub i32 %x, 5
  ret i32 %less
}

; It cannot be inlined, though nothing but its body says so.
define internal i32 @first(i32 %x, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  br label %exit
exit:
  call void @llvm.va_end.p0(ptr %list)
  ret i32 %x
}

declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_end.p0(ptr)

define i32 @main(i32 %count) {
  %slot = alloca i32
  store i32 5, ptr %slot
  store i32 5, ptr @rows
  %five = load i32, ptr %slot
  %low = and i32 %count, 7
  %is_small = icmp ult i32 %low, 8
  %rows = select i1 %is_small, i64 40, i64 0
  %sum = call i32 @column_sum(i64 %rows)
  %zero = call i32 @less_five(i32 %five)
  %also_zero = call i32 @less_five(i32 %sum)
  %either = or i32 %zero, %also_zero
  %status = call i32 (i32, ...) @first(i32 %either)
  ret i32 %status
}
