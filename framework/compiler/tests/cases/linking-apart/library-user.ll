; Uses the function, the variable and the thread-local of `library.ll` from JIT code.
@exported = external global i32
@calls = external thread_local global i32

declare ptr @llvm.threadlocal.address.p0(ptr)
declare i32 @total()

define i32 @main() {
  store i32 300, ptr @exported
  %calls = call ptr @llvm.threadlocal.address.p0(ptr @calls)
  store i32 40000, ptr %calls
  %total = call i32 @total()
  %wrong = icmp ne i32 %total, 42311
  %status = zext i1 %wrong to i32
  ret i32 %status
}
