; ModuleID = 'ray.cl'
source_filename = "ray.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @ray(ptr addrspace(1) noundef align 16 %0, ptr addrspace(1) noundef align 16 %1, i32 noundef %2, i32 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !13
  store i32 %2, ptr %7, align 4, !tbaa !4
  store i32 %3, ptr %8, align 4, !tbaa !4
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !13
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !13
  %11 = load i32, ptr %7, align 4, !tbaa !4
  %12 = load i32, ptr %8, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_ray(ptr addrspace(1) noundef align 16 %9, ptr addrspace(1) noundef align 16 %10, i32 noundef %11, i32 noundef %12) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_ray(ptr addrspace(1) noundef align 16 %0, ptr addrspace(1) noundef align 16 %1, i32 noundef %2, i32 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  %10 = alloca <4 x float>, align 16
  %11 = alloca <4 x float>, align 16
  %12 = alloca <4 x float>, align 16
  %13 = alloca <4 x float>, align 16
  %14 = alloca <4 x float>, align 16
  %15 = alloca i32, align 4
  %16 = alloca i32, align 4
  %17 = alloca i8, align 1
  %18 = alloca float, align 4
  %19 = alloca <4 x float>, align 16
  %20 = alloca i32, align 4
  %21 = alloca <4 x float>, align 16
  %22 = alloca <4 x float>, align 16
  %23 = alloca float, align 4
  %24 = alloca float, align 4
  %25 = alloca float, align 4
  %26 = alloca <4 x float>, align 16
  %27 = alloca <4 x float>, align 16
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !13
  store i32 %2, ptr %7, align 4, !tbaa !4
  store i32 %3, ptr %8, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %9) #6
  %28 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %29 = trunc i64 %28 to i32
  store i32 %29, ptr %9, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %10) #6
  store <4 x float> zeroinitializer, ptr %10, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %11) #6
  store <4 x float> zeroinitializer, ptr %11, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %12) #6
  store <4 x float> splat (float 1.000000e+00), ptr %12, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %13) #6
  %30 = load i32, ptr %9, align 4, !tbaa !4
  %31 = load i32, ptr %8, align 4, !tbaa !4
  %32 = srem i32 %30, %31
  %33 = sitofp i32 %32 to float
  %34 = load i32, ptr %8, align 4, !tbaa !4
  %35 = sitofp i32 %34 to float
  %36 = fdiv float %33, %35
  %37 = fsub float %36, 5.000000e-01
  %38 = insertelement <4 x float> poison, float %37, i32 0
  %39 = load i32, ptr %9, align 4, !tbaa !4
  %40 = load i32, ptr %8, align 4, !tbaa !4
  %41 = sdiv i32 %39, %40
  %42 = sitofp i32 %41 to float
  %43 = load i32, ptr %8, align 4, !tbaa !4
  %44 = sitofp i32 %43 to float
  %45 = fdiv float %42, %44
  %46 = fsub float %45, 5.000000e-01
  %47 = insertelement <4 x float> %38, float %46, i32 1
  %48 = insertelement <4 x float> %47, float 1.000000e+00, i32 2
  %49 = insertelement <4 x float> %48, float 0.000000e+00, i32 3
  store <4 x float> %49, ptr %14, align 16, !tbaa !15
  %50 = load <4 x float>, ptr %14, align 16, !tbaa !15
  store <4 x float> %50, ptr %13, align 16, !tbaa !15
  %51 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %52 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %53 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %54 = call spir_func float @dot3(<4 x float> noundef %52, <4 x float> noundef %53) #8
  %55 = call spir_func float @_Z4sqrtf(float noundef %54) #7
  %56 = fdiv float 1.000000e+00, %55
  %57 = insertelement <4 x float> poison, float %56, i64 0
  %58 = shufflevector <4 x float> %57, <4 x float> poison, <4 x i32> zeroinitializer
  %59 = fmul <4 x float> %51, %58
  store <4 x float> %59, ptr %13, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %15) #6
  store i32 0, ptr %15, align 4, !tbaa !4
  br label %60

60:                                               ; preds = %173, %4
  %61 = load i32, ptr %15, align 4, !tbaa !4
  %62 = icmp slt i32 %61, 6
  br i1 %62, label %64, label %63

63:                                               ; preds = %60
  store i32 2, ptr %16, align 4
  br label %176

64:                                               ; preds = %60
  call void @llvm.lifetime.start.p0(ptr %17) #6
  store i8 0, ptr %17, align 1, !tbaa !16
  call void @llvm.lifetime.start.p0(ptr %18) #6
  store float 0x46293E5940000000, ptr %18, align 4, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %19) #6
  store <4 x float> zeroinitializer, ptr %19, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %20) #6
  store i32 0, ptr %20, align 4, !tbaa !4
  br label %65

65:                                               ; preds = %113, %64
  %66 = load i32, ptr %20, align 4, !tbaa !4
  %67 = load i32, ptr %7, align 4, !tbaa !4
  %68 = icmp slt i32 %66, %67
  br i1 %68, label %70, label %69

69:                                               ; preds = %65
  store i32 5, ptr %16, align 4
  call void @llvm.lifetime.end.p0(ptr %20) #6
  br label %116

70:                                               ; preds = %65
  call void @llvm.lifetime.start.p0(ptr %21) #6
  %71 = load ptr addrspace(1), ptr %6, align 8, !tbaa !13
  %72 = load i32, ptr %20, align 4, !tbaa !4
  %73 = sext i32 %72 to i64
  %74 = getelementptr inbounds <4 x float>, ptr addrspace(1) %71, i64 %73
  %75 = load <4 x float>, ptr addrspace(1) %74, align 16, !tbaa !15
  store <4 x float> %75, ptr %21, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %22) #6
  %76 = load <4 x float>, ptr %21, align 16, !tbaa !15
  %77 = load <4 x float>, ptr %10, align 16, !tbaa !15
  %78 = fsub <4 x float> %76, %77
  store <4 x float> %78, ptr %22, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %23) #6
  %79 = load <4 x float>, ptr %22, align 16, !tbaa !15
  %80 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %81 = call spir_func float @dot3(<4 x float> noundef %79, <4 x float> noundef %80) #8
  store float %81, ptr %23, align 4, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %24) #6
  %82 = load float, ptr %23, align 4, !tbaa !18
  %83 = load float, ptr %23, align 4, !tbaa !18
  %84 = fmul float %82, %83
  %85 = load <4 x float>, ptr %22, align 16, !tbaa !15
  %86 = load <4 x float>, ptr %22, align 16, !tbaa !15
  %87 = call spir_func float @dot3(<4 x float> noundef %85, <4 x float> noundef %86) #8
  %88 = fsub float %84, %87
  %89 = load <4 x float>, ptr %21, align 16
  %90 = extractelement <4 x float> %89, i64 3
  %91 = load <4 x float>, ptr %21, align 16
  %92 = extractelement <4 x float> %91, i64 3
  %93 = fmul float %90, %92
  %94 = fadd float %88, %93
  store float %94, ptr %24, align 4, !tbaa !18
  %95 = load float, ptr %24, align 4, !tbaa !18
  %96 = fcmp ogt float %95, 0.000000e+00
  br i1 %96, label %97, label %112

97:                                               ; preds = %70
  call void @llvm.lifetime.start.p0(ptr %25) #6
  %98 = load float, ptr %23, align 4, !tbaa !18
  %99 = load float, ptr %24, align 4, !tbaa !18
  %100 = call spir_func float @_Z4sqrtf(float noundef %99) #7
  %101 = fsub float %98, %100
  store float %101, ptr %25, align 4, !tbaa !18
  %102 = load float, ptr %25, align 4, !tbaa !18
  %103 = fcmp ogt float %102, 0x3F847AE140000000
  br i1 %103, label %104, label %111

104:                                              ; preds = %97
  %105 = load float, ptr %25, align 4, !tbaa !18
  %106 = load float, ptr %18, align 4, !tbaa !18
  %107 = fcmp olt float %105, %106
  br i1 %107, label %108, label %111

108:                                              ; preds = %104
  %109 = load float, ptr %25, align 4, !tbaa !18
  store float %109, ptr %18, align 4, !tbaa !18
  %110 = load <4 x float>, ptr %21, align 16, !tbaa !15
  store <4 x float> %110, ptr %19, align 16, !tbaa !15
  store i8 1, ptr %17, align 1, !tbaa !16
  br label %111

111:                                              ; preds = %108, %104, %97
  call void @llvm.lifetime.end.p0(ptr %25) #6
  br label %112

112:                                              ; preds = %111, %70
  call void @llvm.lifetime.end.p0(ptr %24) #6
  call void @llvm.lifetime.end.p0(ptr %23) #6
  call void @llvm.lifetime.end.p0(ptr %22) #6
  call void @llvm.lifetime.end.p0(ptr %21) #6
  br label %113

113:                                              ; preds = %112
  %114 = load i32, ptr %20, align 4, !tbaa !4
  %115 = add nsw i32 %114, 1
  store i32 %115, ptr %20, align 4, !tbaa !4
  br label %65

116:                                              ; preds = %69
  %117 = load i8, ptr %17, align 1, !tbaa !16, !range !20, !noundef !21
  %118 = trunc i8 %117 to i1
  br i1 %118, label %130, label %119

119:                                              ; preds = %116
  %120 = load <4 x float>, ptr %12, align 16, !tbaa !15
  %121 = load <4 x float>, ptr %13, align 16
  %122 = extractelement <4 x float> %121, i64 1
  %123 = fmul float 5.000000e-01, %122
  %124 = fadd float 5.000000e-01, %123
  %125 = insertelement <4 x float> poison, float %124, i64 0
  %126 = shufflevector <4 x float> %125, <4 x float> poison, <4 x i32> zeroinitializer
  %127 = fmul <4 x float> %120, %126
  %128 = load <4 x float>, ptr %11, align 16, !tbaa !15
  %129 = fadd <4 x float> %128, %127
  store <4 x float> %129, ptr %11, align 16, !tbaa !15
  store i32 2, ptr %16, align 4
  br label %170

130:                                              ; preds = %116
  %131 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %132 = load float, ptr %18, align 4, !tbaa !18
  %133 = insertelement <4 x float> poison, float %132, i64 0
  %134 = shufflevector <4 x float> %133, <4 x float> poison, <4 x i32> zeroinitializer
  %135 = fmul <4 x float> %131, %134
  %136 = load <4 x float>, ptr %10, align 16, !tbaa !15
  %137 = fadd <4 x float> %136, %135
  store <4 x float> %137, ptr %10, align 16, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %26) #6
  %138 = load <4 x float>, ptr %10, align 16, !tbaa !15
  %139 = load <4 x float>, ptr %19, align 16, !tbaa !15
  %140 = fsub <4 x float> %138, %139
  %141 = load <4 x float>, ptr %19, align 16
  %142 = extractelement <4 x float> %141, i64 3
  %143 = fdiv float 1.000000e+00, %142
  %144 = insertelement <4 x float> poison, float %143, i64 0
  %145 = shufflevector <4 x float> %144, <4 x float> poison, <4 x i32> zeroinitializer
  %146 = fmul <4 x float> %140, %145
  store <4 x float> %146, ptr %26, align 16, !tbaa !15
  %147 = load <4 x float>, ptr %26, align 16
  %148 = insertelement <4 x float> %147, float 0.000000e+00, i64 3
  store <4 x float> %148, ptr %26, align 16
  %149 = load <4 x float>, ptr %12, align 16, !tbaa !15
  %150 = load <4 x float>, ptr %26, align 16, !tbaa !15
  %151 = load <4 x float>, ptr %26, align 16, !tbaa !15
  %152 = fmul <4 x float> %150, %151
  %153 = fmul <4 x float> %149, %152
  %154 = fmul <4 x float> %153, splat (float 2.500000e-01)
  %155 = load <4 x float>, ptr %11, align 16, !tbaa !15
  %156 = fadd <4 x float> %155, %154
  store <4 x float> %156, ptr %11, align 16, !tbaa !15
  store <4 x float> <float 0x3FE99999A0000000, float 0x3FE6666660000000, float 0x3FE3333340000000, float 5.000000e-01>, ptr %27, align 16, !tbaa !15
  %157 = load <4 x float>, ptr %27, align 16, !tbaa !15
  %158 = load <4 x float>, ptr %12, align 16, !tbaa !15
  %159 = fmul <4 x float> %158, %157
  store <4 x float> %159, ptr %12, align 16, !tbaa !15
  %160 = load <4 x float>, ptr %26, align 16, !tbaa !15
  %161 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %162 = load <4 x float>, ptr %26, align 16, !tbaa !15
  %163 = call spir_func float @dot3(<4 x float> noundef %161, <4 x float> noundef %162) #8
  %164 = fmul float 2.000000e+00, %163
  %165 = insertelement <4 x float> poison, float %164, i64 0
  %166 = shufflevector <4 x float> %165, <4 x float> poison, <4 x i32> zeroinitializer
  %167 = fmul <4 x float> %160, %166
  %168 = load <4 x float>, ptr %13, align 16, !tbaa !15
  %169 = fsub <4 x float> %168, %167
  store <4 x float> %169, ptr %13, align 16, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %26) #6
  store i32 0, ptr %16, align 4
  br label %170

170:                                              ; preds = %130, %119
  call void @llvm.lifetime.end.p0(ptr %19) #6
  call void @llvm.lifetime.end.p0(ptr %18) #6
  call void @llvm.lifetime.end.p0(ptr %17) #6
  %171 = load i32, ptr %16, align 4
  switch i32 %171, label %176 [
    i32 0, label %172
  ]

172:                                              ; preds = %170
  br label %173

173:                                              ; preds = %172
  %174 = load i32, ptr %15, align 4, !tbaa !4
  %175 = add nsw i32 %174, 1
  store i32 %175, ptr %15, align 4, !tbaa !4
  br label %60

176:                                              ; preds = %170, %63
  call void @llvm.lifetime.end.p0(ptr %15) #6
  br label %177

177:                                              ; preds = %176
  %178 = load <4 x float>, ptr %11, align 16, !tbaa !15
  %179 = load ptr addrspace(1), ptr %5, align 8, !tbaa !13
  %180 = load i32, ptr %9, align 4, !tbaa !4
  %181 = sext i32 %180 to i64
  %182 = getelementptr inbounds <4 x float>, ptr addrspace(1) %179, i64 %181
  store <4 x float> %178, ptr addrspace(1) %182, align 16, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %13) #6
  call void @llvm.lifetime.end.p0(ptr %12) #6
  call void @llvm.lifetime.end.p0(ptr %11) #6
  call void @llvm.lifetime.end.p0(ptr %10) #6
  call void @llvm.lifetime.end.p0(ptr %9) #6
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z4sqrtf(float noundef) #3

; Function Attrs: convergent norecurse nounwind
define internal spir_func float @dot3(<4 x float> noundef %0, <4 x float> noundef %1) #4 {
  %3 = alloca <4 x float>, align 16
  %4 = alloca <4 x float>, align 16
  store <4 x float> %0, ptr %3, align 16, !tbaa !15
  store <4 x float> %1, ptr %4, align 16, !tbaa !15
  %5 = load <4 x float>, ptr %3, align 16
  %6 = extractelement <4 x float> %5, i64 0
  %7 = load <4 x float>, ptr %4, align 16
  %8 = extractelement <4 x float> %7, i64 0
  %9 = fmul float %6, %8
  %10 = load <4 x float>, ptr %3, align 16
  %11 = extractelement <4 x float> %10, i64 1
  %12 = load <4 x float>, ptr %4, align 16
  %13 = extractelement <4 x float> %12, i64 1
  %14 = fmul float %11, %13
  %15 = fadd float %9, %14
  %16 = load <4 x float>, ptr %3, align 16
  %17 = extractelement <4 x float> %16, i64 2
  %18 = load <4 x float>, ptr %4, align 16
  %19 = extractelement <4 x float> %18, i64 2
  %20 = fmul float %17, %19
  %21 = fadd float %15, %20
  ret float %21
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #5 = { convergent nounwind "uniform-work-group-size"="true" }
attributes #6 = { nounwind }
attributes #7 = { convergent nounwind willreturn memory(none) }
attributes #8 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!2}
!llvm.ident = !{!3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{i32 1, i32 1, i32 0, i32 0}
!9 = !{!"none", !"none", !"none", !"none"}
!10 = !{!"float4*", !"float4*", !"int", !"int"}
!11 = !{!"float __attribute__((ext_vector_type(4)))*", !"float __attribute__((ext_vector_type(4)))*", !"int", !"int"}
!12 = !{!"", !"const", !"", !""}
!13 = !{!14, !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!6, !6, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"bool", !6, i64 0}
!18 = !{!19, !19, i64 0}
!19 = !{!"float", !6, i64 0}
!20 = !{i8 0, i8 2}
!21 = !{}
