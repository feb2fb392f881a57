; ModuleID = 'barriers.cl'
source_filename = "barriers.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

@shared_branches.sums = internal addrspace(3) global [128 x i32] undef, align 4
@early_return.sums = internal addrspace(3) global [128 x i32] undef, align 4
@wrapping_guards.marks = internal addrspace(3) global [128 x i32] undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @shared_branches(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_shared_branches(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_shared_branches(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %10 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %11 = trunc i64 %10 to i32
  store i32 %11, ptr %5, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %12 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %13 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %14 = getelementptr inbounds nuw i32, ptr addrspace(1) %12, i64 %13
  %15 = load i32, ptr addrspace(1) %14, align 4, !tbaa !4
  store i32 %15, ptr %6, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %7) #6
  store i32 1, ptr %7, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %8) #6
  store i32 0, ptr %8, align 4, !tbaa !4
  br label %16

16:                                               ; preds = %74, %2
  %17 = load i32, ptr %7, align 4, !tbaa !4
  %18 = zext i32 %17 to i64
  %19 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #7
  %20 = icmp ult i64 %18, %19
  br i1 %20, label %22, label %21

21:                                               ; preds = %16
  store i32 2, ptr %9, align 4
  br label %77

22:                                               ; preds = %16
  %23 = load i32, ptr %8, align 4, !tbaa !4
  %24 = urem i32 %23, 3
  %25 = icmp eq i32 %24, 1
  br i1 %25, label %26, label %27

26:                                               ; preds = %22
  br label %74

27:                                               ; preds = %22
  %28 = load i32, ptr %8, align 4, !tbaa !4
  %29 = and i32 %28, 1
  %30 = icmp ne i32 %29, 0
  br i1 %30, label %31, label %49

31:                                               ; preds = %27
  %32 = load i32, ptr %6, align 4, !tbaa !4
  %33 = load i32, ptr %5, align 4, !tbaa !4
  %34 = zext i32 %33 to i64
  %35 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @shared_branches.sums, i64 0, i64 %34
  store i32 %32, ptr addrspace(3) %35, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %36 = load i32, ptr %5, align 4, !tbaa !4
  %37 = load i32, ptr %7, align 4, !tbaa !4
  %38 = icmp uge i32 %36, %37
  br i1 %38, label %39, label %48

39:                                               ; preds = %31
  %40 = load i32, ptr %5, align 4, !tbaa !4
  %41 = load i32, ptr %7, align 4, !tbaa !4
  %42 = sub i32 %40, %41
  %43 = zext i32 %42 to i64
  %44 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @shared_branches.sums, i64 0, i64 %43
  %45 = load i32, ptr addrspace(3) %44, align 4, !tbaa !4
  %46 = load i32, ptr %6, align 4, !tbaa !4
  %47 = add i32 %46, %45
  store i32 %47, ptr %6, align 4, !tbaa !4
  br label %48

48:                                               ; preds = %39, %31
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %67

49:                                               ; preds = %27
  %50 = load i32, ptr %6, align 4, !tbaa !4
  %51 = load i32, ptr %5, align 4, !tbaa !4
  %52 = zext i32 %51 to i64
  %53 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @shared_branches.sums, i64 0, i64 %52
  store i32 %50, ptr addrspace(3) %53, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %54 = load i32, ptr %5, align 4, !tbaa !4
  %55 = load i32, ptr %7, align 4, !tbaa !4
  %56 = icmp uge i32 %54, %55
  br i1 %56, label %57, label %66

57:                                               ; preds = %49
  %58 = load i32, ptr %5, align 4, !tbaa !4
  %59 = load i32, ptr %7, align 4, !tbaa !4
  %60 = sub i32 %58, %59
  %61 = zext i32 %60 to i64
  %62 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @shared_branches.sums, i64 0, i64 %61
  %63 = load i32, ptr addrspace(3) %62, align 4, !tbaa !4
  %64 = load i32, ptr %6, align 4, !tbaa !4
  %65 = add i32 %64, %63
  store i32 %65, ptr %6, align 4, !tbaa !4
  br label %66

66:                                               ; preds = %57, %49
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %67

67:                                               ; preds = %66, %48
  %68 = load i32, ptr %7, align 4, !tbaa !4
  %69 = mul i32 %68, 2
  store i32 %69, ptr %7, align 4, !tbaa !4
  %70 = load i32, ptr %4, align 4, !tbaa !4
  %71 = icmp ugt i32 %69, %70
  br i1 %71, label %72, label %73

72:                                               ; preds = %67
  store i32 2, ptr %9, align 4
  br label %77

73:                                               ; preds = %67
  br label %74

74:                                               ; preds = %73, %26
  %75 = load i32, ptr %8, align 4, !tbaa !4
  %76 = add i32 %75, 1
  store i32 %76, ptr %8, align 4, !tbaa !4
  br label %16

77:                                               ; preds = %72, %21
  call void @llvm.lifetime.end.p0(ptr %8) #6
  call void @llvm.lifetime.end.p0(ptr %7) #6
  br label %78

78:                                               ; preds = %77
  %79 = load i32, ptr %6, align 4, !tbaa !4
  %80 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %81 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %82 = getelementptr inbounds nuw i32, ptr addrspace(1) %80, i64 %81
  store i32 %79, ptr addrspace(1) %82, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %6) #6
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @early_return(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_early_return(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_early_return(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %9 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %10 = trunc i64 %9 to i32
  store i32 %10, ptr %5, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %11 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %12 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %13 = getelementptr inbounds nuw i32, ptr addrspace(1) %11, i64 %12
  %14 = load i32, ptr addrspace(1) %13, align 4, !tbaa !4
  store i32 %14, ptr %6, align 4, !tbaa !4
  %15 = load i32, ptr %5, align 4, !tbaa !4
  %16 = load i32, ptr %4, align 4, !tbaa !4
  %17 = icmp uge i32 %15, %16
  br i1 %17, label %18, label %19

18:                                               ; preds = %2
  store i32 1, ptr %7, align 4
  br label %51

19:                                               ; preds = %2
  call void @llvm.lifetime.start.p0(ptr %8) #6
  store i32 1, ptr %8, align 4, !tbaa !4
  br label %20

20:                                               ; preds = %43, %19
  %21 = load i32, ptr %8, align 4, !tbaa !4
  %22 = load i32, ptr %4, align 4, !tbaa !4
  %23 = icmp ult i32 %21, %22
  br i1 %23, label %25, label %24

24:                                               ; preds = %20
  store i32 2, ptr %7, align 4
  call void @llvm.lifetime.end.p0(ptr %8) #6
  br label %46

25:                                               ; preds = %20
  %26 = load i32, ptr %6, align 4, !tbaa !4
  %27 = load i32, ptr %5, align 4, !tbaa !4
  %28 = zext i32 %27 to i64
  %29 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @early_return.sums, i64 0, i64 %28
  store i32 %26, ptr addrspace(3) %29, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %30 = load i32, ptr %5, align 4, !tbaa !4
  %31 = load i32, ptr %8, align 4, !tbaa !4
  %32 = icmp uge i32 %30, %31
  br i1 %32, label %33, label %42

33:                                               ; preds = %25
  %34 = load i32, ptr %5, align 4, !tbaa !4
  %35 = load i32, ptr %8, align 4, !tbaa !4
  %36 = sub i32 %34, %35
  %37 = zext i32 %36 to i64
  %38 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @early_return.sums, i64 0, i64 %37
  %39 = load i32, ptr addrspace(3) %38, align 4, !tbaa !4
  %40 = load i32, ptr %6, align 4, !tbaa !4
  %41 = add i32 %40, %39
  store i32 %41, ptr %6, align 4, !tbaa !4
  br label %42

42:                                               ; preds = %33, %25
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %43

43:                                               ; preds = %42
  %44 = load i32, ptr %8, align 4, !tbaa !4
  %45 = mul i32 %44, 2
  store i32 %45, ptr %8, align 4, !tbaa !4
  br label %20

46:                                               ; preds = %24
  %47 = load i32, ptr %6, align 4, !tbaa !4
  %48 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %49 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %50 = getelementptr inbounds nuw i32, ptr addrspace(1) %48, i64 %49
  store i32 %47, ptr addrspace(1) %50, align 4, !tbaa !4
  store i32 0, ptr %7, align 4
  br label %51

51:                                               ; preds = %46, %18
  call void @llvm.lifetime.end.p0(ptr %6) #6
  call void @llvm.lifetime.end.p0(ptr %5) #6
  %52 = load i32, ptr %7, align 4
  switch i32 %52, label %54 [
    i32 0, label %53
    i32 1, label %53
  ]

53:                                               ; preds = %51, %51
  ret void

54:                                               ; preds = %51
  unreachable
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @wrapping_guards(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_wrapping_guards(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_wrapping_guards(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %6 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %7 = trunc i64 %6 to i32
  store i32 %7, ptr %5, align 4, !tbaa !4
  %8 = load i32, ptr %5, align 4, !tbaa !4
  %9 = zext i32 %8 to i64
  %10 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @wrapping_guards.marks, i64 0, i64 %9
  store i32 0, ptr addrspace(3) %10, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %11 = load i32, ptr %5, align 4, !tbaa !4
  %12 = sub i32 %11, 5
  %13 = load i32, ptr %4, align 4, !tbaa !4
  %14 = icmp ult i32 %12, %13
  br i1 %14, label %15, label %21

15:                                               ; preds = %2
  %16 = load i32, ptr %5, align 4, !tbaa !4
  %17 = zext i32 %16 to i64
  %18 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @wrapping_guards.marks, i64 0, i64 %17
  %19 = load i32, ptr addrspace(3) %18, align 4, !tbaa !4
  %20 = add i32 %19, 1
  store i32 %20, ptr addrspace(3) %18, align 4, !tbaa !4
  br label %21

21:                                               ; preds = %15, %2
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %22 = load i32, ptr %5, align 4, !tbaa !4
  %23 = add i32 %22, 2147483629
  %24 = icmp slt i32 %23, 0
  br i1 %24, label %25, label %31

25:                                               ; preds = %21
  %26 = load i32, ptr %5, align 4, !tbaa !4
  %27 = zext i32 %26 to i64
  %28 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @wrapping_guards.marks, i64 0, i64 %27
  %29 = load i32, ptr addrspace(3) %28, align 4, !tbaa !4
  %30 = add i32 %29, 2
  store i32 %30, ptr addrspace(3) %28, align 4, !tbaa !4
  br label %31

31:                                               ; preds = %25, %21
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %32 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %33 = sub i64 %32, 35
  %34 = load i32, ptr %4, align 4, !tbaa !4
  %35 = zext i32 %34 to i64
  %36 = icmp eq i64 %33, %35
  br i1 %36, label %37, label %43

37:                                               ; preds = %31
  %38 = load i32, ptr %5, align 4, !tbaa !4
  %39 = zext i32 %38 to i64
  %40 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @wrapping_guards.marks, i64 0, i64 %39
  %41 = load i32, ptr addrspace(3) %40, align 4, !tbaa !4
  %42 = add i32 %41, 4
  store i32 %42, ptr addrspace(3) %40, align 4, !tbaa !4
  br label %43

43:                                               ; preds = %37, %31
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %44 = call spir_func i64 @_Z14get_local_sizej(i32 noundef 0) #7
  %45 = sub i64 %44, 1
  %46 = load i32, ptr %5, align 4, !tbaa !4
  %47 = zext i32 %46 to i64
  %48 = sub i64 %45, %47
  %49 = getelementptr inbounds nuw [128 x i32], ptr addrspace(3) @wrapping_guards.marks, i64 0, i64 %48
  %50 = load i32, ptr addrspace(3) %49, align 4, !tbaa !4
  %51 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %52 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %53 = getelementptr inbounds nuw i32, ptr addrspace(1) %51, i64 %52
  store i32 %50, ptr addrspace(1) %53, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z14get_local_sizej(i32 noundef) #3

; Function Attrs: convergent nounwind
declare dso_local spir_func void @_Z7barrierj(i32 noundef) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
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
!8 = !{i32 1, i32 0}
!9 = !{!"none", !"none"}
!10 = !{!"uint*", !"uint"}
!11 = !{!"", !""}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 int", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
