; ModuleID = 'groups.cl'
source_filename = "groups.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

%struct.settings = type { i32, i8 }

@rotate_ids.sum = internal addrspace(3) global i32 undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @rotate_ids(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(3) noundef align 4 %2, ptr noundef byval(%struct.settings) align 4 %3, i32 noundef %4) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(1), align 8
  %8 = alloca ptr addrspace(3), align 8
  %9 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %6, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %7, align 8, !tbaa !12
  store ptr addrspace(3) %2, ptr %8, align 8, !tbaa !12
  store i32 %4, ptr %9, align 4, !tbaa !4
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load ptr addrspace(1), ptr %7, align 8, !tbaa !12
  %12 = load ptr addrspace(3), ptr %8, align 8, !tbaa !12
  %13 = load i32, ptr %9, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_rotate_ids(ptr addrspace(1) noundef align 4 %10, ptr addrspace(1) noundef align 4 %11, ptr addrspace(3) noundef align 4 %12, ptr noundef byval(%struct.settings) align 4 %3, i32 noundef %13) #6
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_rotate_ids(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(3) noundef align 4 %2, ptr noundef byval(%struct.settings) align 4 %3, i32 noundef %4) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca ptr addrspace(1), align 8
  %8 = alloca ptr addrspace(3), align 8
  %9 = alloca i32, align 4
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca i64, align 8
  %13 = alloca i64, align 8
  %14 = alloca [4 x i32], align 4
  %15 = alloca i32, align 4
  %16 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %6, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %7, align 8, !tbaa !12
  store ptr addrspace(3) %2, ptr %8, align 8, !tbaa !12
  store i32 %4, ptr %9, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %10) #7
  %17 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #8
  %18 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 1) #8
  %19 = mul i64 %17, %18
  %20 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 2) #8
  %21 = mul i64 %19, %20
  %22 = trunc i64 %21 to i32
  store i32 %22, ptr %10, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %11) #7
  %23 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #8
  %24 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #8
  %25 = call spir_func i64 @_Z12get_local_idj(i32 noundef 1) #8
  %26 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 1) #8
  %27 = call spir_func i64 @_Z12get_local_idj(i32 noundef 2) #8
  %28 = mul i64 %26, %27
  %29 = add i64 %25, %28
  %30 = mul i64 %24, %29
  %31 = add i64 %23, %30
  %32 = trunc i64 %31 to i32
  store i32 %32, ptr %11, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %12) #7
  %33 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #8
  %34 = call spir_func i64 @_Z17get_global_offsetj(i32 noundef 0) #8
  %35 = sub i64 %33, %34
  store i64 %35, ptr %12, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %13) #7
  %36 = load i64, ptr %12, align 8, !tbaa !15
  %37 = call spir_func i64 @_Z15get_global_sizej(i32 noundef 0) #8
  %38 = call spir_func i64 @_Z13get_global_idj(i32 noundef 1) #8
  %39 = call spir_func i64 @_Z15get_global_sizej(i32 noundef 1) #8
  %40 = call spir_func i64 @_Z13get_global_idj(i32 noundef 2) #8
  %41 = mul i64 %39, %40
  %42 = add i64 %38, %41
  %43 = mul i64 %37, %42
  %44 = add i64 %36, %43
  store i64 %44, ptr %13, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %14) #7
  call void @llvm.memset.p0.i64(ptr align 4 %14, i8 0, i64 16, i1 false)
  call void @llvm.lifetime.start.p0(ptr %15) #7
  %45 = load i32, ptr %11, align 4, !tbaa !4
  store i32 %45, ptr %15, align 4, !tbaa !4
  %46 = load i32, ptr %11, align 4, !tbaa !4
  %47 = icmp eq i32 %46, 0
  br i1 %47, label %48, label %49

48:                                               ; preds = %5
  store i32 0, ptr addrspace(3) @rotate_ids.sum, align 4, !tbaa !4
  br label %49

49:                                               ; preds = %48, %5
  call void @llvm.lifetime.start.p0(ptr %16) #7
  store i32 0, ptr %16, align 4, !tbaa !4
  br label %50

50:                                               ; preds = %78, %49
  %51 = load i32, ptr %16, align 4, !tbaa !4
  %52 = load i32, ptr %9, align 4, !tbaa !4
  %53 = icmp ult i32 %51, %52
  br i1 %53, label %55, label %54

54:                                               ; preds = %50
  call void @llvm.lifetime.end.p0(ptr %16) #7
  br label %81

55:                                               ; preds = %50
  %56 = load i32, ptr %15, align 4, !tbaa !4
  %57 = load i32, ptr %11, align 4, !tbaa !4
  %58 = load i32, ptr %16, align 4, !tbaa !4
  %59 = add i32 %57, %58
  %60 = and i32 %59, 3
  %61 = zext i32 %60 to i64
  %62 = getelementptr inbounds nuw [4 x i32], ptr %14, i64 0, i64 %61
  %63 = load i32, ptr %62, align 4, !tbaa !4
  %64 = add i32 %63, %56
  store i32 %64, ptr %62, align 4, !tbaa !4
  %65 = load i32, ptr %15, align 4, !tbaa !4
  %66 = load ptr addrspace(3), ptr %8, align 8, !tbaa !12
  %67 = load i32, ptr %11, align 4, !tbaa !4
  %68 = zext i32 %67 to i64
  %69 = getelementptr inbounds nuw i32, ptr addrspace(3) %66, i64 %68
  store i32 %65, ptr addrspace(3) %69, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #9
  %70 = load ptr addrspace(3), ptr %8, align 8, !tbaa !12
  %71 = load i32, ptr %11, align 4, !tbaa !4
  %72 = add i32 %71, 1
  %73 = load i32, ptr %10, align 4, !tbaa !4
  %74 = urem i32 %72, %73
  %75 = zext i32 %74 to i64
  %76 = getelementptr inbounds nuw i32, ptr addrspace(3) %70, i64 %75
  %77 = load i32, ptr addrspace(3) %76, align 4, !tbaa !4
  store i32 %77, ptr %15, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #9
  br label %78

78:                                               ; preds = %55
  %79 = load i32, ptr %16, align 4, !tbaa !4
  %80 = add i32 %79, 1
  store i32 %80, ptr %16, align 4, !tbaa !4
  br label %50

81:                                               ; preds = %54
  %82 = load i32, ptr %15, align 4, !tbaa !4
  %83 = call spir_func i32 @_Z10atomic_addPU3AS3Vjj(ptr addrspace(3) noundef @rotate_ids.sum, i32 noundef %82) #9
  call spir_func void @_Z7barrierj(i32 noundef 1) #9
  %84 = load i32, ptr %11, align 4, !tbaa !4
  %85 = icmp eq i32 %84, 0
  br i1 %85, label %86, label %92

86:                                               ; preds = %81
  %87 = load ptr addrspace(1), ptr %7, align 8, !tbaa !12
  %88 = load i32, ptr addrspace(3) @rotate_ids.sum, align 4, !tbaa !4
  %89 = call spir_func i32 @_Z12get_work_dimv() #8
  %90 = mul i32 %88, %89
  %91 = call spir_func i32 @_Z10atomic_addPU3AS1Vjj(ptr addrspace(1) noundef %87, i32 noundef %90) #9
  br label %92

92:                                               ; preds = %86, %81
  %93 = load i32, ptr %15, align 4, !tbaa !4
  %94 = getelementptr inbounds nuw %struct.settings, ptr %3, i32 0, i32 0
  %95 = load i32, ptr %94, align 4, !tbaa !17
  %96 = mul i32 %93, %95
  %97 = getelementptr inbounds nuw %struct.settings, ptr %3, i32 0, i32 1
  %98 = load i8, ptr %97, align 4, !tbaa !19
  %99 = zext i8 %98 to i32
  %100 = and i32 %99, 31
  %101 = shl i32 %96, %100
  %102 = load i32, ptr %11, align 4, !tbaa !4
  %103 = and i32 %102, 3
  %104 = zext i32 %103 to i64
  %105 = getelementptr inbounds nuw [4 x i32], ptr %14, i64 0, i64 %104
  %106 = load i32, ptr %105, align 4, !tbaa !4
  %107 = add i32 %101, %106
  %108 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %109 = load i64, ptr %13, align 8, !tbaa !15
  %110 = getelementptr inbounds nuw i32, ptr addrspace(1) %108, i64 %109
  store i32 %107, ptr addrspace(1) %110, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %15) #7
  call void @llvm.lifetime.end.p0(ptr %14) #7
  call void @llvm.lifetime.end.p0(ptr %13) #7
  call void @llvm.lifetime.end.p0(ptr %12) #7
  call void @llvm.lifetime.end.p0(ptr %11) #7
  call void @llvm.lifetime.end.p0(ptr %10) #7
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z14get_local_sizej(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z17get_global_offsetj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z15get_global_sizej(i32 noundef) #3

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #4

; Function Attrs: convergent nounwind
declare dso_local spir_func void @_Z7barrierj(i32 noundef) #5

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind
declare dso_local spir_func i32 @_Z10atomic_addPU3AS3Vjj(ptr addrspace(3) noundef, i32 noundef) #5

; Function Attrs: convergent nounwind
declare dso_local spir_func i32 @_Z10atomic_addPU3AS1Vjj(ptr addrspace(1) noundef, i32 noundef) #5

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i32 @_Z12get_work_dimv() #3

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #5 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { convergent nounwind "uniform-work-group-size"="true" }
attributes #7 = { nounwind }
attributes #8 = { convergent nounwind willreturn memory(none) }
attributes #9 = { convergent nounwind }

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
!8 = !{i32 1, i32 1, i32 3, i32 0, i32 0}
!9 = !{!"none", !"none", !"none", !"none", !"none"}
!10 = !{!"uint*", !"uint*", !"uint*", !"settings", !"uint"}
!11 = !{!"", !"", !"", !"", !""}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 int", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"long", !6, i64 0}
!17 = !{!18, !5, i64 0}
!18 = !{!"", !5, i64 0, !6, i64 4}
!19 = !{!18, !6, i64 4}
