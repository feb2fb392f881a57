; Before LLVM 22 a marker may name its slot through a choice. That slot is alive again, and must not share its place.
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define i32 @main(i32 %count) {
  %first = alloca i32
  %second = alloca i32
  %spare = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %first)
  store volatile i32 7, ptr %first
  call void @llvm.lifetime.end.p0(i64 4, ptr %first)
  %alone = icmp eq i32 %count, 1
  %chosen = select i1 %alone, ptr %first, ptr %spare
  call void @llvm.lifetime.start.p0(i64 4, ptr %chosen)
  store volatile i32 0, ptr %chosen
  call void @llvm.lifetime.start.p0(i64 4, ptr %second)
  store volatile i32 9, ptr %second
  %status = load volatile i32, ptr %chosen
  ret i32 %status
}
