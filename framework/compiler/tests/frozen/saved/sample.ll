; One of each thing that a saved module holds.

source_filename = "sample.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

module asm "# module assembly"

$pick = comdat any
$kept = comdat nodeduplicate

%pair = type { i32, [2 x i64] }
%packed = type <{ i8, i32 }>

@format = private unnamed_addr constant [8 x i8] c"%s %ld\0A\00"
@s.start = private unnamed_addr constant [6 x i8] c"start\00"
@s.end = private unnamed_addr constant [4 x i8] c"end\00"
@s.data = private unnamed_addr constant [5 x i8] c"data\00"
@s.code = private unnamed_addr constant [5 x i8] c"code\00"
@note = private unnamed_addr constant [14 x i8] c"an annotation\00", section "llvm.metadata"

@sparse = global { i32, [100000 x i8], i32 } { i32 7, [100000 x i8] zeroinitializer, i32 9 }, section ".data.sparse", align 64
@last = alias i32, getelementptr (i8, ptr @sparse, i64 100004)
@chosen = ifunc i64 (), ptr @resolve
@counter = thread_local(initialexec) global i64 3
@kept = weak_odr hidden global i32 5, comdat, !dbg !20
@shared = common global i32 0
@elsewhere = addrspace(1) global i8 1
@absent = extern_weak global i8
@_ZTIi = external constant ptr
@labels = internal constant [2 x ptr] [ptr blockaddress(@pick, %even), ptr blockaddress(@pick, %odd)]
@inside = internal global ptr getelementptr (i8, ptr @s.start, i64 2)
@distance = internal constant i32 trunc (i64 sub (i64 ptrtoint (ptr @s.code to i64), i64 ptrtoint (ptr @distance to i64)) to i32)

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @start, ptr @kept }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @end, ptr null }]
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @elsewhere to ptr)], section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }] [{ ptr, ptr, ptr, i32, ptr } { ptr @main, ptr @note, ptr null, i32 0, ptr null }], section "llvm.metadata"

declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define internal void @show(ptr noalias %what, i64 %number) noinline {
  %ignored = call i32 (ptr, ...) @printf(ptr @format, ptr %what, i64 %number)
  ret void
}

define internal void @start() {
  call void asm sideeffect "", "~{memory}"()
  call void @show(ptr @s.start, i64 0)
  ret void
}

define internal void @end() {
  call void @show(ptr @s.end, i64 0)
  ret void
}

define internal i64 @eleven() {
  ret i64 11
}

define internal ptr @resolve() {
  ret ptr @eleven
}

define linkonce_odr %pair @pick(i64 %selector) noinline "frame-pointer"="all" comdat {
entry:
  %slot = getelementptr inbounds ptr, ptr @labels, i64 %selector
  %label = load ptr, ptr %slot
  indirectbr ptr %label, [label %even, label %odd]
even:
  br label %odd
odd:
  %result = phi %pair [ { i32 42, [2 x i64] [i64 1, i64 2] }, %entry ], [ zeroinitializer, %even ]
  ret %pair %result
}

define internal void @data() {
  %seven = load i32, ptr @sparse, !tbaa !30
  %nine = load volatile i32, ptr @last
  %product = mul nsw i32 %seven, %nine
  %wide = sext i32 %product to i64
  call void @show(ptr @s.data, i64 %wide)
  %own = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %three = atomicrmw add ptr %own, i64 4 seq_cst
  %swap = cmpxchg ptr %own, i64 7, i64 20 acq_rel monotonic
  fence syncscope("singlethread") release
  %twenty = load atomic i64, ptr %own acquire, align 8
  %sum = add i64 %three, %twenty
  %middle = load volatile ptr, ptr @inside
  call void @show(ptr %middle, i64 %sum)
  %offset = load volatile i32, ptr @distance
  %name = getelementptr i8, ptr @distance, i32 %offset
  %is_absent = icmp eq ptr @absent, null
  %truth = zext i1 %is_absent to i64
  call void @show(ptr %name, i64 %truth)
  ret void
}

define internal fastcc i64 @numbers(i8 signext %small, double %real) noinline {
  %wide = sext i8 %small to i128
  %huge = mul i128 %wide, 18446744073709551621
  %high = ashr i128 %huge, 62
  %a = trunc i128 %high to i64
  %root = call fast double @llvm.sqrt.f64(double %real)
  %long = fpext double %root to x86_fp80
  %scaled = fmul x86_fp80 %long, 0xK4002A000000000000000
  %single = fptrunc x86_fp80 %scaled to float
  %whole = call float @llvm.floor.f32(float %single)
  %b = fptosi float %whole to i64
  %one = insertelement <4 x i64> <i64 poison, i64 20, i64 undef, i64 3000>, i64 %b, i32 0
  %mixed = shufflevector <4 x i64> %one, <4 x i64> splat (i64 100000), <4 x i32> <i32 3, i32 1, i32 0, i32 5>
  %c = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %mixed)
  %checked = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %c)
  %d = extractvalue { i64, i1 } %checked, 0
  %zeros = call i64 @llvm.ctlz.i64(i64 %c, i1 true)
  %is_more = fcmp ogt double %real, 1.5
  %e = select i1 %is_more, i64 %zeros, i64 0
  %result = sub i64 %d, %e
  ret i64 %result
}

define internal i64 @by_value(ptr byval(%packed) align 8 %copy, ...) noinline {
  %list = alloca [24 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  %extra = va_arg ptr %list, i64
  call void @llvm.va_end.p0(ptr %list)
  %both = load %packed, ptr %copy
  %field = extractvalue %packed %both, 1
  %wide = zext i32 %field to i64
  %sum = add i64 %wide, %extra
  ret i64 %sum
}

define internal i64 @collatz(i64 %n, i64 %steps) {
entry:
  %parity = urem i64 %n, 2
  %is_one = icmp ule i64 %n, 1
  br i1 %is_one, label %done, label %step, !prof !33
step:
  switch i64 %parity, label %never [ i64 0, label %halve  i64 1, label %triple ]
halve:
  %half = lshr exact i64 %n, 1
  br label %again
triple:
  %thrice = mul i64 %n, 3
  %more = add i64 %thrice, 1
  br label %again
again:
  %next = phi i64 [ %half, %halve ], [ %more, %triple ]
  %count = add i64 %steps, 1
  %rest = musttail call i64 @collatz(i64 %next, i64 %count)
  ret i64 %rest
never:
  unreachable
done:
  ret i64 %steps
}

define internal void @throw() noinline personality ptr @__gxx_personality_v0 {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 77, ptr %exception
  invoke void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null) to label %never unwind label %pad
never:
  unreachable
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  store i32 1000, ptr @shared
  resume { ptr, i32 } %thrown
}

define internal i64 @catch() personality ptr @__gxx_personality_v0 {
  invoke void @throw() to label %wrong unwind label %pad
wrong:
  ret i64 -1
pad:
  %thrown = landingpad { ptr, i32 } catch ptr @_ZTIi
  %header = extractvalue { ptr, i32 } %thrown, 0
  %object = call ptr @__cxa_begin_catch(ptr %header)
  %number = load i32, ptr %object
  call void @__cxa_end_catch()
  %cleaned = load i32, ptr @shared
  %sum = add i32 %number, %cleaned
  %wide = zext i32 %sum to i64
  ret i64 %wide
}

define i32 @main() !dbg !3 {
entry:
  %local = alloca %packed, align 8
    #dbg_declare(ptr %local, !8, !DIExpression(), !10)
  call void @data(), !dbg !5
  %pair = call %pair @pick(i64 1), !dbg !5
  %two = extractvalue %pair %pair, 1, 1, !dbg !7
  call void @show(ptr @s.code, i64 %two), !dbg !10
  %eleven = call i64 @chosen(), !dbg !10
  call void @show(ptr @s.code, i64 %eleven), !dbg !7
  %number = call fastcc i64 @numbers(i8 signext -3, double 2.0), !dbg !10
  call void @show(ptr @s.code, i64 %number), !dbg !10
  call void @llvm.memset.p0.i64(ptr align 8 %local, i8 1, i64 5, i1 false), !dbg !10
  %sum = call i64 (ptr, ...) @by_value(ptr byval(%packed) align 8 %local, i64 100), !dbg !10
  call void @show(ptr @s.code, i64 %sum), !dbg !10
  %steps = call i64 @collatz(i64 27, i64 0), !dbg !10
  call void @show(ptr @s.code, i64 %steps), !dbg !10
  %caught = call i64 @catch(), !dbg !10
  call void @show(ptr @s.code, i64 %caught), !dbg !10
  ret i32 0, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !34}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!20})
!1 = !DIFile(filename: "sample.c", directory: "/source")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, line: 10, type: !4, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!11})
!5 = !DILocation(line: 11, column: 3, scope: !3)
!6 = distinct !DISubprogram(name: "an_inlined_function", file: !1, line: 2, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 3, column: 5, scope: !6, inlinedAt: !5)
!8 = !DILocalVariable(name: "a_local", scope: !9, file: !1, line: 13, type: !12)
!9 = distinct !DILexicalBlock(scope: !3, file: !1, line: 12)
!10 = !DILocation(line: 13, column: 5, scope: !9)
!11 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!12 = !DICompositeType(tag: DW_TAG_structure_type, name: "a_struct", file: !1, size: 40, elements: !{!13})
!13 = !DIDerivedType(tag: DW_TAG_member, name: "a_member", scope: !12, file: !1, baseType: !14, size: 32, offset: 8)
!14 = !DICompositeType(tag: DW_TAG_enumeration_type, file: !1, baseType: !11, size: 32, elements: !{!15})
!15 = !DIEnumerator(name: "an_enumerator", value: -4)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "a_global", scope: !0, file: !1, line: 1, type: !11, isLocal: false, isDefinition: true)
!30 = !{!31, !31, i64 0}
!31 = !{!"int", !32, i64 0}
!32 = !{!"root"}
!33 = !{!"branch_weights", i32 1, i32 99}
!34 = !{i32 8, !"PIC Level", i32 2}
