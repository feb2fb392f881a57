; `secret` and `input` are sources, and `emit` is a sink. The handler prints the labels of what each `emit` gets.

@hidden = global i32 41
@typed = global i32 7
@public = global i32 5
@format = constant [4 x i8] c"%u \00"

declare i32 @printf(ptr, ...)

define internal i32 @secret() {
  %value = load i32, ptr @hidden
  ret i32 %value
}

define internal i32 @input() {
  %value = load i32, ptr @typed
  ret i32 %value
}

; It stays a call, so only its symbol's component tells its caller of the label.
define internal i32 @doubled_input() noinline {
  %value = call i32 @input()
  %twice = mul i32 %value, 2
  ret i32 %twice
}

define internal i32 @mix(i32 %left, i32 %right) {
  %mixed = xor i32 %left, %right
  ret i32 %mixed
}

define void @emit(i32 %value) noinline {
  store volatile i32 %value, ptr @public
  ret void
}

define void @tainted(ptr %sink, i32 %labels) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %labels)
  ret void
}

define i32 @main() {
entry:
  %pair = alloca [2 x i32]
  %copy = alloca [2 x i32]
  %clean = load i32, ptr @public
  call void @emit(i32 %clean)
  br label %loop

; Three trips, each with a secret that goes through two local variables.
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %key = call i32 @secret()
  %shifted = add i32 %key, %i
  store i32 %shifted, ptr %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
  %read = load i32, ptr %copy
  %scaled = mul i32 %read, 8
  call void @emit(i32 %scaled)
  call void @emit(i32 %i)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %exit

exit:
  %typed = call i32 @doubled_input()
  call void @emit(i32 %typed)
  %both = call i32 @mix(i32 %typed, i32 %scaled)
  call void @emit(i32 %both)
  %harmless = call i32 @mix(i32 %clean, i32 3)
  call void @emit(i32 %harmless)
  ret i32 0
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
