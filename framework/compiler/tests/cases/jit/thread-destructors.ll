; As C++ does for a `thread_local`: `touch` gives this thread's copy a value and a destructor, which reports that value.
@object = internal thread_local global i32 0
@__dso_handle = external hidden global i8
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @finish, ptr null }]

declare void @report(i32)
declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)
declare ptr @llvm.threadlocal.address.p0(ptr)

define internal void @destroy(ptr %object) {
  %value = load i32, ptr %object
  call void @report(i32 %value)
  ret void
}

define internal void @finish() {
  call void @report(i32 0)
  ret void
}

define void @touch(i32 %value) {
  %object = call ptr @llvm.threadlocal.address.p0(ptr @object)
  store i32 %value, ptr %object
  %status = call i32 @__cxa_thread_atexit(ptr @destroy, ptr %object, ptr @__dso_handle)
  ret void
}
