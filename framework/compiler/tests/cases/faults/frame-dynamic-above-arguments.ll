; A dynamic allocation lies above the outgoing arguments, and must not reach the frame when those take an odd number of slots.
target triple = "x86_64-pc-linux-gnu"

define void @fill(ptr %bytes, i64 %size, i64, i64, i64, i64, i8 %on_stack) noinline {
  call void @llvm.memset.p0.i64(ptr %bytes, i8 %on_stack, i64 %size, i1 true)
  ret void
}

define i64 @run(i64 %size) noinline {
  %kept = alloca i64
  store volatile i64 7, ptr %kept
  %bytes = alloca i8, i64 %size
  call void @fill(ptr %bytes, i64 %size, i64 0, i64 0, i64 0, i64 0, i8 -1)
  %back = load volatile i64, ptr %kept
  ret i64 %back
}

define i32 @main() {
  %got = call i64 @run(i64 32)
  %wrong = icmp ne i64 %got, 7
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
