; A function that saves registers only on its slow path can be left by both paths, and unwound through on the slow one.
@frames = global [256 x ptr] zeroinitializer

define i64 @depth() noinline {
  %count = call i32 @backtrace(ptr @frames, i32 256)
  %wide = zext i32 %count to i64
  ret i64 %wide
}

define i64 @cached(ptr %cell, i64 %key) noinline {
entry:
  %known = load i64, ptr %cell
  %is_known = icmp ne i64 %known, 0
  br i1 %is_known, label %out, label %slow
slow:
  %found = call i64 @depth()
  %sum = add i64 %found, %key
  store i64 %sum, ptr %cell
  br label %out
out:
  %result = phi i64 [%known, %entry], [%sum, %slow]
  ret i64 %result
}

define i32 @main() {
  %cell = alloca i64
  store i64 0, ptr %cell
  %here = call i64 @depth()
  %slow = call i64 @cached(ptr %cell, i64 100)
  %quick = call i64 @cached(ptr %cell, i64 200)
  %expected = add i64 %here, 101
  %first = icmp ne i64 %slow, %expected
  %second = icmp ne i64 %quick, %expected
  %wrong = or i1 %first, %second
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare i32 @backtrace(ptr, i32)
