; simplify: a checked call that cannot fail becomes the plain operation. Those in @checked stay.
; opt: --passes simplify

@hello = private constant [6 x i8] c"hello\00"
@format = private constant [3 x i8] c"%d\00"
@buffer = global [32 x i8] zeroinitializer

declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @__mempcpy_chk(ptr, ptr, i64, i64)
declare ptr @__memmove_chk(ptr, ptr, i64, i64)
declare ptr @__memset_chk(ptr, i32, i64, i64)
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare ptr @__strcat_chk(ptr, ptr, i64)
declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)
declare i32 @strcmp(ptr, ptr)

define void @plain(ptr %to, i64 %n) noinline {
  call ptr @__memset_chk(ptr %to, i32 0, i64 %n, i64 %n)
  %short = and i64 %n, 7
  call ptr @__memmove_chk(ptr %to, ptr @hello, i64 %short, i64 8)
  call ptr @__strcpy_chk(ptr %to, ptr @hello, i64 6)
  %end = call ptr @__mempcpy_chk(ptr %to, ptr @hello, i64 4, i64 -1)
  call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %end, i64 4, i32 0, i64 8, ptr @format, i32 42)
  call ptr @__strcat_chk(ptr %to, ptr @hello, i64 -1)
  ret void
}

define void @checked(ptr %to, i64 %n, i1 %never) noinline {
entry:
  call ptr @__memcpy_chk(ptr %to, ptr @hello, i64 %n, i64 8)
  br i1 %never, label %risky, label %done
risky:
  call ptr @__memcpy_chk(ptr %to, ptr @hello, i64 6, i64 5)
  call ptr @__strcpy_chk(ptr %to, ptr @hello, i64 5)
  call ptr @__strcat_chk(ptr %to, ptr @hello, i64 32)
  call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %to, i64 4, i32 1, i64 8, ptr @format, i32 42)
  br label %done
done:
  ret void
}

@expected = private constant [12 x i8] c"hell42hello\00"

define i32 @main() {
  call void @plain(ptr @buffer, i64 32)
  call void @checked(ptr @buffer, i64 2, i1 false)
  %order = call i32 @strcmp(ptr @buffer, ptr @expected)
  ret i32 %order
}
