; In @bound_in_memory the loop takes its bound from the guard's load, and keeps no phi for it; in @bound_changes a
; store may change the bound. @fill_from_itself loads once. @running carries its sum in a phi, though another store
; writes the same array; in @overwritten that store is in the way.
; @main compares a digest of many runs with what unoptimised code gives.
; opt: --passes licm,carry-stores

target triple = "x86_64-pc-linux-gnu"

define void @bound_in_memory(ptr noalias %a, ptr %size) {
entry:
  %0 = load i32, ptr %size, align 4
  %cmp = icmp sgt i32 %0, 0
  br i1 %cmp, label %1, label %for.end

1:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %1 ]
  %2 = phi i32 [ %4, %for.body ], [ %0, %1 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %3 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %3, %2
  store i32 %add, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %i.1 = trunc nsw i64 %inc to i32
  %4 = load i32, ptr %size, align 4
  %cmp.1 = icmp slt i32 %i.1, %4
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !1

for.end:
  ret void
}

define void @bound_changes(ptr %a, ptr %size) {
entry:
  %0 = load i32, ptr %size, align 4
  %cmp = icmp sgt i32 %0, 0
  br i1 %cmp, label %1, label %for.end

1:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %1 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %2 = load i32, ptr %arrayidx, align 4
  %sub = add nsw i32 %2, -1
  store i32 %sub, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %i.1 = trunc nsw i64 %inc to i32
  %3 = load i32, ptr %size, align 4
  %cmp.1 = icmp slt i32 %i.1, %3
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !2

for.end:
  ret void
}

define void @fill_from_itself(ptr %a, ptr %from, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %1 = load i32, ptr %from, align 4
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %1, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !3

for.end:
  ret void
}

define void @running(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %1, 3
  %arrayidx2 = getelementptr i8, ptr %arrayidx, i64 4
  store i32 %add, ptr %arrayidx2, align 4
  %sub = sub nsw i32 0, %1
  store i32 %sub, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !4

for.end:
  ret void
}

define void @overwritten(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr i64, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %1, 3
  %arrayidx3 = getelementptr i8, ptr %arrayidx, i64 8
  store i32 %add, ptr %arrayidx3, align 4
  %arrayidx6 = getelementptr i8, ptr %arrayidx, i64 10
  store i16 1, ptr %arrayidx6, align 2
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !5

for.end:
  ret void
}

define i32 @main() {
entry:
  %a = alloca [256 x i8], align 16
  %b = alloca [256 x i8], align 16
  br label %for.body

for.body:
  %run = phi i64 [ %inc34, %for.end32 ], [ 0, %entry ]
  %s = phi i64 [ %add29, %for.end32 ], [ 0, %entry ]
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
  br i1 %cmp2, label %for.body3, label %for.end, !llvm.loop !6

for.end:
  %add.ptr = getelementptr inbounds i32, ptr %a, i64 %div
  call void @bound_in_memory(ptr %b, ptr %add.ptr)
  call void @bound_changes(ptr %a, ptr %add.ptr)
  %add.ptr12 = getelementptr inbounds i32, ptr %a, i64 %rem
  call void @fill_from_itself(ptr %a, ptr %add.ptr12, i64 %div)
  %add.ptr14 = getelementptr inbounds i8, ptr %b, i64 80
  call void @running(ptr %add.ptr14, i64 %div)
  %add.ptr16 = getelementptr inbounds i8, ptr %a, i64 80
  call void @overwritten(ptr %add.ptr16, i64 %div)
  br label %for.body20

for.body20:
  %s.1 = phi i64 [ %add29, %for.body20 ], [ %s, %for.end ]
  %i17 = phi i64 [ %inc31, %for.body20 ], [ 0, %for.end ]
  %mul21 = mul i64 %s.1, 31
  %arrayidx23 = getelementptr inbounds i32, ptr %a, i64 %i17
  %0 = load i32, ptr %arrayidx23, align 4
  %conv = sext i32 %0 to i64
  %add24 = add i64 %mul21, %conv
  %arrayidx26 = getelementptr inbounds i32, ptr %b, i64 %i17
  %1 = load i32, ptr %arrayidx26, align 4
  %mul27 = mul nsw i32 %1, 7
  %conv28 = sext i32 %mul27 to i64
  %add29 = add i64 %add24, %conv28
  %inc31 = add nsw i64 %i17, 1
  %cmp19 = icmp slt i64 %inc31, 64
  br i1 %cmp19, label %for.body20, label %for.end32, !llvm.loop !6

for.end32:
  %inc34 = add nsw i64 %run, 1
  %cmp = icmp slt i64 %inc34, 48
  br i1 %cmp, label %for.body, label %for.end35, !llvm.loop !6

for.end35:
  %cmp36 = icmp ne i64 %add29, -2220817462601454374
  %conv37 = zext i1 %cmp36 to i32
  ret i32 %conv37
}

!0 = !{!"llvm.loop.mustprogress"}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = distinct !{!3, !0}
!4 = distinct !{!4, !0}
!5 = distinct !{!5, !0}
!6 = distinct !{!6, !0}
