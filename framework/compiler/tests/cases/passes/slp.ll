; Neighbouring stores, the terms of a sum and a loop's phis become vectors. @may_overlap stays scalar, as its first
; store may change what it loads next. In @needed_early one lane stays scalar too, for the call.
; @main compares a digest of many runs with what unoptimised code gives.
; opt: --passes slp,simplify

target triple = "x86_64-pc-linux-gnu"

define void @in_place(ptr %a, i32 %k) {
entry:
  %0 = load i32, ptr %a, align 4
  %add = add nsw i32 %0, %k
  store i32 %add, ptr %a, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx2, align 4
  %add3 = add nsw i32 %k, %1
  store i32 %add3, ptr %arrayidx2, align 4
  %arrayidx5 = getelementptr inbounds i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx5, align 4
  %add6 = add nsw i32 %2, %k
  store i32 %add6, ptr %arrayidx5, align 4
  %arrayidx8 = getelementptr inbounds i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx8, align 4
  %add9 = add nsw i32 %3, %k
  store i32 %add9, ptr %arrayidx8, align 4
  ret void
}

define void @butterflies(ptr noalias %a, ptr %b) {
entry:
  %0 = load i32, ptr %b, align 4
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 20
  %1 = load i32, ptr %arrayidx1, align 4
  %add = add nsw i32 %0, %1
  store i32 %add, ptr %a, align 4
  %arrayidx3 = getelementptr inbounds i8, ptr %b, i64 4
  %2 = load i32, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds i8, ptr %b, i64 16
  %3 = load i32, ptr %arrayidx4, align 4
  %sub = sub nsw i32 %2, %3
  %arrayidx5 = getelementptr inbounds i8, ptr %a, i64 4
  store i32 %sub, ptr %arrayidx5, align 4
  %arrayidx6 = getelementptr inbounds i8, ptr %b, i64 8
  %4 = load i32, ptr %arrayidx6, align 4
  %arrayidx7 = getelementptr inbounds i8, ptr %b, i64 28
  %5 = load i32, ptr %arrayidx7, align 4
  %add8 = add nsw i32 %4, %5
  %arrayidx9 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %add8, ptr %arrayidx9, align 4
  %arrayidx10 = getelementptr inbounds i8, ptr %b, i64 12
  %6 = load i32, ptr %arrayidx10, align 4
  %arrayidx11 = getelementptr inbounds i8, ptr %b, i64 24
  %7 = load i32, ptr %arrayidx11, align 4
  %sub12 = sub nsw i32 %6, %7
  %arrayidx13 = getelementptr inbounds i8, ptr %a, i64 12
  store i32 %sub12, ptr %arrayidx13, align 4
  ret void
}

define void @may_overlap(ptr %a, ptr %b) {
entry:
  %0 = load i32, ptr %b, align 4
  %add = add nsw i32 %0, 1
  store i32 %add, ptr %a, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 4
  %1 = load i32, ptr %arrayidx2, align 4
  %add3 = add nsw i32 %1, 1
  %arrayidx4 = getelementptr inbounds i8, ptr %a, i64 4
  store i32 %add3, ptr %arrayidx4, align 4
  %arrayidx5 = getelementptr inbounds i8, ptr %b, i64 8
  %2 = load i32, ptr %arrayidx5, align 4
  %add6 = add nsw i32 %2, 1
  %arrayidx7 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %add6, ptr %arrayidx7, align 4
  %arrayidx8 = getelementptr inbounds i8, ptr %b, i64 12
  %3 = load i32, ptr %arrayidx8, align 4
  %add9 = add nsw i32 %3, 1
  %arrayidx10 = getelementptr inbounds i8, ptr %a, i64 12
  store i32 %add9, ptr %arrayidx10, align 4
  ret void
}

define i32 @sum(ptr %a, i32 %k) {
entry:
  %0 = load i32, ptr %a, align 4
  %add = add nsw i32 %k, %0
  %arrayidx1 = getelementptr inbounds i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx1, align 4
  %add2 = add nsw i32 %add, %1
  %arrayidx3 = getelementptr inbounds i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx3, align 4
  %add4 = add nsw i32 %add2, %2
  %arrayidx5 = getelementptr inbounds i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx5, align 4
  %add6 = add nsw i32 %add4, %3
  %arrayidx7 = getelementptr inbounds i8, ptr %a, i64 16
  %4 = load i32, ptr %arrayidx7, align 4
  %add8 = add nsw i32 %add6, %4
  %arrayidx9 = getelementptr inbounds i8, ptr %a, i64 20
  %5 = load i32, ptr %arrayidx9, align 4
  %add10 = add nsw i32 %add8, %5
  %arrayidx11 = getelementptr inbounds i8, ptr %a, i64 24
  %6 = load i32, ptr %arrayidx11, align 4
  %add12 = add nsw i32 %add10, %6
  %arrayidx13 = getelementptr inbounds i8, ptr %a, i64 28
  %7 = load i32, ptr %arrayidx13, align 4
  %add14 = add nsw i32 %add12, %7
  ret i32 %add14
}

define void @totals(ptr noalias %to, ptr %a, i64 %n) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %0 ]
  %w = phi i32 [ %add, %for.body ], [ 0, %0 ]
  %x = phi i32 [ %add4, %for.body ], [ 0, %0 ]
  %y = phi i32 [ %add8, %for.body ], [ 0, %0 ]
  %z = phi i32 [ %add12, %for.body ], [ 0, %0 ]
  %mul = shl nsw i64 %i, 2
  %arrayidx = getelementptr i32, ptr %a, i64 %mul
  %1 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %w, %1
  %arrayidx3 = getelementptr i8, ptr %arrayidx, i64 4
  %2 = load i32, ptr %arrayidx3, align 4
  %add4 = add nsw i32 %x, %2
  %arrayidx7 = getelementptr i8, ptr %arrayidx, i64 8
  %3 = load i32, ptr %arrayidx7, align 4
  %add8 = add nsw i32 %y, %3
  %arrayidx11 = getelementptr i8, ptr %arrayidx, i64 12
  %4 = load i32, ptr %arrayidx11, align 4
  %add12 = add nsw i32 %z, %4
  %inc = add nsw i64 %i, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end, !llvm.loop !1

for.end:
  %w.1 = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %x.1 = phi i32 [ %add4, %for.body ], [ 0, %entry ]
  %y.1 = phi i32 [ %add8, %for.body ], [ 0, %entry ]
  %z.1 = phi i32 [ %add12, %for.body ], [ 0, %entry ]
  store i32 %w.1, ptr %to, align 4
  %arrayidx14 = getelementptr inbounds i8, ptr %to, i64 4
  store i32 %x.1, ptr %arrayidx14, align 4
  %arrayidx15 = getelementptr inbounds i8, ptr %to, i64 8
  store i32 %y.1, ptr %arrayidx15, align 4
  %arrayidx16 = getelementptr inbounds i8, ptr %to, i64 12
  store i32 %z.1, ptr %arrayidx16, align 4
  ret void
}

define i32 @twice(i32 %x) noinline memory(none) nounwind willreturn {
entry:
  %mul = shl nsw i32 %x, 1
  ret i32 %mul
}

define i32 @needed_early(ptr noalias %a, ptr %b) {
entry:
  %0 = load i32, ptr %b, align 4
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 16
  %1 = load i32, ptr %arrayidx1, align 4
  %xor = xor i32 %0, %1
  %call = call i32 @twice(i32 %xor) memory(none) nounwind willreturn
  store i32 %xor, ptr %a, align 4
  %arrayidx3 = getelementptr inbounds i8, ptr %b, i64 4
  %2 = load i32, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds i8, ptr %b, i64 20
  %3 = load i32, ptr %arrayidx4, align 4
  %xor5 = xor i32 %2, %3
  %arrayidx6 = getelementptr inbounds i8, ptr %a, i64 4
  store i32 %xor5, ptr %arrayidx6, align 4
  %arrayidx7 = getelementptr inbounds i8, ptr %b, i64 8
  %4 = load i32, ptr %arrayidx7, align 4
  %arrayidx8 = getelementptr inbounds i8, ptr %b, i64 24
  %5 = load i32, ptr %arrayidx8, align 4
  %xor9 = xor i32 %4, %5
  %arrayidx10 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %xor9, ptr %arrayidx10, align 4
  %arrayidx11 = getelementptr inbounds i8, ptr %b, i64 12
  %6 = load i32, ptr %arrayidx11, align 4
  %arrayidx12 = getelementptr inbounds i8, ptr %b, i64 28
  %7 = load i32, ptr %arrayidx12, align 4
  %xor13 = xor i32 %6, %7
  %arrayidx14 = getelementptr inbounds i8, ptr %a, i64 12
  store i32 %xor13, ptr %arrayidx14, align 4
  ret i32 %call
}

define i32 @main() {
entry:
  %a = alloca [256 x i8], align 16
  %b = alloca [256 x i8], align 16
  br label %for.body

for.body:
  %run = phi i64 [ %inc48, %for.end46 ], [ 0, %entry ]
  %s = phi i64 [ %add43, %for.end46 ], [ 0, %entry ]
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
  br i1 %cmp2, label %for.body3, label %for.end, !llvm.loop !2

for.end:
  %add.ptr = getelementptr inbounds i32, ptr %a, i64 %div
  %conv = trunc i64 %rem to i32
  call void @in_place(ptr %add.ptr, i32 %conv)
  %add.ptr7 = getelementptr inbounds i8, ptr %a, i64 80
  %add.ptr9 = getelementptr inbounds i32, ptr %b, i64 %div
  call void @butterflies(ptr %add.ptr7, ptr %add.ptr9)
  %add.ptr11 = getelementptr inbounds i32, ptr %b, i64 %rem
  %add.ptr13 = getelementptr inbounds i8, ptr %b, i64 4
  call void @may_overlap(ptr %add.ptr11, ptr %add.ptr13)
  %call = call i32 @sum(ptr %add.ptr, i32 %conv)
  %conv17 = sext i32 %call to i64
  %add18 = add i64 %s, %conv17
  %add.ptr20 = getelementptr inbounds i8, ptr %a, i64 120
  call void @totals(ptr %add.ptr20, ptr %b, i64 %div)
  %add.ptr23 = getelementptr inbounds i8, ptr %a, i64 160
  %call26 = call i32 @needed_early(ptr %add.ptr23, ptr %add.ptr9)
  %conv27 = sext i32 %call26 to i64
  %add28 = add i64 %add18, %conv27
  br label %for.body33

for.body33:
  %s.1 = phi i64 [ %add43, %for.body33 ], [ %add28, %for.end ]
  %i29 = phi i64 [ %inc45, %for.body33 ], [ 0, %for.end ]
  %mul34 = mul i64 %s.1, 31
  %arrayidx36 = getelementptr inbounds i32, ptr %a, i64 %i29
  %0 = load i32, ptr %arrayidx36, align 4
  %conv37 = sext i32 %0 to i64
  %add38 = add i64 %mul34, %conv37
  %arrayidx40 = getelementptr inbounds i32, ptr %b, i64 %i29
  %1 = load i32, ptr %arrayidx40, align 4
  %mul41 = mul nsw i32 %1, 7
  %conv42 = sext i32 %mul41 to i64
  %add43 = add i64 %add38, %conv42
  %inc45 = add nsw i64 %i29, 1
  %cmp31 = icmp slt i64 %inc45, 64
  br i1 %cmp31, label %for.body33, label %for.end46, !llvm.loop !2

for.end46:
  %inc48 = add nsw i64 %run, 1
  %cmp = icmp slt i64 %inc48, 48
  br i1 %cmp, label %for.body, label %for.end49, !llvm.loop !2

for.end49:
  %cmp50 = icmp ne i64 %add43, -3379056498640813399
  %conv51 = zext i1 %cmp50 to i32
  ret i32 %conv51
}

!0 = !{!"llvm.loop.mustprogress"}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
