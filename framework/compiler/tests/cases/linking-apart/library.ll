; A shared library. Its user interposes `open_answer`, and cannot see `hidden_answer`.
@exported = global i32 100
@bound = dso_local global i32 2000
@calls = thread_local global i32 30000

declare ptr @llvm.threadlocal.address.p0(ptr)

define i32 @open_answer() noinline {
  ret i32 1
}

define hidden i32 @hidden_answer() noinline {
  ret i32 10
}

define protected i32 @total() {
  %a = call i32 @open_answer()
  %b = call i32 @hidden_answer()
  %c = load i32, ptr @exported
  %d = load i32, ptr @bound
  %calls = call ptr @llvm.threadlocal.address.p0(ptr @calls)
  %e = load i32, ptr %calls
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %sum = add i32 %abcd, %e
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
