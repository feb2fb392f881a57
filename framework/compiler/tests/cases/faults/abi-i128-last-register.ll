; An __int128 that does not fit the remaining registers goes whole to a 16-byte aligned stack slot, and the next integer still takes the last register.
; From abi-i128-last-register.c, by clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm.
source_filename = "abi-i128-last-register.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.__va_list_tag = type { i32, i32, ptr, ptr }

@seed = internal global i64 3, align 8

define dso_local i32 @variadic(i64 noundef %0, i64 noundef %1, i64 noundef %2, i64 noundef %3, i64 noundef %4, ...) #0 {
  %6 = alloca i32, align 4
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i64, align 8
  %11 = alloca i64, align 8
  %12 = alloca [1 x %struct.__va_list_tag], align 16
  %13 = alloca i128, align 16
  %14 = alloca i128, align 16
  %15 = alloca i64, align 8
  %16 = alloca i64, align 8
  %17 = alloca i128, align 16
  %18 = alloca i128, align 16
  %19 = alloca i32, align 4
  store i64 %0, ptr %7, align 8, !tbaa !8
  store i64 %1, ptr %8, align 8, !tbaa !8
  store i64 %2, ptr %9, align 8, !tbaa !8
  store i64 %3, ptr %10, align 8, !tbaa !8
  store i64 %4, ptr %11, align 8, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %12) #6
  %20 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  call void @llvm.va_start.p0(ptr %20)
  call void @llvm.lifetime.start.p0(ptr %13) #6
  %21 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  %22 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %21, i32 0, i32 0
  %23 = load i32, ptr %22, align 16
  %24 = icmp ule i32 %23, 32
  br i1 %24, label %25, label %30

25:                                               ; preds = %5
  %26 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %21, i32 0, i32 3
  %27 = load ptr, ptr %26, align 16
  %28 = getelementptr i8, ptr %27, i32 %23
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %14, ptr align 8 %28, i64 16, i1 false)
  %29 = add i32 %23, 16
  store i32 %29, ptr %22, align 16
  br label %36

30:                                               ; preds = %5
  %31 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %21, i32 0, i32 2
  %32 = load ptr, ptr %31, align 8
  %33 = getelementptr inbounds i8, ptr %32, i32 15
  %34 = call ptr @llvm.ptrmask.p0.i64(ptr %33, i64 -16)
  %35 = getelementptr i8, ptr %34, i32 16
  store ptr %35, ptr %31, align 8
  br label %36

36:                                               ; preds = %30, %25
  %37 = phi ptr [ %14, %25 ], [ %34, %30 ]
  %38 = load i128, ptr %37, align 16, !tbaa !10
  store i128 %38, ptr %13, align 16, !tbaa !10
  call void @llvm.lifetime.start.p0(ptr %15) #6
  %39 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  %40 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %39, i32 0, i32 0
  %41 = load i32, ptr %40, align 16
  %42 = icmp ule i32 %41, 40
  br i1 %42, label %43, label %48

43:                                               ; preds = %36
  %44 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %39, i32 0, i32 3
  %45 = load ptr, ptr %44, align 16
  %46 = getelementptr i8, ptr %45, i32 %41
  %47 = add i32 %41, 8
  store i32 %47, ptr %40, align 16
  br label %52

48:                                               ; preds = %36
  %49 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %39, i32 0, i32 2
  %50 = load ptr, ptr %49, align 8
  %51 = getelementptr i8, ptr %50, i32 8
  store ptr %51, ptr %49, align 8
  br label %52

52:                                               ; preds = %48, %43
  %53 = phi ptr [ %46, %43 ], [ %50, %48 ]
  %54 = load i64, ptr %53, align 8, !tbaa !8
  store i64 %54, ptr %15, align 8, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %16) #6
  %55 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  %56 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %55, i32 0, i32 0
  %57 = load i32, ptr %56, align 16
  %58 = icmp ule i32 %57, 40
  br i1 %58, label %59, label %64

59:                                               ; preds = %52
  %60 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %55, i32 0, i32 3
  %61 = load ptr, ptr %60, align 16
  %62 = getelementptr i8, ptr %61, i32 %57
  %63 = add i32 %57, 8
  store i32 %63, ptr %56, align 16
  br label %68

64:                                               ; preds = %52
  %65 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %55, i32 0, i32 2
  %66 = load ptr, ptr %65, align 8
  %67 = getelementptr i8, ptr %66, i32 8
  store ptr %67, ptr %65, align 8
  br label %68

68:                                               ; preds = %64, %59
  %69 = phi ptr [ %62, %59 ], [ %66, %64 ]
  %70 = load i64, ptr %69, align 8, !tbaa !8
  store i64 %70, ptr %16, align 8, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %17) #6
  %71 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  %72 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %71, i32 0, i32 0
  %73 = load i32, ptr %72, align 16
  %74 = icmp ule i32 %73, 32
  br i1 %74, label %75, label %80

75:                                               ; preds = %68
  %76 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %71, i32 0, i32 3
  %77 = load ptr, ptr %76, align 16
  %78 = getelementptr i8, ptr %77, i32 %73
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %18, ptr align 8 %78, i64 16, i1 false)
  %79 = add i32 %73, 16
  store i32 %79, ptr %72, align 16
  br label %86

80:                                               ; preds = %68
  %81 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %71, i32 0, i32 2
  %82 = load ptr, ptr %81, align 8
  %83 = getelementptr inbounds i8, ptr %82, i32 15
  %84 = call ptr @llvm.ptrmask.p0.i64(ptr %83, i64 -16)
  %85 = getelementptr i8, ptr %84, i32 16
  store ptr %85, ptr %81, align 8
  br label %86

86:                                               ; preds = %80, %75
  %87 = phi ptr [ %18, %75 ], [ %84, %80 ]
  %88 = load i128, ptr %87, align 16, !tbaa !10
  store i128 %88, ptr %17, align 16, !tbaa !10
  %89 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %12, i64 0, i64 0
  call void @llvm.va_end.p0(ptr %89)
  %90 = load i64, ptr %7, align 8, !tbaa !8
  %91 = load i64, ptr %8, align 8, !tbaa !8
  %92 = add nsw i64 %90, %91
  %93 = load i64, ptr %9, align 8, !tbaa !8
  %94 = add nsw i64 %92, %93
  %95 = load i64, ptr %10, align 8, !tbaa !8
  %96 = add nsw i64 %94, %95
  %97 = load i64, ptr %11, align 8, !tbaa !8
  %98 = add nsw i64 %96, %97
  %99 = icmp ne i64 %98, 25
  br i1 %99, label %100, label %101

100:                                              ; preds = %86
  store i32 1, ptr %6, align 4
  store i32 1, ptr %19, align 4
  br label %120

101:                                              ; preds = %86
  %102 = load i128, ptr %13, align 16, !tbaa !10
  %103 = call i128 @make(i64 noundef 30, i64 noundef 31)
  %104 = icmp ne i128 %102, %103
  br i1 %104, label %105, label %106

105:                                              ; preds = %101
  store i32 2, ptr %6, align 4
  store i32 1, ptr %19, align 4
  br label %120

106:                                              ; preds = %101
  %107 = load i64, ptr %15, align 8, !tbaa !8
  %108 = icmp ne i64 %107, 60
  br i1 %108, label %109, label %110

109:                                              ; preds = %106
  store i32 3, ptr %6, align 4
  store i32 1, ptr %19, align 4
  br label %120

110:                                              ; preds = %106
  %111 = load i64, ptr %16, align 8, !tbaa !8
  %112 = icmp ne i64 %111, 90
  br i1 %112, label %113, label %114

113:                                              ; preds = %110
  store i32 4, ptr %6, align 4
  store i32 1, ptr %19, align 4
  br label %120

114:                                              ; preds = %110
  %115 = load i128, ptr %17, align 16, !tbaa !10
  %116 = call i128 @make(i64 noundef 120, i64 noundef 121)
  %117 = icmp eq i128 %115, %116
  %118 = zext i1 %117 to i64
  %119 = select i1 %117, i32 0, i32 5
  store i32 %119, ptr %6, align 4
  store i32 1, ptr %19, align 4
  br label %120

120:                                              ; preds = %114, %113, %109, %105, %100
  call void @llvm.lifetime.end.p0(ptr %17) #6
  call void @llvm.lifetime.end.p0(ptr %16) #6
  call void @llvm.lifetime.end.p0(ptr %15) #6
  call void @llvm.lifetime.end.p0(ptr %13) #6
  call void @llvm.lifetime.end.p0(ptr %12) #6
  %121 = load i32, ptr %6, align 4
  ret i32 %121
}

declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare void @llvm.va_start.p0(ptr) #2

declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #3

declare ptr @llvm.ptrmask.p0.i64(ptr, i64) #4

declare void @llvm.va_end.p0(ptr) #2

define internal i128 @make(i64 noundef %0, i64 noundef %1) #5 {
  %3 = alloca i64, align 8
  %4 = alloca i64, align 8
  store i64 %0, ptr %3, align 8, !tbaa !8
  store i64 %1, ptr %4, align 8, !tbaa !8
  %5 = load i64, ptr %3, align 8, !tbaa !8
  %6 = sext i64 %5 to i128
  %7 = shl i128 %6, 64
  %8 = load i64, ptr %4, align 8, !tbaa !8
  %9 = zext i64 %8 to i128
  %10 = or i128 %7, %9
  ret i128 %10
}

declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

define dso_local i32 @fixed(i64 noundef %0, i64 noundef %1, i64 noundef %2, i64 noundef %3, i64 noundef %4, i128 noundef %5, i64 noundef %6, i64 noundef %7, i128 noundef %8) #0 {
  %10 = alloca i64, align 8
  %11 = alloca i64, align 8
  %12 = alloca i64, align 8
  %13 = alloca i64, align 8
  %14 = alloca i64, align 8
  %15 = alloca i128, align 16
  %16 = alloca i64, align 8
  %17 = alloca i64, align 8
  %18 = alloca i128, align 16
  store i64 %0, ptr %10, align 8, !tbaa !8
  store i64 %1, ptr %11, align 8, !tbaa !8
  store i64 %2, ptr %12, align 8, !tbaa !8
  store i64 %3, ptr %13, align 8, !tbaa !8
  store i64 %4, ptr %14, align 8, !tbaa !8
  store i128 %5, ptr %15, align 16, !tbaa !10
  store i64 %6, ptr %16, align 8, !tbaa !8
  store i64 %7, ptr %17, align 8, !tbaa !8
  store i128 %8, ptr %18, align 16, !tbaa !10
  %19 = load i64, ptr %10, align 8, !tbaa !8
  %20 = load i64, ptr %11, align 8, !tbaa !8
  %21 = load i64, ptr %12, align 8, !tbaa !8
  %22 = load i64, ptr %13, align 8, !tbaa !8
  %23 = load i64, ptr %14, align 8, !tbaa !8
  %24 = load i128, ptr %15, align 16, !tbaa !10
  %25 = load i64, ptr %16, align 8, !tbaa !8
  %26 = load i64, ptr %17, align 8, !tbaa !8
  %27 = load i128, ptr %18, align 16, !tbaa !10
  %28 = call i32 (i64, i64, i64, i64, i64, ...) @variadic(i64 noundef %19, i64 noundef %20, i64 noundef %21, i64 noundef %22, i64 noundef %23, i128 noundef %24, i64 noundef %25, i64 noundef %26, i128 noundef %27)
  ret i32 %28
}

define dso_local i32 @main() #5 {
  %1 = alloca i32, align 4
  %2 = alloca i64, align 8
  %3 = alloca i128, align 16
  %4 = alloca i128, align 16
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store i32 0, ptr %1, align 4
  call void @llvm.lifetime.start.p0(ptr %2) #6
  %7 = load volatile i64, ptr @seed, align 8, !tbaa !8
  store i64 %7, ptr %2, align 8, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %3) #6
  %8 = load i64, ptr %2, align 8, !tbaa !8
  %9 = mul nsw i64 10, %8
  %10 = load i64, ptr %2, align 8, !tbaa !8
  %11 = mul nsw i64 10, %10
  %12 = add nsw i64 %11, 1
  %13 = call i128 @make(i64 noundef %9, i64 noundef %12)
  store i128 %13, ptr %3, align 16, !tbaa !10
  call void @llvm.lifetime.start.p0(ptr %4) #6
  %14 = load i64, ptr %2, align 8, !tbaa !8
  %15 = mul nsw i64 40, %14
  %16 = load i64, ptr %2, align 8, !tbaa !8
  %17 = mul nsw i64 40, %16
  %18 = add nsw i64 %17, 1
  %19 = call i128 @make(i64 noundef %15, i64 noundef %18)
  store i128 %19, ptr %4, align 16, !tbaa !10
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %20 = load i64, ptr %2, align 8, !tbaa !8
  %21 = load i64, ptr %2, align 8, !tbaa !8
  %22 = add nsw i64 %21, 1
  %23 = load i64, ptr %2, align 8, !tbaa !8
  %24 = add nsw i64 %23, 2
  %25 = load i64, ptr %2, align 8, !tbaa !8
  %26 = add nsw i64 %25, 3
  %27 = load i64, ptr %2, align 8, !tbaa !8
  %28 = add nsw i64 %27, 4
  %29 = load i128, ptr %3, align 16, !tbaa !10
  %30 = load i64, ptr %2, align 8, !tbaa !8
  %31 = mul nsw i64 20, %30
  %32 = load i64, ptr %2, align 8, !tbaa !8
  %33 = mul nsw i64 30, %32
  %34 = load i128, ptr %4, align 16, !tbaa !10
  %35 = call i32 (i64, i64, i64, i64, i64, ...) @variadic(i64 noundef %20, i64 noundef %22, i64 noundef %24, i64 noundef %26, i64 noundef %28, i128 noundef %29, i64 noundef %31, i64 noundef %33, i128 noundef %34)
  store i32 %35, ptr %5, align 4, !tbaa !4
  %36 = load i32, ptr %5, align 4, !tbaa !4
  %37 = icmp ne i32 %36, 0
  br i1 %37, label %38, label %40

38:                                               ; preds = %0
  %39 = load i32, ptr %5, align 4, !tbaa !4
  store i32 %39, ptr %1, align 4
  store i32 1, ptr %6, align 4
  br label %65

40:                                               ; preds = %0
  %41 = load i64, ptr %2, align 8, !tbaa !8
  %42 = load i64, ptr %2, align 8, !tbaa !8
  %43 = add nsw i64 %42, 1
  %44 = load i64, ptr %2, align 8, !tbaa !8
  %45 = add nsw i64 %44, 2
  %46 = load i64, ptr %2, align 8, !tbaa !8
  %47 = add nsw i64 %46, 3
  %48 = load i64, ptr %2, align 8, !tbaa !8
  %49 = add nsw i64 %48, 4
  %50 = load i128, ptr %3, align 16, !tbaa !10
  %51 = load i64, ptr %2, align 8, !tbaa !8
  %52 = mul nsw i64 20, %51
  %53 = load i64, ptr %2, align 8, !tbaa !8
  %54 = mul nsw i64 30, %53
  %55 = load i128, ptr %4, align 16, !tbaa !10
  %56 = call i32 @fixed(i64 noundef %41, i64 noundef %43, i64 noundef %45, i64 noundef %47, i64 noundef %49, i128 noundef %50, i64 noundef %52, i64 noundef %54, i128 noundef %55)
  store i32 %56, ptr %5, align 4, !tbaa !4
  %57 = load i32, ptr %5, align 4, !tbaa !4
  %58 = icmp ne i32 %57, 0
  br i1 %58, label %59, label %62

59:                                               ; preds = %40
  %60 = load i32, ptr %5, align 4, !tbaa !4
  %61 = add nsw i32 10, %60
  br label %63

62:                                               ; preds = %40
  br label %63

63:                                               ; preds = %62, %59
  %64 = phi i32 [ %61, %59 ], [ 0, %62 ]
  store i32 %64, ptr %1, align 4
  store i32 1, ptr %6, align 4
  br label %65

65:                                               ; preds = %63, %38
  call void @llvm.lifetime.end.p0(ptr %5) #6
  call void @llvm.lifetime.end.p0(ptr %4) #6
  call void @llvm.lifetime.end.p0(ptr %3) #6
  call void @llvm.lifetime.end.p0(ptr %2) #6
  %66 = load i32, ptr %1, align 4
  ret i32 %66
}

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn }
attributes #3 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nounwind }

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
!9 = !{!"long", !6, i64 0}
!10 = !{!11, !11, i64 0}
!11 = !{!"__int128", !6, i64 0}
