; The intrinsics behind <emmintrin.h> do what their instructions do, beyond the range of the IR operations too.
target triple = "x86_64-pc-linux-gnu"

define <16 x i8> @pack(<8 x i16> %a, <8 x i16> %b) noinline {
  %packed = tail call <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16> %a, <8 x i16> %b)
  ret <16 x i8> %packed
}

define <4 x i32> @shift(<4 x i32> %a, i32 %by) noinline {
  %doubled = call <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> %a, i32 1)
  %shifted = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %doubled, i32 %by)
  ret <4 x i32> %shifted
}

define i32 @less(<4 x float> %a, <4 x float> %b) noinline {
  %mask = call <4 x float> @llvm.x86.sse.cmp.ps(<4 x float> %a, <4 x float> %b, i8 1)
  %bits = call i32 @llvm.x86.sse.movmsk.ps(<4 x float> %mask)
  ret i32 %bits
}

define i32 @equal(<2 x double> %a, <2 x double> %b) noinline {
  %equal = call i32 @llvm.x86.sse2.comieq.sd(<2 x double> %a, <2 x double> %b)
  ret i32 %equal
}

define i64 @round(<2 x double> %a) noinline {
  %rounded = call i64 @llvm.x86.sse2.cvtsd2si64(<2 x double> %a)
  ret i64 %rounded
}

define i32 @control() noinline {
  %slot = alloca i32
  call void @llvm.x86.sse.stmxcsr(ptr %slot)
  %word = load i32, ptr %slot
  %masks = and i32 %word, 8064
  ret i32 %masks
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call <16 x i8> @pack(<8 x i16> splat (i16 300), <8 x i16> splat (i16 -5))
  %lanes1 = icmp eq <16 x i8> %got1, <i8 -1, i8 -1, i8 -1, i8 -1, i8 -1, i8 -1, i8 -1, i8 -1, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>
  %same1 = call i1 @llvm.vector.reduce.and.v16i1(<16 x i1> %lanes1)
  call void @require(i1 %same1, i32 1)
  %got2 = call <4 x i32> @shift(<4 x i32> <i32 1, i32 -2, i32 8, i32 -64>, i32 2)
  %lanes2 = icmp eq <4 x i32> %got2, <i32 0, i32 -1, i32 4, i32 -32>
  %same2 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %lanes2)
  call void @require(i1 %same2, i32 2)
  %got3 = call <4 x i32> @shift(<4 x i32> <i32 1, i32 -2, i32 8, i32 -64>, i32 256)
  %lanes3 = icmp eq <4 x i32> %got3, <i32 0, i32 -1, i32 0, i32 -1>
  %same3 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %lanes3)
  call void @require(i1 %same3, i32 3)
  %got4 = call i32 @less(<4 x float> <float 1.0, float 3.0, float 2.0, float 0.0>, <4 x float> splat (float 2.0))
  %same4 = icmp eq i32 %got4, 9
  call void @require(i1 %same4, i32 4)
  %got5 = call i32 @equal(<2 x double> <double 1.0, double 2.0>, <2 x double> splat (double 1.0))
  %same5 = icmp eq i32 %got5, 1
  call void @require(i1 %same5, i32 5)
  %got6 = call i32 @equal(<2 x double> splat (double 0x7FF8000000000000), <2 x double> zeroinitializer)
  %same6 = icmp eq i32 %got6, 0
  call void @require(i1 %same6, i32 6)
  %got7 = call i64 @round(<2 x double> splat (double 4294967296.5))
  %same7 = icmp eq i64 %got7, 4294967296
  call void @require(i1 %same7, i32 7)
  %got8 = call i32 @control()
  %same8 = icmp eq i32 %got8, 8064
  call void @require(i1 %same8, i32 8)
  ret i32 0
}

declare <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16>, <8 x i16>)
declare <4 x float> @llvm.x86.sse.cmp.ps(<4 x float>, <4 x float>, i8)
declare <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32>, i32)
declare <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32>, i32)
declare i1 @llvm.vector.reduce.and.v16i1(<16 x i1>)
declare i1 @llvm.vector.reduce.and.v4i1(<4 x i1>)
declare i32 @llvm.x86.sse.movmsk.ps(<4 x float>)
declare i32 @llvm.x86.sse2.comieq.sd(<2 x double>, <2 x double>)
declare i64 @llvm.x86.sse2.cvtsd2si64(<2 x double>)
declare void @llvm.x86.sse.stmxcsr(ptr)
