; A copy that becomes one integer keeps the members that stand beside a poison one.
; opt: -O2

@out = global [2 x i32] zeroinitializer

define internal void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  ret void
}

define void @first_only(ptr %to) noinline {
  %pair = alloca { i32, i32 }
  store { i32, i32 } { i32 5, i32 poison }, ptr %pair
  call void @copy(ptr %to, ptr %pair)
  ret void
}

define i32 @main() {
  call void @first_only(ptr @out)
  %first = load i32, ptr @out
  %status = xor i32 %first, 5
  ret i32 %status
}
