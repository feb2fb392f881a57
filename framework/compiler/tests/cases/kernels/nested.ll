; ModuleID = 'nested.cl'
source_filename = "nested.cl"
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
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %4, align 8, !tbaa !12
  call void @llvm.lifetime.start.p0(ptr %5) #5
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %10, ptr %5, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %6) #5
  store i8 0, ptr %6, align 1, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %7) #5
  store i32 0, ptr %7, align 4, !tbaa !4
  br label %11

11:                                               ; preds = %66, %2
  %12 = load i32, ptr %7, align 4, !tbaa !4
  %13 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %14 = load i64, ptr %5, align 8, !tbaa !15
  %15 = getelementptr inbounds nuw i32, ptr addrspace(1) %13, i64 %14
  %16 = load volatile i32, ptr addrspace(1) %15, align 4, !tbaa !4
  %17 = icmp slt i32 %12, %16
  br i1 %17, label %19, label %18

18:                                               ; preds = %11
  store i32 2, ptr %8, align 4
  call void @llvm.lifetime.end.p0(ptr %7) #5
  br label %69

19:                                               ; preds = %11
  call void @llvm.lifetime.start.p0(ptr %9) #5
  store i32 0, ptr %9, align 4, !tbaa !4
  br label %20

20:                                               ; preds = %62, %19
  %21 = load i32, ptr %9, align 4, !tbaa !4
  %22 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %23 = load i64, ptr %5, align 8, !tbaa !15
  %24 = getelementptr inbounds nuw i32, ptr addrspace(1) %22, i64 %23
  %25 = load volatile i32, ptr addrspace(1) %24, align 4, !tbaa !4
  %26 = load i32, ptr %7, align 4, !tbaa !4
  %27 = add nsw i32 %25, %26
  %28 = and i32 %27, 3
  %29 = icmp sle i32 %21, %28
  br i1 %29, label %31, label %30

30:                                               ; preds = %20
  store i32 5, ptr %8, align 4
  call void @llvm.lifetime.end.p0(ptr %9) #5
  br label %65

31:                                               ; preds = %20
  %32 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %33 = load i64, ptr %5, align 8, !tbaa !15
  %34 = getelementptr inbounds nuw i32, ptr addrspace(1) %32, i64 %33
  %35 = load volatile i32, ptr addrspace(1) %34, align 4, !tbaa !4
  %36 = load i32, ptr %9, align 4, !tbaa !4
  %37 = add nsw i32 %35, %36
  %38 = and i32 %37, 1
  %39 = icmp ne i32 %38, 0
  br i1 %39, label %40, label %53

40:                                               ; preds = %31
  %41 = load i32, ptr %9, align 4, !tbaa !4
  %42 = load ptr addrspace(1), ptr %4, align 8, !tbaa !12
  %43 = load i64, ptr %5, align 8, !tbaa !15
  %44 = getelementptr inbounds nuw i32, ptr addrspace(1) %42, i64 %43
  store volatile i32 %41, ptr addrspace(1) %44, align 4, !tbaa !4
  %45 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %46 = load i64, ptr %5, align 8, !tbaa !15
  %47 = getelementptr inbounds nuw i32, ptr addrspace(1) %45, i64 %46
  %48 = load volatile i32, ptr addrspace(1) %47, align 4, !tbaa !4
  %49 = load i32, ptr %9, align 4, !tbaa !4
  %50 = add nsw i32 %48, %49
  %51 = icmp sgt i32 %50, 4
  %52 = zext i1 %51 to i8
  store i8 %52, ptr %6, align 1, !tbaa !17
  br label %61

53:                                               ; preds = %31
  %54 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %55 = load i64, ptr %5, align 8, !tbaa !15
  %56 = getelementptr inbounds nuw i32, ptr addrspace(1) %54, i64 %55
  %57 = load volatile i32, ptr addrspace(1) %56, align 4, !tbaa !4
  %58 = icmp eq i32 %57, 2
  br i1 %58, label %59, label %60

59:                                               ; preds = %53
  store i8 1, ptr %6, align 1, !tbaa !17
  br label %60

60:                                               ; preds = %59, %53
  br label %61

61:                                               ; preds = %60, %40
  br label %62

62:                                               ; preds = %61
  %63 = load i32, ptr %9, align 4, !tbaa !4
  %64 = add nsw i32 %63, 1
  store i32 %64, ptr %9, align 4, !tbaa !4
  br label %20

65:                                               ; preds = %30
  br label %66

66:                                               ; preds = %65
  %67 = load i32, ptr %7, align 4, !tbaa !4
  %68 = add nsw i32 %67, 1
  store i32 %68, ptr %7, align 4, !tbaa !4
  br label %11

69:                                               ; preds = %18
  %70 = load i8, ptr %6, align 1, !tbaa !17, !range !19, !noundef !20
  %71 = trunc i8 %70 to i1
  %72 = zext i1 %71 to i64
  %73 = select i1 %71, i32 10, i32 20
  %74 = load ptr addrspace(1), ptr %4, align 8, !tbaa !12
  %75 = load i64, ptr %5, align 8, !tbaa !15
  %76 = getelementptr inbounds nuw i32, ptr addrspace(1) %74, i64 %75
  store volatile i32 %73, ptr addrspace(1) %76, align 4, !tbaa !4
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
