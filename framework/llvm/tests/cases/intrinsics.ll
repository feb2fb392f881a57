; Intrinsics that are operations, that expand to several, and that are dropped.
@local = thread_local global i32 0

declare void @llvm.assume(i1 noundef)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define void @integers(i32 %a, <4 x i8> %v, <8 x i1> %mask) {
  %min = call i32 @llvm.umin.i32(i32 %a, i32 7)
  %abs = call i32 @llvm.abs.i32(i32 %a, i1 true)
  %zeros = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v, i1 false)
  %turned = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 3)
  %checked = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %a)
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 0)
  %total = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %v)
  %first = call i32 @llvm.experimental.cttz.elts.i32.v8i1(<8 x i1> %mask, i1 false)
  %likely = call i32 @llvm.expect.i32(i32 %a, i32 0)
  %unlikely = call i32 @llvm.expect.with.probability.i32(i32 %a, i32 0, double 0.25)
  %known = call i1 @llvm.is.constant.i32(i32 %unlikely)
  ret void
}

define void @floats(double %x, <2 x float> %v) {
  %fused = call contract double @llvm.fmuladd.f64(double %x, double %x, double 1.0)
  %floor = call <2 x float> @llvm.floor.v2f32(<2 x float> %v)
  %rounded = call i64 @llvm.lround.i64.f64(double %x)
  %power = call double @llvm.powi.f64.i32(double %x, i32 3)
  %parts = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %class = call i1 @llvm.is.fpclass.f64(double %x, i32 516)
  %clamped = call i8 @llvm.fptosi.sat.i8.f64(double %x)
  %total = call reassoc float @llvm.vector.reduce.fadd.v2f32(float -0.0, <2 x float> %v)
  %canonical = call double @llvm.canonicalize.f64(double %x)
  %least = call double @llvm.minimumnum.f64(double %x, double 0.0)
  ret void
}

define void @memory(ptr %p, i32 %n, i1 %c, ...) {
  %slot = alloca [24 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i32(ptr align 16 %slot, ptr align 4 %p, i32 %n, i1 false)
  call void @llvm.memset.inline.p0.i64(ptr %slot, i8 0, i64 8, i1 true)
  call void @llvm.va_start.p0(ptr %slot)
  call void @llvm.va_copy.p0(ptr %p, ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  %saved = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %saved)
  call void @llvm.prefetch.p0(ptr %p, i32 1, i32 2, i32 1)
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %caller = call ptr @llvm.returnaddress(i32 1)
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  %mine = call align 4 ptr @llvm.threadlocal.address.p0(ptr align 4 @local)
  %aligned = call ptr @llvm.ptrmask.p0.i64(ptr %mine, i64 -16)
  %entry = call ptr @llvm.load.relative.i32(ptr %p, i32 4)
  call void @llvm.assume(i1 %c) [ "align"(ptr %p, i64 8) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  call void @llvm.ubsantrap(i8 3)
  unreachable
}

!0 = !{}
