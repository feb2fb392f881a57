; Prints how each of the classic signals is handled, which are blocked, and whether there is an alternate stack.
@format = constant [5 x i8] c"%lx \00"

declare i32 @sigaction(i32, ptr, ptr)
declare i32 @sigprocmask(i32, ptr, ptr)
declare i32 @sigaltstack(ptr, ptr)
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  %record = alloca [32 x i64]
  br label %next
next:
  %signal = phi i32 [ 1, %entry ], [ %following, %next ]
  call i32 @sigaction(i32 %signal, ptr null, ptr %record)
  %handler = load i64, ptr %record
  call i32 (ptr, ...) @printf(ptr @format, i64 %handler)
  %following = add i32 %signal, 1
  %again = icmp ult i32 %following, 32
  br i1 %again, label %next, label %done
done:
  call i32 @sigprocmask(i32 0, ptr null, ptr %record)
  %blocked = load i64, ptr %record
  call i32 (ptr, ...) @printf(ptr @format, i64 %blocked)
  call i32 @sigaltstack(ptr null, ptr %record)
  %stack = load i64, ptr %record
  call i32 (ptr, ...) @printf(ptr @format, i64 %stack)
  ret i32 0
}
