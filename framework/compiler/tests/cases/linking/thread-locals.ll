; Each thread starts with its own initial copy of a thread-local, in every access model.
@general = thread_local global i32 1
@initial = thread_local(initialexec) global i32 20, align 64
@local = internal thread_local(localexec) global i32 0
@target = global i32 300
@pointer = thread_local global ptr @target

declare ptr @llvm.threadlocal.address.p0(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define internal i32 @bump(ptr %variable) {
  %old = atomicrmw add ptr %variable, i32 1000 monotonic
  ret i32 %old
}

define ptr @sum_and_bump(ptr %unused) noinline {
  %general = call ptr @llvm.threadlocal.address.p0(ptr @general)
  %initial = call ptr @llvm.threadlocal.address.p0(ptr @initial)
  %local = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %pointer = call ptr @llvm.threadlocal.address.p0(ptr @pointer)
  %a = call i32 @bump(ptr %general)
  %b = call i32 @bump(ptr %initial)
  %c = call i32 @bump(ptr %local)
  %target = load ptr, ptr %pointer
  %d = load i32, ptr %target
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  %result = inttoptr i32 %sum to ptr
  ret ptr %result
}

define i32 @main() {
  %thread = alloca i64
  %result = alloca i64
  %first = call ptr @sum_and_bump(ptr null)
  %created = call i32 @pthread_create(ptr %thread, ptr null, ptr @sum_and_bump, ptr null)
  %id = load i64, ptr %thread
  %joined = call i32 @pthread_join(i64 %id, ptr %result)
  %theirs = load i64, ptr %result
  %second = call ptr @sum_and_bump(ptr null)
  %ours = ptrtoint ptr %second to i64
  %fresh = icmp eq i64 %theirs, 321
  %kept = icmp eq i64 %ours, 3321
  %right = and i1 %fresh, %kept
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
