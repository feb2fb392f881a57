source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.G = type { i8 }
%struct.Big = type { [5 x i64] }

$_ZTW1t = comdat any

@t = dso_local thread_local global i32 3, align 4, !dbg !0
@wide = dso_local local_unnamed_addr global x86_fp80 0xKBFFFC000000000000000, align 16, !dbg !34
@big = dso_local local_unnamed_addr global i128 -5902958103587056517120, align 16, !dbg !37
@.str = private unnamed_addr constant [2 x i8] c"a\00", align 1, !dbg !40
@.str.1 = private unnamed_addr constant [3 x i8] c"bc\00", align 1, !dbg !45
@names = dso_local local_unnamed_addr global [2 x ptr] [ptr @.str, ptr getelementptr inbounds (i8, ptr @.str.1, i64 1)], align 16, !dbg !50
@_ZZ4jumpiE2to = internal unnamed_addr constant [2 x ptr] [ptr blockaddress(@_Z4jumpi, %return), ptr blockaddress(@_Z4jumpi, %y)], align 16, !dbg !54
@_ZTIi = external constant ptr
@.str.2 = private unnamed_addr constant [6 x i8] c"%d %f\00", align 1, !dbg !65
@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

@_Z5otherv = weak dso_local alias i32 (), ptr @target

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define dso_local noundef i32 @target() #0 !dbg !78 {
entry:
  ret i32 1, !dbg !80
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef i32 @_Z4jumpi(i32 noundef %i) #1 !dbg !56 {
entry:
    #dbg_value(i32 %i, !60, !DIExpression(), !81)
  %idxprom = sext i32 %i to i64, !dbg !82
  %arrayidx = getelementptr inbounds [2 x ptr], ptr @_ZZ4jumpiE2to, i64 0, i64 %idxprom, !dbg !82
  %0 = load ptr, ptr %arrayidx, align 8, !dbg !82, !tbaa !83
  indirectbr ptr %0, [label %return, label %y]

y:                                                ; preds = %entry
    #dbg_label(!62, !87)
  %1 = tail call i32 asm sideeffect "nop", "=r,0,~{dirflag},~{fpsr},~{flags}"(i32 %i) #12, !dbg !88, !srcloc !89
    #dbg_value(i32 %1, !60, !DIExpression(), !81)
  br label %return, !dbg !90

return:                                           ; preds = %entry, %y
  %retval.0 = phi i32 [ %1, %y ], [ 1, %entry ], !dbg !91
  ret i32 %retval.0, !dbg !92
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define dso_local noundef <4 x float> @_Z3mixDv4_fS_i(<4 x float> noundef %a, <4 x float> noundef %b, i32 noundef %i) local_unnamed_addr #2 !dbg !93 {
entry:
    #dbg_value(<4 x float> %a, !102, !DIExpression(), !106)
    #dbg_value(<4 x float> %b, !103, !DIExpression(), !106)
    #dbg_value(i32 %i, !104, !DIExpression(), !106)
  %shuffle = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>, !dbg !107
    #dbg_value(<4 x float> %shuffle, !105, !DIExpression(), !106)
  %vecext = extractelement <4 x float> %b, i64 1, !dbg !108
  %fneg = fneg float %vecext, !dbg !109
  %vecins = insertelement <4 x float> %shuffle, float %fneg, i32 %i, !dbg !110
    #dbg_value(<4 x float> %vecins, !105, !DIExpression(), !106)
  %cmp = fcmp olt <4 x float> %a, %b, !dbg !111
  %mul = fmul <4 x float> %a, <float 2.000000e+00, float 2.000000e+00, float 2.000000e+00, float 2.000000e+00>, !dbg !112
  %vector_select = select <4 x i1> %cmp, <4 x float> %vecins, <4 x float> %mul, !dbg !113
  ret <4 x float> %vector_select, !dbg !114
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: uwtable
define dso_local noundef i32 @_Z3allPiiN1n1EE(ptr nocapture noundef %p, i32 noundef %n, i8 noundef signext %e) local_unnamed_addr #4 personality ptr @__gxx_personality_v0 !dbg !115 {
entry:
  %g = alloca %struct.G, align 1
    #dbg_declare(ptr undef, !136, !DIExpression(DW_OP_LLVM_fragment, 64, 128), !148)
    #dbg_declare(ptr poison, !137, !DIExpression(), !149)
  %agg.tmp = alloca %struct.Big, align 8
  %tmp = alloca %struct.Big, align 8
    #dbg_value(ptr %p, !120, !DIExpression(), !150)
    #dbg_value(i32 %n, !121, !DIExpression(), !150)
    #dbg_value(i8 %e, !122, !DIExpression(), !150)
  call void @llvm.lifetime.start.p0(i64 1, ptr nonnull %g) #12, !dbg !151
    #dbg_declare(ptr %g, !123, !DIExpression(), !152)
  %0 = zext i32 %n to i64, !dbg !153
  %1 = tail call ptr @llvm.stacksave.p0(), !dbg !153
  %vla = alloca i8, i64 %0, align 16, !dbg !153
    #dbg_value(i64 %0, !130, !DIExpression(), !150)
    #dbg_declare(ptr %vla, !132, !DIExpression(), !154)
    #dbg_value(ptr poison, !136, !DIExpression(DW_OP_LLVM_fragment, 0, 64), !150)
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(40) %agg.tmp, i8 0, i64 40, i1 false), !dbg !149
  call void @llvm.lifetime.start.p0(i64 40, ptr nonnull %tmp) #12, !dbg !155
  invoke void @_Z4pass3Big(ptr nonnull sret(%struct.Big) align 8 %tmp, ptr noundef nonnull byval(%struct.Big) align 8 %agg.tmp)
          to label %invoke.cont unwind label %lpad, !dbg !155

invoke.cont:                                      ; preds = %entry
  call void @llvm.lifetime.end.p0(i64 40, ptr nonnull %tmp) #12, !dbg !155
  %2 = atomicrmw max ptr %p, i32 %n acquire, align 4, !dbg !157
  %3 = cmpxchg ptr %p, i32 %n, i32 4 release acquire, align 4, !dbg !158
  %4 = extractvalue { i32, i1 } %3, 0
    #dbg_value(i32 %4, !121, !DIExpression(), !150)
  fence syncscope("singlethread") seq_cst, !dbg !159
  switch i32 %4, label %for.cond.preheader [
    i32 1, label %sw.bb
    i32 -9, label %cleanup
  ], !dbg !160

for.cond.preheader:                               ; preds = %invoke.cont
    #dbg_value(i32 0, !146, !DIExpression(), !161)
  %cmp13 = icmp sgt i32 %4, 0, !dbg !162
  br i1 %cmp13, label %for.body.preheader, label %for.cond.cleanup, !dbg !164, !prof !165

for.body.preheader:                               ; preds = %for.cond.preheader
  %wide.trip.count = zext nneg i32 %4 to i64, !dbg !162
  br label %for.body, !dbg !164

lpad:                                             ; preds = %entry
  %5 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !166
  %6 = extractvalue { ptr, i32 } %5, 1, !dbg !166
  call void @llvm.lifetime.end.p0(i64 40, ptr nonnull %tmp) #12, !dbg !155
  %7 = call i32 @llvm.eh.typeid.for.p0(ptr nonnull @_ZTIi) #12, !dbg !167
  %matches = icmp eq i32 %6, %7, !dbg !167
  br i1 %matches, label %catch, label %ehcleanup, !dbg !167

catch:                                            ; preds = %lpad
  %8 = extractvalue { ptr, i32 } %5, 0, !dbg !166
  %9 = call ptr @__cxa_begin_catch(ptr %8) #12, !dbg !167
  %10 = load i32, ptr %9, align 4, !dbg !167, !tbaa !168
    #dbg_value(i32 %10, !145, !DIExpression(), !150)
  call void @__cxa_end_catch() #12, !dbg !170
  br label %cleanup

sw.bb:                                            ; preds = %invoke.cont
  %11 = load i32, ptr @t, align 4, !dbg !172, !tbaa !168
  br label %cleanup, !dbg !174

for.cond.cleanup:                                 ; preds = %for.body, %for.cond.preheader
  %tobool12.not = icmp eq i32 %4, 0, !dbg !175
  br i1 %tobool12.not, label %cleanup, label %land.rhs, !dbg !176

for.body:                                         ; preds = %for.body.preheader, %for.body
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
    #dbg_value(i64 %indvars.iv, !146, !DIExpression(), !161)
  %arrayidx = getelementptr inbounds i8, ptr %vla, i64 %indvars.iv, !dbg !177
  %12 = load i8, ptr %arrayidx, align 1, !dbg !177, !tbaa !178
  %conv7 = sext i8 %12 to i32, !dbg !177
  %13 = trunc nuw nsw i64 %indvars.iv to i32, !dbg !179
  %conv8 = uitofp nneg i32 %13 to double, !dbg !179
  %div = fdiv double %conv8, 3.000000e+00, !dbg !180
  %call11 = call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.2, i32 noundef %conv7, double noundef %div), !dbg !181
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1, !dbg !182
    #dbg_value(i64 %indvars.iv.next, !146, !DIExpression(), !161)
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count, !dbg !162
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !dbg !164, !prof !183, !llvm.loop !184

land.rhs:                                         ; preds = %for.cond.cleanup
  %14 = load i32, ptr %p, align 4, !dbg !188, !tbaa !168
  %tobool13 = icmp ne i32 %14, 0, !dbg !188
  %15 = zext i1 %tobool13 to i32, !dbg !175
  br label %cleanup

cleanup:                                          ; preds = %invoke.cont, %for.cond.cleanup, %land.rhs, %sw.bb, %catch
  %retval.0 = phi i32 [ %11, %sw.bb ], [ %10, %catch ], [ 0, %for.cond.cleanup ], [ %15, %land.rhs ], [ poison, %invoke.cont ], !dbg !150
  call void @llvm.stackrestore.p0(ptr %1), !dbg !189
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #12, !dbg !189
  call void @llvm.lifetime.end.p0(i64 1, ptr nonnull %g) #12, !dbg !189
  ret i32 %retval.0, !dbg !189

ehcleanup:                                        ; preds = %lpad
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #12, !dbg !189
  call void @llvm.lifetime.end.p0(i64 1, ptr nonnull %g) #12, !dbg !189
  resume { ptr, i32 } %5, !dbg !189
}

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #5

declare !dbg !190 void @_Z4pass3Big(ptr sret(%struct.Big) align 8, ptr noundef byval(%struct.Big) align 8) local_unnamed_addr #6

declare i32 @__gxx_personality_v0(...)

declare ptr @__cxa_begin_catch(ptr) local_unnamed_addr

declare void @__cxa_end_catch() local_unnamed_addr

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr nocapture noundef readonly, ...) local_unnamed_addr #7

; Function Attrs: nounwind
declare void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1)) unnamed_addr #8

; Function Attrs: uwtable
define weak_odr hidden noundef ptr @_ZTW1t() local_unnamed_addr #9 comdat {
  ret ptr @t
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare ptr @llvm.stacksave.p0() #10

; Function Attrs: nofree nosync nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #11

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn
declare void @llvm.stackrestore.p0(ptr) #10

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable "frame-pointer"="none" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #6 = { "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nofree nounwind "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nounwind "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { uwtable "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { mustprogress nocallback nofree nosync nounwind willreturn }
attributes #11 = { nofree nosync nounwind memory(none) }
attributes #12 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!72, !73, !74, !75, !76, !77}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "t", scope: !2, file: !3, line: 4, type: !12, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, retainedTypes: !11, globals: !33, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "256449d170d8001b9d76f76f902f386c")
!4 = !{!5}
!5 = distinct !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", scope: !6, file: !3, line: 1, baseType: !7, size: 8, flags: DIFlagEnumClass, elements: !8, identifier: "_ZTSN1n1EE")
!6 = !DINamespace(name: "n", scope: null)
!7 = !DIBasicType(name: "signed char", size: 8, encoding: DW_ATE_signed_char)
!8 = !{!9, !10}
!9 = !DIEnumerator(name: "a", value: -1)
!10 = !DIEnumerator(name: "b", value: 0)
!11 = !{!12, !13}
!12 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!13 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "A<int, 2>", scope: !6, file: !3, line: 1, size: 192, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !14, vtableHolder: !13, templateParams: !30, identifier: "_ZTSN1n1AIiLi2EEE")
!14 = !{!15, !20, !24, !26}
!15 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$A", scope: !3, file: !3, baseType: !16, size: 64, flags: DIFlagArtificial)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64)
!17 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !18, size: 64)
!18 = !DISubroutineType(types: !19)
!19 = !{!12}
!20 = !DIDerivedType(tag: DW_TAG_member, name: "v", scope: !13, file: !3, line: 1, baseType: !21, size: 64, offset: 64)
!21 = !DICompositeType(tag: DW_TAG_array_type, baseType: !12, size: 64, elements: !22)
!22 = !{!23}
!23 = !DISubrange(count: 2)
!24 = !DIDerivedType(tag: DW_TAG_member, name: "f", scope: !13, file: !3, line: 1, baseType: !25, size: 3, offset: 128, flags: DIFlagBitField, extraData: i64 128)
!25 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!26 = !DISubprogram(name: "get", linkageName: "_ZN1n1AIiLi2EE3getEi", scope: !13, file: !3, line: 1, type: !27, scopeLine: 1, containingType: !13, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!27 = !DISubroutineType(types: !28)
!28 = !{!12, !29, !12}
!29 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !13, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!30 = !{!31, !32}
!31 = !DITemplateTypeParameter(name: "T", type: !12)
!32 = !DITemplateValueParameter(name: "N", type: !12, value: i32 2)
!33 = !{!0, !34, !37, !40, !45, !50, !54, !65, !70}
!34 = !DIGlobalVariableExpression(var: !35, expr: !DIExpression())
!35 = distinct !DIGlobalVariable(name: "wide", scope: !2, file: !3, line: 4, type: !36, isLocal: false, isDefinition: true)
!36 = !DIBasicType(name: "long double", size: 128, encoding: DW_ATE_float)
!37 = !DIGlobalVariableExpression(var: !38, expr: !DIExpression())
!38 = distinct !DIGlobalVariable(name: "big", scope: !2, file: !3, line: 4, type: !39, isLocal: false, isDefinition: true)
!39 = !DIBasicType(name: "__int128", size: 128, encoding: DW_ATE_signed)
!40 = !DIGlobalVariableExpression(var: !41, expr: !DIExpression())
!41 = distinct !DIGlobalVariable(scope: null, file: !3, line: 4, type: !42, isLocal: true, isDefinition: true)
!42 = !DICompositeType(tag: DW_TAG_array_type, baseType: !43, size: 16, elements: !22)
!43 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !44)
!44 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!45 = !DIGlobalVariableExpression(var: !46, expr: !DIExpression())
!46 = distinct !DIGlobalVariable(scope: null, file: !3, line: 4, type: !47, isLocal: true, isDefinition: true)
!47 = !DICompositeType(tag: DW_TAG_array_type, baseType: !43, size: 24, elements: !48)
!48 = !{!49}
!49 = !DISubrange(count: 3)
!50 = !DIGlobalVariableExpression(var: !51, expr: !DIExpression())
!51 = distinct !DIGlobalVariable(name: "names", scope: !2, file: !3, line: 4, type: !52, isLocal: false, isDefinition: true)
!52 = !DICompositeType(tag: DW_TAG_array_type, baseType: !53, size: 128, elements: !22)
!53 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !43, size: 64)
!54 = !DIGlobalVariableExpression(var: !55, expr: !DIExpression())
!55 = distinct !DIGlobalVariable(name: "to", scope: !56, file: !3, line: 8, type: !63, isLocal: true, isDefinition: true)
!56 = distinct !DISubprogram(name: "jump", linkageName: "_Z4jumpi", scope: !3, file: !3, line: 8, type: !57, scopeLine: 8, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !59)
!57 = !DISubroutineType(types: !58)
!58 = !{!12, !12}
!59 = !{!60, !61, !62}
!60 = !DILocalVariable(name: "i", arg: 1, scope: !56, file: !3, line: 8, type: !12)
!61 = !DILabel(scope: !56, name: "x", file: !3, line: 8)
!62 = !DILabel(scope: !56, name: "y", file: !3, line: 8)
!63 = !DICompositeType(tag: DW_TAG_array_type, baseType: !64, size: 128, elements: !22)
!64 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!65 = !DIGlobalVariableExpression(var: !66, expr: !DIExpression())
!66 = distinct !DIGlobalVariable(scope: null, file: !3, line: 15, type: !67, isLocal: true, isDefinition: true)
!67 = !DICompositeType(tag: DW_TAG_array_type, baseType: !43, size: 48, elements: !68)
!68 = !{!69}
!69 = !DISubrange(count: 6)
!70 = !DIGlobalVariableExpression(var: !71, expr: !DIExpression())
!71 = distinct !DIGlobalVariable(name: "resolve_count", linkageName: "_ZL13resolve_count", scope: !2, file: !3, line: 5, type: !12, isLocal: true, isDefinition: true)
!72 = !{i32 7, !"Dwarf Version", i32 5}
!73 = !{i32 2, !"Debug Info Version", i32 3}
!74 = !{i32 1, !"wchar_size", i32 4}
!75 = !{i32 8, !"PIC Level", i32 2}
!76 = !{i32 7, !"PIE Level", i32 2}
!77 = !{i32 7, !"uwtable", i32 2}
!78 = distinct !DISubprogram(name: "target", scope: !3, file: !3, line: 5, type: !18, scopeLine: 5, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !79)
!79 = !{}
!80 = !DILocation(line: 5, column: 53, scope: !78)
!81 = !DILocation(line: 0, scope: !56)
!82 = !DILocation(line: 8, column: 57, scope: !56)
!83 = !{!84, !84, i64 0}
!84 = !{!"any pointer", !85, i64 0}
!85 = !{!"omnipotent char", !86, i64 0}
!86 = !{!"Simple C++ TBAA"}
!87 = !DILocation(line: 8, column: 77, scope: !56)
!88 = !DILocation(line: 8, column: 80, scope: !56)
!89 = !{i64 749}
!90 = !DILocation(line: 8, column: 111, scope: !56)
!91 = !DILocation(line: 8, scope: !56)
!92 = !DILocation(line: 8, column: 121, scope: !56)
!93 = distinct !DISubprogram(name: "mix", linkageName: "_Z3mixDv4_fS_i", scope: !3, file: !3, line: 9, type: !94, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !101)
!94 = !DISubroutineType(types: !95)
!95 = !{!96, !96, !96, !12}
!96 = !DIDerivedType(tag: DW_TAG_typedef, name: "V", file: !3, line: 2, baseType: !97)
!97 = !DICompositeType(tag: DW_TAG_array_type, baseType: !98, size: 128, flags: DIFlagVector, elements: !99)
!98 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!99 = !{!100}
!100 = !DISubrange(count: 4)
!101 = !{!102, !103, !104, !105}
!102 = !DILocalVariable(name: "a", arg: 1, scope: !93, file: !3, line: 9, type: !96)
!103 = !DILocalVariable(name: "b", arg: 2, scope: !93, file: !3, line: 9, type: !96)
!104 = !DILocalVariable(name: "i", arg: 3, scope: !93, file: !3, line: 9, type: !12)
!105 = !DILocalVariable(name: "c", scope: !93, file: !3, line: 9, type: !96)
!106 = !DILocation(line: 0, scope: !93)
!107 = !DILocation(line: 9, column: 32, scope: !93)
!108 = !DILocation(line: 9, column: 83, scope: !93)
!109 = !DILocation(line: 9, column: 82, scope: !93)
!110 = !DILocation(line: 9, column: 80, scope: !93)
!111 = !DILocation(line: 9, column: 98, scope: !93)
!112 = !DILocation(line: 9, column: 110, scope: !93)
!113 = !DILocation(line: 9, column: 96, scope: !93)
!114 = !DILocation(line: 9, column: 89, scope: !93)
!115 = distinct !DISubprogram(name: "all", linkageName: "_Z3allPiiN1n1EE", scope: !3, file: !3, line: 10, type: !116, scopeLine: 10, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !119)
!116 = !DISubroutineType(types: !117)
!117 = !{!12, !118, !12, !5}
!118 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!119 = !{!120, !121, !122, !123, !130, !132, !136, !137, !145, !146}
!120 = !DILocalVariable(name: "p", arg: 1, scope: !115, file: !3, line: 10, type: !118)
!121 = !DILocalVariable(name: "n", arg: 2, scope: !115, file: !3, line: 10, type: !12)
!122 = !DILocalVariable(name: "e", arg: 3, scope: !115, file: !3, line: 10, type: !5)
!123 = !DILocalVariable(name: "g", scope: !115, file: !3, line: 11, type: !124)
!124 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "G", file: !3, line: 7, size: 8, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !125, identifier: "_ZTS1G")
!125 = !{!126}
!126 = !DISubprogram(name: "~G", scope: !124, file: !3, line: 7, type: !127, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!127 = !DISubroutineType(types: !128)
!128 = !{null, !129}
!129 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !124, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!130 = !DILocalVariable(name: "__vla_expr0", scope: !115, type: !131, flags: DIFlagArtificial)
!131 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!132 = !DILocalVariable(name: "buffer", scope: !115, file: !3, line: 11, type: !133)
!133 = !DICompositeType(tag: DW_TAG_array_type, baseType: !44, elements: !134)
!134 = !{!135}
!135 = !DISubrange(count: !130)
!136 = !DILocalVariable(name: "a", scope: !115, file: !3, line: 11, type: !13)
!137 = !DILocalVariable(name: "b", scope: !115, file: !3, line: 11, type: !138)
!138 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Big", file: !3, line: 7, size: 320, flags: DIFlagTypePassByValue, elements: !139, identifier: "_ZTS3Big")
!139 = !{!140}
!140 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !138, file: !3, line: 7, baseType: !141, size: 320)
!141 = !DICompositeType(tag: DW_TAG_array_type, baseType: !142, size: 320, elements: !143)
!142 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!143 = !{!144}
!144 = !DISubrange(count: 5)
!145 = !DILocalVariable(name: "k", scope: !115, file: !3, line: 12, type: !12)
!146 = !DILocalVariable(name: "i", scope: !147, file: !3, line: 15, type: !12)
!147 = distinct !DILexicalBlock(scope: !115, file: !3, line: 15, column: 3)
!148 = !DILocation(line: 11, column: 37, scope: !115)
!149 = !DILocation(line: 11, column: 44, scope: !115)
!150 = !DILocation(line: 0, scope: !115)
!151 = !DILocation(line: 11, column: 3, scope: !115)
!152 = !DILocation(line: 11, column: 5, scope: !115)
!153 = !DILocation(line: 11, column: 8, scope: !115)
!154 = !DILocation(line: 11, column: 13, scope: !115)
!155 = !DILocation(line: 12, column: 9, scope: !156)
!156 = distinct !DILexicalBlock(scope: !115, file: !3, line: 12, column: 7)
!157 = !DILocation(line: 13, column: 3, scope: !115)
!158 = !DILocation(line: 13, column: 47, scope: !115)
!159 = !DILocation(line: 13, column: 125, scope: !115)
!160 = !DILocation(line: 14, column: 3, scope: !115)
!161 = !DILocation(line: 0, scope: !147)
!162 = !DILocation(line: 15, column: 38, scope: !163)
!163 = distinct !DILexicalBlock(scope: !147, file: !3, line: 15, column: 3)
!164 = !DILocation(line: 15, column: 3, scope: !147)
!165 = !{!"branch_weights", i32 127, i32 1}
!166 = !DILocation(line: 17, column: 1, scope: !156)
!167 = !DILocation(line: 12, column: 18, scope: !156)
!168 = !{!169, !169, i64 0}
!169 = !{!"int", !85, i64 0}
!170 = !DILocation(line: 12, column: 46, scope: !171)
!171 = distinct !DILexicalBlock(scope: !115, file: !3, line: 12, column: 34)
!172 = !DILocation(line: 14, column: 31, scope: !173)
!173 = distinct !DILexicalBlock(scope: !115, file: !3, line: 14, column: 14)
!174 = !DILocation(line: 14, column: 24, scope: !173)
!175 = !DILocation(line: 16, column: 10, scope: !115)
!176 = !DILocation(line: 16, column: 12, scope: !115)
!177 = !DILocation(line: 15, column: 68, scope: !163)
!178 = !{!85, !85, i64 0}
!179 = !DILocation(line: 15, column: 79, scope: !163)
!180 = !DILocation(line: 15, column: 81, scope: !163)
!181 = !DILocation(line: 15, column: 52, scope: !163)
!182 = !DILocation(line: 15, column: 48, scope: !163)
!183 = !{!"branch_weights", i32 127, i32 255873}
!184 = distinct !{!184, !164, !185, !186, !187}
!185 = !DILocation(line: 15, column: 86, scope: !147)
!186 = !{!"llvm.loop.mustprogress"}
!187 = !{!"llvm.loop.unroll.disable"}
!188 = !DILocation(line: 16, column: 15, scope: !115)
!189 = !DILocation(line: 17, column: 1, scope: !115)
!190 = !DISubprogram(name: "pass", linkageName: "_Z4pass3Big", scope: !3, file: !3, line: 7, type: !191, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !79)
!191 = !DISubroutineType(types: !192)
!192 = !{!138, !138}
