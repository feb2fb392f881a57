; ModuleID = 'memory.cl'
source_filename = "memory.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @widths(ptr addrspace(1) noundef align 1 %0, ptr addrspace(1) noundef align 2 %1, ptr addrspace(1) noundef align 8 %2, ptr addrspace(1) noundef align 16 %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(1), align 8
  %8 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !16
  store ptr addrspace(1) %2, ptr %7, align 8, !tbaa !18
  store ptr addrspace(1) %3, ptr %8, align 8, !tbaa !20
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !13
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !16
  %11 = load ptr addrspace(1), ptr %7, align 8, !tbaa !18
  %12 = load ptr addrspace(1), ptr %8, align 8, !tbaa !20
  call spir_func void @__clang_ocl_kern_imp_widths(ptr addrspace(1) noundef align 1 %9, ptr addrspace(1) noundef align 2 %10, ptr addrspace(1) noundef align 8 %11, ptr addrspace(1) noundef align 16 %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_widths(ptr addrspace(1) noundef align 1 %0, ptr addrspace(1) noundef align 2 %1, ptr addrspace(1) noundef align 8 %2, ptr addrspace(1) noundef align 16 %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !11 !kernel_arg_type_qual !12 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(1), align 8
  %8 = alloca ptr addrspace(1), align 8
  %9 = alloca i32, align 4
  %10 = alloca <4 x float>, align 16
  %11 = alloca <4 x float>, align 16
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !13
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !16
  store ptr addrspace(1) %2, ptr %7, align 8, !tbaa !18
  store ptr addrspace(1) %3, ptr %8, align 8, !tbaa !20
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %12 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  %13 = trunc i64 %12 to i32
  store i32 %13, ptr %9, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %14 = load ptr addrspace(1), ptr %8, align 8, !tbaa !20
  %15 = load i32, ptr %9, align 4, !tbaa !4
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds <4 x float>, ptr addrspace(1) %14, i64 %16
  %18 = load <4 x float>, ptr addrspace(1) %17, align 16, !tbaa !21
  store <4 x float> %18, ptr %10, align 16, !tbaa !21
  %19 = load <4 x float>, ptr %10, align 16
  %20 = shufflevector <4 x float> %19, <4 x float> poison, <3 x i32> <i32 2, i32 0, i32 1>
  %21 = load ptr addrspace(1), ptr %5, align 8, !tbaa !13
  %22 = load i32, ptr %9, align 4, !tbaa !4
  %23 = sext i32 %22 to i64
  %24 = getelementptr inbounds i8, ptr addrspace(1) %21, i64 %23
  %25 = load i8, ptr addrspace(1) %24, align 1, !tbaa !21
  %26 = uitofp i8 %25 to float
  %27 = insertelement <3 x float> poison, float %26, i64 0
  %28 = shufflevector <3 x float> %27, <3 x float> poison, <3 x i32> zeroinitializer
  %29 = fadd <3 x float> %20, %28
  %30 = shufflevector <3 x float> %29, <3 x float> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 poison>
  %31 = shufflevector <4 x float> %30, <4 x float> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 poison>
  %32 = load ptr addrspace(1), ptr %6, align 8, !tbaa !16
  %33 = load i32, ptr %9, align 4, !tbaa !4
  %34 = sext i32 %33 to i64
  %35 = getelementptr inbounds i16, ptr addrspace(1) %32, i64 %34
  %36 = load i16, ptr addrspace(1) %35, align 2, !tbaa !22
  %37 = uitofp i16 %36 to float
  %38 = insertelement <4 x float> %31, float %37, i32 3
  store <4 x float> %38, ptr %11, align 16, !tbaa !21
  %39 = load <4 x float>, ptr %11, align 16, !tbaa !21
  %40 = load ptr addrspace(1), ptr %8, align 8, !tbaa !20
  %41 = load i32, ptr %9, align 4, !tbaa !4
  %42 = sext i32 %41 to i64
  %43 = getelementptr inbounds <4 x float>, ptr addrspace(1) %40, i64 %42
  store <4 x float> %39, ptr addrspace(1) %43, align 16, !tbaa !21
  %44 = load ptr addrspace(1), ptr %5, align 8, !tbaa !13
  %45 = load i32, ptr %9, align 4, !tbaa !4
  %46 = sext i32 %45 to i64
  %47 = getelementptr inbounds i8, ptr addrspace(1) %44, i64 %46
  %48 = load i8, ptr addrspace(1) %47, align 1, !tbaa !21
  %49 = add i8 %48, 1
  store i8 %49, ptr addrspace(1) %47, align 1, !tbaa !21
  %50 = zext i8 %48 to i32
  %51 = load ptr addrspace(1), ptr %6, align 8, !tbaa !16
  %52 = load i32, ptr %9, align 4, !tbaa !4
  %53 = sext i32 %52 to i64
  %54 = getelementptr inbounds i16, ptr addrspace(1) %51, i64 %53
  %55 = load i16, ptr addrspace(1) %54, align 2, !tbaa !22
  %56 = add i16 %55, -1
  store i16 %56, ptr addrspace(1) %54, align 2, !tbaa !22
  %57 = zext i16 %55 to i32
  %58 = mul nsw i32 %50, %57
  %59 = sitofp i32 %58 to double
  %60 = load ptr addrspace(1), ptr %7, align 8, !tbaa !18
  %61 = load i32, ptr %9, align 4, !tbaa !4
  %62 = sext i32 %61 to i64
  %63 = getelementptr inbounds double, ptr addrspace(1) %60, i64 %62
  %64 = load double, ptr addrspace(1) %63, align 8, !tbaa !24
  %65 = fadd double %64, %59
  store double %65, ptr addrspace(1) %63, align 8, !tbaa !24
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @wrapping(ptr addrspace(1) noundef align 4 %0) #0 !kernel_arg_addr_space !26 !kernel_arg_access_qual !27 !kernel_arg_type !28 !kernel_arg_base_type !28 !kernel_arg_type_qual !29 {
  %2 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %2, align 8, !tbaa !30
  %3 = load ptr addrspace(1), ptr %2, align 8, !tbaa !30
  call spir_func void @__clang_ocl_kern_imp_wrapping(ptr addrspace(1) noundef align 4 %3) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_wrapping(ptr addrspace(1) noundef align 4 %0) #1 !kernel_arg_addr_space !26 !kernel_arg_access_qual !27 !kernel_arg_type !28 !kernel_arg_base_type !28 !kernel_arg_type_qual !29 {
  %2 = alloca ptr addrspace(1), align 8
  %3 = alloca i8, align 1
  store ptr addrspace(1) %0, ptr %2, align 8, !tbaa !30
  call void @llvm.lifetime.start.p0(ptr %3) #5
  %4 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  %5 = add i64 %4, 250
  %6 = trunc i64 %5 to i8
  store i8 %6, ptr %3, align 1, !tbaa !21
  %7 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  %8 = trunc i64 %7 to i32
  %9 = load ptr addrspace(1), ptr %2, align 8, !tbaa !30
  %10 = load i8, ptr %3, align 1, !tbaa !21
  %11 = zext i8 %10 to i64
  %12 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %11
  store i32 %8, ptr addrspace(1) %12, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %3) #5
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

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
!8 = !{i32 1, i32 1, i32 1, i32 1}
!9 = !{!"none", !"none", !"none", !"none"}
!10 = !{!"uchar*", !"ushort*", !"double*", !"float4*"}
!11 = !{!"uchar*", !"ushort*", !"double*", !"float __attribute__((ext_vector_type(4)))*"}
!12 = !{!"", !"", !"", !""}
!13 = !{!14, !14, i64 0}
!14 = !{!"p1 omnipotent char", !15, i64 0}
!15 = !{!"any pointer", !6, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"p1 short", !15, i64 0}
!18 = !{!19, !19, i64 0}
!19 = !{!"p1 double", !15, i64 0}
!20 = !{!15, !15, i64 0}
!21 = !{!6, !6, i64 0}
!22 = !{!23, !23, i64 0}
!23 = !{!"short", !6, i64 0}
!24 = !{!25, !25, i64 0}
!25 = !{!"double", !6, i64 0}
!26 = !{i32 1}
!27 = !{!"none"}
!28 = !{!"uint*"}
!29 = !{!""}
!30 = !{!31, !31, i64 0}
!31 = !{!"p1 int", !15, i64 0}
