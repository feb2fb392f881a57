; ModuleID = 'regular.cl'
source_filename = "regular.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

@tree_of_ints.sums = internal addrspace(3) global [131 x i32] undef, align 4
@tree_of_longs.sums = internal addrspace(3) global [131 x i64] undef, align 8
@tree_of_shorts.sums = internal addrspace(3) global [131 x i16] undef, align 2
@tree_of_any_width.sums = internal addrspace(3) global [131 x i32] undef, align 4
@row_starts.marks = internal addrspace(3) global [3 x [64 x i32]] undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @tree_of_ints(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_tree_of_ints(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_tree_of_ints(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %11 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %10
  %12 = load i32, ptr addrspace(1) %11, align 4, !tbaa !4
  %13 = load i32, ptr %5, align 4, !tbaa !4
  %14 = add nsw i32 %13, 3
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_ints.sums, i64 0, i64 %15
  store i32 %12, ptr addrspace(3) %16, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  call void @llvm.lifetime.start.p0(ptr %6) #6
  store i32 32, ptr %6, align 4, !tbaa !4
  br label %17

17:                                               ; preds = %40, %2
  %18 = load i32, ptr %6, align 4, !tbaa !4
  %19 = icmp sgt i32 %18, 0
  br i1 %19, label %21, label %20

20:                                               ; preds = %17
  call void @llvm.lifetime.end.p0(ptr %6) #6
  br label %43

21:                                               ; preds = %17
  %22 = load i32, ptr %5, align 4, !tbaa !4
  %23 = load i32, ptr %6, align 4, !tbaa !4
  %24 = icmp slt i32 %22, %23
  br i1 %24, label %25, label %39

25:                                               ; preds = %21
  %26 = load i32, ptr %5, align 4, !tbaa !4
  %27 = load i32, ptr %6, align 4, !tbaa !4
  %28 = add nsw i32 %26, %27
  %29 = add nsw i32 %28, 3
  %30 = sext i32 %29 to i64
  %31 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_ints.sums, i64 0, i64 %30
  %32 = load i32, ptr addrspace(3) %31, align 4, !tbaa !4
  %33 = load i32, ptr %5, align 4, !tbaa !4
  %34 = add nsw i32 %33, 3
  %35 = sext i32 %34 to i64
  %36 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_ints.sums, i64 0, i64 %35
  %37 = load i32, ptr addrspace(3) %36, align 4, !tbaa !4
  %38 = add i32 %37, %32
  store i32 %38, ptr addrspace(3) %36, align 4, !tbaa !4
  br label %39

39:                                               ; preds = %25, %21
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %40

40:                                               ; preds = %39
  %41 = load i32, ptr %6, align 4, !tbaa !4
  %42 = ashr i32 %41, 1
  store i32 %42, ptr %6, align 4, !tbaa !4
  br label %17

43:                                               ; preds = %20
  %44 = load i32, ptr %5, align 4, !tbaa !4
  %45 = add nsw i32 %44, 3
  %46 = sext i32 %45 to i64
  %47 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_ints.sums, i64 0, i64 %46
  %48 = load i32, ptr addrspace(3) %47, align 4, !tbaa !4
  %49 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %50 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %51 = getelementptr inbounds nuw i32, ptr addrspace(1) %49, i64 %50
  store i32 %48, ptr addrspace(1) %51, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @tree_of_longs(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_tree_of_longs(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_tree_of_longs(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %11 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %10
  %12 = load i32, ptr addrspace(1) %11, align 4, !tbaa !4
  %13 = zext i32 %12 to i64
  %14 = load i32, ptr %5, align 4, !tbaa !4
  %15 = add nsw i32 %14, 3
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds [131 x i64], ptr addrspace(3) @tree_of_longs.sums, i64 0, i64 %16
  store i64 %13, ptr addrspace(3) %17, align 8, !tbaa !15
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  call void @llvm.lifetime.start.p0(ptr %6) #6
  store i32 32, ptr %6, align 4, !tbaa !4
  br label %18

18:                                               ; preds = %41, %2
  %19 = load i32, ptr %6, align 4, !tbaa !4
  %20 = icmp sgt i32 %19, 0
  br i1 %20, label %22, label %21

21:                                               ; preds = %18
  call void @llvm.lifetime.end.p0(ptr %6) #6
  br label %44

22:                                               ; preds = %18
  %23 = load i32, ptr %5, align 4, !tbaa !4
  %24 = load i32, ptr %6, align 4, !tbaa !4
  %25 = icmp slt i32 %23, %24
  br i1 %25, label %26, label %40

26:                                               ; preds = %22
  %27 = load i32, ptr %5, align 4, !tbaa !4
  %28 = load i32, ptr %6, align 4, !tbaa !4
  %29 = add nsw i32 %27, %28
  %30 = add nsw i32 %29, 3
  %31 = sext i32 %30 to i64
  %32 = getelementptr inbounds [131 x i64], ptr addrspace(3) @tree_of_longs.sums, i64 0, i64 %31
  %33 = load i64, ptr addrspace(3) %32, align 8, !tbaa !15
  %34 = load i32, ptr %5, align 4, !tbaa !4
  %35 = add nsw i32 %34, 3
  %36 = sext i32 %35 to i64
  %37 = getelementptr inbounds [131 x i64], ptr addrspace(3) @tree_of_longs.sums, i64 0, i64 %36
  %38 = load i64, ptr addrspace(3) %37, align 8, !tbaa !15
  %39 = add i64 %38, %33
  store i64 %39, ptr addrspace(3) %37, align 8, !tbaa !15
  br label %40

40:                                               ; preds = %26, %22
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %41

41:                                               ; preds = %40
  %42 = load i32, ptr %6, align 4, !tbaa !4
  %43 = ashr i32 %42, 1
  store i32 %43, ptr %6, align 4, !tbaa !4
  br label %18

44:                                               ; preds = %21
  %45 = load i32, ptr %5, align 4, !tbaa !4
  %46 = add nsw i32 %45, 3
  %47 = sext i32 %46 to i64
  %48 = getelementptr inbounds [131 x i64], ptr addrspace(3) @tree_of_longs.sums, i64 0, i64 %47
  %49 = load i64, ptr addrspace(3) %48, align 8, !tbaa !15
  %50 = trunc i64 %49 to i32
  %51 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %52 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %53 = getelementptr inbounds nuw i32, ptr addrspace(1) %51, i64 %52
  store i32 %50, ptr addrspace(1) %53, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @tree_of_shorts(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_tree_of_shorts(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_tree_of_shorts(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %11 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %10
  %12 = load i32, ptr addrspace(1) %11, align 4, !tbaa !4
  %13 = trunc i32 %12 to i16
  %14 = load i32, ptr %5, align 4, !tbaa !4
  %15 = add nsw i32 %14, 3
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds [131 x i16], ptr addrspace(3) @tree_of_shorts.sums, i64 0, i64 %16
  store i16 %13, ptr addrspace(3) %17, align 2, !tbaa !17
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  call void @llvm.lifetime.start.p0(ptr %6) #6
  store i32 32, ptr %6, align 4, !tbaa !4
  br label %18

18:                                               ; preds = %44, %2
  %19 = load i32, ptr %6, align 4, !tbaa !4
  %20 = icmp sgt i32 %19, 0
  br i1 %20, label %22, label %21

21:                                               ; preds = %18
  call void @llvm.lifetime.end.p0(ptr %6) #6
  br label %47

22:                                               ; preds = %18
  %23 = load i32, ptr %5, align 4, !tbaa !4
  %24 = load i32, ptr %6, align 4, !tbaa !4
  %25 = icmp slt i32 %23, %24
  br i1 %25, label %26, label %43

26:                                               ; preds = %22
  %27 = load i32, ptr %5, align 4, !tbaa !4
  %28 = load i32, ptr %6, align 4, !tbaa !4
  %29 = add nsw i32 %27, %28
  %30 = add nsw i32 %29, 3
  %31 = sext i32 %30 to i64
  %32 = getelementptr inbounds [131 x i16], ptr addrspace(3) @tree_of_shorts.sums, i64 0, i64 %31
  %33 = load i16, ptr addrspace(3) %32, align 2, !tbaa !17
  %34 = zext i16 %33 to i32
  %35 = load i32, ptr %5, align 4, !tbaa !4
  %36 = add nsw i32 %35, 3
  %37 = sext i32 %36 to i64
  %38 = getelementptr inbounds [131 x i16], ptr addrspace(3) @tree_of_shorts.sums, i64 0, i64 %37
  %39 = load i16, ptr addrspace(3) %38, align 2, !tbaa !17
  %40 = zext i16 %39 to i32
  %41 = add nsw i32 %40, %34
  %42 = trunc i32 %41 to i16
  store i16 %42, ptr addrspace(3) %38, align 2, !tbaa !17
  br label %43

43:                                               ; preds = %26, %22
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %44

44:                                               ; preds = %43
  %45 = load i32, ptr %6, align 4, !tbaa !4
  %46 = ashr i32 %45, 1
  store i32 %46, ptr %6, align 4, !tbaa !4
  br label %18

47:                                               ; preds = %21
  %48 = load i32, ptr %5, align 4, !tbaa !4
  %49 = add nsw i32 %48, 3
  %50 = sext i32 %49 to i64
  %51 = getelementptr inbounds [131 x i16], ptr addrspace(3) @tree_of_shorts.sums, i64 0, i64 %50
  %52 = load i16, ptr addrspace(3) %51, align 2, !tbaa !17
  %53 = zext i16 %52 to i32
  %54 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %55 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %56 = getelementptr inbounds nuw i32, ptr addrspace(1) %54, i64 %55
  store i32 %53, ptr addrspace(1) %56, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @tree_of_any_width(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_tree_of_any_width(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_tree_of_any_width(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %10 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %11 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %10
  %12 = load i32, ptr addrspace(1) %11, align 4, !tbaa !4
  %13 = load i32, ptr %5, align 4, !tbaa !4
  %14 = add nsw i32 %13, 3
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_any_width.sums, i64 0, i64 %15
  store i32 %12, ptr addrspace(3) %16, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %17 = load i32, ptr %4, align 4, !tbaa !4
  %18 = sdiv i32 %17, 2
  store i32 %18, ptr %6, align 4, !tbaa !4
  br label %19

19:                                               ; preds = %42, %2
  %20 = load i32, ptr %6, align 4, !tbaa !4
  %21 = icmp sgt i32 %20, 0
  br i1 %21, label %23, label %22

22:                                               ; preds = %19
  call void @llvm.lifetime.end.p0(ptr %6) #6
  br label %45

23:                                               ; preds = %19
  %24 = load i32, ptr %5, align 4, !tbaa !4
  %25 = load i32, ptr %6, align 4, !tbaa !4
  %26 = icmp slt i32 %24, %25
  br i1 %26, label %27, label %41

27:                                               ; preds = %23
  %28 = load i32, ptr %5, align 4, !tbaa !4
  %29 = load i32, ptr %6, align 4, !tbaa !4
  %30 = add nsw i32 %28, %29
  %31 = add nsw i32 %30, 3
  %32 = sext i32 %31 to i64
  %33 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_any_width.sums, i64 0, i64 %32
  %34 = load i32, ptr addrspace(3) %33, align 4, !tbaa !4
  %35 = load i32, ptr %5, align 4, !tbaa !4
  %36 = add nsw i32 %35, 3
  %37 = sext i32 %36 to i64
  %38 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_any_width.sums, i64 0, i64 %37
  %39 = load i32, ptr addrspace(3) %38, align 4, !tbaa !4
  %40 = add i32 %39, %34
  store i32 %40, ptr addrspace(3) %38, align 4, !tbaa !4
  br label %41

41:                                               ; preds = %27, %23
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  br label %42

42:                                               ; preds = %41
  %43 = load i32, ptr %6, align 4, !tbaa !4
  %44 = ashr i32 %43, 1
  store i32 %44, ptr %6, align 4, !tbaa !4
  br label %19

45:                                               ; preds = %22
  %46 = load i32, ptr %5, align 4, !tbaa !4
  %47 = add nsw i32 %46, 3
  %48 = sext i32 %47 to i64
  %49 = getelementptr inbounds [131 x i32], ptr addrspace(3) @tree_of_any_width.sums, i64 0, i64 %48
  %50 = load i32, ptr addrspace(3) %49, align 4, !tbaa !4
  %51 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %52 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %53 = getelementptr inbounds nuw i32, ptr addrspace(1) %51, i64 %52
  store i32 %50, ptr addrspace(1) %53, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @row_starts(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_row_starts(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_row_starts(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %9 = call spir_func i64 @_Z12get_local_idj(i32 noundef 1) #7
  %10 = trunc i64 %9 to i32
  store i32 %10, ptr %6, align 4, !tbaa !4
  %11 = load i32, ptr %6, align 4, !tbaa !4
  %12 = load i32, ptr %6, align 4, !tbaa !4
  %13 = sext i32 %12 to i64
  %14 = getelementptr inbounds [3 x [64 x i32]], ptr addrspace(3) @row_starts.marks, i64 0, i64 %13
  %15 = load i32, ptr %5, align 4, !tbaa !4
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds [64 x i32], ptr addrspace(3) %14, i64 0, i64 %16
  store i32 %11, ptr addrspace(3) %17, align 4, !tbaa !4
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %18 = load i32, ptr %5, align 4, !tbaa !4
  %19 = load i32, ptr %4, align 4, !tbaa !4
  %20 = icmp slt i32 %18, %19
  br i1 %20, label %21, label %30

21:                                               ; preds = %2
  %22 = load i32, ptr %6, align 4, !tbaa !4
  %23 = sext i32 %22 to i64
  %24 = getelementptr inbounds [3 x [64 x i32]], ptr addrspace(3) @row_starts.marks, i64 0, i64 %23
  %25 = load i32, ptr %5, align 4, !tbaa !4
  %26 = sext i32 %25 to i64
  %27 = getelementptr inbounds [64 x i32], ptr addrspace(3) %24, i64 0, i64 %26
  %28 = load i32, ptr addrspace(3) %27, align 4, !tbaa !4
  %29 = add i32 %28, 10
  store i32 %29, ptr addrspace(3) %27, align 4, !tbaa !4
  br label %30

30:                                               ; preds = %21, %2
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %31 = load i32, ptr %5, align 4, !tbaa !4
  %32 = icmp slt i32 %31, 3
  br i1 %32, label %33, label %43

33:                                               ; preds = %30
  %34 = load i32, ptr %6, align 4, !tbaa !4
  %35 = sext i32 %34 to i64
  %36 = getelementptr inbounds [3 x [64 x i32]], ptr addrspace(3) @row_starts.marks, i64 0, i64 %35
  %37 = load i32, ptr %5, align 4, !tbaa !4
  %38 = add nsw i32 %37, 4
  %39 = sext i32 %38 to i64
  %40 = getelementptr inbounds [64 x i32], ptr addrspace(3) %36, i64 0, i64 %39
  %41 = load i32, ptr addrspace(3) %40, align 4, !tbaa !4
  %42 = add i32 %41, 100
  store i32 %42, ptr addrspace(3) %40, align 4, !tbaa !4
  br label %43

43:                                               ; preds = %33, %30
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %44 = load i32, ptr %5, align 4, !tbaa !4
  %45 = icmp eq i32 %44, 0
  br i1 %45, label %46, label %56

46:                                               ; preds = %43
  %47 = load i32, ptr %6, align 4, !tbaa !4
  %48 = sext i32 %47 to i64
  %49 = getelementptr inbounds [3 x [64 x i32]], ptr addrspace(3) @row_starts.marks, i64 0, i64 %48
  %50 = load i32, ptr %5, align 4, !tbaa !4
  %51 = add nsw i32 %50, 9
  %52 = sext i32 %51 to i64
  %53 = getelementptr inbounds [64 x i32], ptr addrspace(3) %49, i64 0, i64 %52
  %54 = load i32, ptr addrspace(3) %53, align 4, !tbaa !4
  %55 = add i32 %54, 1000
  store i32 %55, ptr addrspace(3) %53, align 4, !tbaa !4
  br label %56

56:                                               ; preds = %46, %43
  call spir_func void @_Z7barrierj(i32 noundef 1) #8
  %57 = load i32, ptr %6, align 4, !tbaa !4
  %58 = sext i32 %57 to i64
  %59 = getelementptr inbounds [3 x [64 x i32]], ptr addrspace(3) @row_starts.marks, i64 0, i64 %58
  %60 = load i32, ptr %5, align 4, !tbaa !4
  %61 = sext i32 %60 to i64
  %62 = getelementptr inbounds [64 x i32], ptr addrspace(3) %59, i64 0, i64 %61
  %63 = load i32, ptr addrspace(3) %62, align 4, !tbaa !4
  %64 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %65 = call spir_func i64 @_Z13get_global_idj(i32 noundef 1) #7
  %66 = call spir_func i64 @_Z15get_global_sizej(i32 noundef 0) #7
  %67 = mul i64 %65, %66
  %68 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %69 = add i64 %67, %68
  %70 = getelementptr inbounds nuw i32, ptr addrspace(1) %64, i64 %69
  store i32 %63, ptr addrspace(1) %70, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %6) #6
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @count_visits(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_count_visits(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_count_visits(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %6 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %7 = trunc i64 %6 to i32
  store i32 %7, ptr %5, align 4, !tbaa !4
  %8 = load i32, ptr %5, align 4, !tbaa !4
  %9 = load i32, ptr %4, align 4, !tbaa !4
  %10 = add nsw i32 %9, 20
  %11 = icmp slt i32 %8, %10
  br i1 %11, label %12, label %19

12:                                               ; preds = %2
  %13 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %14 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %15 = call spir_func i64 @_Z17get_global_offsetj(i32 noundef 0) #7
  %16 = sub i64 %14, %15
  %17 = getelementptr inbounds nuw i32, ptr addrspace(1) %13, i64 %16
  %18 = call spir_func i32 @_Z10atomic_incPU3AS1Vj(ptr addrspace(1) noundef %17) #8
  br label %19

19:                                               ; preds = %12, %2
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @fill_below(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_fill_below(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_fill_below(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %6 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %7 = trunc i64 %6 to i32
  store i32 %7, ptr %5, align 4, !tbaa !4
  %8 = load i32, ptr %5, align 4, !tbaa !4
  %9 = load i32, ptr %4, align 4, !tbaa !4
  %10 = icmp slt i32 %8, %9
  br i1 %10, label %11, label %17

11:                                               ; preds = %2
  %12 = load i32, ptr %5, align 4, !tbaa !4
  %13 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %14 = load i32, ptr %5, align 4, !tbaa !4
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds i32, ptr addrspace(1) %13, i64 %15
  store i32 %12, ptr addrspace(1) %16, align 4, !tbaa !4
  br label %17

17:                                               ; preds = %11, %2
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @count_trips(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_count_trips(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_count_trips(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %9 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %10 = trunc i64 %9 to i32
  store i32 %10, ptr %5, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %11 = load i32, ptr %5, align 4, !tbaa !4
  store i32 %11, ptr %6, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %7) #6
  store i32 0, ptr %7, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %8) #6
  store i32 7, ptr %8, align 4, !tbaa !4
  br label %12

12:                                               ; preds = %23, %2
  %13 = load i32, ptr %7, align 4, !tbaa !4
  %14 = load i32, ptr %4, align 4, !tbaa !4
  %15 = icmp slt i32 %13, %14
  br i1 %15, label %16, label %21

16:                                               ; preds = %12
  %17 = load i32, ptr %6, align 4, !tbaa !4
  %18 = load i32, ptr %6, align 4, !tbaa !4
  %19 = mul i32 %17, %18
  %20 = icmp ugt i32 %19, 8
  br label %21

21:                                               ; preds = %16, %12
  %22 = phi i1 [ false, %12 ], [ %20, %16 ]
  br i1 %22, label %23, label %28

23:                                               ; preds = %21
  %24 = load i32, ptr %6, align 4, !tbaa !4
  %25 = sub i32 %24, 3
  store i32 %25, ptr %6, align 4, !tbaa !4
  %26 = load i32, ptr %7, align 4, !tbaa !4
  %27 = add nsw i32 %26, 1
  store i32 %27, ptr %7, align 4, !tbaa !4
  br label %12

28:                                               ; preds = %21
  %29 = load i32, ptr %5, align 4, !tbaa !4
  store i32 %29, ptr %6, align 4, !tbaa !4
  br label %30

30:                                               ; preds = %43, %28
  %31 = load i32, ptr %6, align 4, !tbaa !4
  %32 = icmp ne i32 %31, 1
  br i1 %32, label %33, label %38

33:                                               ; preds = %30
  %34 = load i32, ptr %8, align 4, !tbaa !4
  %35 = load i32, ptr %4, align 4, !tbaa !4
  %36 = sub nsw i32 0, %35
  %37 = icmp sgt i32 %34, %36
  br label %38

38:                                               ; preds = %33, %30
  %39 = phi i1 [ false, %30 ], [ %37, %33 ]
  br i1 %39, label %40, label %46

40:                                               ; preds = %38
  %41 = load i32, ptr %6, align 4, !tbaa !4
  %42 = lshr i32 %41, 1
  store i32 %42, ptr %6, align 4, !tbaa !4
  br label %43

43:                                               ; preds = %40
  %44 = load i32, ptr %8, align 4, !tbaa !4
  %45 = sub nsw i32 %44, 3
  store i32 %45, ptr %8, align 4, !tbaa !4
  br label %30

46:                                               ; preds = %38
  %47 = load i32, ptr %7, align 4, !tbaa !4
  %48 = mul nsw i32 1000, %47
  %49 = load i32, ptr %8, align 4, !tbaa !4
  %50 = add nsw i32 %48, %49
  %51 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %52 = load i32, ptr %5, align 4, !tbaa !4
  %53 = zext i32 %52 to i64
  %54 = getelementptr inbounds nuw i32, ptr addrspace(1) %51, i64 %53
  store i32 %50, ptr addrspace(1) %54, align 4, !tbaa !4
  call void @llvm.lifetime.end.p0(ptr %8) #6
  call void @llvm.lifetime.end.p0(ptr %7) #6
  call void @llvm.lifetime.end.p0(ptr %6) #6
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @nested_guards(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %6 = load i32, ptr %4, align 4, !tbaa !4
  call spir_func void @__clang_ocl_kern_imp_nested_guards(ptr addrspace(1) noundef align 4 %5, i32 noundef %6) #5
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_nested_guards(ptr addrspace(1) noundef align 4 %0, i32 noundef %1) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8, !tbaa !12
  store i32 %1, ptr %4, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %5) #6
  %7 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %8 = trunc i64 %7 to i32
  store i32 %8, ptr %5, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %6) #6
  %9 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %10 = load i32, ptr %5, align 4, !tbaa !4
  %11 = zext i32 %10 to i64
  %12 = getelementptr inbounds nuw i32, ptr addrspace(1) %9, i64 %11
  %13 = load i32, ptr addrspace(1) %12, align 4, !tbaa !4
  store i32 %13, ptr %6, align 4, !tbaa !4
  %14 = load i32, ptr %6, align 4, !tbaa !4
  %15 = load i32, ptr %4, align 4, !tbaa !4
  %16 = icmp ult i32 %14, %15
  br i1 %16, label %17, label %28

17:                                               ; preds = %2
  %18 = load i32, ptr %6, align 4, !tbaa !4
  %19 = load i32, ptr %6, align 4, !tbaa !4
  %20 = mul i32 %18, %19
  %21 = icmp ne i32 %20, 9
  br i1 %21, label %22, label %28

22:                                               ; preds = %17
  %23 = load ptr addrspace(1), ptr %3, align 8, !tbaa !12
  %24 = load i32, ptr %5, align 4, !tbaa !4
  %25 = zext i32 %24 to i64
  %26 = getelementptr inbounds nuw i32, ptr addrspace(1) %23, i64 %25
  %27 = call spir_func i32 @_Z10atomic_addPU3AS1Vjj(ptr addrspace(1) noundef %26, i32 noundef 100) #8
  br label %28

28:                                               ; preds = %22, %17, %2
  call void @llvm.lifetime.end.p0(ptr %6) #6
  call void @llvm.lifetime.end.p0(ptr %5) #6
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind
declare dso_local spir_func void @_Z7barrierj(i32 noundef) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z15get_global_sizej(i32 noundef) #3

; Function Attrs: convergent nounwind
declare dso_local spir_func i32 @_Z10atomic_incPU3AS1Vj(ptr addrspace(1) noundef) #4

; Function Attrs: convergent nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z17get_global_offsetj(i32 noundef) #3

; Function Attrs: convergent nounwind
declare dso_local spir_func i32 @_Z10atomic_addPU3AS1Vjj(ptr addrspace(1) noundef, i32 noundef) #4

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
!10 = !{!"uint*", !"int"}
!11 = !{!"", !""}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 int", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"long", !6, i64 0}
!17 = !{!18, !18, i64 0}
!18 = !{!"short", !6, i64 0}
