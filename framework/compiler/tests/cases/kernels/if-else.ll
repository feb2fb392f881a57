; ModuleID = 'if-else.cl'
source_filename = "if-else.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @f(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !12
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load ptr addrspace(1), ptr %4, align 8, !tbaa !12
  call spir_func void @__clang_ocl_kern_imp_f(ptr addrspace(1) noundef align 4 %5, ptr addrspace(1) noundef align 4 %6) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_f(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(1), align 8
  %5 = alloca i64, align 8
  %6 = alloca i8, align 1
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !12
  call void @llvm.lifetime.start.p0(ptr %5) #5
  %7 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %7, ptr %5, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %6) #5
  %8 = load i64, ptr %5, align 8, !tbaa !15
  %9 = and i64 %8, 1
  %10 = icmp ne i64 %9, 0
  br i1 %10, label %11, label %18

11:                                               ; preds = %2
  %12 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %13 = load i64, ptr %5, align 8, !tbaa !15
  %14 = getelementptr inbounds nuw i32, ptr addrspace(1) %12, i64 %13
  %15 = load volatile i32, ptr addrspace(1) %14, align 4, !tbaa !4
  %16 = icmp sgt i32 %15, 4
  %17 = zext i1 %16 to i8
  store i8 %17, ptr %6, align 1, !tbaa !17
  br label %29

18:                                               ; preds = %2
  %19 = load ptr addrspace(1), ptr %4, align 8, !tbaa !12
  %20 = load i64, ptr %5, align 8, !tbaa !15
  %21 = getelementptr inbounds nuw i32, ptr addrspace(1) %19, i64 %20
  store volatile i32 -1, ptr addrspace(1) %21, align 4, !tbaa !4
  %22 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %23 = load i64, ptr %5, align 8, !tbaa !15
  %24 = getelementptr inbounds nuw i32, ptr addrspace(1) %22, i64 %23
  %25 = load volatile i32, ptr addrspace(1) %24, align 4, !tbaa !4
  %26 = and i32 %25, 2
  %27 = icmp eq i32 %26, 0
  %28 = zext i1 %27 to i8
  store i8 %28, ptr %6, align 1, !tbaa !17
  br label %29

29:                                               ; preds = %18, %11
  %30 = load i8, ptr %6, align 1, !tbaa !17, !range !19, !noundef !20
  %31 = trunc i8 %30 to i1
  %32 = zext i1 %31 to i64
  %33 = select i1 %31, i32 10, i32 20
  %34 = load ptr addrspace(1), ptr %4, align 8, !tbaa !12
  %35 = load i64, ptr %5, align 8, !tbaa !15
  %36 = getelementptr inbounds nuw i32, ptr addrspace(1) %34, i64 %35
  store volatile i32 %33, ptr addrspace(1) %36, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %6) #5
  call void @llvm.lifetime.end.p0(ptr %5) #5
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
!8 = !{i32 1, i32 1}
!9 = !{!"none", !"none"}
!10 = !{!"int*", !"int*"}
!11 = !{!"volatile", !"volatile"}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 int", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"long", !6, i64 0}
!17 = !{!18, !18, i64 0}
!18 = !{!"bool", !6, i64 0}
!19 = !{i8 0, i8 2}
!20 = !{}
