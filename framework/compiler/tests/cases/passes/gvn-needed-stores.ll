; Stores that look dead or idle, and are not.
; opt: --passes gvn

@zeros = global [4 x i32] zeroinitializer
@word = global i64 0
@context = global [32 x i64] zeroinitializer, align 16

declare noalias ptr @malloc(i64)
declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind

; The slot is read only through the phi, which is visited while its operand is still a load from the table.
define i32 @walk(ptr %first, i64 %k) noinline {
entry:
  %slot = alloca [4 x i32]
  %table = alloca [4 x ptr]
  %cell = getelementptr ptr, ptr %table, i64 %k
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = phi ptr [ %first, %entry ], [ %q, %loop ]
  %element = getelementptr i32, ptr %p, i64 %k
  %seen = load i32, ptr %element
  store ptr %slot, ptr %cell
  %q = load ptr, ptr %cell
  %target = getelementptr i32, ptr %slot, i64 %k
  store i32 %i, ptr %target
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %seen
}

; The last store keeps the bits and changes their type, to the one that the load has.
define i64 @retype(ptr %p, ptr %same, ptr %other) noinline {
  store i64 1, ptr %same, !tbaa !4
  store i64 2, ptr %p, !tbaa !3
  %kept = load volatile i64, ptr %other, !tbaa !3
  store i64 2, ptr %p, !tbaa !4
  %result = load i64, ptr %same, !tbaa !4
  ret i64 %result
}

; Unlike a local variable, the heap keeps what was stored between `setjmp` and `longjmp`.
define i32 @heap() noinline {
entry:
  %p = call ptr @malloc(i64 4)
  store i32 0, ptr %p
  %jumped = call i32 @_setjmp(ptr @context)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 1, ptr %p
  call void @longjmp(ptr @context, i32 1)
  unreachable
second:
  %result = load i32, ptr %p
  ret i32 %result
}

define i32 @main() {
  %walked = call i32 @walk(ptr @zeros, i64 1)
  %retyped = call i64 @retype(ptr @word, ptr @word, ptr @word)
  %kept = call i32 @heap()
  %narrow = trunc i64 %retyped to i32
  %first = xor i32 %walked, 98
  %second = xor i32 %narrow, 2
  %third = xor i32 %kept, 1
  %either = or i32 %first, %second
  %status = or i32 %either, %third
  ret i32 %status
}

!0 = !{!"root"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
