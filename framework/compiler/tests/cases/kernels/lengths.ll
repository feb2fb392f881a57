; ModuleID = 'lengths.cl'
source_filename = "lengths.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @measure_float(ptr addrspace(1) noundef align 16 %0, ptr addrspace(1) noundef align 8 %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !13
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %6 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  call spir_func void @__clang_ocl_kern_imp_measure_float(ptr addrspace(1) noundef align 16 %5, ptr addrspace(1) noundef align 8 %6) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_measure_float(ptr addrspace(1) noundef align 16 %0, ptr addrspace(1) noundef align 8 %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  %5 = alloca i64, align 8
  %6 = alloca <4 x float>, align 16
  %7 = alloca <2 x float>, align 8
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !13
  call void @llvm.lifetime.start.p0(ptr %5) #5
  %8 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %8, ptr %5, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %6) #5
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %10 = load i64, ptr %5, align 8, !tbaa !15
  %11 = getelementptr inbounds nuw <4 x float>, ptr addrspace(1) %9, i64 %10
  %12 = load <4 x float>, ptr addrspace(1) %11, align 16, !tbaa !17
  store <4 x float> %12, ptr %6, align 16, !tbaa !17
  %13 = load <4 x float>, ptr %6, align 16, !tbaa !17
  %14 = call spir_func float @_Z6lengthDv4_f(<4 x float> noundef %13) #6
  %15 = insertelement <2 x float> poison, float %14, i32 0
  %16 = load <4 x float>, ptr %6, align 16, !tbaa !17
  %17 = call spir_func float @_Z8distanceDv4_fS_(<4 x float> noundef %16, <4 x float> noundef zeroinitializer) #6
  %18 = insertelement <2 x float> %15, float %17, i32 1
  store <2 x float> %18, ptr %7, align 8, !tbaa !17
  %19 = load <2 x float>, ptr %7, align 8, !tbaa !17
  %20 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  %21 = load i64, ptr %5, align 8, !tbaa !15
  %22 = getelementptr inbounds nuw <2 x float>, ptr addrspace(1) %20, i64 %21
  store <2 x float> %19, ptr addrspace(1) %22, align 8, !tbaa !17
  %23 = load <4 x float>, ptr %6, align 16, !tbaa !17
  %24 = call spir_func <4 x float> @_Z9normalizeDv4_f(<4 x float> noundef %23) #6
  %25 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %26 = load i64, ptr %5, align 8, !tbaa !15
  %27 = getelementptr inbounds nuw <4 x float>, ptr addrspace(1) %25, i64 %26
  store <4 x float> %24, ptr addrspace(1) %27, align 16, !tbaa !17
  call void @llvm.lifetime.end.p0(ptr %6) #5
  call void @llvm.lifetime.end.p0(ptr %5) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @measure_double(ptr addrspace(1) noundef align 32 %0, ptr addrspace(1) noundef align 16 %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !18 !kernel_arg_base_type !19 !kernel_arg_type_qual !12 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !13
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %6 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  call spir_func void @__clang_ocl_kern_imp_measure_double(ptr addrspace(1) noundef align 32 %5, ptr addrspace(1) noundef align 16 %6) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_measure_double(ptr addrspace(1) noundef align 32 %0, ptr addrspace(1) noundef align 16 %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !18 !kernel_arg_base_type !19 !kernel_arg_type_qual !12 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  %5 = alloca i64, align 8
  %6 = alloca <4 x double>, align 32
  %7 = alloca <2 x double>, align 16
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !13
  call void @llvm.lifetime.start.p0(ptr %5) #5
  %8 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %8, ptr %5, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %6) #5
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %10 = load i64, ptr %5, align 8, !tbaa !15
  %11 = getelementptr inbounds nuw <4 x double>, ptr addrspace(1) %9, i64 %10
  %12 = load <4 x double>, ptr addrspace(1) %11, align 32, !tbaa !17
  store <4 x double> %12, ptr %6, align 32, !tbaa !17
  %13 = load <4 x double>, ptr %6, align 32, !tbaa !17
  %14 = call spir_func double @_Z6lengthDv4_d(<4 x double> noundef %13) #6
  %15 = insertelement <2 x double> poison, double %14, i32 0
  %16 = load <4 x double>, ptr %6, align 32, !tbaa !17
  %17 = call spir_func double @_Z8distanceDv4_dS_(<4 x double> noundef %16, <4 x double> noundef zeroinitializer) #6
  %18 = insertelement <2 x double> %15, double %17, i32 1
  store <2 x double> %18, ptr %7, align 16, !tbaa !17
  %19 = load <2 x double>, ptr %7, align 16, !tbaa !17
  %20 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  %21 = load i64, ptr %5, align 8, !tbaa !15
  %22 = getelementptr inbounds nuw <2 x double>, ptr addrspace(1) %20, i64 %21
  store <2 x double> %19, ptr addrspace(1) %22, align 16, !tbaa !17
  %23 = load <4 x double>, ptr %6, align 32, !tbaa !17
  %24 = call spir_func <4 x double> @_Z9normalizeDv4_d(<4 x double> noundef %23) #6
  %25 = load ptr addrspace(1), ptr %3, align 8, !tbaa !13
  %26 = load i64, ptr %5, align 8, !tbaa !15
  %27 = getelementptr inbounds nuw <4 x double>, ptr addrspace(1) %25, i64 %26
  store <4 x double> %24, ptr addrspace(1) %27, align 32, !tbaa !17
  call void @llvm.lifetime.end.p0(ptr %6) #5
  call void @llvm.lifetime.end.p0(ptr %5) #5
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z6lengthDv4_f(<4 x float> noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z8distanceDv4_fS_(<4 x float> noundef, <4 x float> noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func <4 x float> @_Z9normalizeDv4_f(<4 x float> noundef) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func double @_Z6lengthDv4_d(<4 x double> noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func double @_Z8distanceDv4_dS_(<4 x double> noundef, <4 x double> noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func <4 x double> @_Z9normalizeDv4_d(<4 x double> noundef) #3

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { convergent nounwind "uniform-work-group-size"="true" }
attributes #5 = { nounwind }
attributes #6 = { convergent nounwind willreturn memory(none) }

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
!8 = !{i32 1, i32 1}
!9 = !{!"none", !"none"}
!10 = !{!"float4*", !"float2*"}
!11 = !{!"float __attribute__((ext_vector_type(4)))*", !"float __attribute__((ext_vector_type(2)))*"}
!12 = !{!"", !""}
!13 = !{!14, !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"long", !6, i64 0}
!17 = !{!6, !6, i64 0}
!18 = !{!"double4*", !"double2*"}
!19 = !{!"double __attribute__((ext_vector_type(4)))*", !"double __attribute__((ext_vector_type(2)))*"}
