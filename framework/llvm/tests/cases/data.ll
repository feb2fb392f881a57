; Global variables, aliases, and what a module says about itself.
source_filename = "data.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
module asm ".globl marker"
module asm "marker: .long 1"

%pair = type { i8, i64 }
%opaque = type opaque
%0 = type <{ i8, i16 }>
$group = comdat any
$own = comdat nodeduplicate

@byte = internal global i8 -1
@odd = global i17 -1
@wide = global i128 -18446744073709551617
@wider = global i200 u0x100000000000000000000000000000000000000002
@floats = constant { half, bfloat, float, double } { half 0xH3C00, bfloat 1.0, float 0x7FF4000000000000, double -1.5e+00 }
@long = constant { x86_fp80, fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }
@text = private unnamed_addr constant [6 x i8] c"a\22\\\0A;\00", align 1
@0 = private constant %0 <{ i8 1, i16 2 }>
@pairs = dso_local global [2 x %pair] [%pair { i8 1, i64 undef }, %pair zeroinitializer], section ".pairs", align 32
@mask = global <12 x i1> <i1 true, i1 false, i1 true, i1 false, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 poison, i1 1>
@same = global <3 x i16> splat (i16 258)
@sparse = global { [5000 x i8], i8, [64 x i8] } { [5000 x i8] zeroinitializer, i8 7, [64 x i8] zeroinitializer }
@pointers = global { ptr, ptr, ptr, i64 } { ptr @0, ptr getelementptr inbounds inrange(-8, 8) (%pair, ptr @pairs, i64 1, i32 1), ptr inttoptr (i32 -1 to ptr), i64 add (i64 ptrtoint (ptr @byte to i64), i64 3) }
@relative = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @start to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@size = constant i64 ptrtoint (ptr getelementptr (%pair, ptr null, i32 1) to i64)
@outside = external global %opaque
@maybe = extern_weak global i32
@tentative = common global i32 0
@counter = hidden thread_local(initialexec) global i32 1
@shared = linkonce_odr protected local_unnamed_addr global i32 0, comdat($group)
@own = weak_odr global i32 0, comdat
@lds = internal addrspace(3) externally_initialized global [4 x float] undef
@"\01exact" = global i8 0
@note = private constant [5 x i8] c"mark\00", section "llvm.metadata"

@second = alias %pair, getelementptr (%pair, ptr @pairs, i64 1)
@begin = weak alias void (), ptr @start
@chosen = ifunc void (), ptr @resolve

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @start, ptr @shared }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
@llvm.compiler.used = appending global [1 x ptr] [ptr @byte], section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }] [{ ptr, ptr, ptr, i32, ptr } { ptr @start, ptr @note, ptr null, i32 3, ptr null }], section "llvm.metadata"

define linkonce_odr void @start() unnamed_addr section ".text.start" comdat($group) align 64 {
  ret void
}

define internal ptr @resolve() {
  ret ptr @start
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"name", !"text"}
