; A store that a loop may not make must not be made after it, where its slot is dead and another has its bytes.

; Only one of the two slots is ever alive.
define i32 @either(i1 %left, i32 %n, i64 %pick) noinline {
entry:
  %a = alloca [64 x i32], align 16
  %b = alloca [64 x i32], align 16
  %a1 = getelementptr inbounds i32, ptr %a, i64 1
  %b1 = getelementptr inbounds i32, ptr %b, i64 1
  br i1 %left, label %open.a, label %open.b
open.a:
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 256, i1 false)
  br label %loop
open.b:
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.memset.p0.i64(ptr %b, i8 0, i64 256, i1 false)
  br label %loop
loop:
  %i = phi i32 [ 0, %open.a ], [ 0, %open.b ], [ %next, %latch ]
  br i1 %left, label %bump.a, label %bump.b
bump.a:
  %x = load i32, ptr %a1
  %x1 = add i32 %x, %i
  store i32 %x1, ptr %a1
  br label %latch
bump.b:
  %y = load i32, ptr %b1
  %y1 = add i32 %y, %i
  store i32 %y1, ptr %b1
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  br i1 %left, label %read.a, label %read.b
read.a:
  %pa = getelementptr inbounds i32, ptr %a, i64 %pick
  %ra = load i32, ptr %pa
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i32 %ra
read.b:
  %pb = getelementptr inbounds i32, ptr %b, i64 %pick
  %rb = load i32, ptr %pb
  call void @llvm.lifetime.end.p0(ptr %b)
  ret i32 %rb
}

; The first slot has ended before the loop, which is never asked to touch it.
define i32 @ended(i1 %touch, i32 %n, i64 %pick) noinline {
entry:
  %early = alloca [64 x i32], align 16
  %late = alloca [64 x i32], align 16
  %count = getelementptr inbounds i32, ptr %early, i64 1
  call void @llvm.lifetime.start.p0(ptr %early)
  call void @llvm.memset.p0.i64(ptr %early, i8 0, i64 256, i1 false)
  %any = getelementptr inbounds i32, ptr %early, i64 %pick
  %base = load i32, ptr %any
  call void @llvm.lifetime.end.p0(ptr %early)
  call void @llvm.lifetime.start.p0(ptr %late)
  call void @llvm.memset.p0.i64(ptr %late, i8 0, i64 256, i1 false)
  %sum = getelementptr inbounds i32, ptr %late, i64 %pick
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load volatile i32, ptr %sum
  %new = add i32 %old, %i
  store volatile i32 %new, ptr %sum
  br i1 %touch, label %bump, label %latch
bump:
  %x = load i32, ptr %count
  %x1 = add i32 %x, 1
  store i32 %x1, ptr %count
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %total = load volatile i32, ptr %sum
  call void @llvm.lifetime.end.p0(ptr %late)
  %result = add i32 %total, %base
  ret i32 %result
}

define i32 @main() {
  %left = call i32 @either(i1 true, i32 5, i64 1)
  %right = call i32 @either(i1 false, i32 5, i64 1)
  %later = call i32 @ended(i1 false, i32 5, i64 1)
  %two = add i32 %left, %right
  %all = add i32 %two, %later
  %status = sub i32 %all, 30
  ret i32 %status
}
