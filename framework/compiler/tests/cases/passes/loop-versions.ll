; A test that is the same on every trip is made before the loop, and so are bounds checks; a first trip is peeled.
; @by_mode becomes three loops with no switch. @leaves_at_once tests %stop before its only loop. @checked has a loop
; with one exit, and a copy that still checks. @first_flag and @previous lose their first trip, and then their test or
; their trailing phi. @small is optsize, and stays one loop.
; @main compares a digest of many runs with what unoptimised code gives.
; opt: --passes unswitch,peel,hoist-checks

target triple = "x86_64-pc-linux-gnu"

define void @by_mode(ptr %a, i32 %mode, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %sw.epilog ], [ 0, %0 ]
  switch i32 %mode, label %sw.default [
    i32 0, label %sw.bb
    i32 1, label %sw.bb1
  ]

sw.bb:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %1, 1
  store i32 %add, ptr %arrayidx, align 4
  br label %sw.epilog

sw.bb1:
  %2 = getelementptr i32, ptr %a, i64 %i
  %arrayidx3 = getelementptr i8, ptr %2, i64 4
  %3 = load i32, ptr %arrayidx3, align 4
  %mul = mul nsw i32 %3, 3
  store i32 %mul, ptr %arrayidx3, align 4
  br label %sw.epilog

sw.default:
  %4 = load i32, ptr %a, align 4
  %5 = trunc i64 %i to i32
  %conv5 = xor i32 %4, %5
  store i32 %conv5, ptr %a, align 4
  br label %sw.epilog

sw.epilog:
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !1

for.end:
  ret void
}

define i64 @leaves_at_once(ptr %a, i1 zeroext %stop, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %0 ]
  br i1 %stop, label %if.then, label %if.end

if.then:
  %add = add nsw i64 %i, 50
  br label %return

if.end:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %add1 = add nsw i32 %1, 2
  store i32 %add1, ptr %arrayidx, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %return, !llvm.loop !2

return:
  %retval = phi i64 [ %add, %if.then ], [ %inc, %if.end ], [ 0, %entry ]
  ret i64 %retval
}

define i64 @checked(ptr %a, i64 %len, i64 %n) {
entry:
  %cmp = icmp ne i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  br label %for.body

for.body:
  %i = phi i64 [ %add, %if.end ], [ 0, %0 ]
  %add = add i64 %i, 1
  %cmp1 = icmp uge i64 %add, %len
  br i1 %cmp1, label %return, label %if.end

if.end:
  %1 = getelementptr i32, ptr %a, i64 %i
  %arrayidx = getelementptr i8, ptr %1, i64 4
  %2 = load i32, ptr %arrayidx, align 4
  %add3 = add nsw i32 %2, 5
  store i32 %add3, ptr %arrayidx, align 4
  %cmp.1 = icmp ult i64 %add, %n
  br i1 %cmp.1, label %for.body, label %return, !llvm.loop !3

return:
  %retval = phi i64 [ %i, %for.body ], [ -1, %if.end ], [ -1, %entry ]
  ret i64 %retval
}

define void @first_flag(ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %0 ]
  %cmp1 = icmp ne i64 %i, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %1 = getelementptr i32, ptr %a, i64 %i
  %arrayidx = getelementptr i8, ptr %1, i64 -4
  %2 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %2, 7
  store i32 %add, ptr %arrayidx, align 4
  br label %if.end

if.end:
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %i
  %3 = load i32, ptr %arrayidx2, align 4
  %mul = shl nsw i32 %3, 1
  store i32 %mul, ptr %arrayidx2, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !4

for.end:
  ret void
}

define void @previous(ptr noalias %a, ptr %b, i64 %n) {
entry:
  %sub = add nsw i64 %n, -1
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %last = phi i64 [ %i, %for.body ], [ %sub, %0 ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %last
  %1 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %i
  %2 = load i32, ptr %arrayidx1, align 4
  %add = add nsw i32 %2, %1
  store i32 %add, ptr %arrayidx1, align 4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !5

for.end:
  ret void
}

define void @small(ptr %a, i1 zeroext %up, i64 %n) optsize {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %0 ]
  br i1 %up, label %if.then, label %if.else

if.then:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %1, 1
  store i32 %add, ptr %arrayidx, align 4
  br label %if.end

if.else:
  %2 = load i32, ptr %a, align 4
  %sub = add nsw i32 %2, -3
  store i32 %sub, ptr %a, align 4
  br label %if.end

if.end:
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !6

for.end:
  ret void
}

define i32 @main() {
entry:
  %a = alloca [256 x i8], align 16
  %b = alloca [256 x i8], align 16
  br label %for.body

for.body:
  %run = phi i64 [ %inc37, %for.end35 ], [ 0, %entry ]
  %s = phi i64 [ %add32, %for.end35 ], [ 0, %entry ]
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
  br i1 %cmp2, label %for.body3, label %for.end, !llvm.loop !7

for.end:
  %conv = trunc i64 %rem to i32
  call void @by_mode(ptr %a, i32 %conv, i64 %div)
  %and = and i64 %run, 1
  %tobool = icmp ne i64 %and, 0
  %call = call i64 @leaves_at_once(ptr %a, i1 zeroext %tobool, i64 %div)
  %mul8 = mul nsw i64 %rem, 3
  %call9 = call i64 @checked(ptr %a, i64 %mul8, i64 %div)
  %add10 = add nsw i64 %call, %call9
  %add11 = add i64 %s, %add10
  call void @first_flag(ptr %a, i64 %div)
  call void @previous(ptr %a, ptr %b, i64 %div)
  call void @small(ptr %a, i1 zeroext %tobool, i64 %div)
  br label %for.body22

for.body22:
  %s.1 = phi i64 [ %add32, %for.body22 ], [ %add11, %for.end ]
  %i18 = phi i64 [ %inc34, %for.body22 ], [ 0, %for.end ]
  %mul23 = mul i64 %s.1, 31
  %arrayidx25 = getelementptr inbounds i32, ptr %a, i64 %i18
  %0 = load i32, ptr %arrayidx25, align 4
  %conv26 = sext i32 %0 to i64
  %add27 = add i64 %mul23, %conv26
  %arrayidx29 = getelementptr inbounds i32, ptr %b, i64 %i18
  %1 = load i32, ptr %arrayidx29, align 4
  %mul30 = mul nsw i32 %1, 7
  %conv31 = sext i32 %mul30 to i64
  %add32 = add i64 %add27, %conv31
  %inc34 = add nsw i64 %i18, 1
  %cmp20 = icmp slt i64 %inc34, 64
  br i1 %cmp20, label %for.body22, label %for.end35, !llvm.loop !7

for.end35:
  %inc37 = add nsw i64 %run, 1
  %cmp = icmp slt i64 %inc37, 48
  br i1 %cmp, label %for.body, label %for.end38, !llvm.loop !7

for.end38:
  %cmp39 = icmp ne i64 %add32, 8843149466975692350
  %conv40 = zext i1 %cmp39 to i32
  ret i32 %conv40
}

!0 = !{!"llvm.loop.mustprogress"}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = distinct !{!3, !0}
!4 = distinct !{!4, !0}
!5 = distinct !{!5, !0}
!6 = distinct !{!6, !0}
!7 = distinct !{!7, !0}
