; Structs with one integer and one floating eightbyte must reach a variadic callee intact, in registers and after the registers run out.
; From abi-vararg-mixed-structs.c, by clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm.
source_filename = "abi-vararg-mixed-structs.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.__va_list_tag = type { i32, i32, ptr, ptr }
%struct.reading = type { i64, double }
%struct.pixel = type { float, float, i32 }

@base = internal global i64 100, align 8
@unit = internal global double 2.500000e-01, align 8

define dso_local i32 @first_wrong(i32 noundef %0, ...) #0 {
  %2 = alloca i32, align 4
  %3 = alloca [1 x %struct.__va_list_tag], align 16
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca %struct.reading, align 8
  %7 = alloca %struct.reading, align 8
  %8 = alloca %struct.pixel, align 4
  %9 = alloca %struct.pixel, align 4
  store i32 %0, ptr %2, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %3) #5
  call void @llvm.lifetime.start.p0(ptr %4) #5
  store i32 0, ptr %4, align 4, !tbaa !4
  %10 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  call void @llvm.va_start.p0(ptr %10)
  call void @llvm.lifetime.start.p0(ptr %5) #5
  store i32 1, ptr %5, align 4, !tbaa !4
  br label %11

11:                                               ; preds = %114, %1
  %12 = load i32, ptr %5, align 4, !tbaa !4
  %13 = load i32, ptr %2, align 4, !tbaa !4
  %14 = icmp sle i32 %12, %13
  br i1 %14, label %16, label %15

15:                                               ; preds = %11
  call void @llvm.lifetime.end.p0(ptr %5) #5
  br label %117

16:                                               ; preds = %11
  call void @llvm.lifetime.start.p0(ptr %6) #5
  %17 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  %18 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %17, i32 0, i32 0
  %19 = load i32, ptr %18, align 16
  %20 = icmp ule i32 %19, 40
  %21 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %17, i32 0, i32 1
  %22 = load i32, ptr %21, align 4
  %23 = icmp ule i32 %22, 160
  %24 = and i1 %20, %23
  br i1 %24, label %25, label %36

25:                                               ; preds = %16
  %26 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %17, i32 0, i32 3
  %27 = load ptr, ptr %26, align 16
  %28 = getelementptr i8, ptr %27, i32 %19
  %29 = getelementptr i8, ptr %27, i32 %22
  %30 = load i64, ptr %28, align 8
  %31 = getelementptr inbounds nuw { i64, double }, ptr %7, i32 0, i32 0
  store i64 %30, ptr %31, align 8
  %32 = load double, ptr %29, align 8
  %33 = getelementptr inbounds nuw { i64, double }, ptr %7, i32 0, i32 1
  store double %32, ptr %33, align 8
  %34 = add i32 %19, 8
  store i32 %34, ptr %18, align 16
  %35 = add i32 %22, 16
  store i32 %35, ptr %21, align 4
  br label %40

36:                                               ; preds = %16
  %37 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %17, i32 0, i32 2
  %38 = load ptr, ptr %37, align 8
  %39 = getelementptr i8, ptr %38, i32 16
  store ptr %39, ptr %37, align 8
  br label %40

40:                                               ; preds = %36, %25
  %41 = phi ptr [ %7, %25 ], [ %38, %36 ]
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %6, ptr align 8 %41, i64 16, i1 false), !tbaa.struct !8
  call void @llvm.lifetime.start.p0(ptr %8) #5
  %42 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  %43 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %42, i32 0, i32 0
  %44 = load i32, ptr %43, align 16
  %45 = icmp ule i32 %44, 40
  %46 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %42, i32 0, i32 1
  %47 = load i32, ptr %46, align 4
  %48 = icmp ule i32 %47, 160
  %49 = and i1 %45, %48
  br i1 %49, label %50, label %61

50:                                               ; preds = %40
  %51 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %42, i32 0, i32 3
  %52 = load ptr, ptr %51, align 16
  %53 = getelementptr i8, ptr %52, i32 %44
  %54 = getelementptr i8, ptr %52, i32 %47
  %55 = load <2 x float>, ptr %54, align 8
  %56 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %9, i32 0, i32 0
  store <2 x float> %55, ptr %56, align 4
  %57 = load i32, ptr %53, align 4
  %58 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %9, i32 0, i32 1
  store i32 %57, ptr %58, align 4
  %59 = add i32 %44, 8
  store i32 %59, ptr %43, align 16
  %60 = add i32 %47, 16
  store i32 %60, ptr %46, align 4
  br label %65

61:                                               ; preds = %40
  %62 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %42, i32 0, i32 2
  %63 = load ptr, ptr %62, align 8
  %64 = getelementptr i8, ptr %63, i32 16
  store ptr %64, ptr %62, align 8
  br label %65

65:                                               ; preds = %61, %50
  %66 = phi ptr [ %9, %50 ], [ %63, %61 ]
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %8, ptr align 4 %66, i64 12, i1 false), !tbaa.struct !13
  %67 = load i32, ptr %4, align 4, !tbaa !4
  %68 = icmp ne i32 %67, 0
  br i1 %68, label %87, label %69

69:                                               ; preds = %65
  %70 = getelementptr inbounds nuw %struct.reading, ptr %6, i32 0, i32 0
  %71 = load i64, ptr %70, align 8, !tbaa !16
  %72 = load i32, ptr %5, align 4, !tbaa !4
  %73 = add nsw i32 100, %72
  %74 = sext i32 %73 to i64
  %75 = icmp ne i64 %71, %74
  br i1 %75, label %83, label %76

76:                                               ; preds = %69
  %77 = getelementptr inbounds nuw %struct.reading, ptr %6, i32 0, i32 1
  %78 = load double, ptr %77, align 8, !tbaa !18
  %79 = load i32, ptr %5, align 4, !tbaa !4
  %80 = sitofp i32 %79 to double
  %81 = fmul double 2.500000e-01, %80
  %82 = fcmp une double %78, %81
  br i1 %82, label %83, label %87

83:                                               ; preds = %76, %69
  %84 = load i32, ptr %5, align 4, !tbaa !4
  %85 = mul nsw i32 2, %84
  %86 = sub nsw i32 %85, 1
  store i32 %86, ptr %4, align 4, !tbaa !4
  br label %87

87:                                               ; preds = %83, %76, %65
  %88 = load i32, ptr %4, align 4, !tbaa !4
  %89 = icmp ne i32 %88, 0
  br i1 %89, label %113, label %90

90:                                               ; preds = %87
  %91 = getelementptr inbounds nuw %struct.pixel, ptr %8, i32 0, i32 0
  %92 = load float, ptr %91, align 4, !tbaa !19
  %93 = load i32, ptr %5, align 4, !tbaa !4
  %94 = sitofp i32 %93 to float
  %95 = fmul float 5.000000e-01, %94
  %96 = fcmp une float %92, %95
  br i1 %96, label %110, label %97

97:                                               ; preds = %90
  %98 = getelementptr inbounds nuw %struct.pixel, ptr %8, i32 0, i32 1
  %99 = load float, ptr %98, align 4, !tbaa !21
  %100 = load i32, ptr %5, align 4, !tbaa !4
  %101 = sitofp i32 %100 to float
  %102 = fmul float -2.500000e-01, %101
  %103 = fcmp une float %99, %102
  br i1 %103, label %110, label %104

104:                                              ; preds = %97
  %105 = getelementptr inbounds nuw %struct.pixel, ptr %8, i32 0, i32 2
  %106 = load i32, ptr %105, align 4, !tbaa !22
  %107 = load i32, ptr %5, align 4, !tbaa !4
  %108 = sub nsw i32 100, %107
  %109 = icmp ne i32 %106, %108
  br i1 %109, label %110, label %113

110:                                              ; preds = %104, %97, %90
  %111 = load i32, ptr %5, align 4, !tbaa !4
  %112 = mul nsw i32 2, %111
  store i32 %112, ptr %4, align 4, !tbaa !4
  br label %113

113:                                              ; preds = %110, %104, %87
  call void @llvm.lifetime.end.p0(ptr %8) #5
  call void @llvm.lifetime.end.p0(ptr %6) #5
  br label %114

114:                                              ; preds = %113
  %115 = load i32, ptr %5, align 4, !tbaa !4
  %116 = add nsw i32 %115, 1
  store i32 %116, ptr %5, align 4, !tbaa !4
  br label %11, !llvm.loop !23

117:                                              ; preds = %15
  %118 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  %119 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %118, i32 0, i32 1
  %120 = load i32, ptr %119, align 4
  %121 = icmp ule i32 %120, 160
  br i1 %121, label %122, label %127

122:                                              ; preds = %117
  %123 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %118, i32 0, i32 3
  %124 = load ptr, ptr %123, align 16
  %125 = getelementptr i8, ptr %124, i32 %120
  %126 = add i32 %120, 16
  store i32 %126, ptr %119, align 4
  br label %131

127:                                              ; preds = %117
  %128 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %118, i32 0, i32 2
  %129 = load ptr, ptr %128, align 8
  %130 = getelementptr i8, ptr %129, i32 8
  store ptr %130, ptr %128, align 8
  br label %131

131:                                              ; preds = %127, %122
  %132 = phi ptr [ %125, %122 ], [ %129, %127 ]
  %133 = load double, ptr %132, align 8, !tbaa !11
  %134 = fcmp une double %133, 2.250000e+00
  br i1 %134, label %135, label %139

135:                                              ; preds = %131
  %136 = load i32, ptr %4, align 4, !tbaa !4
  %137 = icmp ne i32 %136, 0
  br i1 %137, label %139, label %138

138:                                              ; preds = %135
  store i32 20, ptr %4, align 4, !tbaa !4
  br label %139

139:                                              ; preds = %138, %135, %131
  %140 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  %141 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %140, i32 0, i32 0
  %142 = load i32, ptr %141, align 16
  %143 = icmp ule i32 %142, 40
  br i1 %143, label %144, label %149

144:                                              ; preds = %139
  %145 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %140, i32 0, i32 3
  %146 = load ptr, ptr %145, align 16
  %147 = getelementptr i8, ptr %146, i32 %142
  %148 = add i32 %142, 8
  store i32 %148, ptr %141, align 16
  br label %153

149:                                              ; preds = %139
  %150 = getelementptr inbounds nuw %struct.__va_list_tag, ptr %140, i32 0, i32 2
  %151 = load ptr, ptr %150, align 8
  %152 = getelementptr i8, ptr %151, i32 8
  store ptr %152, ptr %150, align 8
  br label %153

153:                                              ; preds = %149, %144
  %154 = phi ptr [ %147, %144 ], [ %151, %149 ]
  %155 = load i64, ptr %154, align 8, !tbaa !9
  %156 = icmp ne i64 %155, -100
  br i1 %156, label %157, label %161

157:                                              ; preds = %153
  %158 = load i32, ptr %4, align 4, !tbaa !4
  %159 = icmp ne i32 %158, 0
  br i1 %159, label %161, label %160

160:                                              ; preds = %157
  store i32 21, ptr %4, align 4, !tbaa !4
  br label %161

161:                                              ; preds = %160, %157, %153
  %162 = getelementptr inbounds [1 x %struct.__va_list_tag], ptr %3, i64 0, i64 0
  call void @llvm.va_end.p0(ptr %162)
  %163 = load i32, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %4) #5
  call void @llvm.lifetime.end.p0(ptr %3) #5
  ret i32 %163
}

declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare void @llvm.va_start.p0(ptr) #2

declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #3

declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

declare void @llvm.va_end.p0(ptr) #2

define dso_local i32 @main() #4 {
  %1 = alloca i32, align 4
  %2 = alloca [4 x %struct.reading], align 16
  %3 = alloca [4 x %struct.pixel], align 16
  %4 = alloca i32, align 4
  %5 = alloca %struct.reading, align 8
  %6 = alloca %struct.pixel, align 4
  %7 = alloca { <2 x float>, i32 }, align 16
  %8 = alloca { <2 x float>, i32 }, align 4
  %9 = alloca %struct.pixel, align 8
  store i32 0, ptr %1, align 4
  call void @llvm.lifetime.start.p0(ptr %2) #5
  call void @llvm.lifetime.start.p0(ptr %3) #5
  call void @llvm.lifetime.start.p0(ptr %4) #5
  store i32 1, ptr %4, align 4, !tbaa !4
  br label %10

10:                                               ; preds = %52, %0
  %11 = load i32, ptr %4, align 4, !tbaa !4
  %12 = icmp sle i32 %11, 4
  br i1 %12, label %14, label %13

13:                                               ; preds = %10
  call void @llvm.lifetime.end.p0(ptr %4) #5
  br label %55

14:                                               ; preds = %10
  %15 = load i32, ptr %4, align 4, !tbaa !4
  %16 = sub nsw i32 %15, 1
  %17 = sext i32 %16 to i64
  %18 = getelementptr inbounds [4 x %struct.reading], ptr %2, i64 0, i64 %17
  %19 = getelementptr inbounds nuw %struct.reading, ptr %5, i32 0, i32 0
  %20 = load volatile i64, ptr @base, align 8, !tbaa !9
  %21 = load i32, ptr %4, align 4, !tbaa !4
  %22 = sext i32 %21 to i64
  %23 = add nsw i64 %20, %22
  store i64 %23, ptr %19, align 8, !tbaa !16
  %24 = getelementptr inbounds nuw %struct.reading, ptr %5, i32 0, i32 1
  %25 = load volatile double, ptr @unit, align 8, !tbaa !11
  %26 = load i32, ptr %4, align 4, !tbaa !4
  %27 = sitofp i32 %26 to double
  %28 = fmul double %25, %27
  store double %28, ptr %24, align 8, !tbaa !18
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %18, ptr align 8 %5, i64 16, i1 false), !tbaa.struct !8
  %29 = load i32, ptr %4, align 4, !tbaa !4
  %30 = sub nsw i32 %29, 1
  %31 = sext i32 %30 to i64
  %32 = getelementptr inbounds [4 x %struct.pixel], ptr %3, i64 0, i64 %31
  %33 = getelementptr inbounds nuw %struct.pixel, ptr %6, i32 0, i32 0
  %34 = load volatile double, ptr @unit, align 8, !tbaa !11
  %35 = fmul double 2.000000e+00, %34
  %36 = load i32, ptr %4, align 4, !tbaa !4
  %37 = sitofp i32 %36 to double
  %38 = fmul double %35, %37
  %39 = fptrunc double %38 to float
  store float %39, ptr %33, align 4, !tbaa !19
  %40 = getelementptr inbounds nuw %struct.pixel, ptr %6, i32 0, i32 1
  %41 = load volatile double, ptr @unit, align 8, !tbaa !11
  %42 = fneg double %41
  %43 = load i32, ptr %4, align 4, !tbaa !4
  %44 = sitofp i32 %43 to double
  %45 = fmul double %42, %44
  %46 = fptrunc double %45 to float
  store float %46, ptr %40, align 4, !tbaa !21
  %47 = getelementptr inbounds nuw %struct.pixel, ptr %6, i32 0, i32 2
  %48 = load volatile i64, ptr @base, align 8, !tbaa !9
  %49 = trunc i64 %48 to i32
  %50 = load i32, ptr %4, align 4, !tbaa !4
  %51 = sub nsw i32 %49, %50
  store i32 %51, ptr %47, align 4, !tbaa !22
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %32, ptr align 4 %6, i64 12, i1 false), !tbaa.struct !13
  br label %52

52:                                               ; preds = %14
  %53 = load i32, ptr %4, align 4, !tbaa !4
  %54 = add nsw i32 %53, 1
  store i32 %54, ptr %4, align 4, !tbaa !4
  br label %10, !llvm.loop !25

55:                                               ; preds = %13
  %56 = getelementptr inbounds [4 x %struct.reading], ptr %2, i64 0, i64 0
  %57 = getelementptr inbounds [4 x %struct.pixel], ptr %3, i64 0, i64 0
  %58 = getelementptr inbounds [4 x %struct.reading], ptr %2, i64 0, i64 1
  %59 = getelementptr inbounds [4 x %struct.pixel], ptr %3, i64 0, i64 1
  %60 = getelementptr inbounds [4 x %struct.reading], ptr %2, i64 0, i64 2
  %61 = getelementptr inbounds [4 x %struct.pixel], ptr %3, i64 0, i64 2
  %62 = getelementptr inbounds [4 x %struct.reading], ptr %2, i64 0, i64 3
  %63 = getelementptr inbounds [4 x %struct.pixel], ptr %3, i64 0, i64 3
  %64 = load volatile double, ptr @unit, align 8, !tbaa !11
  %65 = fmul double %64, 9.000000e+00
  %66 = load volatile i64, ptr @base, align 8, !tbaa !9
  %67 = sub nsw i64 0, %66
  %68 = getelementptr inbounds nuw { i64, double }, ptr %56, i32 0, i32 0
  %69 = load i64, ptr %68, align 16
  %70 = getelementptr inbounds nuw { i64, double }, ptr %56, i32 0, i32 1
  %71 = load double, ptr %70, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %7, ptr align 16 %57, i64 12, i1 false)
  %72 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %7, i32 0, i32 0
  %73 = load <2 x float>, ptr %72, align 16
  %74 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %7, i32 0, i32 1
  %75 = load i32, ptr %74, align 8
  %76 = getelementptr inbounds nuw { i64, double }, ptr %58, i32 0, i32 0
  %77 = load i64, ptr %76, align 16
  %78 = getelementptr inbounds nuw { i64, double }, ptr %58, i32 0, i32 1
  %79 = load double, ptr %78, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %8, ptr align 4 %59, i64 12, i1 false)
  %80 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %8, i32 0, i32 0
  %81 = load <2 x float>, ptr %80, align 4
  %82 = getelementptr inbounds nuw { <2 x float>, i32 }, ptr %8, i32 0, i32 1
  %83 = load i32, ptr %82, align 4
  %84 = getelementptr inbounds nuw { i64, double }, ptr %60, i32 0, i32 0
  %85 = load i64, ptr %84, align 16
  %86 = getelementptr inbounds nuw { i64, double }, ptr %60, i32 0, i32 1
  %87 = load double, ptr %86, align 8
  call void @llvm.lifetime.start.p0(ptr %9) #5
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %9, ptr align 4 %63, i64 12, i1 false), !tbaa.struct !13
  %88 = call i32 (i32, ...) @first_wrong(i32 noundef 4, i64 %69, double %71, <2 x float> %73, i32 %75, i64 %77, double %79, <2 x float> %81, i32 %83, i64 %85, double %87, ptr noundef byval(%struct.pixel) align 8 %61, ptr noundef byval(%struct.reading) align 8 %62, ptr noundef byval(%struct.pixel) align 8 %9, double noundef %65, i64 noundef %67)
  call void @llvm.lifetime.end.p0(ptr %9) #5
  call void @llvm.lifetime.end.p0(ptr %3) #5
  call void @llvm.lifetime.end.p0(ptr %2) #5
  ret i32 %88
}

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn }
attributes #3 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { nounwind uwtable "min-legal-vector-width"="64" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nounwind }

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
!8 = !{i64 0, i64 8, !9, i64 8, i64 8, !11}
!9 = !{!10, !10, i64 0}
!10 = !{!"long", !6, i64 0}
!11 = !{!12, !12, i64 0}
!12 = !{!"double", !6, i64 0}
!13 = !{i64 0, i64 4, !14, i64 4, i64 4, !14, i64 8, i64 4, !4}
!14 = !{!15, !15, i64 0}
!15 = !{!"float", !6, i64 0}
!16 = !{!17, !10, i64 0}
!17 = !{!"reading", !10, i64 0, !12, i64 8}
!18 = !{!17, !12, i64 8}
!19 = !{!20, !15, i64 0}
!20 = !{!"pixel", !15, i64 0, !15, i64 4, !5, i64 8}
!21 = !{!20, !15, i64 4}
!22 = !{!20, !5, i64 8}
!23 = distinct !{!23, !24}
!24 = !{!"llvm.loop.mustprogress"}
!25 = distinct !{!25, !24}
