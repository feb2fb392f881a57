; @short_body is unrolled by its cost, with one base for its copies' addresses; @never is not. The others follow their
; pragmas: in place where the trips are a multiple or unknown, and fully past the usual limit.
; @main compares a digest of many runs with what unoptimised code gives.
; opt: --passes unroll,unroll-partly,reduce-strength,simplify

target triple = "x86_64-pc-linux-gnu"

define void @short_body(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %1, 5
  store i32 %xor, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !1

for.end:
  ret void
}

define void @never(ptr %a) {
entry:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %0, 3
  store i32 %add, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp = icmp slt i64 %inc, 3
  br i1 %cmp, label %for.body, label %for.end, !llvm.loop !3

for.end:
  ret void
}

define void @multiple(ptr %a) {
entry:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx, align 4
  %1 = trunc i64 %i to i32
  %conv1 = add i32 %0, %1
  store i32 %conv1, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp = icmp slt i64 %inc, 40
  br i1 %cmp, label %for.body, label %for.end, !llvm.loop !5

for.end:
  ret void
}

define i64 @uncounted(ptr %a) {
entry:
  %0 = load i32, ptr %a, align 4
  %cmp = icmp ne i32 %0, 0
  br i1 %cmp, label %1, label %while.end

1:
  br label %while.body

while.body:
  %i = phi i64 [ %inc, %while.body ], [ 0, %1 ]
  %inc = add nsw i64 %i, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %inc
  %2 = load i32, ptr %arrayidx, align 4
  %cmp.1 = icmp ne i32 %2, 0
  br i1 %cmp.1, label %while.body, label %while.end, !llvm.loop !6

while.end:
  %i.1 = phi i64 [ %inc, %while.body ], [ 0, %entry ]
  ret i64 %i.1
}

define i64 @early_exit(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %0 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %2 = and i32 %1, 7
  %cmp1 = icmp eq i32 %2, 0
  br i1 %cmp1, label %return, label %if.end

if.end:
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %return, !llvm.loop !8

return:
  %retval = phi i64 [ %i, %for.body ], [ -1, %if.end ], [ -1, %entry ]
  ret i64 %retval
}

define i64 @fully(i64 %x) {
entry:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %x.addr = phi i64 [ %add, %for.body ], [ %x, %entry ]
  %add = add nsw i64 %x.addr, %i
  %inc = add nsw i64 %i, 1
  %cmp = icmp slt i64 %inc, 40
  br i1 %cmp, label %for.body, label %for.end, !llvm.loop !10

for.end:
  ret i64 %add
}

define i32 @main() {
entry:
  %a = alloca [256 x i8], align 16
  %b = alloca [256 x i8], align 16
  br label %for.body

for.body:
  %run = phi i64 [ %inc33, %for.end31 ], [ 0, %entry ]
  %s = phi i64 [ %add28, %for.end31 ], [ 0, %entry ]
  %div = lshr i64 %run, 2
  %rem = and i64 %run, 3
  br label %for.body3

for.body3:
  %i = phi i64 [ %inc, %for.body3 ], [ 0, %for.body ]
  %i.1 = trunc nsw i64 %i to i32
  %add = add nsw i32 %i.1, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %add, ptr %arrayidx, align 4
  %i.2 = trunc nsw i64 %i to i32
  %mul = mul nsw i32 %i.2, 3
  %sub = sub nsw i32 100, %mul
  %arrayidx5 = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %sub, ptr %arrayidx5, align 4
  %inc = add nsw i64 %i, 1
  %cmp2 = icmp slt i64 %inc, 64
  br i1 %cmp2, label %for.body3, label %for.end, !llvm.loop !11

for.end:
  call void @short_body(ptr %a, i64 %div)
  call void @never(ptr %a)
  call void @multiple(ptr %b)
  %arrayidx8 = getelementptr inbounds i32, ptr %a, i64 %div
  store i32 0, ptr %arrayidx8, align 4
  %call = call i64 @uncounted(ptr %a)
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %rem
  %call11 = call i64 @early_exit(ptr %add.ptr, i64 %div)
  %add12 = add nsw i64 %call, %call11
  %call13 = call i64 @fully(i64 %rem)
  %add14 = add nsw i64 %add12, %call13
  %add15 = add i64 %s, %add14
  br label %for.body19

for.body19:
  %s.1 = phi i64 [ %add28, %for.body19 ], [ %add15, %for.end ]
  %i16 = phi i64 [ %inc30, %for.body19 ], [ 0, %for.end ]
  %mul20 = mul i64 %s.1, 31
  %arrayidx22 = getelementptr inbounds i32, ptr %a, i64 %i16
  %0 = load i32, ptr %arrayidx22, align 4
  %conv = sext i32 %0 to i64
  %add23 = add i64 %mul20, %conv
  %arrayidx25 = getelementptr inbounds i32, ptr %b, i64 %i16
  %1 = load i32, ptr %arrayidx25, align 4
  %mul26 = mul nsw i32 %1, 7
  %conv27 = sext i32 %mul26 to i64
  %add28 = add i64 %add23, %conv27
  %inc30 = add nsw i64 %i16, 1
  %cmp18 = icmp slt i64 %inc30, 64
  br i1 %cmp18, label %for.body19, label %for.end31, !llvm.loop !11

for.end31:
  %inc33 = add nsw i64 %run, 1
  %cmp = icmp slt i64 %inc33, 48
  br i1 %cmp, label %for.body, label %for.end34, !llvm.loop !11

for.end34:
  %cmp35 = icmp ne i64 %add28, 6007772881730984022
  %conv36 = zext i1 %cmp35 to i32
  ret i32 %conv36
}

!0 = !{!"llvm.loop.mustprogress"}
!1 = distinct !{!1, !0}
!2 = !{!"llvm.loop.unroll.disable"}
!3 = distinct !{!3, !0, !2}
!4 = !{!"llvm.loop.unroll.count", i32 2}
!5 = distinct !{!5, !0, !4}
!6 = distinct !{!6, !0, !4}
!7 = !{!"llvm.loop.unroll.count", i32 3}
!8 = distinct !{!8, !0, !7}
!9 = !{!"llvm.loop.unroll.enable"}
!10 = distinct !{!10, !0, !9}
!11 = distinct !{!11, !0}
