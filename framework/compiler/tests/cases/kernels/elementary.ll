; ModuleID = 'elementary.cl'
source_filename = "elementary.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @elementary(ptr addrspace(1) noundef align 32 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(1) noundef align 4 %2) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %4 = alloca ptr addrspace(1), align 8
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %4, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %5, align 8, !tbaa !15
  store ptr addrspace(1) %2, ptr %6, align 8, !tbaa !15
  %7 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  %8 = load ptr addrspace(1), ptr %5, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %6, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_elementary(ptr addrspace(1) noundef align 32 %7, ptr addrspace(1) noundef align 4 %8, ptr addrspace(1) noundef align 4 %9) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_elementary(ptr addrspace(1) noundef align 32 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(1) noundef align 4 %2) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %4 = alloca ptr addrspace(1), align 8
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca float, align 4
  %9 = alloca <8 x float>, align 32
  store ptr addrspace(1) %0, ptr %4, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %5, align 8, !tbaa !15
  store ptr addrspace(1) %2, ptr %6, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %7) #5
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %10, ptr %7, align 8, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %8) #5
  %11 = load ptr addrspace(1), ptr %5, align 8, !tbaa !15
  %12 = load i64, ptr %7, align 8, !tbaa !17
  %13 = getelementptr inbounds nuw float, ptr addrspace(1) %11, i64 %12
  %14 = load float, ptr addrspace(1) %13, align 4, !tbaa !19
  store float %14, ptr %8, align 4, !tbaa !19
  %15 = load float, ptr %8, align 4, !tbaa !19
  %16 = call spir_func float @_Z3sinf(float noundef %15) #6
  %17 = insertelement <8 x float> poison, float %16, i32 0
  %18 = load float, ptr %8, align 4, !tbaa !19
  %19 = call spir_func float @_Z3cosf(float noundef %18) #6
  %20 = insertelement <8 x float> %17, float %19, i32 1
  %21 = load float, ptr %8, align 4, !tbaa !19
  %22 = call spir_func float @_Z3tanf(float noundef %21) #6
  %23 = insertelement <8 x float> %20, float %22, i32 2
  %24 = load float, ptr %8, align 4, !tbaa !19
  %25 = call spir_func float @_Z3expf(float noundef %24) #6
  %26 = insertelement <8 x float> %23, float %25, i32 3
  %27 = load float, ptr %8, align 4, !tbaa !19
  %28 = call spir_func float @_Z4exp2f(float noundef %27) #6
  %29 = insertelement <8 x float> %26, float %28, i32 4
  %30 = load float, ptr %8, align 4, !tbaa !19
  %31 = call spir_func float @_Z3logf(float noundef %30) #6
  %32 = insertelement <8 x float> %29, float %31, i32 5
  %33 = load float, ptr %8, align 4, !tbaa !19
  %34 = call spir_func float @_Z5log10f(float noundef %33) #6
  %35 = insertelement <8 x float> %32, float %34, i32 6
  %36 = load float, ptr %8, align 4, !tbaa !19
  %37 = load ptr addrspace(1), ptr %6, align 8, !tbaa !15
  %38 = load i64, ptr %7, align 8, !tbaa !17
  %39 = getelementptr inbounds nuw float, ptr addrspace(1) %37, i64 %38
  %40 = load float, ptr addrspace(1) %39, align 4, !tbaa !19
  %41 = call spir_func float @_Z3powff(float noundef %36, float noundef %40) #6
  %42 = insertelement <8 x float> %35, float %41, i32 7
  store <8 x float> %42, ptr %9, align 32, !tbaa !21
  %43 = load <8 x float>, ptr %9, align 32, !tbaa !21
  %44 = load ptr addrspace(1), ptr %4, align 8, !tbaa !13
  %45 = load i64, ptr %7, align 8, !tbaa !17
  %46 = getelementptr inbounds nuw <8 x float>, ptr addrspace(1) %44, i64 %45
  store <8 x float> %43, ptr addrspace(1) %46, align 32, !tbaa !21
  call void @llvm.lifetime.end.p0(ptr %8) #5
  call void @llvm.lifetime.end.p0(ptr %7) #5
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3sinf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3cosf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3tanf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3expf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z4exp2f(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3logf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z5log10f(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func float @_Z3powff(float noundef, float noundef) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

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
!8 = !{i32 1, i32 1, i32 1}
!9 = !{!"none", !"none", !"none"}
!10 = !{!"float8*", !"float*", !"float*"}
!11 = !{!"float __attribute__((ext_vector_type(8)))*", !"float*", !"float*"}
!12 = !{!"", !"const", !"const"}
!13 = !{!14, !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 float", !14, i64 0}
!17 = !{!18, !18, i64 0}
!18 = !{!"long", !6, i64 0}
!19 = !{!20, !20, i64 0}
!20 = !{!"float", !6, i64 0}
!21 = !{!6, !6, i64 0}
