; With `-fno-plt`, other modules' functions and the run-time libraries are called through the global offset table.
@cell = global [8 x i8] c"heddle\00\00"

declare i64 @strlen(ptr) nonlazybind

define dso_local i64 @helper_local(i64 %a) nonlazybind {
  ret i64 %a
}

; run: i64 @calls(ptr @cell, i64 2) == 6
define i64 @calls(ptr %text, i64 %length) {
  call void @llvm.memset.p0.i64(ptr %text, i8 1, i64 %length, i1 false)
  call i64 @helper_local(i64 0)
  %result = tail call i64 @strlen(ptr %text)
  ret i64 %result
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
