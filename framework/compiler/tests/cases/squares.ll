; Prints the sum of the squares below ten.

@format = private unnamed_addr constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @square(i32 %x) {
entry:
  %product = mul nsw i32 %x, %x
  ret i32 %product
}

define i32 @main() {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %term = call i32 @square(i32 %i)
  %before = load i32, ptr %total
  %after = add i32 %before, %term
  store i32 %after, ptr %total
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %done

done:
  %sum = load i32, ptr %total
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
