; Prints 55. Calls @fibonacci 177 times, @twice 3 times, @plain and @farewell once each, and @unused never.

@format = private constant [4 x i8] c"%d\0A\00"
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @farewell, ptr null }]

declare i32 @printf(ptr, ...)

define internal i32 @fibonacci(i32 %n) {
entry:
  %is_small = icmp ult i32 %n, 2
  br i1 %is_small, label %done, label %recurse
recurse:
  %one_less = sub i32 %n, 1
  %two_less = sub i32 %n, 2
  %first = call i32 @fibonacci(i32 %one_less)
  %second = call i32 @fibonacci(i32 %two_less)
  %sum = add i32 %first, %second
  br label %done
done:
  %result = phi i32 [ %n, %entry ], [ %sum, %recurse ]
  ret i32 %result
}

define internal i32 @twice(i32 %x) alwaysinline {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define internal i32 @plain(i32 %x) noinline optnone {
  %sum = add i32 %x, 2
  ret i32 %sum
}

define void @unused() {
  ret void
}

define internal void @farewell() {
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %value = phi i32 [ 1, %entry ], [ %doubled, %loop ]
  %doubled = call i32 @twice(i32 %value)
  %again = icmp ult i32 %doubled, 8
  br i1 %again, label %loop, label %exit
exit:
  %ten = call i32 @plain(i32 %doubled)
  %result = call i32 @fibonacci(i32 %ten)
  %written = call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}
