; ModuleID = 'division.cl'
source_filename = "division.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_char(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_char(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_char(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i8, align 1
  %11 = alloca i8, align 1
  %12 = alloca i8, align 1
  %13 = alloca i8, align 1
  %14 = alloca <2 x i8>, align 2
  %15 = alloca <2 x i8>, align 2
  %16 = alloca <2 x i8>, align 2
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  %23 = trunc i64 %22 to i8
  store i8 %23, ptr %10, align 1, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %24 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %25 = load i64, ptr %9, align 8, !tbaa !15
  %26 = mul i64 2, %25
  %27 = add i64 %26, 1
  %28 = getelementptr inbounds nuw i64, ptr addrspace(1) %24, i64 %27
  %29 = load i64, ptr addrspace(1) %28, align 8, !tbaa !15
  %30 = trunc i64 %29 to i8
  store i8 %30, ptr %11, align 1, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %31 = load i64, ptr %7, align 8, !tbaa !15
  %32 = trunc i64 %31 to i8
  store i8 %32, ptr %12, align 1, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %33 = load i64, ptr %8, align 8, !tbaa !15
  %34 = trunc i64 %33 to i8
  store i8 %34, ptr %13, align 1, !tbaa !17
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %35 = load i8, ptr %10, align 1, !tbaa !17
  %36 = insertelement <2 x i8> poison, i8 %35, i32 0
  %37 = load i8, ptr %12, align 1, !tbaa !17
  %38 = insertelement <2 x i8> %36, i8 %37, i32 1
  store <2 x i8> %38, ptr %15, align 2, !tbaa !17
  %39 = load <2 x i8>, ptr %15, align 2, !tbaa !17
  %40 = load i8, ptr %11, align 1, !tbaa !17
  %41 = insertelement <2 x i8> poison, i8 %40, i32 0
  %42 = load i8, ptr %13, align 1, !tbaa !17
  %43 = insertelement <2 x i8> %41, i8 %42, i32 1
  store <2 x i8> %43, ptr %16, align 2, !tbaa !17
  %44 = load <2 x i8>, ptr %16, align 2, !tbaa !17
  %45 = sdiv <2 x i8> %39, %44
  store <2 x i8> %45, ptr %14, align 2, !tbaa !17
  %46 = load <2 x i8>, ptr %14, align 2
  %47 = extractelement <2 x i8> %46, i64 0
  %48 = sext i8 %47 to i64
  %49 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %50 = load i64, ptr %9, align 8, !tbaa !15
  %51 = mul i64 6, %50
  %52 = getelementptr inbounds nuw i64, ptr addrspace(1) %49, i64 %51
  store i64 %48, ptr addrspace(1) %52, align 8, !tbaa !15
  %53 = load i8, ptr %10, align 1, !tbaa !17
  %54 = sext i8 %53 to i32
  %55 = load i8, ptr %11, align 1, !tbaa !17
  %56 = sext i8 %55 to i32
  %57 = srem i32 %54, %56
  %58 = trunc i32 %57 to i8
  %59 = sext i8 %58 to i64
  %60 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %61 = load i64, ptr %9, align 8, !tbaa !15
  %62 = mul i64 6, %61
  %63 = add i64 %62, 1
  %64 = getelementptr inbounds nuw i64, ptr addrspace(1) %60, i64 %63
  store i64 %59, ptr addrspace(1) %64, align 8, !tbaa !15
  %65 = load <2 x i8>, ptr %14, align 2
  %66 = extractelement <2 x i8> %65, i64 1
  %67 = sext i8 %66 to i64
  %68 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %69 = load i64, ptr %9, align 8, !tbaa !15
  %70 = mul i64 6, %69
  %71 = add i64 %70, 2
  %72 = getelementptr inbounds nuw i64, ptr addrspace(1) %68, i64 %71
  store i64 %67, ptr addrspace(1) %72, align 8, !tbaa !15
  %73 = load i64, ptr %9, align 8, !tbaa !15
  %74 = and i64 %73, 1
  %75 = icmp ne i64 %74, 0
  br i1 %75, label %76, label %84

76:                                               ; preds = %4
  %77 = load i8, ptr %12, align 1, !tbaa !17
  %78 = sext i8 %77 to i32
  %79 = load i8, ptr %13, align 1, !tbaa !17
  %80 = sext i8 %79 to i32
  %81 = srem i32 %78, %80
  %82 = trunc i32 %81 to i8
  %83 = sext i8 %82 to i32
  br label %85

84:                                               ; preds = %4
  br label %85

85:                                               ; preds = %84, %76
  %86 = phi i32 [ %83, %76 ], [ 0, %84 ]
  %87 = sext i32 %86 to i64
  %88 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %89 = load i64, ptr %9, align 8, !tbaa !15
  %90 = mul i64 6, %89
  %91 = add i64 %90, 3
  %92 = getelementptr inbounds nuw i64, ptr addrspace(1) %88, i64 %91
  store i64 %87, ptr addrspace(1) %92, align 8, !tbaa !15
  %93 = load i8, ptr %10, align 1, !tbaa !17
  %94 = sext i8 %93 to i32
  %95 = sdiv i32 %94, 0
  %96 = load i8, ptr %10, align 1, !tbaa !17
  %97 = sext i8 %96 to i32
  %98 = srem i32 %97, 0
  %99 = add nsw i32 %95, %98
  %100 = sext i32 %99 to i64
  %101 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %102 = load i64, ptr %9, align 8, !tbaa !15
  %103 = mul i64 6, %102
  %104 = add i64 %103, 4
  %105 = getelementptr inbounds nuw i64, ptr addrspace(1) %101, i64 %104
  store i64 %100, ptr addrspace(1) %105, align 8, !tbaa !15
  %106 = load i8, ptr %11, align 1, !tbaa !17
  %107 = sext i8 %106 to i32
  %108 = icmp eq i32 %107, 0
  %109 = zext i1 %108 to i64
  %110 = select i1 %108, i32 7, i32 8
  %111 = sext i32 %110 to i64
  %112 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %113 = load i64, ptr %9, align 8, !tbaa !15
  %114 = mul i64 6, %113
  %115 = add i64 %114, 5
  %116 = getelementptr inbounds nuw i64, ptr addrspace(1) %112, i64 %115
  store i64 %111, ptr addrspace(1) %116, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_ushort(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_ushort(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_ushort(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i16, align 2
  %11 = alloca i16, align 2
  %12 = alloca i16, align 2
  %13 = alloca i16, align 2
  %14 = alloca <2 x i16>, align 4
  %15 = alloca <2 x i16>, align 4
  %16 = alloca <2 x i16>, align 4
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  %23 = trunc i64 %22 to i16
  store i16 %23, ptr %10, align 2, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %24 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %25 = load i64, ptr %9, align 8, !tbaa !15
  %26 = mul i64 2, %25
  %27 = add i64 %26, 1
  %28 = getelementptr inbounds nuw i64, ptr addrspace(1) %24, i64 %27
  %29 = load i64, ptr addrspace(1) %28, align 8, !tbaa !15
  %30 = trunc i64 %29 to i16
  store i16 %30, ptr %11, align 2, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %31 = load i64, ptr %7, align 8, !tbaa !15
  %32 = trunc i64 %31 to i16
  store i16 %32, ptr %12, align 2, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %33 = load i64, ptr %8, align 8, !tbaa !15
  %34 = trunc i64 %33 to i16
  store i16 %34, ptr %13, align 2, !tbaa !18
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %35 = load i16, ptr %10, align 2, !tbaa !18
  %36 = insertelement <2 x i16> poison, i16 %35, i32 0
  %37 = load i16, ptr %12, align 2, !tbaa !18
  %38 = insertelement <2 x i16> %36, i16 %37, i32 1
  store <2 x i16> %38, ptr %15, align 4, !tbaa !17
  %39 = load <2 x i16>, ptr %15, align 4, !tbaa !17
  %40 = load i16, ptr %11, align 2, !tbaa !18
  %41 = insertelement <2 x i16> poison, i16 %40, i32 0
  %42 = load i16, ptr %13, align 2, !tbaa !18
  %43 = insertelement <2 x i16> %41, i16 %42, i32 1
  store <2 x i16> %43, ptr %16, align 4, !tbaa !17
  %44 = load <2 x i16>, ptr %16, align 4, !tbaa !17
  %45 = udiv <2 x i16> %39, %44
  store <2 x i16> %45, ptr %14, align 4, !tbaa !17
  %46 = load <2 x i16>, ptr %14, align 4
  %47 = extractelement <2 x i16> %46, i64 0
  %48 = zext i16 %47 to i64
  %49 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %50 = load i64, ptr %9, align 8, !tbaa !15
  %51 = mul i64 6, %50
  %52 = getelementptr inbounds nuw i64, ptr addrspace(1) %49, i64 %51
  store i64 %48, ptr addrspace(1) %52, align 8, !tbaa !15
  %53 = load i16, ptr %10, align 2, !tbaa !18
  %54 = zext i16 %53 to i32
  %55 = load i16, ptr %11, align 2, !tbaa !18
  %56 = zext i16 %55 to i32
  %57 = srem i32 %54, %56
  %58 = trunc i32 %57 to i16
  %59 = zext i16 %58 to i64
  %60 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %61 = load i64, ptr %9, align 8, !tbaa !15
  %62 = mul i64 6, %61
  %63 = add i64 %62, 1
  %64 = getelementptr inbounds nuw i64, ptr addrspace(1) %60, i64 %63
  store i64 %59, ptr addrspace(1) %64, align 8, !tbaa !15
  %65 = load <2 x i16>, ptr %14, align 4
  %66 = extractelement <2 x i16> %65, i64 1
  %67 = zext i16 %66 to i64
  %68 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %69 = load i64, ptr %9, align 8, !tbaa !15
  %70 = mul i64 6, %69
  %71 = add i64 %70, 2
  %72 = getelementptr inbounds nuw i64, ptr addrspace(1) %68, i64 %71
  store i64 %67, ptr addrspace(1) %72, align 8, !tbaa !15
  %73 = load i64, ptr %9, align 8, !tbaa !15
  %74 = and i64 %73, 1
  %75 = icmp ne i64 %74, 0
  br i1 %75, label %76, label %84

76:                                               ; preds = %4
  %77 = load i16, ptr %12, align 2, !tbaa !18
  %78 = zext i16 %77 to i32
  %79 = load i16, ptr %13, align 2, !tbaa !18
  %80 = zext i16 %79 to i32
  %81 = srem i32 %78, %80
  %82 = trunc i32 %81 to i16
  %83 = zext i16 %82 to i32
  br label %85

84:                                               ; preds = %4
  br label %85

85:                                               ; preds = %84, %76
  %86 = phi i32 [ %83, %76 ], [ 0, %84 ]
  %87 = sext i32 %86 to i64
  %88 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %89 = load i64, ptr %9, align 8, !tbaa !15
  %90 = mul i64 6, %89
  %91 = add i64 %90, 3
  %92 = getelementptr inbounds nuw i64, ptr addrspace(1) %88, i64 %91
  store i64 %87, ptr addrspace(1) %92, align 8, !tbaa !15
  %93 = load i16, ptr %10, align 2, !tbaa !18
  %94 = zext i16 %93 to i32
  %95 = sdiv i32 %94, 0
  %96 = load i16, ptr %10, align 2, !tbaa !18
  %97 = zext i16 %96 to i32
  %98 = srem i32 %97, 0
  %99 = add nsw i32 %95, %98
  %100 = sext i32 %99 to i64
  %101 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %102 = load i64, ptr %9, align 8, !tbaa !15
  %103 = mul i64 6, %102
  %104 = add i64 %103, 4
  %105 = getelementptr inbounds nuw i64, ptr addrspace(1) %101, i64 %104
  store i64 %100, ptr addrspace(1) %105, align 8, !tbaa !15
  %106 = load i16, ptr %11, align 2, !tbaa !18
  %107 = zext i16 %106 to i32
  %108 = icmp eq i32 %107, 0
  %109 = zext i1 %108 to i64
  %110 = select i1 %108, i32 7, i32 8
  %111 = sext i32 %110 to i64
  %112 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %113 = load i64, ptr %9, align 8, !tbaa !15
  %114 = mul i64 6, %113
  %115 = add i64 %114, 5
  %116 = getelementptr inbounds nuw i64, ptr addrspace(1) %112, i64 %115
  store i64 %111, ptr addrspace(1) %116, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_int(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_int(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_int(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca i32, align 4
  %13 = alloca i32, align 4
  %14 = alloca <2 x i32>, align 8
  %15 = alloca <2 x i32>, align 8
  %16 = alloca <2 x i32>, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  %23 = trunc i64 %22 to i32
  store i32 %23, ptr %10, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %24 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %25 = load i64, ptr %9, align 8, !tbaa !15
  %26 = mul i64 2, %25
  %27 = add i64 %26, 1
  %28 = getelementptr inbounds nuw i64, ptr addrspace(1) %24, i64 %27
  %29 = load i64, ptr addrspace(1) %28, align 8, !tbaa !15
  %30 = trunc i64 %29 to i32
  store i32 %30, ptr %11, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %31 = load i64, ptr %7, align 8, !tbaa !15
  %32 = trunc i64 %31 to i32
  store i32 %32, ptr %12, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %33 = load i64, ptr %8, align 8, !tbaa !15
  %34 = trunc i64 %33 to i32
  store i32 %34, ptr %13, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %35 = load i32, ptr %10, align 4, !tbaa !4
  %36 = insertelement <2 x i32> poison, i32 %35, i32 0
  %37 = load i32, ptr %12, align 4, !tbaa !4
  %38 = insertelement <2 x i32> %36, i32 %37, i32 1
  store <2 x i32> %38, ptr %15, align 8, !tbaa !17
  %39 = load <2 x i32>, ptr %15, align 8, !tbaa !17
  %40 = load i32, ptr %11, align 4, !tbaa !4
  %41 = insertelement <2 x i32> poison, i32 %40, i32 0
  %42 = load i32, ptr %13, align 4, !tbaa !4
  %43 = insertelement <2 x i32> %41, i32 %42, i32 1
  store <2 x i32> %43, ptr %16, align 8, !tbaa !17
  %44 = load <2 x i32>, ptr %16, align 8, !tbaa !17
  %45 = sdiv <2 x i32> %39, %44
  store <2 x i32> %45, ptr %14, align 8, !tbaa !17
  %46 = load <2 x i32>, ptr %14, align 8
  %47 = extractelement <2 x i32> %46, i64 0
  %48 = sext i32 %47 to i64
  %49 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %50 = load i64, ptr %9, align 8, !tbaa !15
  %51 = mul i64 6, %50
  %52 = getelementptr inbounds nuw i64, ptr addrspace(1) %49, i64 %51
  store i64 %48, ptr addrspace(1) %52, align 8, !tbaa !15
  %53 = load i32, ptr %10, align 4, !tbaa !4
  %54 = load i32, ptr %11, align 4, !tbaa !4
  %55 = srem i32 %53, %54
  %56 = sext i32 %55 to i64
  %57 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %58 = load i64, ptr %9, align 8, !tbaa !15
  %59 = mul i64 6, %58
  %60 = add i64 %59, 1
  %61 = getelementptr inbounds nuw i64, ptr addrspace(1) %57, i64 %60
  store i64 %56, ptr addrspace(1) %61, align 8, !tbaa !15
  %62 = load <2 x i32>, ptr %14, align 8
  %63 = extractelement <2 x i32> %62, i64 1
  %64 = sext i32 %63 to i64
  %65 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %66 = load i64, ptr %9, align 8, !tbaa !15
  %67 = mul i64 6, %66
  %68 = add i64 %67, 2
  %69 = getelementptr inbounds nuw i64, ptr addrspace(1) %65, i64 %68
  store i64 %64, ptr addrspace(1) %69, align 8, !tbaa !15
  %70 = load i64, ptr %9, align 8, !tbaa !15
  %71 = and i64 %70, 1
  %72 = icmp ne i64 %71, 0
  br i1 %72, label %73, label %77

73:                                               ; preds = %4
  %74 = load i32, ptr %12, align 4, !tbaa !4
  %75 = load i32, ptr %13, align 4, !tbaa !4
  %76 = srem i32 %74, %75
  br label %78

77:                                               ; preds = %4
  br label %78

78:                                               ; preds = %77, %73
  %79 = phi i32 [ %76, %73 ], [ 0, %77 ]
  %80 = sext i32 %79 to i64
  %81 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %82 = load i64, ptr %9, align 8, !tbaa !15
  %83 = mul i64 6, %82
  %84 = add i64 %83, 3
  %85 = getelementptr inbounds nuw i64, ptr addrspace(1) %81, i64 %84
  store i64 %80, ptr addrspace(1) %85, align 8, !tbaa !15
  %86 = load i32, ptr %10, align 4, !tbaa !4
  %87 = sdiv i32 %86, 0
  %88 = load i32, ptr %10, align 4, !tbaa !4
  %89 = srem i32 %88, 0
  %90 = add nsw i32 %87, %89
  %91 = sext i32 %90 to i64
  %92 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %93 = load i64, ptr %9, align 8, !tbaa !15
  %94 = mul i64 6, %93
  %95 = add i64 %94, 4
  %96 = getelementptr inbounds nuw i64, ptr addrspace(1) %92, i64 %95
  store i64 %91, ptr addrspace(1) %96, align 8, !tbaa !15
  %97 = load i32, ptr %11, align 4, !tbaa !4
  %98 = icmp eq i32 %97, 0
  %99 = zext i1 %98 to i64
  %100 = select i1 %98, i32 7, i32 8
  %101 = sext i32 %100 to i64
  %102 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %103 = load i64, ptr %9, align 8, !tbaa !15
  %104 = mul i64 6, %103
  %105 = add i64 %104, 5
  %106 = getelementptr inbounds nuw i64, ptr addrspace(1) %102, i64 %105
  store i64 %101, ptr addrspace(1) %106, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_uint(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_uint(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_uint(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca i32, align 4
  %13 = alloca i32, align 4
  %14 = alloca <2 x i32>, align 8
  %15 = alloca <2 x i32>, align 8
  %16 = alloca <2 x i32>, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  %23 = trunc i64 %22 to i32
  store i32 %23, ptr %10, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %24 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %25 = load i64, ptr %9, align 8, !tbaa !15
  %26 = mul i64 2, %25
  %27 = add i64 %26, 1
  %28 = getelementptr inbounds nuw i64, ptr addrspace(1) %24, i64 %27
  %29 = load i64, ptr addrspace(1) %28, align 8, !tbaa !15
  %30 = trunc i64 %29 to i32
  store i32 %30, ptr %11, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %31 = load i64, ptr %7, align 8, !tbaa !15
  %32 = trunc i64 %31 to i32
  store i32 %32, ptr %12, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %33 = load i64, ptr %8, align 8, !tbaa !15
  %34 = trunc i64 %33 to i32
  store i32 %34, ptr %13, align 4, !tbaa !4
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %35 = load i32, ptr %10, align 4, !tbaa !4
  %36 = insertelement <2 x i32> poison, i32 %35, i32 0
  %37 = load i32, ptr %12, align 4, !tbaa !4
  %38 = insertelement <2 x i32> %36, i32 %37, i32 1
  store <2 x i32> %38, ptr %15, align 8, !tbaa !17
  %39 = load <2 x i32>, ptr %15, align 8, !tbaa !17
  %40 = load i32, ptr %11, align 4, !tbaa !4
  %41 = insertelement <2 x i32> poison, i32 %40, i32 0
  %42 = load i32, ptr %13, align 4, !tbaa !4
  %43 = insertelement <2 x i32> %41, i32 %42, i32 1
  store <2 x i32> %43, ptr %16, align 8, !tbaa !17
  %44 = load <2 x i32>, ptr %16, align 8, !tbaa !17
  %45 = udiv <2 x i32> %39, %44
  store <2 x i32> %45, ptr %14, align 8, !tbaa !17
  %46 = load <2 x i32>, ptr %14, align 8
  %47 = extractelement <2 x i32> %46, i64 0
  %48 = zext i32 %47 to i64
  %49 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %50 = load i64, ptr %9, align 8, !tbaa !15
  %51 = mul i64 6, %50
  %52 = getelementptr inbounds nuw i64, ptr addrspace(1) %49, i64 %51
  store i64 %48, ptr addrspace(1) %52, align 8, !tbaa !15
  %53 = load i32, ptr %10, align 4, !tbaa !4
  %54 = load i32, ptr %11, align 4, !tbaa !4
  %55 = urem i32 %53, %54
  %56 = zext i32 %55 to i64
  %57 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %58 = load i64, ptr %9, align 8, !tbaa !15
  %59 = mul i64 6, %58
  %60 = add i64 %59, 1
  %61 = getelementptr inbounds nuw i64, ptr addrspace(1) %57, i64 %60
  store i64 %56, ptr addrspace(1) %61, align 8, !tbaa !15
  %62 = load <2 x i32>, ptr %14, align 8
  %63 = extractelement <2 x i32> %62, i64 1
  %64 = zext i32 %63 to i64
  %65 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %66 = load i64, ptr %9, align 8, !tbaa !15
  %67 = mul i64 6, %66
  %68 = add i64 %67, 2
  %69 = getelementptr inbounds nuw i64, ptr addrspace(1) %65, i64 %68
  store i64 %64, ptr addrspace(1) %69, align 8, !tbaa !15
  %70 = load i64, ptr %9, align 8, !tbaa !15
  %71 = and i64 %70, 1
  %72 = icmp ne i64 %71, 0
  br i1 %72, label %73, label %77

73:                                               ; preds = %4
  %74 = load i32, ptr %12, align 4, !tbaa !4
  %75 = load i32, ptr %13, align 4, !tbaa !4
  %76 = urem i32 %74, %75
  br label %78

77:                                               ; preds = %4
  br label %78

78:                                               ; preds = %77, %73
  %79 = phi i32 [ %76, %73 ], [ 0, %77 ]
  %80 = zext i32 %79 to i64
  %81 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %82 = load i64, ptr %9, align 8, !tbaa !15
  %83 = mul i64 6, %82
  %84 = add i64 %83, 3
  %85 = getelementptr inbounds nuw i64, ptr addrspace(1) %81, i64 %84
  store i64 %80, ptr addrspace(1) %85, align 8, !tbaa !15
  %86 = load i32, ptr %10, align 4, !tbaa !4
  %87 = udiv i32 %86, 0
  %88 = load i32, ptr %10, align 4, !tbaa !4
  %89 = urem i32 %88, 0
  %90 = add i32 %87, %89
  %91 = zext i32 %90 to i64
  %92 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %93 = load i64, ptr %9, align 8, !tbaa !15
  %94 = mul i64 6, %93
  %95 = add i64 %94, 4
  %96 = getelementptr inbounds nuw i64, ptr addrspace(1) %92, i64 %95
  store i64 %91, ptr addrspace(1) %96, align 8, !tbaa !15
  %97 = load i32, ptr %11, align 4, !tbaa !4
  %98 = icmp eq i32 %97, 0
  %99 = zext i1 %98 to i64
  %100 = select i1 %98, i32 7, i32 8
  %101 = sext i32 %100 to i64
  %102 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %103 = load i64, ptr %9, align 8, !tbaa !15
  %104 = mul i64 6, %103
  %105 = add i64 %104, 5
  %106 = getelementptr inbounds nuw i64, ptr addrspace(1) %102, i64 %105
  store i64 %101, ptr addrspace(1) %106, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_long(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_long(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_long(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i64, align 8
  %11 = alloca i64, align 8
  %12 = alloca i64, align 8
  %13 = alloca i64, align 8
  %14 = alloca <2 x i64>, align 16
  %15 = alloca <2 x i64>, align 16
  %16 = alloca <2 x i64>, align 16
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  store i64 %22, ptr %10, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %23 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %24 = load i64, ptr %9, align 8, !tbaa !15
  %25 = mul i64 2, %24
  %26 = add i64 %25, 1
  %27 = getelementptr inbounds nuw i64, ptr addrspace(1) %23, i64 %26
  %28 = load i64, ptr addrspace(1) %27, align 8, !tbaa !15
  store i64 %28, ptr %11, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %29 = load i64, ptr %7, align 8, !tbaa !15
  store i64 %29, ptr %12, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %30 = load i64, ptr %8, align 8, !tbaa !15
  store i64 %30, ptr %13, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %31 = load i64, ptr %10, align 8, !tbaa !15
  %32 = insertelement <2 x i64> poison, i64 %31, i32 0
  %33 = load i64, ptr %12, align 8, !tbaa !15
  %34 = insertelement <2 x i64> %32, i64 %33, i32 1
  store <2 x i64> %34, ptr %15, align 16, !tbaa !17
  %35 = load <2 x i64>, ptr %15, align 16, !tbaa !17
  %36 = load i64, ptr %11, align 8, !tbaa !15
  %37 = insertelement <2 x i64> poison, i64 %36, i32 0
  %38 = load i64, ptr %13, align 8, !tbaa !15
  %39 = insertelement <2 x i64> %37, i64 %38, i32 1
  store <2 x i64> %39, ptr %16, align 16, !tbaa !17
  %40 = load <2 x i64>, ptr %16, align 16, !tbaa !17
  %41 = sdiv <2 x i64> %35, %40
  store <2 x i64> %41, ptr %14, align 16, !tbaa !17
  %42 = load <2 x i64>, ptr %14, align 16
  %43 = extractelement <2 x i64> %42, i64 0
  %44 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %45 = load i64, ptr %9, align 8, !tbaa !15
  %46 = mul i64 6, %45
  %47 = getelementptr inbounds nuw i64, ptr addrspace(1) %44, i64 %46
  store i64 %43, ptr addrspace(1) %47, align 8, !tbaa !15
  %48 = load i64, ptr %10, align 8, !tbaa !15
  %49 = load i64, ptr %11, align 8, !tbaa !15
  %50 = srem i64 %48, %49
  %51 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %52 = load i64, ptr %9, align 8, !tbaa !15
  %53 = mul i64 6, %52
  %54 = add i64 %53, 1
  %55 = getelementptr inbounds nuw i64, ptr addrspace(1) %51, i64 %54
  store i64 %50, ptr addrspace(1) %55, align 8, !tbaa !15
  %56 = load <2 x i64>, ptr %14, align 16
  %57 = extractelement <2 x i64> %56, i64 1
  %58 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %59 = load i64, ptr %9, align 8, !tbaa !15
  %60 = mul i64 6, %59
  %61 = add i64 %60, 2
  %62 = getelementptr inbounds nuw i64, ptr addrspace(1) %58, i64 %61
  store i64 %57, ptr addrspace(1) %62, align 8, !tbaa !15
  %63 = load i64, ptr %9, align 8, !tbaa !15
  %64 = and i64 %63, 1
  %65 = icmp ne i64 %64, 0
  br i1 %65, label %66, label %70

66:                                               ; preds = %4
  %67 = load i64, ptr %12, align 8, !tbaa !15
  %68 = load i64, ptr %13, align 8, !tbaa !15
  %69 = srem i64 %67, %68
  br label %71

70:                                               ; preds = %4
  br label %71

71:                                               ; preds = %70, %66
  %72 = phi i64 [ %69, %66 ], [ 0, %70 ]
  %73 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %74 = load i64, ptr %9, align 8, !tbaa !15
  %75 = mul i64 6, %74
  %76 = add i64 %75, 3
  %77 = getelementptr inbounds nuw i64, ptr addrspace(1) %73, i64 %76
  store i64 %72, ptr addrspace(1) %77, align 8, !tbaa !15
  %78 = load i64, ptr %10, align 8, !tbaa !15
  %79 = sdiv i64 %78, 0
  %80 = load i64, ptr %10, align 8, !tbaa !15
  %81 = srem i64 %80, 0
  %82 = add nsw i64 %79, %81
  %83 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %84 = load i64, ptr %9, align 8, !tbaa !15
  %85 = mul i64 6, %84
  %86 = add i64 %85, 4
  %87 = getelementptr inbounds nuw i64, ptr addrspace(1) %83, i64 %86
  store i64 %82, ptr addrspace(1) %87, align 8, !tbaa !15
  %88 = load i64, ptr %11, align 8, !tbaa !15
  %89 = icmp eq i64 %88, 0
  %90 = zext i1 %89 to i64
  %91 = select i1 %89, i32 7, i32 8
  %92 = sext i32 %91 to i64
  %93 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %94 = load i64, ptr %9, align 8, !tbaa !15
  %95 = mul i64 6, %94
  %96 = add i64 %95, 5
  %97 = getelementptr inbounds nuw i64, ptr addrspace(1) %93, i64 %96
  store i64 %92, ptr addrspace(1) %97, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @divide_ulong(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  %9 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %10 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %11 = load i64, ptr %7, align 8, !tbaa !15
  %12 = load i64, ptr %8, align 8, !tbaa !15
  call spir_func void @__clang_ocl_kern_imp_divide_ulong(ptr addrspace(1) noundef align 8 %9, ptr addrspace(1) noundef align 8 %10, i64 noundef %11, i64 noundef %12) #4
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_divide_ulong(ptr addrspace(1) noundef align 8 %0, ptr addrspace(1) noundef align 8 %1, i64 noundef %2, i64 noundef %3) #1 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
  %5 = alloca ptr addrspace(1), align 8
  %6 = alloca ptr addrspace(1), align 8
  %7 = alloca i64, align 8
  %8 = alloca i64, align 8
  %9 = alloca i64, align 8
  %10 = alloca i64, align 8
  %11 = alloca i64, align 8
  %12 = alloca i64, align 8
  %13 = alloca i64, align 8
  %14 = alloca <2 x i64>, align 16
  %15 = alloca <2 x i64>, align 16
  %16 = alloca <2 x i64>, align 16
  store ptr addrspace(1) %0, ptr %5, align 8, !tbaa !12
  store ptr addrspace(1) %1, ptr %6, align 8, !tbaa !12
  store i64 %2, ptr %7, align 8, !tbaa !15
  store i64 %3, ptr %8, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %9) #5
  %17 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #6
  store i64 %17, ptr %9, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %10) #5
  %18 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %19 = load i64, ptr %9, align 8, !tbaa !15
  %20 = mul i64 2, %19
  %21 = getelementptr inbounds nuw i64, ptr addrspace(1) %18, i64 %20
  %22 = load i64, ptr addrspace(1) %21, align 8, !tbaa !15
  store i64 %22, ptr %10, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %11) #5
  %23 = load ptr addrspace(1), ptr %6, align 8, !tbaa !12
  %24 = load i64, ptr %9, align 8, !tbaa !15
  %25 = mul i64 2, %24
  %26 = add i64 %25, 1
  %27 = getelementptr inbounds nuw i64, ptr addrspace(1) %23, i64 %26
  %28 = load i64, ptr addrspace(1) %27, align 8, !tbaa !15
  store i64 %28, ptr %11, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %12) #5
  %29 = load i64, ptr %7, align 8, !tbaa !15
  store i64 %29, ptr %12, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %13) #5
  %30 = load i64, ptr %8, align 8, !tbaa !15
  store i64 %30, ptr %13, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %14) #5
  %31 = load i64, ptr %10, align 8, !tbaa !15
  %32 = insertelement <2 x i64> poison, i64 %31, i32 0
  %33 = load i64, ptr %12, align 8, !tbaa !15
  %34 = insertelement <2 x i64> %32, i64 %33, i32 1
  store <2 x i64> %34, ptr %15, align 16, !tbaa !17
  %35 = load <2 x i64>, ptr %15, align 16, !tbaa !17
  %36 = load i64, ptr %11, align 8, !tbaa !15
  %37 = insertelement <2 x i64> poison, i64 %36, i32 0
  %38 = load i64, ptr %13, align 8, !tbaa !15
  %39 = insertelement <2 x i64> %37, i64 %38, i32 1
  store <2 x i64> %39, ptr %16, align 16, !tbaa !17
  %40 = load <2 x i64>, ptr %16, align 16, !tbaa !17
  %41 = udiv <2 x i64> %35, %40
  store <2 x i64> %41, ptr %14, align 16, !tbaa !17
  %42 = load <2 x i64>, ptr %14, align 16
  %43 = extractelement <2 x i64> %42, i64 0
  %44 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %45 = load i64, ptr %9, align 8, !tbaa !15
  %46 = mul i64 6, %45
  %47 = getelementptr inbounds nuw i64, ptr addrspace(1) %44, i64 %46
  store i64 %43, ptr addrspace(1) %47, align 8, !tbaa !15
  %48 = load i64, ptr %10, align 8, !tbaa !15
  %49 = load i64, ptr %11, align 8, !tbaa !15
  %50 = urem i64 %48, %49
  %51 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %52 = load i64, ptr %9, align 8, !tbaa !15
  %53 = mul i64 6, %52
  %54 = add i64 %53, 1
  %55 = getelementptr inbounds nuw i64, ptr addrspace(1) %51, i64 %54
  store i64 %50, ptr addrspace(1) %55, align 8, !tbaa !15
  %56 = load <2 x i64>, ptr %14, align 16
  %57 = extractelement <2 x i64> %56, i64 1
  %58 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %59 = load i64, ptr %9, align 8, !tbaa !15
  %60 = mul i64 6, %59
  %61 = add i64 %60, 2
  %62 = getelementptr inbounds nuw i64, ptr addrspace(1) %58, i64 %61
  store i64 %57, ptr addrspace(1) %62, align 8, !tbaa !15
  %63 = load i64, ptr %9, align 8, !tbaa !15
  %64 = and i64 %63, 1
  %65 = icmp ne i64 %64, 0
  br i1 %65, label %66, label %70

66:                                               ; preds = %4
  %67 = load i64, ptr %12, align 8, !tbaa !15
  %68 = load i64, ptr %13, align 8, !tbaa !15
  %69 = urem i64 %67, %68
  br label %71

70:                                               ; preds = %4
  br label %71

71:                                               ; preds = %70, %66
  %72 = phi i64 [ %69, %66 ], [ 0, %70 ]
  %73 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %74 = load i64, ptr %9, align 8, !tbaa !15
  %75 = mul i64 6, %74
  %76 = add i64 %75, 3
  %77 = getelementptr inbounds nuw i64, ptr addrspace(1) %73, i64 %76
  store i64 %72, ptr addrspace(1) %77, align 8, !tbaa !15
  %78 = load i64, ptr %10, align 8, !tbaa !15
  %79 = udiv i64 %78, 0
  %80 = load i64, ptr %10, align 8, !tbaa !15
  %81 = urem i64 %80, 0
  %82 = add i64 %79, %81
  %83 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %84 = load i64, ptr %9, align 8, !tbaa !15
  %85 = mul i64 6, %84
  %86 = add i64 %85, 4
  %87 = getelementptr inbounds nuw i64, ptr addrspace(1) %83, i64 %86
  store i64 %82, ptr addrspace(1) %87, align 8, !tbaa !15
  %88 = load i64, ptr %11, align 8, !tbaa !15
  %89 = icmp eq i64 %88, 0
  %90 = zext i1 %89 to i64
  %91 = select i1 %89, i32 7, i32 8
  %92 = sext i32 %91 to i64
  %93 = load ptr addrspace(1), ptr %5, align 8, !tbaa !12
  %94 = load i64, ptr %9, align 8, !tbaa !15
  %95 = mul i64 6, %94
  %96 = add i64 %95, 5
  %97 = getelementptr inbounds nuw i64, ptr addrspace(1) %93, i64 %96
  store i64 %92, ptr addrspace(1) %97, align 8, !tbaa !15
  call void @llvm.lifetime.end.p0(ptr %14) #5
  call void @llvm.lifetime.end.p0(ptr %13) #5
  call void @llvm.lifetime.end.p0(ptr %12) #5
  call void @llvm.lifetime.end.p0(ptr %11) #5
  call void @llvm.lifetime.end.p0(ptr %10) #5
  call void @llvm.lifetime.end.p0(ptr %9) #5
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
!8 = !{i32 1, i32 1, i32 0, i32 0}
!9 = !{!"none", !"none", !"none", !"none"}
!10 = !{!"long*", !"long*", !"long", !"long"}
!11 = !{!"", !"const", !"", !""}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 long", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"long", !6, i64 0}
!17 = !{!6, !6, i64 0}
!18 = !{!19, !19, i64 0}
!19 = !{!"short", !6, i64 0}
