; A promoted stack cell is not written back where its slot is dead, and another slot shares those bytes.
target triple = "x86_64-pc-linux-gnu"

define i32 @tally(i1 %left, i32 %n, i64 %pick) noinline {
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

@fn = global ptr @tally
define i32 @main() {
  %f = load volatile ptr, ptr @fn
  %l = call i32 %f(i1 true, i32 5, i64 1)
  %r = call i32 %f(i1 false, i32 5, i64 1)
  %lok = icmp eq i32 %l, 10
  %rok = icmp eq i32 %r, 10
  %second = select i1 %rok, i32 0, i32 2
  %status = select i1 %lok, i32 %second, i32 1
  ret i32 %status
}
