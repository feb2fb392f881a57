; ModuleID = 'queens.c'
source_filename = "queens.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [23 x i8] c"usage: queens [1..20]\0A\00", align 1
@stderr = external global ptr, align 8
@.str.1 = private unnamed_addr constant [26 x i8] c"%d queens: %ld solutions\0A\00", align 1

; Function Attrs: nounwind uwtable
define dso_local i32 @main(i32 noundef %argc, ptr noundef %argv) #0 {
entry:
  %retval = alloca i32, align 4
  %argc.addr = alloca i32, align 4
  %argv.addr = alloca ptr, align 8
  %size = alloca i32, align 4
  %cleanup.dest.slot = alloca i32, align 4
  store i32 0, ptr %retval, align 4
  store i32 %argc, ptr %argc.addr, align 4, !tbaa !4
  store ptr %argv, ptr %argv.addr, align 8, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %size) #5
  %0 = load i32, ptr %argc.addr, align 4, !tbaa !4
  %cmp = icmp sgt i32 %0, 1
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:                                        ; preds = %entry
  %1 = load ptr, ptr %argv.addr, align 8, !tbaa !8
  %arrayidx = getelementptr inbounds ptr, ptr %1, i64 1
  %2 = load ptr, ptr %arrayidx, align 8, !tbaa !12
  %call = call i32 @atoi(ptr noundef %2) #6
  br label %cond.end

cond.false:                                       ; preds = %entry
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %call, %cond.true ], [ 12, %cond.false ]
  store i32 %cond, ptr %size, align 4, !tbaa !4
  %3 = load i32, ptr %size, align 4, !tbaa !4
  %cmp1 = icmp slt i32 %3, 1
  br i1 %cmp1, label %if.then, label %lor.lhs.false

lor.lhs.false:                                    ; preds = %cond.end
  %4 = load i32, ptr %size, align 4, !tbaa !4
  %cmp2 = icmp sgt i32 %4, 20
  br i1 %cmp2, label %if.then, label %if.end

if.then:                                          ; preds = %lor.lhs.false, %cond.end
  %5 = load ptr, ptr @stderr, align 8, !tbaa !14
  %call3 = call i32 @fputs(ptr noundef @.str, ptr noundef %5)
  store i32 2, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup

if.end:                                           ; preds = %lor.lhs.false
  %6 = load i32, ptr %size, align 4, !tbaa !4
  %7 = load i32, ptr %size, align 4, !tbaa !4
  %shl = shl i32 1, %7
  %sub = sub i32 %shl, 1
  %call4 = call i64 @solutions(i32 noundef %sub, i32 noundef 0, i32 noundef 0, i32 noundef 0)
  %call5 = call i32 (ptr, ...) @printf(ptr noundef @.str.1, i32 noundef %6, i64 noundef %call4)
  store i32 0, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup

cleanup:                                          ; preds = %if.end, %if.then
  call void @llvm.lifetime.end.p0(ptr %size) #5
  %8 = load i32, ptr %retval, align 4
  ret i32 %8
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: inlinehint nounwind willreturn memory(read) uwtable
define available_externally i32 @atoi(ptr noundef nonnull %__nptr) #2 {
entry:
  %__nptr.addr = alloca ptr, align 8
  store ptr %__nptr, ptr %__nptr.addr, align 8, !tbaa !12
  %0 = load ptr, ptr %__nptr.addr, align 8, !tbaa !12
  %call = call i64 @strtol(ptr noundef %0, ptr noundef null, i32 noundef 10) #5
  %conv = trunc i64 %call to i32
  ret i32 %conv
}

declare i32 @fputs(ptr noundef, ptr noundef) #3

declare i32 @printf(ptr noundef, ...) #3

; Function Attrs: nounwind uwtable
define internal i64 @solutions(i32 noundef %row, i32 noundef %columns, i32 noundef %left, i32 noundef %right) #0 {
entry:
  %retval = alloca i64, align 8
  %row.addr = alloca i32, align 4
  %columns.addr = alloca i32, align 4
  %left.addr = alloca i32, align 4
  %right.addr = alloca i32, align 4
  %count = alloca i64, align 8
  %open = alloca i32, align 4
  %queen = alloca i32, align 4
  store i32 %row, ptr %row.addr, align 4, !tbaa !4
  store i32 %columns, ptr %columns.addr, align 4, !tbaa !4
  store i32 %left, ptr %left.addr, align 4, !tbaa !4
  store i32 %right, ptr %right.addr, align 4, !tbaa !4
  %0 = load i32, ptr %columns.addr, align 4, !tbaa !4
  %1 = load i32, ptr %row.addr, align 4, !tbaa !4
  %cmp = icmp eq i32 %0, %1
  br i1 %cmp, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  store i64 1, ptr %retval, align 8
  br label %return

if.end:                                           ; preds = %entry
  call void @llvm.lifetime.start.p0(ptr %count) #5
  store i64 0, ptr %count, align 8, !tbaa !16
  call void @llvm.lifetime.start.p0(ptr %open) #5
  %2 = load i32, ptr %row.addr, align 4, !tbaa !4
  %3 = load i32, ptr %columns.addr, align 4, !tbaa !4
  %4 = load i32, ptr %left.addr, align 4, !tbaa !4
  %or = or i32 %3, %4
  %5 = load i32, ptr %right.addr, align 4, !tbaa !4
  %or1 = or i32 %or, %5
  %not = xor i32 %or1, -1
  %and = and i32 %2, %not
  store i32 %and, ptr %open, align 4, !tbaa !4
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %if.end
  %6 = load i32, ptr %open, align 4, !tbaa !4
  %tobool = icmp ne i32 %6, 0
  br i1 %tobool, label %for.body, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %for.cond
  call void @llvm.lifetime.end.p0(ptr %open) #5
  br label %for.end

for.body:                                         ; preds = %for.cond
  call void @llvm.lifetime.start.p0(ptr %queen) #5
  %7 = load i32, ptr %open, align 4, !tbaa !4
  %8 = load i32, ptr %open, align 4, !tbaa !4
  %sub = sub i32 0, %8
  %and2 = and i32 %7, %sub
  store i32 %and2, ptr %queen, align 4, !tbaa !4
  %9 = load i32, ptr %row.addr, align 4, !tbaa !4
  %10 = load i32, ptr %columns.addr, align 4, !tbaa !4
  %11 = load i32, ptr %queen, align 4, !tbaa !4
  %or3 = or i32 %10, %11
  %12 = load i32, ptr %left.addr, align 4, !tbaa !4
  %13 = load i32, ptr %queen, align 4, !tbaa !4
  %or4 = or i32 %12, %13
  %shl = shl i32 %or4, 1
  %14 = load i32, ptr %right.addr, align 4, !tbaa !4
  %15 = load i32, ptr %queen, align 4, !tbaa !4
  %or5 = or i32 %14, %15
  %shr = lshr i32 %or5, 1
  %call = call i64 @solutions(i32 noundef %9, i32 noundef %or3, i32 noundef %shl, i32 noundef %shr)
  %16 = load i64, ptr %count, align 8, !tbaa !16
  %add = add nsw i64 %16, %call
  store i64 %add, ptr %count, align 8, !tbaa !16
  call void @llvm.lifetime.end.p0(ptr %queen) #5
  br label %for.inc

for.inc:                                          ; preds = %for.body
  %17 = load i32, ptr %open, align 4, !tbaa !4
  %sub6 = sub i32 %17, 1
  %18 = load i32, ptr %open, align 4, !tbaa !4
  %and7 = and i32 %18, %sub6
  store i32 %and7, ptr %open, align 4, !tbaa !4
  br label %for.cond, !llvm.loop !18

for.end:                                          ; preds = %for.cond.cleanup
  %19 = load i64, ptr %count, align 8, !tbaa !16
  store i64 %19, ptr %retval, align 8
  call void @llvm.lifetime.end.p0(ptr %count) #5
  br label %return

return:                                           ; preds = %for.end, %if.then
  %20 = load i64, ptr %retval, align 8
  ret i64 %20
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nounwind
declare i64 @strtol(ptr noundef, ptr noundef, i32 noundef) #4

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { inlinehint nounwind willreturn memory(read) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nounwind }
attributes #6 = { nounwind willreturn memory(read) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"p2 omnipotent char", !10, i64 0}
!10 = !{!"any p2 pointer", !11, i64 0}
!11 = !{!"any pointer", !6, i64 0}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 omnipotent char", !11, i64 0}
!14 = !{!15, !15, i64 0}
!15 = !{!"p1 _ZTS8_IO_FILE", !11, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"long", !6, i64 0}
!18 = distinct !{!18, !19}
!19 = !{!"llvm.loop.mustprogress"}
