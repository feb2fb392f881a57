; Constructors run by priority, then `main`, then exit handlers, then destructors by priority in reverse.
; Each appends a digit. Only the last destructor can turn main's failure into success.
@digits = internal global i64 0
@entry = internal constant ptr @three, section ".init_array.00300"
@llvm.used = appending global [1 x ptr] [ptr @entry], section "llvm.metadata"
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @four, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @two, ptr null },
  { i32, ptr, ptr } { i32 101, ptr @one, ptr null }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 101, ptr @last, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @seven, ptr null }]

declare i32 @atexit(ptr)
declare void @_exit(i32)

define internal void @append(i64 %digit) {
  %old = load i64, ptr @digits
  %shifted = mul i64 %old, 10
  %new = add i64 %shifted, %digit
  store i64 %new, ptr @digits
  ret void
}

define internal void @one() {
  call void @append(i64 1)
  ret void
}

define internal void @two() {
  call void @append(i64 2)
  ret void
}

define internal void @three() {
  call void @append(i64 3)
  ret void
}

define internal void @four() {
  call void @append(i64 4)
  ret void
}

define internal void @six() {
  call void @append(i64 6)
  ret void
}

define internal void @seven() {
  call void @append(i64 7)
  ret void
}

define internal void @last() {
  %digits = load i64, ptr @digits
  %wrong = icmp ne i64 %digits, 1234567
  %status = zext i1 %wrong to i32
  call void @_exit(i32 %status)
  unreachable
}

define i32 @main() {
  call void @append(i64 5)
  %registered = call i32 @atexit(ptr @six)
  ret i32 2
}
