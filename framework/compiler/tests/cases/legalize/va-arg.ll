; The `va_arg` instruction takes each kind of argument from the registers while they last, and then from the stack.
target triple = "x86_64-pc-linux-gnu"

define i64 @sum(i32 %count, ...) noinline {
entry:
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %done = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i64 [ 0, %entry ], [ %after, %loop ]
  %int = va_arg ptr %list, i32
  %double = va_arg ptr %list, double
  %wide = va_arg ptr %list, i128
  %extended = va_arg ptr %list, x86_fp80
  %a = sext i32 %int to i64
  %b = fptosi double %double to i64
  %high = lshr i128 %wide, 64
  %c = trunc i128 %high to i64
  %d = fptosi x86_fp80 %extended to i64
  %ab = add i64 %a, %b
  %cd = add i64 %c, %d
  %all = add i64 %ab, %cd
  %after = add i64 %before, %all
  %next = add i32 %done, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.va_end.p0(ptr %list)
  ret i64 %after
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call i64 (i32, ...) @sum(i32 3, i32 1, double 10.0, i128 1844674407370955161600, x86_fp80 0xK4008FA00000000000000, i32 2, double 20.0, i128 3689348814741910323200, x86_fp80 0xK4009FA00000000000000, i32 3, double 30.0, i128 5534023222112865484800, x86_fp80 0xK400ABB80000000000000)
  %same1 = icmp eq i64 %got1, 6666
  call void @require(i1 %same1, i32 1)
  ret i32 0
}

declare void @llvm.va_end.p0(ptr)
declare void @llvm.va_start.p0(ptr)
