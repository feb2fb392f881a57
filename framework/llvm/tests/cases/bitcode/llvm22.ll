; ModuleID = 'sample.cpp'
source_filename = "sample.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.G = type { i8 }
%"struct.n::A" = type <{ ptr, [2 x i32], i8, [7 x i8] }>
%struct.Big = type { [5 x i64] }

$_ZN1n1AIiLi2EEC2Ev = comdat any

$_ZN1n1AIiLi2EE3getEi = comdat any

$_ZTW1t = comdat any

$_ZTVN1n1AIiLi2EEE = comdat any

$_ZTIN1n1AIiLi2EEE = comdat any

$_ZTSN1n1AIiLi2EEE = comdat any

@t = dso_local thread_local global i32 3, align 4, !dbg !0
@wide = dso_local global x86_fp80 0xKBFFFC000000000000000, align 16, !dbg !14
@big = dso_local global i128 -5902958103587056517120, align 16, !dbg !17
@.str = private unnamed_addr constant [2 x i8] c"a\00", align 1, !dbg !20
@.str.1 = private unnamed_addr constant [3 x i8] c"bc\00", align 1, !dbg !27
@names = dso_local global [2 x ptr] [ptr @.str, ptr getelementptr (i8, ptr @.str.1, i64 1)], align 16, !dbg !32
@_ZL13resolve_count = internal global i32 0, align 4, !dbg !52
@_ZZ4jumpiE2to = internal global [2 x ptr] [ptr blockaddress(@_Z4jumpi, %x), ptr blockaddress(@_Z4jumpi, %y)], align 16, !dbg !36
@_ZTIi = external constant ptr
@.str.2 = private unnamed_addr constant [6 x i8] c"%d %f\00", align 1, !dbg !47
@_ZTVN1n1AIiLi2EEE = linkonce_odr dso_local unnamed_addr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @_ZTIN1n1AIiLi2EEE, ptr @_ZN1n1AIiLi2EE3getEi] }, comdat, align 8, !dbg !54
@_ZTIN1n1AIiLi2EEE = linkonce_odr dso_local constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTSN1n1AIiLi2EEE }, comdat, align 8
@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@_ZTSN1n1AIiLi2EEE = linkonce_odr dso_local constant [14 x i8] c"N1n1AIiLi2EEE\00", comdat, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @_ZL5earlyv, ptr null }]

@_Z5otherv = weak dso_local alias i32 (), ptr @target

; Function Attrs: mustprogress nounwind uwtable
define dso_local i32 @target() #0 !dbg !84 {
entry:
  ret i32 1, !dbg !85
}

; Function Attrs: mustprogress nounwind uwtable
define internal void @_ZL5earlyv() #0 section ".text.early" !dbg !86 {
entry:
  %0 = load i32, ptr @_ZL13resolve_count, align 4, !dbg !89, !tbaa !80
  %inc = add nsw i32 %0, 1, !dbg !90
  store i32 %inc, ptr @_ZL13resolve_count, align 4, !dbg !91, !tbaa !80
  ret void, !dbg !92
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef i32 @_Z4jumpi(i32 noundef %i) #0 !dbg !38 {
entry:
  %retval = alloca i32, align 4
  %i.addr = alloca i32, align 4
  store i32 %i, ptr %i.addr, align 4, !tbaa !80
    #dbg_declare(ptr %i.addr, !42, !DIExpression(), !93)
  %0 = load i32, ptr %i.addr, align 4, !dbg !94, !tbaa !80
  %idxprom = sext i32 %0 to i64, !dbg !95
  %arrayidx = getelementptr inbounds [2 x ptr], ptr @_ZZ4jumpiE2to, i64 0, i64 %idxprom, !dbg !95
  %1 = load ptr, ptr %arrayidx, align 8, !dbg !95, !tbaa !96
  br label %indirectgoto, !dbg !98

x:                                                ; preds = %indirectgoto
    #dbg_label(!43, !99)
  store i32 1, ptr %retval, align 4, !dbg !100
  br label %return, !dbg !100

y:                                                ; preds = %indirectgoto
    #dbg_label(!44, !101)
  %2 = load i32, ptr %i.addr, align 4, !dbg !102, !tbaa !80
  %3 = call i32 asm sideeffect "nop", "=r,0,~{dirflag},~{fpsr},~{flags}"(i32 %2) #14, !dbg !103, !srcloc !104
  store i32 %3, ptr %i.addr, align 4, !dbg !105, !tbaa !80
  %4 = load i32, ptr %i.addr, align 4, !dbg !106, !tbaa !80
  store i32 %4, ptr %retval, align 4, !dbg !107
  br label %return, !dbg !107

return:                                           ; preds = %y, %x
  %5 = load i32, ptr %retval, align 4, !dbg !108
  ret i32 %5, !dbg !109

indirectgoto:                                     ; preds = %entry
  %indirect.goto.dest = phi ptr [ %1, %entry ]
  indirectbr ptr %indirect.goto.dest, [label %x, label %y]
}

; Function Attrs: mustprogress nounwind uwtable
define dso_local noundef <4 x float> @_Z3mixDv4_fS_i(<4 x float> noundef %a, <4 x float> noundef %b, i32 noundef %i) #1 !dbg !110 {
entry:
  %a.addr = alloca <4 x float>, align 16
  %b.addr = alloca <4 x float>, align 16
  %i.addr = alloca i32, align 4
  %c = alloca <4 x float>, align 16
  store <4 x float> %a, ptr %a.addr, align 16, !tbaa !123
    #dbg_declare(ptr %a.addr, !119, !DIExpression(), !124)
  store <4 x float> %b, ptr %b.addr, align 16, !tbaa !123
    #dbg_declare(ptr %b.addr, !120, !DIExpression(), !125)
  store i32 %i, ptr %i.addr, align 4, !tbaa !80
    #dbg_declare(ptr %i.addr, !121, !DIExpression(), !126)
  call void @llvm.lifetime.start.p0(ptr %c) #14, !dbg !127
    #dbg_declare(ptr %c, !122, !DIExpression(), !128)
  %0 = load <4 x float>, ptr %a.addr, align 16, !dbg !129, !tbaa !123
  %1 = load <4 x float>, ptr %b.addr, align 16, !dbg !130, !tbaa !123
  %shuffle = shufflevector <4 x float> %0, <4 x float> %1, <4 x i32> <i32 0, i32 5, i32 2, i32 7>, !dbg !131
  store <4 x float> %shuffle, ptr %c, align 16, !dbg !132, !tbaa !123
  %2 = load <4 x float>, ptr %c, align 16, !dbg !133, !tbaa !123
  %vecext = extractelement <4 x float> %2, i32 1, !dbg !133
  %fneg = fneg float %vecext, !dbg !134
  %3 = load i32, ptr %i.addr, align 4, !dbg !135, !tbaa !80
  %4 = load <4 x float>, ptr %c, align 16, !dbg !136
  %vecins = insertelement <4 x float> %4, float %fneg, i32 %3, !dbg !137
  store <4 x float> %vecins, ptr %c, align 16, !dbg !138
  %5 = load <4 x float>, ptr %a.addr, align 16, !dbg !139, !tbaa !123
  %6 = load <4 x float>, ptr %b.addr, align 16, !dbg !140, !tbaa !123
  %cmp = fcmp olt <4 x float> %5, %6, !dbg !141
  %sext = sext <4 x i1> %cmp to <4 x i32>, !dbg !141
  %7 = load <4 x float>, ptr %c, align 16, !dbg !142, !tbaa !123
  %8 = load <4 x float>, ptr %a.addr, align 16, !dbg !143, !tbaa !123
  %mul = fmul <4 x float> %8, splat (float 2.000000e+00), !dbg !144
  %vector_cond = icmp ne <4 x i32> %sext, zeroinitializer, !dbg !139
  %vector_select = select <4 x i1> %vector_cond, <4 x float> %7, <4 x float> %mul, !dbg !145
  call void @llvm.lifetime.end.p0(ptr %c) #14, !dbg !146
  ret <4 x float> %vector_select, !dbg !147
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

; Function Attrs: mustprogress uwtable
define dso_local noundef i32 @_Z3allPiiN1n1EE(ptr noundef %p, i32 noundef %n, i8 noundef signext %e) #3 personality ptr @__gxx_personality_v0 !dbg !148 {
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
  store ptr %p, ptr %p.addr, align 8, !tbaa !181
    #dbg_declare(ptr %p.addr, !153, !DIExpression(), !183)
  store i32 %n, ptr %n.addr, align 4, !tbaa !80
    #dbg_declare(ptr %n.addr, !154, !DIExpression(), !184)
  store i8 %e, ptr %e.addr, align 1, !tbaa !185
    #dbg_declare(ptr %e.addr, !155, !DIExpression(), !187)
  call void @llvm.lifetime.start.p0(ptr %g) #14, !dbg !188
    #dbg_declare(ptr %g, !156, !DIExpression(), !189)
  %0 = load i32, ptr %n.addr, align 4, !dbg !190, !tbaa !80
  %1 = zext i32 %0 to i64, !dbg !191
  %2 = call ptr @llvm.stacksave.p0(), !dbg !191
  store ptr %2, ptr %saved_stack, align 8, !dbg !191
  %vla = alloca i8, i64 %1, align 16, !dbg !191
  store i64 %1, ptr %__vla_expr0, align 8, !dbg !191
    #dbg_declare(ptr %__vla_expr0, !163, !DIExpression(), !192)
    #dbg_declare(ptr %vla, !165, !DIExpression(), !193)
  call void @llvm.lifetime.start.p0(ptr %a) #14, !dbg !194
    #dbg_declare(ptr %a, !169, !DIExpression(), !195)
  call void @_ZN1n1AIiLi2EEC2Ev(ptr noundef nonnull align 8 dereferenceable(17) %a) #14, !dbg !195
  call void @llvm.lifetime.start.p0(ptr %b) #14, !dbg !196
    #dbg_declare(ptr %b, !170, !DIExpression(), !197)
  call void @llvm.memset.p0.i64(ptr align 8 %b, i8 0, i64 40, i1 false), !dbg !198
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %agg.tmp, ptr align 8 %b, i64 40, i1 false), !dbg !199, !tbaa.struct !201
  call void @llvm.lifetime.start.p0(ptr %tmp) #14, !dbg !202
  invoke void @_Z4pass3Big(ptr dead_on_unwind writable sret(%struct.Big) align 8 %tmp, ptr noundef byval(%struct.Big) align 8 %agg.tmp)
          to label %invoke.cont unwind label %lpad, !dbg !202

invoke.cont:                                      ; preds = %entry
  call void @llvm.lifetime.end.p0(ptr %tmp) #14, !dbg !202
  br label %try.cont, !dbg !203

lpad:                                             ; preds = %entry
  %3 = landingpad { ptr, i32 }
          cleanup
          catch ptr @_ZTIi, !dbg !204
  %4 = extractvalue { ptr, i32 } %3, 0, !dbg !204
  store ptr %4, ptr %exn.slot, align 8, !dbg !204
  %5 = extractvalue { ptr, i32 } %3, 1, !dbg !204
  store i32 %5, ptr %ehselector.slot, align 4, !dbg !204
  call void @llvm.lifetime.end.p0(ptr %tmp) #14, !dbg !202
  br label %catch.dispatch, !dbg !202

catch.dispatch:                                   ; preds = %lpad
  %sel = load i32, ptr %ehselector.slot, align 4, !dbg !203
  %6 = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi) #14, !dbg !203
  %matches = icmp eq i32 %sel, %6, !dbg !203
  br i1 %matches, label %catch, label %ehcleanup, !dbg !203

catch:                                            ; preds = %catch.dispatch
  call void @llvm.lifetime.start.p0(ptr %k) #14, !dbg !203
    #dbg_declare(ptr %k, !178, !DIExpression(), !205)
  %exn = load ptr, ptr %exn.slot, align 8, !dbg !203
  %7 = call ptr @__cxa_begin_catch(ptr %exn) #14, !dbg !203
  %8 = load i32, ptr %7, align 4, !dbg !206, !tbaa !80
  store i32 %8, ptr %k, align 4, !dbg !207, !tbaa !80
  %9 = load i32, ptr %k, align 4, !dbg !208, !tbaa !80
  store i32 %9, ptr %retval, align 4, !dbg !210
  store i32 1, ptr %cleanup.dest.slot, align 4
  call void @__cxa_end_catch() #14, !dbg !211
  call void @llvm.lifetime.end.p0(ptr %k) #14, !dbg !211
  br label %cleanup

try.cont:                                         ; preds = %invoke.cont
  %10 = load ptr, ptr %p.addr, align 8, !dbg !212, !tbaa !181
  %11 = load i32, ptr %n.addr, align 4, !dbg !213, !tbaa !80
  store i32 %11, ptr %.atomictmp, align 4, !dbg !214, !tbaa !80
  %12 = load i32, ptr %.atomictmp, align 4, !dbg !215
  %13 = atomicrmw max ptr %10, i32 %12 acquire, align 4, !dbg !216
  store i32 %13, ptr %atomic-temp, align 4, !dbg !214
  %14 = load i32, ptr %atomic-temp, align 4, !dbg !215, !tbaa !80
  %15 = load ptr, ptr %p.addr, align 8, !dbg !217, !tbaa !181
  store i32 4, ptr %.atomictmp1, align 4, !dbg !218, !tbaa !80
  %16 = load i32, ptr %n.addr, align 4, !dbg !219
  %17 = load i32, ptr %.atomictmp1, align 4, !dbg !219
  %18 = cmpxchg ptr %15, i32 %16, i32 %17 release acquire, align 4, !dbg !219
  %19 = extractvalue { i32, i1 } %18, 0, !dbg !220
  %20 = extractvalue { i32, i1 } %18, 1, !dbg !221
  br i1 %20, label %cmpxchg.continue, label %cmpxchg.store_expected, !dbg !219

cmpxchg.store_expected:                           ; preds = %try.cont
  store i32 %19, ptr %n.addr, align 4, !dbg !218
  br label %cmpxchg.continue, !dbg !219

cmpxchg.continue:                                 ; preds = %cmpxchg.store_expected, %try.cont
  %storedv = zext i1 %20 to i8, !dbg !220
  store i8 %storedv, ptr %cmpxchg.bool, align 1, !dbg !218, !tbaa !222
  %21 = load i8, ptr %cmpxchg.bool, align 1, !dbg !219, !tbaa !222, !range !224, !noundef !225
  %loadedv = trunc i8 %21 to i1, !dbg !219
  fence syncscope("singlethread") seq_cst, !dbg !226
  %22 = load i32, ptr %n.addr, align 4, !dbg !227, !tbaa !80
  switch i32 %22, label %sw.epilog [
    i32 1, label %sw.bb
    i32 -9, label %sw.bb2
  ], !dbg !228

sw.bb:                                            ; preds = %cmpxchg.continue
  %23 = call align 4 ptr @llvm.threadlocal.address.p0(ptr align 4 @t), !dbg !229
  %24 = load i32, ptr %23, align 4, !dbg !231, !tbaa !80
  store i32 %24, ptr %retval, align 4, !dbg !232
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !232

sw.bb2:                                           ; preds = %cmpxchg.continue
  %25 = load i32, ptr %n.addr, align 4, !dbg !233, !tbaa !80
  %call = invoke noundef i32 @_ZN1n1AIiLi2EE3getEi(ptr noundef nonnull align 8 dereferenceable(17) %a, i32 noundef %25)
          to label %invoke.cont4 unwind label %lpad3, !dbg !234

invoke.cont4:                                     ; preds = %sw.bb2
  %26 = load i8, ptr %e.addr, align 1, !dbg !235, !tbaa !185
  %conv = sext i8 %26 to i32, !dbg !236
  %add = add nsw i32 %call, %conv, !dbg !237
  store i32 %add, ptr %retval, align 4, !dbg !238
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !238

lpad3:                                            ; preds = %sw.bb2
  %27 = landingpad { ptr, i32 }
          cleanup, !dbg !239
  %28 = extractvalue { ptr, i32 } %27, 0, !dbg !239
  store ptr %28, ptr %exn.slot, align 8, !dbg !239
  %29 = extractvalue { ptr, i32 } %27, 1, !dbg !239
  store i32 %29, ptr %ehselector.slot, align 4, !dbg !239
  br label %ehcleanup, !dbg !239

sw.epilog:                                        ; preds = %cmpxchg.continue
  call void @llvm.lifetime.start.p0(ptr %i) #14, !dbg !240
    #dbg_declare(ptr %i, !179, !DIExpression(), !241)
  store i32 0, ptr %i, align 4, !dbg !242, !tbaa !80
  br label %for.cond, !dbg !240

for.cond:                                         ; preds = %for.inc, %sw.epilog
  %30 = load i32, ptr %i, align 4, !dbg !243, !tbaa !80
  %31 = load i32, ptr %n.addr, align 4, !dbg !245, !tbaa !80
  %cmp = icmp slt i32 %30, %31, !dbg !246
  %conv5 = zext i1 %cmp to i64, !dbg !243
  %expval = call i64 @llvm.expect.i64(i64 %conv5, i64 1), !dbg !247
  %tobool = icmp ne i64 %expval, 0, !dbg !248
  br i1 %tobool, label %for.body, label %for.cond.cleanup, !dbg !249

for.cond.cleanup:                                 ; preds = %for.cond
  store i32 3, ptr %cleanup.dest.slot, align 4
  call void @llvm.lifetime.end.p0(ptr %i) #14, !dbg !250
  br label %for.end

for.body:                                         ; preds = %for.cond
  %32 = load i32, ptr %i, align 4, !dbg !251, !tbaa !80
  %idxprom = sext i32 %32 to i64, !dbg !252
  %arrayidx = getelementptr inbounds i8, ptr %vla, i64 %idxprom, !dbg !252
  %33 = load i8, ptr %arrayidx, align 1, !dbg !252, !tbaa !123
  %conv6 = sext i8 %33 to i32, !dbg !252
  %34 = load i32, ptr %i, align 4, !dbg !253, !tbaa !80
  %conv7 = sitofp i32 %34 to double, !dbg !253
  %div = fdiv double %conv7, 3.000000e+00, !dbg !254
  %call10 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.2, i32 noundef %conv6, double noundef %div)
          to label %invoke.cont9 unwind label %lpad8, !dbg !255

invoke.cont9:                                     ; preds = %for.body
  br label %for.inc, !dbg !256

for.inc:                                          ; preds = %invoke.cont9
  %35 = load i32, ptr %i, align 4, !dbg !257, !tbaa !80
  %inc = add nsw i32 %35, 1, !dbg !258
  store i32 %inc, ptr %i, align 4, !dbg !259, !tbaa !80
  br label %for.cond, !dbg !250, !llvm.loop !260

lpad8:                                            ; preds = %for.body
  %36 = landingpad { ptr, i32 }
          cleanup, !dbg !265
  %37 = extractvalue { ptr, i32 } %36, 0, !dbg !265
  store ptr %37, ptr %exn.slot, align 8, !dbg !265
  %38 = extractvalue { ptr, i32 } %36, 1, !dbg !265
  store i32 %38, ptr %ehselector.slot, align 4, !dbg !265
  call void @llvm.lifetime.end.p0(ptr %i) #14, !dbg !250
  br label %ehcleanup, !dbg !250

for.end:                                          ; preds = %for.cond.cleanup
  %39 = load i32, ptr %n.addr, align 4, !dbg !266, !tbaa !80
  %tobool11 = icmp ne i32 %39, 0, !dbg !267
  br i1 %tobool11, label %land.rhs, label %land.end, !dbg !268

land.rhs:                                         ; preds = %for.end
  %40 = load ptr, ptr %p.addr, align 8, !dbg !269, !tbaa !181
  %41 = load i32, ptr %40, align 4, !dbg !270, !tbaa !80
  %tobool12 = icmp ne i32 %41, 0, !dbg !270
  br label %land.end

land.end:                                         ; preds = %land.rhs, %for.end
  %42 = phi i1 [ false, %for.end ], [ %tobool12, %land.rhs ], !dbg !192
  %conv13 = zext i1 %42 to i32, !dbg !271
  store i32 %conv13, ptr %retval, align 4, !dbg !272
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup, !dbg !272

cleanup:                                          ; preds = %land.end, %invoke.cont4, %sw.bb, %catch
  call void @llvm.lifetime.end.p0(ptr %b) #14, !dbg !273
  call void @llvm.lifetime.end.p0(ptr %a) #14, !dbg !273
  %43 = load ptr, ptr %saved_stack, align 8, !dbg !273
  call void @llvm.stackrestore.p0(ptr %43), !dbg !273
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #14, !dbg !273
  call void @llvm.lifetime.end.p0(ptr %g) #14, !dbg !273
  %44 = load i32, ptr %retval, align 4, !dbg !274
  ret i32 %44, !dbg !275

ehcleanup:                                        ; preds = %lpad8, %lpad3, %catch.dispatch
  call void @llvm.lifetime.end.p0(ptr %b) #14, !dbg !273
  call void @llvm.lifetime.end.p0(ptr %a) #14, !dbg !273
  call void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1) %g) #14, !dbg !273
  call void @llvm.lifetime.end.p0(ptr %g) #14, !dbg !273
  br label %eh.resume, !dbg !273

eh.resume:                                        ; preds = %ehcleanup
  %exn21 = load ptr, ptr %exn.slot, align 8, !dbg !273
  %sel22 = load i32, ptr %ehselector.slot, align 4, !dbg !273
  %lpad.val = insertvalue { ptr, i32 } poison, ptr %exn21, 0, !dbg !273
  %lpad.val23 = insertvalue { ptr, i32 } %lpad.val, i32 %sel22, 1, !dbg !273
  resume { ptr, i32 } %lpad.val23, !dbg !273
}

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare ptr @llvm.stacksave.p0() #4

; Function Attrs: inlinehint mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN1n1AIiLi2EEC2Ev(ptr noundef nonnull align 8 dereferenceable(17) %this) unnamed_addr #5 comdat align 2 !dbg !276 {
entry:
  %this.addr = alloca ptr, align 8
  store ptr %this, ptr %this.addr, align 8, !tbaa !283
    #dbg_declare(ptr %this.addr, !281, !DIExpression(), !285)
  %this1 = load ptr, ptr %this.addr, align 8
  store ptr getelementptr inbounds inrange(-16, 8) ({ [3 x ptr] }, ptr @_ZTVN1n1AIiLi2EEE, i32 0, i32 0, i32 2), ptr %this1, align 8, !dbg !286, !tbaa !287
  ret void, !dbg !289
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #6

declare !dbg !290 void @_Z4pass3Big(ptr dead_on_unwind writable sret(%struct.Big) align 8, ptr noundef byval(%struct.Big) align 8) #7

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #8

declare i32 @__gxx_personality_v0(...)

; Function Attrs: nounwind memory(none)
declare i32 @llvm.eh.typeid.for.p0(ptr) #9

declare ptr @__cxa_begin_catch(ptr)

declare void @__cxa_end_catch()

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare nonnull ptr @llvm.threadlocal.address.p0(ptr nonnull) #10

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZN1n1AIiLi2EE3getEi(ptr noundef nonnull align 8 dereferenceable(17) %this, i32 noundef %i) unnamed_addr #0 comdat align 2 !dbg !293 {
entry:
  %this.addr = alloca ptr, align 8
  %i.addr = alloca i32, align 4
  store ptr %this, ptr %this.addr, align 8, !tbaa !283
    #dbg_declare(ptr %this.addr, !295, !DIExpression(), !297)
  store i32 %i, ptr %i.addr, align 4, !tbaa !80
    #dbg_declare(ptr %i.addr, !296, !DIExpression(), !298)
  %this1 = load ptr, ptr %this.addr, align 8
  %v = getelementptr inbounds nuw %"struct.n::A", ptr %this1, i32 0, i32 1, !dbg !299
  %0 = load i32, ptr %i.addr, align 4, !dbg !300, !tbaa !80
  %idxprom = sext i32 %0 to i64, !dbg !299
  %arrayidx = getelementptr inbounds [2 x i32], ptr %v, i64 0, i64 %idxprom, !dbg !299
  %1 = load i32, ptr %arrayidx, align 4, !dbg !301, !tbaa !80
  ret i32 %1, !dbg !302
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i64 @llvm.expect.i64(i64, i64) #11

declare !dbg !303 i32 @printf(ptr noundef, ...) #7

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare void @llvm.stackrestore.p0(ptr) #4

; Function Attrs: nounwind
declare !dbg !306 void @_ZN1GD1Ev(ptr noundef nonnull align 1 dereferenceable(1)) unnamed_addr #12

; Function Attrs: uwtable
define weak_odr hidden noundef ptr @_ZTW1t() #13 comdat {
  %1 = call align 4 ptr @llvm.threadlocal.address.p0(ptr align 4 @t)
  ret ptr %1
}

attributes #0 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nounwind uwtable "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nocallback nofree nosync nounwind willreturn }
attributes #5 = { inlinehint mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #7 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #9 = { nounwind memory(none) }
attributes #10 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #11 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #12 = { nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #13 = { uwtable "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!74, !75, !76, !77, !78, !79}
!llvm.errno.tbaa = !{!80}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "t", scope: !2, file: !3, line: 4, type: !12, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, retainedTypes: !11, globals: !13, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "sample.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "256449d170d8001b9d76f76f902f386c")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", scope: !6, file: !3, line: 1, baseType: !7, size: 8, flags: DIFlagEnumClass, elements: !8, identifier: "_ZTSN1n1EE")
!6 = !DINamespace(name: "n", scope: null)
!7 = !DIBasicType(name: "signed char", size: 8, encoding: DW_ATE_signed_char)
!8 = !{!9, !10}
!9 = !DIEnumerator(name: "a", value: -1)
!10 = !DIEnumerator(name: "b", value: 0)
!11 = !{!12}
!12 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!13 = !{!0, !14, !17, !20, !27, !32, !36, !47, !52, !54}
!14 = !DIGlobalVariableExpression(var: !15, expr: !DIExpression())
!15 = distinct !DIGlobalVariable(name: "wide", scope: !2, file: !3, line: 4, type: !16, isLocal: false, isDefinition: true)
!16 = !DIBasicType(name: "long double", size: 128, encoding: DW_ATE_float)
!17 = !DIGlobalVariableExpression(var: !18, expr: !DIExpression())
!18 = distinct !DIGlobalVariable(name: "big", scope: !2, file: !3, line: 4, type: !19, isLocal: false, isDefinition: true)
!19 = !DIBasicType(name: "__int128", size: 128, encoding: DW_ATE_signed)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(scope: null, file: !3, line: 4, type: !22, isLocal: true, isDefinition: true)
!22 = !DICompositeType(tag: DW_TAG_array_type, baseType: !23, size: 16, elements: !25)
!23 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !24)
!24 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!25 = !{!26}
!26 = !DISubrange(count: 2)
!27 = !DIGlobalVariableExpression(var: !28, expr: !DIExpression())
!28 = distinct !DIGlobalVariable(scope: null, file: !3, line: 4, type: !29, isLocal: true, isDefinition: true)
!29 = !DICompositeType(tag: DW_TAG_array_type, baseType: !23, size: 24, elements: !30)
!30 = !{!31}
!31 = !DISubrange(count: 3)
!32 = !DIGlobalVariableExpression(var: !33, expr: !DIExpression())
!33 = distinct !DIGlobalVariable(name: "names", scope: !2, file: !3, line: 4, type: !34, isLocal: false, isDefinition: true)
!34 = !DICompositeType(tag: DW_TAG_array_type, baseType: !35, size: 128, elements: !25)
!35 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !23, size: 64)
!36 = !DIGlobalVariableExpression(var: !37, expr: !DIExpression())
!37 = distinct !DIGlobalVariable(name: "to", scope: !38, file: !3, line: 8, type: !45, isLocal: true, isDefinition: true)
!38 = distinct !DISubprogram(name: "jump", linkageName: "_Z4jumpi", scope: !3, file: !3, line: 8, type: !39, scopeLine: 8, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !41, keyInstructions: true)
!39 = !DISubroutineType(types: !40)
!40 = !{!12, !12}
!41 = !{!42, !43, !44}
!42 = !DILocalVariable(name: "i", arg: 1, scope: !38, file: !3, line: 8, type: !12)
!43 = !DILabel(scope: !38, name: "x", file: !3, line: 8, column: 64)
!44 = !DILabel(scope: !38, name: "y", file: !3, line: 8, column: 77)
!45 = !DICompositeType(tag: DW_TAG_array_type, baseType: !46, size: 128, elements: !25)
!46 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!47 = !DIGlobalVariableExpression(var: !48, expr: !DIExpression())
!48 = distinct !DIGlobalVariable(scope: null, file: !3, line: 15, type: !49, isLocal: true, isDefinition: true)
!49 = !DICompositeType(tag: DW_TAG_array_type, baseType: !23, size: 48, elements: !50)
!50 = !{!51}
!51 = !DISubrange(count: 6)
!52 = !DIGlobalVariableExpression(var: !53, expr: !DIExpression())
!53 = distinct !DIGlobalVariable(name: "resolve_count", linkageName: "_ZL13resolve_count", scope: !2, file: !3, line: 5, type: !12, isLocal: true, isDefinition: true)
!54 = !DIGlobalVariableExpression(var: !55, expr: !DIExpression())
!55 = distinct !DIGlobalVariable(name: "_vtable$", linkageName: "_ZTVN1n1AIiLi2EEE", scope: !2, file: !3, type: !46, isLocal: false, isDefinition: true, declaration: !56, align: 64)
!56 = !DIDerivedType(tag: DW_TAG_variable, name: "_vtable$", scope: !57, file: !3, baseType: !46, flags: DIFlagPrivate | DIFlagArtificial | DIFlagStaticMember)
!57 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "A<int, 2>", scope: !6, file: !3, line: 1, size: 192, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !58, vtableHolder: !57, templateParams: !71, identifier: "_ZTSN1n1AIiLi2EEE")
!58 = !{!59, !63, !65, !67}
!59 = !DIDerivedType(tag: DW_TAG_member, name: "_vptr$A", scope: !3, file: !3, baseType: !60, size: 64, flags: DIFlagArtificial)
!60 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !61, size: 64)
!61 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "__vtbl_ptr_type", baseType: !62, size: 64)
!62 = !DISubroutineType(types: !11)
!63 = !DIDerivedType(tag: DW_TAG_member, name: "v", scope: !57, file: !3, line: 1, baseType: !64, size: 64, offset: 64)
!64 = !DICompositeType(tag: DW_TAG_array_type, baseType: !12, size: 64, elements: !25)
!65 = !DIDerivedType(tag: DW_TAG_member, name: "f", scope: !57, file: !3, line: 1, baseType: !66, size: 3, offset: 128, flags: DIFlagBitField, extraData: i64 128)
!66 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!67 = !DISubprogram(name: "get", linkageName: "_ZN1n1AIiLi2EE3getEi", scope: !57, file: !3, line: 1, type: !68, scopeLine: 1, containingType: !57, virtualIndex: 0, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagOptimized)
!68 = !DISubroutineType(types: !69)
!69 = !{!12, !70, !12}
!70 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !57, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!71 = !{!72, !73}
!72 = !DITemplateTypeParameter(name: "T", type: !12)
!73 = !DITemplateValueParameter(name: "N", type: !12, value: i32 2)
!74 = !{i32 7, !"Dwarf Version", i32 5}
!75 = !{i32 2, !"Debug Info Version", i32 3}
!76 = !{i32 1, !"wchar_size", i32 4}
!77 = !{i32 8, !"PIC Level", i32 2}
!78 = !{i32 7, !"PIE Level", i32 2}
!79 = !{i32 7, !"uwtable", i32 2}
!80 = !{!81, !81, i64 0}
!81 = !{!"int", !82, i64 0}
!82 = !{!"omnipotent char", !83, i64 0}
!83 = !{!"Simple C++ TBAA"}
!84 = distinct !DISubprogram(name: "target", scope: !3, file: !3, line: 5, type: !62, scopeLine: 5, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, keyInstructions: true)
!85 = !DILocation(line: 5, column: 53, scope: !84, atomGroup: 1, atomRank: 1)
!86 = distinct !DISubprogram(name: "early", linkageName: "_ZL5earlyv", scope: !3, file: !3, line: 6, type: !87, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !2, keyInstructions: true)
!87 = !DISubroutineType(types: !88)
!88 = !{null}
!89 = !DILocation(line: 6, column: 94, scope: !86)
!90 = !DILocation(line: 6, column: 94, scope: !86, atomGroup: 1, atomRank: 2)
!91 = !DILocation(line: 6, column: 94, scope: !86, atomGroup: 1, atomRank: 1)
!92 = !DILocation(line: 6, column: 98, scope: !86, atomGroup: 2, atomRank: 1)
!93 = !DILocation(line: 8, column: 14, scope: !38)
!94 = !DILocation(line: 8, column: 60, scope: !38)
!95 = !DILocation(line: 8, column: 57, scope: !38)
!96 = !{!97, !97, i64 0}
!97 = !{!"any pointer", !82, i64 0}
!98 = !DILocation(line: 8, column: 51, scope: !38, atomGroup: 1, atomRank: 1)
!99 = !DILocation(line: 8, column: 64, scope: !38)
!100 = !DILocation(line: 8, column: 67, scope: !38, atomGroup: 2, atomRank: 1)
!101 = !DILocation(line: 8, column: 77, scope: !38)
!102 = !DILocation(line: 8, column: 80, scope: !38)
!103 = !DILocation(line: 8, column: 80, scope: !38, atomGroup: 3, atomRank: 1)
!104 = !{i64 749}
!105 = !DILocation(line: 8, column: 80, scope: !38, atomGroup: 4, atomRank: 1)
!106 = !DILocation(line: 8, column: 118, scope: !38, atomGroup: 5, atomRank: 2)
!107 = !DILocation(line: 8, column: 111, scope: !38, atomGroup: 5, atomRank: 1)
!108 = !DILocation(line: 8, column: 121, scope: !38, atomGroup: 6, atomRank: 2)
!109 = !DILocation(line: 8, column: 121, scope: !38, atomGroup: 6, atomRank: 1)
!110 = distinct !DISubprogram(name: "mix", linkageName: "_Z3mixDv4_fS_i", scope: !3, file: !3, line: 9, type: !111, scopeLine: 9, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !118, keyInstructions: true)
!111 = !DISubroutineType(types: !112)
!112 = !{!113, !113, !113, !12}
!113 = !DIDerivedType(tag: DW_TAG_typedef, name: "V", file: !3, line: 2, baseType: !114)
!114 = !DICompositeType(tag: DW_TAG_array_type, baseType: !115, size: 128, flags: DIFlagVector, elements: !116)
!115 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!116 = !{!117}
!117 = !DISubrange(count: 4)
!118 = !{!119, !120, !121, !122}
!119 = !DILocalVariable(name: "a", arg: 1, scope: !110, file: !3, line: 9, type: !113)
!120 = !DILocalVariable(name: "b", arg: 2, scope: !110, file: !3, line: 9, type: !113)
!121 = !DILocalVariable(name: "i", arg: 3, scope: !110, file: !3, line: 9, type: !12)
!122 = !DILocalVariable(name: "c", scope: !110, file: !3, line: 9, type: !113)
!123 = !{!82, !82, i64 0}
!124 = !DILocation(line: 9, column: 9, scope: !110)
!125 = !DILocation(line: 9, column: 14, scope: !110)
!126 = !DILocation(line: 9, column: 21, scope: !110)
!127 = !DILocation(line: 9, column: 26, scope: !110)
!128 = !DILocation(line: 9, column: 28, scope: !110)
!129 = !DILocation(line: 9, column: 56, scope: !110)
!130 = !DILocation(line: 9, column: 59, scope: !110)
!131 = !DILocation(line: 9, column: 32, scope: !110, atomGroup: 1, atomRank: 2)
!132 = !DILocation(line: 9, column: 28, scope: !110, atomGroup: 1, atomRank: 1)
!133 = !DILocation(line: 9, column: 83, scope: !110)
!134 = !DILocation(line: 9, column: 82, scope: !110)
!135 = !DILocation(line: 9, column: 77, scope: !110)
!136 = !DILocation(line: 9, column: 80, scope: !110)
!137 = !DILocation(line: 9, column: 80, scope: !110, atomGroup: 2, atomRank: 2)
!138 = !DILocation(line: 9, column: 80, scope: !110, atomGroup: 2, atomRank: 1)
!139 = !DILocation(line: 9, column: 96, scope: !110)
!140 = !DILocation(line: 9, column: 100, scope: !110)
!141 = !DILocation(line: 9, column: 98, scope: !110)
!142 = !DILocation(line: 9, column: 104, scope: !110)
!143 = !DILocation(line: 9, column: 108, scope: !110)
!144 = !DILocation(line: 9, column: 110, scope: !110)
!145 = !DILocation(line: 9, column: 96, scope: !110, atomGroup: 4, atomRank: 2)
!146 = !DILocation(line: 9, column: 115, scope: !110)
!147 = !DILocation(line: 9, column: 89, scope: !110, atomGroup: 4, atomRank: 1)
!148 = distinct !DISubprogram(name: "all", linkageName: "_Z3allPiiN1n1EE", scope: !3, file: !3, line: 10, type: !149, scopeLine: 10, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !152, keyInstructions: true)
!149 = !DISubroutineType(types: !150)
!150 = !{!12, !151, !12, !5}
!151 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!152 = !{!153, !154, !155, !156, !163, !165, !169, !170, !178, !179}
!153 = !DILocalVariable(name: "p", arg: 1, scope: !148, file: !3, line: 10, type: !151)
!154 = !DILocalVariable(name: "n", arg: 2, scope: !148, file: !3, line: 10, type: !12)
!155 = !DILocalVariable(name: "e", arg: 3, scope: !148, file: !3, line: 10, type: !5)
!156 = !DILocalVariable(name: "g", scope: !148, file: !3, line: 11, type: !157)
!157 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "G", file: !3, line: 7, size: 8, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !158, identifier: "_ZTS1G")
!158 = !{!159}
!159 = !DISubprogram(name: "~G", linkageName: "_ZN1GD4Ev", scope: !157, file: !3, line: 7, type: !160, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!160 = !DISubroutineType(types: !161)
!161 = !{null, !162}
!162 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !157, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!163 = !DILocalVariable(name: "__vla_expr0", scope: !148, type: !164, flags: DIFlagArtificial)
!164 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!165 = !DILocalVariable(name: "buffer", scope: !148, file: !3, line: 11, type: !166)
!166 = !DICompositeType(tag: DW_TAG_array_type, baseType: !24, elements: !167)
!167 = !{!168}
!168 = !DISubrange(count: !163)
!169 = !DILocalVariable(name: "a", scope: !148, file: !3, line: 11, type: !57)
!170 = !DILocalVariable(name: "b", scope: !148, file: !3, line: 11, type: !171)
!171 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Big", file: !3, line: 7, size: 320, flags: DIFlagTypePassByValue, elements: !172, identifier: "_ZTS3Big")
!172 = !{!173}
!173 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !171, file: !3, line: 7, baseType: !174, size: 320)
!174 = !DICompositeType(tag: DW_TAG_array_type, baseType: !175, size: 320, elements: !176)
!175 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!176 = !{!177}
!177 = !DISubrange(count: 5)
!178 = !DILocalVariable(name: "k", scope: !148, file: !3, line: 12, type: !12)
!179 = !DILocalVariable(name: "i", scope: !180, file: !3, line: 15, type: !12)
!180 = distinct !DILexicalBlock(scope: !148, file: !3, line: 15, column: 3)
!181 = !{!182, !182, i64 0}
!182 = !{!"p1 int", !97, i64 0}
!183 = !DILocation(line: 10, column: 14, scope: !148)
!184 = !DILocation(line: 10, column: 21, scope: !148)
!185 = !{!186, !186, i64 0}
!186 = !{!"_ZTSN1n1EE", !82, i64 0}
!187 = !DILocation(line: 10, column: 29, scope: !148)
!188 = !DILocation(line: 11, column: 3, scope: !148)
!189 = !DILocation(line: 11, column: 5, scope: !148)
!190 = !DILocation(line: 11, column: 20, scope: !148)
!191 = !DILocation(line: 11, column: 8, scope: !148)
!192 = !DILocation(line: 0, scope: !148)
!193 = !DILocation(line: 11, column: 13, scope: !148)
!194 = !DILocation(line: 11, column: 24, scope: !148)
!195 = !DILocation(line: 11, column: 37, scope: !148)
!196 = !DILocation(line: 11, column: 40, scope: !148)
!197 = !DILocation(line: 11, column: 44, scope: !148)
!198 = !DILocation(line: 11, column: 44, scope: !148, atomGroup: 1, atomRank: 1)
!199 = !DILocation(line: 12, column: 14, scope: !200)
!200 = distinct !DILexicalBlock(scope: !148, file: !3, line: 12, column: 7)
!201 = !{i64 0, i64 40, !123}
!202 = !DILocation(line: 12, column: 9, scope: !200)
!203 = !DILocation(line: 12, column: 18, scope: !200)
!204 = !DILocation(line: 17, column: 1, scope: !200)
!205 = !DILocation(line: 12, column: 31, scope: !148)
!206 = !DILocation(line: 12, column: 18, scope: !200, atomGroup: 2, atomRank: 2)
!207 = !DILocation(line: 12, column: 18, scope: !200, atomGroup: 2, atomRank: 1)
!208 = !DILocation(line: 12, column: 43, scope: !209, atomGroup: 3, atomRank: 2)
!209 = distinct !DILexicalBlock(scope: !148, file: !3, line: 12, column: 34)
!210 = !DILocation(line: 12, column: 36, scope: !209, atomGroup: 3, atomRank: 1)
!211 = !DILocation(line: 12, column: 46, scope: !209)
!212 = !DILocation(line: 13, column: 22, scope: !148)
!213 = !DILocation(line: 13, column: 25, scope: !148, atomGroup: 4, atomRank: 2)
!214 = !DILocation(line: 13, column: 3, scope: !148, atomGroup: 4, atomRank: 1)
!215 = !DILocation(line: 13, column: 3, scope: !148)
!216 = !DILocation(line: 13, column: 3, scope: !148, atomGroup: 4, atomRank: 2)
!217 = !DILocation(line: 13, column: 75, scope: !148)
!218 = !DILocation(line: 13, column: 47, scope: !148, atomGroup: 5, atomRank: 1)
!219 = !DILocation(line: 13, column: 47, scope: !148)
!220 = !DILocation(line: 13, column: 47, scope: !148, atomGroup: 5, atomRank: 2)
!221 = !DILocation(line: 13, column: 47, scope: !148, atomGroup: 5, atomRank: 3)
!222 = !{!223, !223, i64 0}
!223 = !{!"bool", !82, i64 0}
!224 = !{i8 0, i8 2}
!225 = !{}
!226 = !DILocation(line: 13, column: 125, scope: !148)
!227 = !DILocation(line: 14, column: 11, scope: !148, atomGroup: 6, atomRank: 2)
!228 = !DILocation(line: 14, column: 3, scope: !148, atomGroup: 6, atomRank: 1)
!229 = !DILocation(line: 14, column: 31, scope: !230)
!230 = distinct !DILexicalBlock(scope: !148, file: !3, line: 14, column: 14)
!231 = !DILocation(line: 14, column: 31, scope: !230, atomGroup: 7, atomRank: 2)
!232 = !DILocation(line: 14, column: 24, scope: !230, atomGroup: 7, atomRank: 1)
!233 = !DILocation(line: 14, column: 56, scope: !230)
!234 = !DILocation(line: 14, column: 52, scope: !230)
!235 = !DILocation(line: 14, column: 66, scope: !230)
!236 = !DILocation(line: 14, column: 61, scope: !230)
!237 = !DILocation(line: 14, column: 59, scope: !230, atomGroup: 8, atomRank: 2)
!238 = !DILocation(line: 14, column: 43, scope: !230, atomGroup: 8, atomRank: 1)
!239 = !DILocation(line: 17, column: 1, scope: !230)
!240 = !DILocation(line: 15, column: 8, scope: !180)
!241 = !DILocation(line: 15, column: 12, scope: !180)
!242 = !DILocation(line: 15, column: 12, scope: !180, atomGroup: 9, atomRank: 1)
!243 = !DILocation(line: 15, column: 36, scope: !244)
!244 = distinct !DILexicalBlock(scope: !180, file: !3, line: 15, column: 3)
!245 = !DILocation(line: 15, column: 40, scope: !244)
!246 = !DILocation(line: 15, column: 38, scope: !244)
!247 = !DILocation(line: 15, column: 19, scope: !244)
!248 = !DILocation(line: 15, column: 19, scope: !244, atomGroup: 10, atomRank: 1)
!249 = !DILocation(line: 15, column: 3, scope: !180, atomGroup: 11, atomRank: 1)
!250 = !DILocation(line: 15, column: 3, scope: !244)
!251 = !DILocation(line: 15, column: 75, scope: !244)
!252 = !DILocation(line: 15, column: 68, scope: !244)
!253 = !DILocation(line: 15, column: 79, scope: !244)
!254 = !DILocation(line: 15, column: 81, scope: !244)
!255 = !DILocation(line: 15, column: 52, scope: !244)
!256 = !DILocation(line: 15, column: 52, scope: !244, atomGroup: 13, atomRank: 1)
!257 = !DILocation(line: 15, column: 48, scope: !244)
!258 = !DILocation(line: 15, column: 48, scope: !244, atomGroup: 12, atomRank: 2)
!259 = !DILocation(line: 15, column: 48, scope: !244, atomGroup: 12, atomRank: 1)
!260 = distinct !{!260, !261, !262, !263, !264}
!261 = !DILocation(line: 15, column: 3, scope: !180)
!262 = !DILocation(line: 15, column: 86, scope: !180)
!263 = !{!"llvm.loop.mustprogress"}
!264 = !{!"llvm.loop.unroll.disable"}
!265 = !DILocation(line: 17, column: 1, scope: !244)
!266 = !DILocation(line: 16, column: 10, scope: !148)
!267 = !DILocation(line: 16, column: 10, scope: !148, atomGroup: 15, atomRank: 2)
!268 = !DILocation(line: 16, column: 12, scope: !148, atomGroup: 15, atomRank: 1)
!269 = !DILocation(line: 16, column: 16, scope: !148)
!270 = !DILocation(line: 16, column: 15, scope: !148)
!271 = !DILocation(line: 16, column: 10, scope: !148, atomGroup: 14, atomRank: 2)
!272 = !DILocation(line: 16, column: 3, scope: !148, atomGroup: 14, atomRank: 1)
!273 = !DILocation(line: 17, column: 1, scope: !148)
!274 = !DILocation(line: 17, column: 1, scope: !148, atomGroup: 16, atomRank: 2)
!275 = !DILocation(line: 17, column: 1, scope: !148, atomGroup: 16, atomRank: 1)
!276 = distinct !DISubprogram(name: "A", linkageName: "_ZN1n1AIiLi2EEC2Ev", scope: !57, file: !3, line: 1, type: !277, scopeLine: 1, flags: DIFlagArtificial | DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !279, retainedNodes: !280, keyInstructions: true)
!277 = !DISubroutineType(types: !278)
!278 = !{null, !70}
!279 = !DISubprogram(name: "A", linkageName: "_ZN1n1AIiLi2EEC4Ev", scope: !57, type: !277, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!280 = !{!281}
!281 = !DILocalVariable(name: "this", arg: 1, scope: !276, type: !282, flags: DIFlagArtificial | DIFlagObjectPointer)
!282 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !57, size: 64)
!283 = !{!284, !284, i64 0}
!284 = !{!"p1 _ZTSN1n1AIiLi2EEE", !97, i64 0}
!285 = !DILocation(line: 0, scope: !276)
!286 = !DILocation(line: 1, column: 90, scope: !276)
!287 = !{!288, !288, i64 0}
!288 = !{!"vtable pointer", !83, i64 0}
!289 = !DILocation(line: 1, column: 90, scope: !276, atomGroup: 1, atomRank: 1)
!290 = !DISubprogram(name: "pass", linkageName: "_Z4pass3Big", scope: !3, file: !3, line: 7, type: !291, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!291 = !DISubroutineType(types: !292)
!292 = !{!171, !171}
!293 = distinct !DISubprogram(name: "get", linkageName: "_ZN1n1AIiLi2EE3getEi", scope: !57, file: !3, line: 1, type: !68, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, declaration: !67, retainedNodes: !294, keyInstructions: true)
!294 = !{!295, !296}
!295 = !DILocalVariable(name: "this", arg: 1, scope: !293, type: !282, flags: DIFlagArtificial | DIFlagObjectPointer)
!296 = !DILocalVariable(name: "i", arg: 2, scope: !293, file: !3, line: 1, type: !12)
!297 = !DILocation(line: 0, scope: !293)
!298 = !DILocation(line: 1, column: 136, scope: !293)
!299 = !DILocation(line: 1, column: 148, scope: !293)
!300 = !DILocation(line: 1, column: 150, scope: !293)
!301 = !DILocation(line: 1, column: 148, scope: !293, atomGroup: 1, atomRank: 2)
!302 = !DILocation(line: 1, column: 141, scope: !293, atomGroup: 1, atomRank: 1)
!303 = !DISubprogram(name: "printf", scope: !3, file: !3, line: 3, type: !304, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!304 = !DISubroutineType(types: !305)
!305 = !{!12, !35, null}
!306 = !DISubprogram(name: "~G", linkageName: "_ZN1GD1Ev", scope: !157, file: !3, line: 7, type: !160, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
