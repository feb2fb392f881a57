; Library calls whose result the standard fixes, unless the call says `nobuiltin`. A square root keeps its call, on a
; rare path, to set `errno`.
; opt: --passes simplify-late

@hello = constant [6 x i8] c"hello\00"
@help = constant [6 x i8] c"help\00\00"
@buffer = global [8 x i8] zeroinitializer

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare double @sqrt(double)
declare ptr @__errno_location()

define i32 @texts() noinline {
  %length = call i64 @strlen(ptr @hello)
  %order = call i32 @strcmp(ptr @hello, ptr @help)
  %prefix = call i32 @strncmp(ptr @hello, ptr @help, i64 3)
  %before = icmp slt i32 %order, 0
  %short = trunc i64 %length to i32
  %r = select i1 %before, i32 %short, i32 %prefix
  ret i32 %r
}

define i32 @same_six(ptr %a, ptr %b) noinline {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 6)
  %same = icmp eq i32 %order, 0
  %r = zext i1 %same to i32
  ret i32 %r
}

define i32 @copy(ptr %to) noinline {
  %end = getelementptr i8, ptr @hello, i64 2
  %same = call ptr @strcpy(ptr %to, ptr %end)
  %r = load i32, ptr %same
  ret i32 %r
}

; Gives the root, or else the error's number.
define i32 @root(float %x) noinline {
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %narrow = fptrunc double %root to float
  %number = call i32 @llvm.fptosi.sat.i32.f32(float %narrow)
  %error = load i32, ptr %errno
  %r = add i32 %number, %error
  ret i32 %r
}

define i32 @keep_order(ptr %a, ptr %b) noinline {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 4)
  %r = lshr i32 %order, 31
  ret i32 %r
}

define i32 @keep_no_builtin() noinline {
  %length = call i64 @strlen(ptr @hello) nobuiltin
  %r = trunc i64 %length to i32
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @texts()
  %right1 = icmp eq i32 %got1, 5
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @same_six(ptr @hello, ptr @hello)
  %right2 = icmp eq i32 %got2, 1
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @same_six(ptr @hello, ptr @help)
  %right3 = icmp eq i32 %got3, 0
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @copy(ptr @buffer)
  %right4 = icmp eq i32 %got4, 7302252
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @root(float 81.0)
  %right5 = icmp eq i32 %got5, 9
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @root(float -1.0)
  %right6 = icmp eq i32 %got6, 33
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_order(ptr @hello, ptr @help)
  %right7 = icmp eq i32 %got7, 1
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @keep_no_builtin()
  %right8 = icmp eq i32 %got8, 5
  %status8 = select i1 %right8, i32 %status7, i32 8
  ret i32 %status8
}
