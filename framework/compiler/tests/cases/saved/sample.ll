; One of each thing that a saved module holds.

source_filename = "sample.c"
target triple = "x86_64-pc-linux-gnu"

$pick = comdat any

%pair = type { i32, [2 x i64] }

@format = private unnamed_addr constant [13 x i8] c"%d %d %d %d\0A\00"
@greeting = private unnamed_addr constant [6 x i8] c"start\00"
@sparse = global { i32, [100000 x i8], i32 } { i32 7, [100000 x i8] zeroinitializer, i32 9 }, section ".data.sparse"
@first = alias i32, ptr @sparse
@calls = thread_local global i32 3
@labels = internal constant [2 x ptr] [ptr blockaddress(@pick, %even), ptr blockaddress(@pick, %odd)]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @start, ptr null }]

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define internal void @start() {
entry:
  call void asm sideeffect "", "~{memory}"()
  %ignored = call i32 @puts(ptr @greeting)
  ret void
}

define linkonce_odr %pair @pick(i64 %selector) noinline "frame-pointer"="all" comdat {
entry:
  %slot = getelementptr ptr, ptr @labels, i64 %selector
  %label = load ptr, ptr %slot
  indirectbr ptr %label, [label %even, label %odd]

even:
  br label %odd

odd:
  %result = phi %pair [ { i32 42, [2 x i64] [i64 1, i64 2] }, %entry ], [ zeroinitializer, %even ]
  ret %pair %result
}

define i32 @main() !dbg !3 {
entry:
  %pair = call %pair @pick(i64 1), !dbg !5
  %answer = extractvalue %pair %pair, 0
  %seven = load i32, ptr @first, !tbaa !6
  %own = call ptr @llvm.threadlocal.address.p0(ptr @calls)
  %three = load atomic i32, ptr %own acquire, align 4
  %wide = zext i32 %three to i128
  %is_less = icmp ult i128 %wide, 18446744073709551616
  %one = zext i1 %is_less to i32
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %answer, i32 %seven, i32 %three, i32 %one), !dbg !5
  ret i32 0
}

declare ptr @llvm.threadlocal.address.p0(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sample.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, line: 10, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 11, column: 3, scope: !3)
!6 = !{!7, !7, i64 0}
!7 = !{!"int", !8, i64 0}
!8 = !{!"root"}
