; Exits with 0 if locals start as zero, both in a frame that was used before and in each turn of a loop.

define void @dirty() noinline {
  %junk = alloca [256 x i8], align 16
  call void @llvm.memset.p0.i64(ptr %junk, i8 7, i64 256, i1 true)
  ret void
}

define i32 @peek() noinline {
entry:
  %outer = alloca [16 x i32], align 16
  %inner = alloca i32
  %middle = getelementptr i32, ptr %outer, i64 8
  %start = load volatile i32, ptr %middle
  br label %loop
loop:
  %total = phi i32 [ %start, %entry ], [ %sum, %loop ]
  %is_first = phi i1 [ true, %entry ], [ false, %loop ]
  call void @llvm.lifetime.start.p0(ptr %inner)
  %found = load volatile i32, ptr %inner
  %sum = or i32 %total, %found
  store volatile i32 9, ptr %inner
  call void @llvm.lifetime.end.p0(ptr %inner)
  br i1 %is_first, label %loop, label %exit
exit:
  ret i32 %sum
}

define i32 @main() {
  call void @dirty()
  %status = call i32 @peek()
  ret i32 %status
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
