; opt: --passes forward-copies
target triple = "x86_64-unknown-linux-gnu"

@table = private unnamed_addr constant [4 x i64] [i64 1, i64 2, i64 3, i64 4], align 8
@record = global [4 x i64] zeroinitializer, align 8

define void @make(ptr sret([32 x i8]) align 8 captures(address) %result, i64 %seed) noinline {
  call void @llvm.memset.p0.i64(ptr %result, i8 0, i64 32, i1 false)
  store i64 %seed, ptr %result
  ret void
}

define i64 @first(ptr readonly captures(none) %record) noinline {
  %word = load i64, ptr %record
  ret i64 %word
}

; The result is built in place, through two moves of which one was taken apart.
define void @in_place(ptr dead_on_unwind noalias sret([32 x i8]) align 8 %result, i64 %seed) {
  %made = alloca [32 x i8], align 8
  %moved = alloca [32 x i8], align 8
  call void @make(ptr sret([32 x i8]) %made, i64 %seed)
  %made8 = getelementptr i8, ptr %made, i64 8
  %made16 = getelementptr i8, ptr %made, i64 16
  %low = load i64, ptr %made
  %middle = load i64, ptr %made8
  %high = load i128, ptr %made16, align 8
  %moved8 = getelementptr i8, ptr %moved, i64 8
  %moved16 = getelementptr i8, ptr %moved, i64 16
  store i64 %low, ptr %moved
  store i64 %middle, ptr %moved8
  store i128 %high, ptr %moved16, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %result, ptr align 8 %moved, i64 32, i1 false)
  ret void
}

; Both slots are needed, since the original changes while the copy lives.
define i64 @interfering(i64 %seed) {
  %original = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @make(ptr sret([32 x i8]) %original, i64 %seed)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %original, i64 32, i1 false)
  store i64 100, ptr %original
  %old = call i64 @first(ptr %copy)
  %new = call i64 @first(ptr %original)
  %sum = add i64 %old, %new
  ret i64 %sum
}

; The constant is read where it is.
define i64 @constant(i64 %index) {
  %local = alloca [4 x i64], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %local, ptr align 8 @table, i64 32, i1 false)
  %place = getelementptr inbounds i64, ptr %local, i64 %index
  %entry = load i64, ptr %place
  ret i64 %entry
}

; The callee reads the original, and then the copy is dead.
define i64 @lent(ptr %original) {
  %copy = alloca [32 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %original, i64 32, i1 false)
  %word = call i64 @first(ptr %copy) memory(argmem: read)
  ret i64 %word
}

; The first store is dead on both paths, and so is the allocation.
define i64 @dead(i1 %which) {
entry:
  %slot = alloca [32 x i8], align 8
  %heap = call noalias ptr @_Znwm(i64 8) builtin
  store i64 1, ptr %heap
  store i64 1, ptr %slot
  call void @_ZdlPv(ptr %heap) builtin
  br i1 %which, label %set, label %leave
set:
  store i64 2, ptr %slot
  %word = call i64 @first(ptr %slot)
  ret i64 %word
leave:
  ret i64 0
}

define noalias ptr @_Znwm(i64 %size) nobuiltin noinline {
  %memory = call ptr @malloc(i64 %size)
  ret ptr %memory
}

define void @_ZdlPv(ptr %memory) nobuiltin noinline {
  call void @free(ptr %memory)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @main() {
  call void @in_place(ptr sret([32 x i8]) @record, i64 7)
  %r0 = call i64 @lent(ptr @record)
  %ok0 = icmp eq i64 %r0, 7
  %all0 = and i1 true, %ok0
  %r1 = call i64 @interfering(i64 5)
  %ok1 = icmp eq i64 %r1, 105
  %all1 = and i1 %all0, %ok1
  %r2 = call i64 @constant(i64 2)
  %ok2 = icmp eq i64 %r2, 3
  %all2 = and i1 %all1, %ok2
  %r3 = call i64 @dead(i1 true)
  %ok3 = icmp eq i64 %r3, 2
  %all3 = and i1 %all2, %ok3
  %status = select i1 %all3, i32 0, i32 1
  ret i32 %status
}
