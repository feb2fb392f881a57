; Prints 49.

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @square(i32 %x) {
  %product = mul i32 %x, %x
  ret i32 %product
}

define i32 @main() {
  %result = call i32 @square(i32 7)
  %written = call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}
