; What LLVM 15 to 21 write and LLVM 22 does not: older attributes, intrinsics and expressions, and 8-byte `i128`.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"

%wide = type { i8, i128 }

@wide = global %wide { i8 1, i128 2 }
@maybe = extern_weak global i32
@vtable = constant { [3 x ptr] } zeroinitializer

declare i64 @strlen(ptr nocapture) argmemonly nounwind readonly
declare void @llvm.dbg.value(metadata, metadata, metadata)

define i32 @f(ptr %p, ...) readnone {
  %slot = alloca [24 x i8], align 8
  call void @llvm.lifetime.start.p0(i64 24, ptr %slot)
  call void @llvm.lifetime.end.p0(i64 4, ptr %slot)
  call void @llvm.dbg.value(metadata ptr %p, metadata !0, metadata !DIExpression())
  call void @llvm.va_start(ptr %slot)
  %saved = call ptr @llvm.stacksave()
  %field = getelementptr %wide, ptr %p, i64 1, i32 1
  %value = load i128, ptr %field
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @vtable, i32 0, inrange i32 0, i32 2), ptr %p
  store i64 and (i64 ptrtoint (ptr @wide to i64), i64 7), ptr %p
  store ptr select (i1 icmp eq (ptr @maybe, ptr null), ptr @wide, ptr @maybe), ptr %p
  call void @llvm.lifetime.end.p0(i64 -1, ptr %slot)
  ret i32 zext (i1 icmp ne (ptr @maybe, ptr null) to i32)
}

!0 = !{}
