; Fills and copies become memset, memcpy and memmove, and an idle loop becomes its result. @smear reads what it has
; just written, @may_overlap might, and @forbidden has no-builtins: those three stay loops.
; @main compares a digest of many runs with what unoptimised code gives.
; opt: --passes loop-idioms,unroll,simplify

target triple = "x86_64-pc-linux-gnu"

define void @clear_pairs(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %1 = getelementptr i64, ptr %a, i64 %i
  %arrayidx = getelementptr i8, ptr %1, i64 4
  store i32 -1, ptr %arrayidx, align 4
  store i32 -1, ptr %1, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !1

for.end:
  ret void
}

define void @copy(ptr noalias %a, ptr %b, i64 %n) {
entry:
  %add.ptr = getelementptr inbounds i32, ptr %a, i64 %n
  %cmp = icmp ne ptr %a, %add.ptr
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %a.addr = phi ptr [ %incdec.ptr1, %for.body ], [ %a, %0 ]
  %b.addr = phi ptr [ %incdec.ptr, %for.body ], [ %b, %0 ]
  %incdec.ptr = getelementptr inbounds i8, ptr %b.addr, i64 4
  %1 = load i32, ptr %b.addr, align 4
  %incdec.ptr1 = getelementptr inbounds i8, ptr %a.addr, i64 4
  store i32 %1, ptr %a.addr, align 4
  %cmp.1 = icmp ne ptr %incdec.ptr1, %add.ptr
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !2

for.end:
  ret void
}

define void @shift_up(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %dec, %for.body ], [ %n, %0 ]
  %1 = getelementptr i32, ptr %a, i64 %i
  %arrayidx = getelementptr i8, ptr %1, i64 -4
  %2 = load i32, ptr %arrayidx, align 4
  store i32 %2, ptr %1, align 4
  %dec = add nsw i64 %i, -1
  %cmp.1 = icmp sgt i64 %dec, 0
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !3

for.end:
  ret void
}

define void @smear(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr i8, ptr %arrayidx, i64 4
  store i32 %1, ptr %arrayidx1, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !4

for.end:
  ret void
}

define void @may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %1, ptr %arrayidx1, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !5

for.end:
  ret void
}

define void @forbidden(ptr %a, i64 %n) "no-builtins" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !6

for.end:
  ret void
}

define i64 @count(i64 %from, i64 %n) {
entry:
  %cmp = icmp slt i64 %from, %n
  br i1 %cmp, label %0, label %while.end

0:
  br label %while.body

while.body:
  %i = phi i64 [ %add, %while.body ], [ %from, %0 ]
  %add = add nsw i64 %i, 3
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %while.body, label %while.end, !llvm.loop !7

while.end:
  %i.1 = phi i64 [ %add, %while.body ], [ %from, %entry ]
  ret i64 %i.1
}

define i32 @main() {
entry:
  %a = alloca [256 x i8], align 16
  %b = alloca [256 x i8], align 16
  br label %for.body

for.body:
  %run = phi i64 [ %inc36, %for.end34 ], [ 0, %entry ]
  %s = phi i64 [ %add31, %for.end34 ], [ 0, %entry ]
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
  br i1 %cmp2, label %for.body3, label %for.end, !llvm.loop !8

for.end:
  %add.ptr = getelementptr inbounds i8, ptr %a, i64 160
  call void @clear_pairs(ptr %add.ptr, i64 %div)
  %add.ptr7 = getelementptr inbounds i8, ptr %a, i64 80
  call void @copy(ptr %add.ptr7, ptr %b, i64 %div)
  call void @shift_up(ptr %a, i64 %div)
  %add.ptr11 = getelementptr inbounds i8, ptr %b, i64 80
  call void @smear(ptr %add.ptr11, i64 %div)
  %add.ptr13 = getelementptr inbounds i32, ptr %b, i64 %rem
  %add.ptr15 = getelementptr inbounds i8, ptr %b, i64 8
  call void @may_overlap(ptr %add.ptr13, ptr %add.ptr15, i64 %div)
  %add.ptr17 = getelementptr inbounds i8, ptr %b, i64 160
  call void @forbidden(ptr %add.ptr17, i64 %div) "no-builtins"
  %call = call i64 @count(i64 %rem, i64 %div)
  %add18 = add i64 %s, %call
  br label %for.body22

for.body22:
  %s.1 = phi i64 [ %add31, %for.body22 ], [ %add18, %for.end ]
  %i19 = phi i64 [ %inc33, %for.body22 ], [ 0, %for.end ]
  %mul23 = mul i64 %s.1, 31
  %arrayidx25 = getelementptr inbounds i32, ptr %a, i64 %i19
  %0 = load i32, ptr %arrayidx25, align 4
  %conv = sext i32 %0 to i64
  %add26 = add i64 %mul23, %conv
  %arrayidx28 = getelementptr inbounds i32, ptr %b, i64 %i19
  %1 = load i32, ptr %arrayidx28, align 4
  %mul29 = mul nsw i32 %1, 7
  %conv30 = sext i32 %mul29 to i64
  %add31 = add i64 %add26, %conv30
  %inc33 = add nsw i64 %i19, 1
  %cmp21 = icmp slt i64 %inc33, 64
  br i1 %cmp21, label %for.body22, label %for.end34, !llvm.loop !8

for.end34:
  %inc36 = add nsw i64 %run, 1
  %cmp = icmp slt i64 %inc36, 48
  br i1 %cmp, label %for.body, label %for.end37, !llvm.loop !8

for.end37:
  %cmp38 = icmp ne i64 %add31, -6110444951835583673
  %conv39 = zext i1 %cmp38 to i32
  ret i32 %conv39
}

!0 = !{!"llvm.loop.mustprogress"}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = distinct !{!3, !0}
!4 = distinct !{!4, !0}
!5 = distinct !{!5, !0}
!6 = distinct !{!6, !0}
!7 = distinct !{!7, !0}
!8 = distinct !{!8, !0}
