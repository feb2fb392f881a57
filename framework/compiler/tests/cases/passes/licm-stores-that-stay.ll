; A store stays in a loop that may be left by a way other than its exits, or that ends the life of what it writes.
; opt: --passes licm

@total = global i32 0
@context = global [32 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind

define void @give_up() noinline nounwind {
  call void @longjmp(ptr @context, i32 1)
  ret void
}

define void @count(ptr noalias %total, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %total
  %new = add i32 %old, 1
  store i32 %new, ptr %total
  %enough = icmp eq i32 %i, 5
  br i1 %enough, label %leave, label %latch
leave:
  call void @give_up()
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define ptr @identity(ptr %p) noinline nounwind willreturn memory(none) {
  ret ptr %p
}

define void @scoped(i32 %n) noinline {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.lifetime.start.p0(ptr %slot)
  %alias = call ptr @identity(ptr %slot)
  store i32 %i, ptr %alias
  call void @llvm.lifetime.end.p0(ptr %slot)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
entry:
  call void @scoped(i32 3)
  %jumped = call i32 @_setjmp(ptr @context)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %second
first:
  call void @count(ptr @total, i32 100)
  ret i32 1
second:
  %total = load i32, ptr @total
  %status = xor i32 %total, 6
  ret i32 %status
}
