; The intrinsics that read the state of the processor or the thread.
declare void @exit(i32)
declare i32 @fesetround(i32)
declare ptr @pthread_self()
declare i32 @llvm.get.rounding()
declare ptr @llvm.thread.pointer.p0()
declare void @llvm.eh.unwind.init()
declare ptr @llvm.frameaddress.p0(i32)
declare { i64, i32 } @llvm.x86.rdtscp()
declare void @llvm.x86.mmx.emms()

define void @check(i32 %status, i1 %holds) noinline {
  br i1 %holds, label %done, label %fail
fail:
  call void @exit(i32 %status)
  unreachable
done:
  ret void
}

define i32 @rounding() noinline {
  %mode = tail call i32 @llvm.get.rounding()
  ret i32 %mode
}

define void @rounds(i32 %status, i32 %control, i32 %expected) noinline {
  call i32 @fesetround(i32 %control)
  %here = call i32 @llvm.get.rounding()
  %there = call i32 @rounding()
  %sum = add i32 %here, %there
  %twice = shl i32 %expected, 1
  %same = icmp eq i32 %sum, %twice
  call void @check(i32 %status, i1 %same)
  ret void
}

; How many words between two places on the stack hold the caller's mark.
define i32 @scan(ptr %top) noinline {
entry:
  %bottom = alloca i64
  br label %loop
loop:
  %place = phi ptr [ %bottom, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %word = load volatile i64, ptr %place
  %is.mark = icmp eq i64 %word, u0x1badc0de
  %one = zext i1 %is.mark to i32
  %counted = add i32 %count, %one
  %next = getelementptr i64, ptr %place, i64 1
  %more = icmp ult ptr %next, %top
  br i1 %more, label %loop, label %done
done:
  ret i32 %counted
}

define i32 @collect() noinline {
  %top = call ptr @llvm.frameaddress.p0(i32 0)
  call void @llvm.eh.unwind.init()
  %found = notail call i32 @scan(ptr %top)
  ret i32 %found
}

define i32 @main() {
  call void @rounds(i32 1, i32 u0x400, i32 3)
  call void @rounds(i32 2, i32 u0x800, i32 2)
  call void @rounds(i32 3, i32 u0xc00, i32 0)
  call void @rounds(i32 4, i32 0, i32 1)

  %thread = call ptr @llvm.thread.pointer.p0()
  %self = call ptr @pthread_self()
  %is.self = icmp eq ptr %thread, %self
  call void @check(i32 5, i1 %is.self)

  call void @llvm.x86.mmx.emms()
  %reading = call { i64, i32 } @llvm.x86.rdtscp()
  %cycles = extractvalue { i64, i32 } %reading, 0
  %has.upper.half = icmp ugt i64 %cycles, u0xffffffff
  call void @check(i32 6, i1 %has.upper.half)

  call void asm sideeffect "movl $$0x1badc0de, %r15d", "~{r15}"()
  %found = call i32 @collect()
  %is.found = icmp ne i32 %found, 0
  call void @check(i32 7, i1 %is.found)
  ret i32 0
}
