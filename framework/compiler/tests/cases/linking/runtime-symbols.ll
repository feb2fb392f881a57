; A linker finds these in static parts of the C runtime, or copies them into the executable. The JIT must find them too.
@__dso_handle = external hidden global i8
@__cpu_model = external dso_local global [4 x i32]
@stderr = external dso_local global ptr

declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare i32 @at_quick_exit(ptr)
declare i32 @pthread_atfork(ptr, ptr, ptr)
declare dso_local void @__cpu_indicator_init()
declare i32 @__popcountti2(i128)
declare i32 @fileno(ptr)

define internal void @nothing() {
  ret void
}

define i32 @main() {
  %a = call i32 @__cxa_atexit(ptr @nothing, ptr null, ptr @__dso_handle)
  %b = call i32 @at_quick_exit(ptr @nothing)
  %c = call i32 @pthread_atfork(ptr @nothing, ptr null, ptr null)
  call void @__cpu_indicator_init()
  %vendor = load volatile i32, ptr @__cpu_model
  %ones = call i32 @__popcountti2(i128 -1)
  %stream = load ptr, ptr @stderr
  %descriptor = call i32 @fileno(ptr %stream)
  %ab = or i32 %a, %b
  %failed = or i32 %ab, %c
  %sum = add i32 %ones, %descriptor
  %wrong = sub i32 %sum, 130
  %status = or i32 %failed, %wrong
  ret i32 %status
}
