; ModuleID = 'sample.cpp'
source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.G = type { i8 }
%"struct.n::A" = type <{ ptr, [2 x i32], i8, [7 x i8] }>
%struct.Big = type { [5 x i64] }

$_ZN1n1AIiLi2EEC2Ev = comdat any

$_ZN1n1AIiLi2EE3getEi = comdat any

$_ZTW1t = comdat any

$_ZTVN1n1AIiLi2EEE = comdat any

$_ZTSN1n1AIiLi2EEE = comdat any

$_ZTIN1n1AIiLi2EEE = comdat any

@t = dso_local thread_local global i32 3, align 4, !dbg !0
@wide = dso_local global x86_fp80 0xKBFFFC000000000000000, align 16, !dbg !34
@big = dso_local global i128 -5902958103587056517120, align 16, !dbg !37
@.str = private unnamed_addr constant [2 x i8] c"a\00", align 1, !dbg !40
@.str.1 = private unnamed_addr constant [3 x i8] c"bc\00", align 1, !dbg !45
@names = dso_local global [2 x ptr] [ptr @.str, ptr getelementptr inbounds (i8, ptr @.str.1, i64 1)], align 16, !dbg !50
@_ZL13resolve_count = internal global i32 0, align 4, !dbg !70
@_ZZ4jumpiE2to = internal global [2 x ptr] [ptr blockaddress(@_Z4jumpi, %x), ptr blockaddress(@_Z4jumpi, %y)], align 16, !dbg !54
@_ZTIi = external constant ptr
@.str.2 = private unnamed_addr constant [6 x i8] c"%d %f\00", align 1, !dbg !65
@_ZTVN1n1AIiLi2EEE = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTIN1n1AIiLi2EEE, ptr @_ZN1n1AIiLi2EE3getEi] }, comdat, align 8
@_ZTVN10__cxxabiv117__class_type_infoE = external global ptr
@_ZTSN1n1AIiLi2EEE = linkonce_odr dso_local constant [14 x i8] c"N1n1AIiLi2EEE\00", comdat, align 1
@_ZTIN1n1AIiLi2EEE = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTSN1n1AIiLi2EEE }, comdat, align 8
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @_ZL5earlyv, ptr null }]

@_Z5otherv = weak dso_local alias i32 (), ptr @target

; Function Attrs: mustprogress nounwind uwtable
define dso_local i32 @target() #0 !dbg !78 {
entry:
  ret i32 1, !dbg !80
}

; Function Attrs: mustprogress nounwind uwtable
define internal void @_ZL5earlyv() #0 section ".text.early" !dbg !81 {
entry:
  %0 = load i32, ptr @_ZL13resolve_count, align 4, !dbg !84, !tbaa !85
  %inc = add nsw i32 %0, 1, !dbg !84
  store i32 %inc, ptr @_ZL13resolve_count, align 4, !dbg !84, !tbaa !85
  ret void, !dbg !89
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef i32 @_Z4jumpi(i32 noundef %i) #0 !dbg !56 {
entry:
  %retval = alloca i32, align 4
  %i.addr = alloca i32, align 4
  store i32 %i, ptr %i.addr, align 4, !tbaa !85
  call void @llvm.dbg.declare(metadata ptr %i.addr, metadata !60, metadata !DIExpression()), !dbg !90
  %0 = load i32, ptr %i.addr, align 4, !dbg !91, !tbaa !85
  %idxprom = sext i32 %0 to i64, !dbg !92
  %arrayidx = getelementptr inbounds [2 x ptr], ptr @_ZZ4jumpiE2to, i64 0, i64 %idxprom, !dbg !92
  %1 = load ptr, ptr %arrayidx, align 8, !dbg !92, !tbaa !93
  br label %indirectgoto, !dbg !95

x:                                                ; preds = %indirectgoto
  call void @llvm.dbg.label(metadata !61), !dbg !96
  store i32 1, ptr %retval, align 4, !dbg !97
  br label %return, !dbg !97

y:                                                ; preds = %indirectgoto
  call void @llvm.dbg.label(metadata !62), !dbg !98
  %2 = load i32, ptr %i.addr, align 4, !dbg !99, !tbaa !85
  %3 = call i32 asm sideeffect "nop", "=r,0,~{dirflag},~{fpsr},~{flags}"(i32 %2) #14, !dbg !99, !srcloc !100
  store i32 %3, ptr %i.addr, align 4, !dbg !99, !tbaa !85
  %4 = load i32, ptr %i.addr, align 4, !dbg !101, !tbaa !85
  store i32 %4, ptr %retval, align 4, !dbg !102
  br label %return, !dbg !102

return:                                           ; preds = %y, %x
  %5 = load i32, ptr %retval, align 4, !dbg !103
  ret i32 %5, !dbg !103

indirectgoto:                                     ; preds = %entry
  %indirect.goto.dest = phi ptr [ %1, %entry ]
  indirectbr ptr %indirect.goto.dest, [label %x, label %y]
}

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.declare(metadata, metadata, metadata) #1

; Function Attrs: nocallback nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.label(metadata) #1

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef <4 x float> @_Z3mixDv4_fS_i(<4 x float> noundef %a, <4 x float> noundef %b, i32 noundef %i) #2 !dbg !104 {
entry:
  %a.addr = alloca <4 x float>, align 16
  %b.addr = alloca <4 x float>, align 16
  %i.addr = alloca i32, align 4
  %c = alloca <4 x float>, align 16
  store <4 x float> %a, ptr %a.addr, align 16, !tbaa !117
  call void @llvm.dbg.declare(metadata ptr %a.addr, metadata !113, metadata !DIExpression()), !dbg !118
  store <4 x float> %b, ptr %b.addr, align 16, !tbaa !117
  call void @llvm.dbg.declare(metadata ptr %b.addr, metadata !114, metadata !DIExpression()), !dbg !119
  store i32 %i, ptr %i.addr, align 4, !tbaa !85
  call void @llvm.dbg.declare(metadata ptr %i.addr, metadata !115, metadata !DIExpression()), !dbg !120
  call void @llvm.lifetime.start.p0(i64 16, ptr %c) #14, !dbg !121
  call void @llvm.dbg.declare(metadata ptr %c, metadata !116, metadata !DIExpression()), !dbg !122
  %0 = load <4 x float>, ptr %a.addr, align 16, !dbg !123, !tbaa !117
  %1 = load <4 x float>, ptr %b.addr, align 16, !dbg !124, !tbaa !117
  %shuffle = shufflevector <4 x float> %0, <4 x float> %1, <4 x i32> <i32 0, i32 5, i32 2, i32 7>, !dbg !125
  store <4 x float> %shuffle, ptr %c, align 16, !dbg !122, !tbaa !117
  %2 = load <4 x float>, ptr %c, align 16, !dbg !126, !tbaa !117
  %vecext = extractelement <4 x float> %2, i32 1, !dbg !126
  %fneg = fneg float %vecext, !dbg !127
  %3 = load i32, ptr %i.addr, align 4, !dbg !128, !tbaa !85
  %4 = load <4 x float>, ptr %c, align 16, !dbg !129
  %vecins = insertelement <4 x float> %4, float %fneg, i32 %3, !dbg !129
  store <4 x float> %vecins, ptr %c, align 16, !dbg !129
  %5 = load <4 x float>, ptr %a.addr, align 16, !dbg !130, !tbaa !117
  %6 = load <4 x float>, ptr %b.addr, align 16, !dbg !131, !tbaa !117
  %cmp = fcmp olt <4 x float> %5, %6, !dbg !132
  %sext = sext <4 x i1> %cmp to <4 x i32>, !dbg !132
  %7 = load <4 x float>, ptr %c, align 16, !dbg !133, !tbaa !117
  %8 = load <4 x float>, ptr %a.addr, align 16, !dbg !134, !tbaa !117
  %mul = fmul <4 x float> %8, <float 2.000000e+00, float 2.000000e+00, float 2.000000e+00, float 2.000000e+00>, !dbg !135
  %vector_cond = icmp ne <4 x i32> %sext, zeroinitializer, !dbg !130
  %vector_select = select <4 x i1> %vector_cond, <4 x float> %7, <4 x float> %mul, !dbg !130
  call void @llvm.lifetime.end.p0(i64 16, ptr %c) #14, !dbg !136
  ret <4 x float> %vector_select, !dbg !137
}

; Function Attrs: argmemonly nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: argmemonly nocallback nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #3

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z3allPiiN1n1EE(ptr noundef %p, i32 noundef %n, i8 noundef signext %e) #4 personality ptr @__gxx_personality_v0 !dbg !138 {
entry:
  %retval = alloca i32, align 4
  %p.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %e.addr = alloca i8, align 1
  %g = alloca %struct.G, align 1
  %saved_stack = alloca ptr, align 8
  %__vla_expr0 = alloca i64, align 8
  %a = alloca %"struct.n::A", align 8
  %b = alloca %struct.Big, align 8
  %agg.tmp = alloca %struct.Big, align 8
  %tmp = alloca %struct.Big, align 8
  %exn.slot = alloca ptr, align 8
  %ehselector.slot = alloca i32, align 4
  %k = alloca i32, align 4
  %cleanup.dest.slot = alloca i32, align 4
  %.atomictmp = alloca i32, align 4
  %atomic-temp = alloca i32, align 4
  %.atomictmp1 = alloca i32, align 4
  %cmpxchg.bool = alloca i8, align 1
  %i = alloca i32, align 4
  store ptr %p, ptr %p.addr, align 8, !tbaa !93
  call void @llvm.dbg.declare(metadata ptr %p.addr, metadata !143, metadata !DIExpression()), !dbg !171
  store i32 %n, ptr %n.addr, align 4, !tbaa !85
  call void @llvm.dbg.declare(metadata ptr %n.addr, metadata !144, metadata !DIExpression()), !dbg !172
  store i8 %e, ptr %e.addr, align 1, !tbaa !173
  call void @llvm.dbg.declare(metadata ptr %e.addr, metadata !145, metadata !DIExpression()), !dbg !175
  call void @llvm.lifetime.start.p0(i64 1, ptr %g) #14, !dbg !176
  call void @llvm.dbg.declare(metadata ptr %g, metadata !146, metadata !DIExpression()), !dbg !177
  %0 = load i32, ptr %n.addr, align 4, !dbg !178, !tbaa !85
  %1 = zext i32 %0 to i64, !dbg !179
  %2 = call ptr @llvm.stacksave(), !dbg !179
  store ptr %2, ptr %saved_stack, align 8, !dbg !179
  %vla = alloca i8, i64 %1, align 16, !dbg !179
  store i64 %1, ptr %__vla_expr0, align 8, !dbg !179
  call void @llvm.dbg.declare(metadata ptr %__vla_expr0, metadata !153, metadata !DIExpression()), !dbg !180
  call void @llvm.dbg.declare(metadata ptr %vla, metadata !155, metadata !DIExpression()), !dbg !181
  call void @llvm.lifetime.start.p0(i64 24, ptr %a) #14, !dbg !182
  call void @llvm.dbg.declare(metadata ptr %a, metadata !159, metadata !DIExpression()), !dbg !183
  call void @_ZN1n1AIiLi2EEC2Ev(ptr noundef nonnull align 8 dereferenceable(17) %a) #14, !dbg !183
  call void @llvm.lifetime.start.p0(i64 40, ptr %b) #14, !dbg !184
  call void @llvm.dbg.declare(metadata ptr %b, metadata !160, metadata !DIExpression()), !dbg !185
  call void @llvm.memset.p0.i64(ptr align 8 %b, i8 0, i64 40, i1 false), !dbg !185
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %agg.tmp, ptr align 8 %b, i64 40, i1 false), !dbg !186, !tbaa.struct !188
  call void @llvm.lifetime.start.p0(i64 40, ptr %tmp) #14, !dbg !189
  invoke void @_Z4pass3Big(ptr sret(%struct.Big) align 8 %tmp, ptr noundef byval(%struct.Big) align 8 %agg.tmp)
          to label %invoke.cont unwind label %lpad, !dbg !189

invoke.cont:                                      ; preds = %entry
  call void @llvm.lifetime.end.p0(i64 40, ptr %tmp) #14, !dbg !189
  br label %try.cont, !dbg !190

lpad:                                             ; preds = %entry
  %3 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !191
  %4 = extractvalue { ptr, i32 } %3, 0, !dbg !191
  store ptr %4, ptr %exn.slot, align 8, !dbg !191
  %5 = extractvalue { ptr, i32 } %3, 1, !dbg !191
  store i32 %5, ptr %ehselector.slot, align 4, !dbg !191
  call void @llvm.lifetime.end.p0(i64 40, ptr %tmp) #14, !dbg !189
  br label %catch.dispatch, !dbg !189

catch.dispatch:                                   ; preds = %lpad
  %sel = load i32, ptr %ehselector.slot, align 4, !dbg !190
  %6 = call i32 @llvm.eh.typeid.for(ptr @_ZTIi) #14, !dbg !190
  %matches = icmp eq i32 %sel, %6, !dbg !190
  br i1 %matches, label %catch, label %ehcleanup, !dbg !190

catch:                                            ; preds = %catch.dispatch
  call void @llvm.lifetime.start.p0(i64 4, ptr %k) #14, !dbg !190
  call void @llvm.dbg.declare(metadata ptr %k, metadata !168, metadata !DIExpression()), !dbg !192
  %exn = load ptr, ptr %exn.slot, align 8, !dbg !190
  %7 = call ptr @__cxa_begin_catch(ptr %exn) #14, !dbg !190
  %8 = load i32, ptr %7, align 4, !dbg !190, !tbaa !85
  store i32 %8, ptr %k, align 4, !dbg !190, !tbaa !85
  %9 = load i32, ptr %k, align 4, !dbg !193, !tbaa !85
  store i32 %9, ptr %retval, align 4, !dbg !195
  store i32 1, ptr %cleanup.dest.slot, align 4
  call void @__cxa_end_catch() #14, !dbg !196
  call void @llvm.lifetime.end.p0(i64 4, ptr %k) #14, !dbg !196
  br label %cleanup

try.cont:                                         ; preds = %invoke.cont
  %10 = load ptr, ptr %p.addr, align 8, !dbg !197, !tbaa !93
  %11 = load i32, ptr %n.addr, align 4, !dbg !198, !tbaa !85
  store i32 %11, ptr %.atomictmp, align 4, !dbg !199, !tbaa !85
  %12 = load i32, ptr %.atomictmp, align 4, !dbg !199
  %13 = atomicrmw max ptr %10, i32 %12 acquire, align 4, !dbg !199
  store i32 %13, ptr %atomic-temp, align 4, !dbg !199
  %14 = load i32, ptr %atomic-temp, align 4, !dbg !199, !tbaa !85
  %15 = load ptr, ptr %p.addr, align 8, !dbg !200, !tbaa !93
  store i32 4, ptr %.atomictmp1, align 4, !dbg !201, !tbaa !85
  %16 = load i32, ptr %n.addr, align 4, !dbg !201
  %17 = load i32, ptr %.atomictmp1, align 4, !dbg !201
  %18 = cmpxchg ptr %15, i32 %16, i32 %17 release acquire, align 4, !dbg !201
  %19 = extractvalue { i32, i1 } %18, 0, !dbg !201
  %20 = extractvalue { i32, i1 } %18, 1, !dbg !201
  br i1 %20, label %cmpxchg.continue, label %cmpxchg.store_expected, !dbg !201

cmpxchg.store_expected:                           ; preds = %try.cont
  store i32 %19, ptr %n.addr, align 4, !dbg !201
  br label %cmpxchg.continue, !dbg !201

cmpxchg.continue:                                 ; preds = %cmpxchg.store_expected, %try.cont
  %frombool = zext i1 %20 to i8, !dbg !201
  store i8 %frombool, ptr %cmpxchg.bool, align 1, !dbg !201, !tbaa !202
  %21 = load i8, ptr %cmpxchg.bool, align 1, !dbg !201, !tbaa !202, !range !204
  %tobool = trunc i8 %21 to i1, !dbg !201
  fence syncscope("singlethread") seq_cst, !dbg !205
  %22 = load i32, ptr %n.addr, align 4, !dbg !206, !tbaa !85
  switch i32 %22, label %sw.epilog [
    i32 1, label %sw.bb
    i32 -9, label %sw.bb2
  ], !dbg !207

sw.bb:                                            ; preds = %cmpxchg.continue
  %23 = load i32, ptr @t, align 4, !dbg !208, !tbaa !85
  store i32 %23, ptr %retval, align 4, !dbg !210
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !210

sw.bb2:                                           ; preds = %cmpxchg.continue
  %24 = load i32, ptr %n.addr, align 4, !dbg !211, !tbaa !85
  %call = invoke noundef i32 @_ZN1n1AIiLi2EE3getEi(ptr noundef nonnull align 8 dereferenceable(17) %a, i32 noundef %24)
          to label %invoke.cont4 unwind label %lpad3, !dbg !212

invoke.cont4:                                     ; preds = %sw.bb2
  %25 = load i8, ptr %e.addr, align 1, !dbg !213, !tbaa !173
  %conv = sext i8 %25 to i32, !dbg !214
  %add = add nsw i32 %call, %conv, !dbg !215
  store i32 %add, ptr %retval, align 4, !dbg !216
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !216

lpad3:                                            ; preds = %sw.bb2
  %26 = landingpad { ptr, i32 }
          cleanup, !dbg !217
  %27 = extractvalue { ptr, i32 } %26, 0, !dbg !217
  store ptr %27, ptr %exn.slot, align 8, !dbg !217
  %28 = extractvalue { ptr, i32 } %26, 1, !dbg !217
  store i32 %28, ptr %ehselector.slot, align 4, !dbg !217
  br label %ehcleanup, !dbg !217

sw.epilog:                                        ; preds = %cmpxchg.continue
  call void @llvm.lifetime.start.p0(i64 4, ptr %i) #14, !dbg !218
  call void @llvm.dbg.declare(metadata ptr %i, metadata !169, metadata !DIExpression()), !dbg !219
  store i32 0, ptr %i, align 4, !dbg !219, !tbaa !85
  br label %for.cond, !dbg !218

for.cond:                                         ; preds = %for.inc, %sw.epilog
  %29 = load i32, ptr %i, align 4, !dbg !220, !tbaa !85
  %30 = load i32, ptr %n.addr, align 4, !dbg !222, !tbaa !85
  %cmp = icmp slt i32 %29, %30, !dbg !223
  %conv5 = zext i1 %cmp to i64, !dbg !220
  %expval = call i64 @llvm.expect.i64(i64 %conv5, i64 1), !dbg !224
  %tobool6 = icmp ne i64 %expval, 0, !dbg !224
  br i1 %tobool6, label %for.body, label %for.cond.cleanup, !dbg !225

for.cond.cleanup:                                 ; preds = %for.cond
  store i32 3, ptr %cleanup.dest.slot, align 4
  call void @llvm.lifetime.end.p0(i64 4, ptr %i) #14, !dbg !226
  br label %for.end

for.body:                                         ; preds = %for.cond
  %31 = load i32, ptr %i, align 4, !dbg !227, !tbaa !85
  %idxprom = sext i32 %31 to i64, !dbg !228
  %arrayidx = getelementptr inbounds i8, ptr %vla, i64 %idxprom, !dbg !228
  %32 = load i8, ptr %arrayidx, align 1, !dbg !228, !tbaa !117
  %conv7 = sext i8 %32 to i32, !dbg !228
  %33 = load i32, ptr %i, align 4, !dbg !229, !tbaa !85
  %conv8 = sitofp i32 %33 to double, !dbg !229
  %div = fdiv double %conv8, 3.000000e+00, !dbg !230
  %call11 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.2, i32 noundef %conv7, double noundef %div)
          to label %invoke.cont10 unwind label %lpad9, !dbg !231

invoke.cont10:                                    ; preds = %for.body
  br label %for.inc, !dbg !231

for.inc:                                          ; preds = %invoke.cont10
  %34 = load i32, ptr %i, align 4, !dbg !232, !tbaa !85
  %inc = add nsw i32 %34, 1, !dbg !232
  store i32 %inc, ptr %i, align 4, !dbg !232, !tbaa !85
  br label %for.cond, !dbg !226, !llvm.loop !233

lpad9:                                            ; preds = %for.body
  %35 = landingpad { ptr, i32 }
          cleanup, !dbg !237
  %36 = extractvalue { ptr, i32 } %35, 0, !dbg !237
  store ptr %36, ptr %exn.slot, align 8, !dbg !237
  %37 = extractvalue { ptr, i32 } %35, 1, !dbg !237
  store i32 %37, ptr %ehselector.slot, align 4, !dbg !237
  call void @llvm.lifetime.end.p0(i64 4, ptr %i) #14, !dbg !226
  br label %ehcleanup, !dbg !226

for.end:                                          ; preds = %for.cond.cleanup
  %38 = load i32, ptr %n.addr, align 4, !dbg !238, !tbaa !85
  %tobool12 = icmp ne i32 %38, 0, !dbg !238
  br i1 %tobool12, label %land.rhs, label %land.end, !dbg !239

land.rhs:                                         ; preds = %for.end
  %39 = load ptr, ptr %p.addr, align 8, !dbg !240, !tbaa !93
  %40 = load i32, ptr %39, align 4, !dbg !241, !tbaa !85
  %tobool13 = icmp ne i32 %40, 0, !dbg !241
  br label %land.end

land.end:                                         ; preds = %land.rhs, %for.end
  %41 = phi i1 [ false, %for.end ], [ %tobool13, %land.rhs ], !dbg !180
  %conv14 = zext i1 %41 to i32, !dbg !238
  store i32 %conv14, ptr %retval, align 4, !dbg !242
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !242

cleanup:                                          ; preds = %land.end, %invoke.cont4, %sw.bb, %catch
  call void @llvm.lifetime.end.p0(i64 40, ptr %b) #14, !dbg !243
  call void @llvm.lifetime.end.p0(i64 24, ptr %a) #14, !dbg !243
  %42 = load ptr, ptr %saved_stack, align 8, !dbg !243
  call void @llvm.stackrestore(ptr %42), !dbg !243
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #14, !dbg !243
  call void @llvm.lifetime.end.p0(i64 1, ptr %g) #14, !dbg !243
  %43 = load i32, ptr %retval, align 4, !dbg !243
  ret i32 %43, !dbg !243

ehcleanup:                                        ; preds = %lpad9, %lpad3, %catch.dispatch
  call void @llvm.lifetime.end.p0(i64 40, ptr %b) #14, !dbg !243
  call void @llvm.lifetime.end.p0(i64 24, ptr %a) #14, !dbg !243
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #14, !dbg !243
  call void @llvm.lifetime.end.p0(i64 1, ptr %g) #14, !dbg !243
  br label %eh.resume, !dbg !243

eh.resume:                                        ; preds = %ehcleanup
  %exn22 = load ptr, ptr %exn.slot, align 8, !dbg !243
  %sel23 = load i32, ptr %ehselector.slot, align 4, !dbg !243
  %lpad.val = insertvalue { ptr, i32 } undef, ptr %exn22, 0, !dbg !243
  %lpad.val24 = insertvalue { ptr, i32 } %lpad.val, i32 %sel23, 1, !dbg !243
  resume { ptr, i32 } %lpad.val24, !dbg !243
}

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare ptr @llvm.stacksave() #5

; Function Attrs: inlinehint nounwind uwtable
define linkonce_odr dso_local void @_ZN1n1AIiLi2EEC2Ev(ptr noundef nonnull align 8 dereferenceable(17) %this) unnamed_addr #6 comdat align 2 !dbg !244 {
entry:
  %this.addr = alloca ptr, align 8
  store ptr %this, ptr %this.addr, align 8, !tbaa !93
  call void @llvm.dbg.declare(metadata ptr %this.addr, metadata !249, metadata !DIExpression()), !dbg !251
  %this1 = load ptr, ptr %this.addr, align 8
  store ptr getelementptr inbounds ({ [3 x ptr] }, ptr @_ZTVN1n1AIiLi2EEE, i32 0, inrange i32 0, i32 2), ptr %this1, align 8, !dbg !252, !tbaa !253
  ret void, !dbg !252
}

; Function Attrs: argmemonly nocallback nofree nounwind willreturn writeonly
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #7

declare !dbg !255 void @_Z4pass3Big(ptr sret(%struct.Big) align 8, ptr noundef byval(%struct.Big) align 8) #8

; Function Attrs: argmemonly nocallback nofree nounwind willreturn
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #9

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nounwind readnone
declare i32 @llvm.eh.typeid.for(ptr) #10

declare ptr @__cxa_begin_catch(ptr)

declare void @__cxa_end_catch()

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZN1n1AIiLi2EE3getEi(ptr noundef nonnull align 8 dereferenceable(17) %this, i32 noundef %i) unnamed_addr #0 comdat align 2 !dbg !258 {
entry:
  %this.addr = alloca ptr, align 8
  %i.addr = alloca i32, align 4
  store ptr %this, ptr %this.addr, align 8, !tbaa !93
  call void @llvm.dbg.declare(metadata ptr %this.addr, metadata !260, metadata !DIExpression()), !dbg !262
  store i32 %i, ptr %i.addr, align 4, !tbaa !85
  call void @llvm.dbg.declare(metadata ptr %i.addr, metadata !261, metadata !DIExpression()), !dbg !263
  %this1 = load ptr, ptr %this.addr, align 8
  %v = getelementptr inbounds %"struct.n::A", ptr %this1, i32 0, i32 1, !dbg !264
  %0 = load i32, ptr %i.addr, align 4, !dbg !265, !tbaa !85
  %idxprom = sext i32 %0 to i64, !dbg !264
  %arrayidx = getelementptr inbounds [2 x i32], ptr %v, i64 0, i64 %idxprom, !dbg !264
  %1 = load i32, ptr %arrayidx, align 4, !dbg !264, !tbaa !85
  ret i32 %1, !dbg !266
}

; Function Attrs: nocallback nofree nosync nounwind readnone willreturn
declare i64 @llvm.expect.i64(i64, i64) #11

declare i32 @printf(ptr noundef, ...) #8

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare void @llvm.stackrestore(ptr) #5

; Function Attrs: nounwind
declare void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1)) unnamed_addr #12

; Function Attrs: uwtable
define weak_odr hidden noundef ptr @_ZTW1t() #13 comdat {
  ret ptr @t
}

attributes #0 = { mustprogress nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind readnone speculatable willreturn }
attributes #2 = { mustprogress nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { argmemonly nocallback nofree nosync nounwind willreturn }
attributes #4 = { mustprogress uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nocallback nofree nosync nounwind willreturn }
attributes #6 = { inlinehint nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { argmemonly nocallback nofree nounwind willreturn writeonly }
attributes #8 = { "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { argmemonly nocallback nofree nounwind willreturn }
attributes #10 = { nounwind readnone }
attributes #11 = { nocallback nofree nosync nounwind readnone willreturn }
attributes #12 = { nounwind "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #13 = { uwtable "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!72, !73, !74, !75, !76, !77}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "t", scope: !2, file: !3, line: 4, type: !12, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, retainedTypes: !11, globals: !33, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "256449d170d8001b9d76f76f902f386c")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", scope: !6, file: !3, line: 1, baseType: !7, size: 8, flags: DIFlagEnumClass, elements: !8, identifier: "_ZTSN1n1EE")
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
!75 = !{i32 7, !"PIC Level", i32 2}
!76 = !{i32 7, !"PIE Level", i32 2}
!77 = !{i32 7, !"uwtable", i32 2}
!78 = distinct !DISubprogram(name: "target", scope: !3, file: !3, line: 5, type: !18, scopeLine: 5, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !79)
!79 = !{}
!80 = !DILocation(line: 5, column: 53, scope: !78)
!81 = distinct !DISubprogram(name: "early", linkageName: "_ZL5earlyv", scope: !3, file: !3, line: 6, type: !82, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !79)
!82 = !DISubroutineType(types: !83)
!83 = !{null}
!84 = !DILocation(line: 6, column: 94, scope: !81)
!85 = !{!86, !86, i64 0}
!86 = !{!"int", !87, i64 0}
!87 = !{!"omnipotent char", !88, i64 0}
!88 = !{!"Simple C++ TBAA"}
!89 = !DILocation(line: 6, column: 98, scope: !81)
!90 = !DILocation(line: 8, column: 14, scope: !56)
!91 = !DILocation(line: 8, column: 60, scope: !56)
!92 = !DILocation(line: 8, column: 57, scope: !56)
!93 = !{!94, !94, i64 0}
!94 = !{!"any pointer", !87, i64 0}
!95 = !DILocation(line: 8, column: 51, scope: !56)
!96 = !DILocation(line: 8, column: 64, scope: !56)
!97 = !DILocation(line: 8, column: 67, scope: !56)
!98 = !DILocation(line: 8, column: 77, scope: !56)
!99 = !DILocation(line: 8, column: 80, scope: !56)
!100 = !{i64 749}
!101 = !DILocation(line: 8, column: 118, scope: !56)
!102 = !DILocation(line: 8, column: 111, scope: !56)
!103 = !DILocation(line: 8, column: 121, scope: !56)
!104 = distinct !DISubprogram(name: "mix", linkageName: "_Z3mixDv4_fS_i", scope: !3, file: !3, line: 9, type: !105, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !112)
!105 = !DISubroutineType(types: !106)
!106 = !{!107, !107, !107, !12}
!107 = !DIDerivedType(tag: DW_TAG_typedef, name: "V", file: !3, line: 2, baseType: !108)
!108 = !DICompositeType(tag: DW_TAG_array_type, baseType: !109, size: 128, flags: DIFlagVector, elements: !110)
!109 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!110 = !{!111}
!111 = !DISubrange(count: 4)
!112 = !{!113, !114, !115, !116}
!113 = !DILocalVariable(name: "a", arg: 1, scope: !104, file: !3, line: 9, type: !107)
!114 = !DILocalVariable(name: "b", arg: 2, scope: !104, file: !3, line: 9, type: !107)
!115 = !DILocalVariable(name: "i", arg: 3, scope: !104, file: !3, line: 9, type: !12)
!116 = !DILocalVariable(name: "c", scope: !104, file: !3, line: 9, type: !107)
!117 = !{!87, !87, i64 0}
!118 = !DILocation(line: 9, column: 9, scope: !104)
!119 = !DILocation(line: 9, column: 14, scope: !104)
!120 = !DILocation(line: 9, column: 21, scope: !104)
!121 = !DILocation(line: 9, column: 26, scope: !104)
!122 = !DILocation(line: 9, column: 28, scope: !104)
!123 = !DILocation(line: 9, column: 56, scope: !104)
!124 = !DILocation(line: 9, column: 59, scope: !104)
!125 = !DILocation(line: 9, column: 32, scope: !104)
!126 = !DILocation(line: 9, column: 83, scope: !104)
!127 = !DILocation(line: 9, column: 82, scope: !104)
!128 = !DILocation(line: 9, column: 77, scope: !104)
!129 = !DILocation(line: 9, column: 80, scope: !104)
!130 = !DILocation(line: 9, column: 96, scope: !104)
!131 = !DILocation(line: 9, column: 100, scope: !104)
!132 = !DILocation(line: 9, column: 98, scope: !104)
!133 = !DILocation(line: 9, column: 104, scope: !104)
!134 = !DILocation(line: 9, column: 108, scope: !104)
!135 = !DILocation(line: 9, column: 110, scope: !104)
!136 = !DILocation(line: 9, column: 115, scope: !104)
!137 = !DILocation(line: 9, column: 89, scope: !104)
!138 = distinct !DISubprogram(name: "all", linkageName: "_Z3allPiiN1n1EE", scope: !3, file: !3, line: 10, type: !139, scopeLine: 10, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !142)
!139 = !DISubroutineType(types: !140)
!140 = !{!12, !141, !12, !5}
!141 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!142 = !{!143, !144, !145, !146, !153, !155, !159, !160, !168, !169}
!143 = !DILocalVariable(name: "p", arg: 1, scope: !138, file: !3, line: 10, type: !141)
!144 = !DILocalVariable(name: "n", arg: 2, scope: !138, file: !3, line: 10, type: !12)
!145 = !DILocalVariable(name: "e", arg: 3, scope: !138, file: !3, line: 10, type: !5)
!146 = !DILocalVariable(name: "g", scope: !138, file: !3, line: 11, type: !147)
!147 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "G", file: !3, line: 7, size: 8, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !148, identifier: "_ZTS1G")
!148 = !{!149}
!149 = !DISubprogram(name: "~G", scope: !147, file: !3, line: 7, type: !150, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!150 = !DISubroutineType(types: !151)
!151 = !{null, !152}
!152 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !147, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!153 = !DILocalVariable(name: "__vla_expr0", scope: !138, type: !154, flags: DIFlagArtificial)
!154 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!155 = !DILocalVariable(name: "buffer", scope: !138, file: !3, line: 11, type: !156)
!156 = !DICompositeType(tag: DW_TAG_array_type, baseType: !44, elements: !157)
!157 = !{!158}
!158 = !DISubrange(count: !153)
!159 = !DILocalVariable(name: "a", scope: !138, file: !3, line: 11, type: !13)
!160 = !DILocalVariable(name: "b", scope: !138, file: !3, line: 11, type: !161)
!161 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Big", file: !3, line: 7, size: 320, flags: DIFlagTypePassByValue, elements: !162, identifier: "_ZTS3Big")
!162 = !{!163}
!163 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !161, file: !3, line: 7, baseType: !164, size: 320)
!164 = !DICompositeType(tag: DW_TAG_array_type, baseType: !165, size: 320, elements: !166)
!165 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!166 = !{!167}
!167 = !DISubrange(count: 5)
!168 = !DILocalVariable(name: "k", scope: !138, file: !3, line: 12, type: !12)
!169 = !DILocalVariable(name: "i", scope: !170, file: !3, line: 15, type: !12)
!170 = distinct !DILexicalBlock(scope: !138, file: !3, line: 15, column: 3)
!171 = !DILocation(line: 10, column: 14, scope: !138)
!172 = !DILocation(line: 10, column: 21, scope: !138)
!173 = !{!174, !174, i64 0}
!174 = !{!"_ZTSN1n1EE", !87, i64 0}
!175 = !DILocation(line: 10, column: 29, scope: !138)
!176 = !DILocation(line: 11, column: 3, scope: !138)
!177 = !DILocation(line: 11, column: 5, scope: !138)
!178 = !DILocation(line: 11, column: 20, scope: !138)
!179 = !DILocation(line: 11, column: 8, scope: !138)
!180 = !DILocation(line: 0, scope: !138)
!181 = !DILocation(line: 11, column: 13, scope: !138)
!182 = !DILocation(line: 11, column: 24, scope: !138)
!183 = !DILocation(line: 11, column: 37, scope: !138)
!184 = !DILocation(line: 11, column: 40, scope: !138)
!185 = !DILocation(line: 11, column: 44, scope: !138)
!186 = !DILocation(line: 12, column: 14, scope: !187)
!187 = distinct !DILexicalBlock(scope: !138, file: !3, line: 12, column: 7)
!188 = !{i64 0, i64 40, !117}
!189 = !DILocation(line: 12, column: 9, scope: !187)
!190 = !DILocation(line: 12, column: 18, scope: !187)
!191 = !DILocation(line: 17, column: 1, scope: !187)
!192 = !DILocation(line: 12, column: 31, scope: !138)
!193 = !DILocation(line: 12, column: 43, scope: !194)
!194 = distinct !DILexicalBlock(scope: !138, file: !3, line: 12, column: 34)
!195 = !DILocation(line: 12, column: 36, scope: !194)
!196 = !DILocation(line: 12, column: 46, scope: !194)
!197 = !DILocation(line: 13, column: 22, scope: !138)
!198 = !DILocation(line: 13, column: 25, scope: !138)
!199 = !DILocation(line: 13, column: 3, scope: !138)
!200 = !DILocation(line: 13, column: 75, scope: !138)
!201 = !DILocation(line: 13, column: 47, scope: !138)
!202 = !{!203, !203, i64 0}
!203 = !{!"bool", !87, i64 0}
!204 = !{i8 0, i8 2}
!205 = !DILocation(line: 13, column: 125, scope: !138)
!206 = !DILocation(line: 14, column: 11, scope: !138)
!207 = !DILocation(line: 14, column: 3, scope: !138)
!208 = !DILocation(line: 14, column: 31, scope: !209)
!209 = distinct !DILexicalBlock(scope: !138, file: !3, line: 14, column: 14)
!210 = !DILocation(line: 14, column: 24, scope: !209)
!211 = !DILocation(line: 14, column: 56, scope: !209)
!212 = !DILocation(line: 14, column: 52, scope: !209)
!213 = !DILocation(line: 14, column: 66, scope: !209)
!214 = !DILocation(line: 14, column: 61, scope: !209)
!215 = !DILocation(line: 14, column: 59, scope: !209)
!216 = !DILocation(line: 14, column: 43, scope: !209)
!217 = !DILocation(line: 17, column: 1, scope: !209)
!218 = !DILocation(line: 15, column: 8, scope: !170)
!219 = !DILocation(line: 15, column: 12, scope: !170)
!220 = !DILocation(line: 15, column: 36, scope: !221)
!221 = distinct !DILexicalBlock(scope: !170, file: !3, line: 15, column: 3)
!222 = !DILocation(line: 15, column: 40, scope: !221)
!223 = !DILocation(line: 15, column: 38, scope: !221)
!224 = !DILocation(line: 15, column: 19, scope: !221)
!225 = !DILocation(line: 15, column: 3, scope: !170)
!226 = !DILocation(line: 15, column: 3, scope: !221)
!227 = !DILocation(line: 15, column: 75, scope: !221)
!228 = !DILocation(line: 15, column: 68, scope: !221)
!229 = !DILocation(line: 15, column: 79, scope: !221)
!230 = !DILocation(line: 15, column: 81, scope: !221)
!231 = !DILocation(line: 15, column: 52, scope: !221)
!232 = !DILocation(line: 15, column: 48, scope: !221)
!233 = distinct !{!233, !225, !234, !235, !236}
!234 = !DILocation(line: 15, column: 86, scope: !170)
!235 = !{!"llvm.loop.mustprogress"}
!236 = !{!"llvm.loop.unroll.disable"}
!237 = !DILocation(line: 17, column: 1, scope: !221)
!238 = !DILocation(line: 16, column: 10, scope: !138)
!239 = !DILocation(line: 16, column: 12, scope: !138)
!240 = !DILocation(line: 16, column: 16, scope: !138)
!241 = !DILocation(line: 16, column: 15, scope: !138)
!242 = !DILocation(line: 16, column: 3, scope: !138)
!243 = !DILocation(line: 17, column: 1, scope: !138)
!244 = distinct !DISubprogram(name: "A", linkageName: "_ZN1n1AIiLi2EEC2Ev", scope: !13, file: !3, line: 1, type: !245, scopeLine: 1, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !247, retainedNodes: !248)
!245 = !DISubroutineType(types: !246)
!246 = !{null, !29}
!247 = !DISubprogram(name: "A", scope: !13, type: !245, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!248 = !{!249}
!249 = !DILocalVariable(name: "this", arg: 1, scope: !244, type: !250, flags: DIFlagArtificial | DIFlagObjectPointer)
!250 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !13, size: 64)
!251 = !DILocation(line: 0, scope: !244)
!252 = !DILocation(line: 1, column: 90, scope: !244)
!253 = !{!254, !254, i64 0}
!254 = !{!"vtable pointer", !88, i64 0}
!255 = !DISubprogram(name: "pass", linkageName: "_Z4pass3Big", scope: !3, file: !3, line: 7, type: !256, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !79)
!256 = !DISubroutineType(types: !257)
!257 = !{!161, !161}
!258 = distinct !DISubprogram(name: "get", linkageName: "_ZN1n1AIiLi2EE3getEi", scope: !13, file: !3, line: 1, type: !27, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !26, retainedNodes: !259)
!259 = !{!260, !261}
!260 = !DILocalVariable(name: "this", arg: 1, scope: !258, type: !250, flags: DIFlagArtificial | DIFlagObjectPointer)
!261 = !DILocalVariable(name: "i", arg: 2, scope: !258, file: !3, line: 1, type: !12)
!262 = !DILocation(line: 0, scope: !258)
!263 = !DILocation(line: 1, column: 136, scope: !258)
!264 = !DILocation(line: 1, column: 148, scope: !258)
!265 = !DILocation(line: 1, column: 150, scope: !258)
!266 = !DILocation(line: 1, column: 141, scope: !258)
