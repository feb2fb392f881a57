; `.ctors` and `.dtors` run backwards, their priorities count down, and they take their places among the arrays.
; Each function appends a digit, and the last destructor judges the result.
@digits = internal global i64 0
@early = internal constant ptr @one, section ".preinit_array"
@ranked = internal constant ptr @three, section ".ctors.65335"
@pair = internal global [2 x ptr] [ptr @five, ptr @four], section ".ctors", align 8
@ending = internal global [2 x ptr] [ptr @six, ptr @seven], section ".dtors", align 8
@llvm.compiler.used = appending global [4 x ptr] [ptr @early, ptr @ranked, ptr @pair, ptr @ending], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 150, ptr @two, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @last, ptr null }]

declare void @_exit(i32)

define internal void @append(i64 %digit) {
  %old = load i64, ptr @digits
  %shifted = mul i64 %old, 10
  %new = add i64 %shifted, %digit
  store i64 %new, ptr @digits
  ret void
}

define internal void @one() { call void @append(i64 1)  ret void }
define internal void @two() { call void @append(i64 2)  ret void }
define internal void @three() { call void @append(i64 3)  ret void }
define internal void @four() { call void @append(i64 4)  ret void }
define internal void @five() { call void @append(i64 5)  ret void }
define internal void @six() { call void @append(i64 6)  ret void }
define internal void @seven() { call void @append(i64 7)  ret void }

define internal void @last() {
  %digits = load i64, ptr @digits
  %wrong = icmp ne i64 %digits, 1234567
  %status = zext i1 %wrong to i32
  call void @_exit(i32 %status)
  unreachable
}

define i32 @main() {
  ret i32 2
}
