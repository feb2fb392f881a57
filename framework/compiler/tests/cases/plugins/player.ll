; From `clang -g` for:
;
;   struct point { int x, y; };
;   typedef struct { const char *name; struct point path[2][3]; unsigned alive : 1, level : 7; } player;
;   player hero;
;   int score(int bonus) { struct point at; at.y = bonus; return hero.path[1][2].y + at.y; }

source_filename = "player.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.player = type { ptr, [2 x [3 x %struct.point]], i8 }
%struct.point = type { i32, i32 }

@hero = dso_local global %struct.player zeroinitializer, align 8, !dbg !0

define dso_local i32 @score(i32 noundef %bonus) !dbg !32 {
entry:
  %bonus.addr = alloca i32, align 4
  %at = alloca %struct.point, align 4
  store i32 %bonus, ptr %bonus.addr, align 4
    #dbg_declare(ptr %bonus.addr, !36, !DIExpression(), !37)
    #dbg_declare(ptr %at, !38, !DIExpression(), !39)
  %0 = load i32, ptr %bonus.addr, align 4, !dbg !40
  %y = getelementptr inbounds nuw %struct.point, ptr %at, i32 0, i32 1, !dbg !41
  store i32 %0, ptr %y, align 4, !dbg !42
  %1 = load i32, ptr getelementptr inbounds nuw (%struct.point, ptr getelementptr inbounds ([3 x %struct.point], ptr getelementptr inbounds ([2 x [3 x %struct.point]], ptr getelementptr inbounds nuw (%struct.player, ptr @hero, i32 0, i32 1), i64 0, i64 1), i64 0, i64 2), i32 0, i32 1), align 4, !dbg !43
  %y1 = getelementptr inbounds nuw %struct.point, ptr %at, i32 0, i32 1, !dbg !44
  %2 = load i32, ptr %y1, align 4, !dbg !44
  %add = add nsw i32 %1, %2, !dbg !45
  ret i32 %add, !dbg !46
}

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!25, !26, !27, !28, !29, !30, !31}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "hero", scope: !2, file: !3, line: 3, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "player.c", directory: ".")
!4 = !{!0}
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "player", file: !3, line: 2, baseType: !6)
!6 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !3, line: 2, size: 512, elements: !7)
!7 = !{!8, !12, !22, !24}
!8 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !6, file: !3, line: 2, baseType: !9, size: 64)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !10, size: 64)
!10 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !11)
!11 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!12 = !DIDerivedType(tag: DW_TAG_member, name: "path", scope: !6, file: !3, line: 2, baseType: !13, size: 384, offset: 64)
!13 = !DICompositeType(tag: DW_TAG_array_type, baseType: !14, size: 384, elements: !19)
!14 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "point", file: !3, line: 1, size: 64, elements: !15)
!15 = !{!16, !18}
!16 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !14, file: !3, line: 1, baseType: !17, size: 32)
!17 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!18 = !DIDerivedType(tag: DW_TAG_member, name: "y", scope: !14, file: !3, line: 1, baseType: !17, size: 32, offset: 32)
!19 = !{!20, !21}
!20 = !DISubrange(count: 2)
!21 = !DISubrange(count: 3)
!22 = !DIDerivedType(tag: DW_TAG_member, name: "alive", scope: !6, file: !3, line: 2, baseType: !23, size: 1, offset: 448, flags: DIFlagBitField, extraData: i64 448)
!23 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!24 = !DIDerivedType(tag: DW_TAG_member, name: "level", scope: !6, file: !3, line: 2, baseType: !23, size: 7, offset: 449, flags: DIFlagBitField, extraData: i64 448)
!25 = !{i32 7, !"Dwarf Version", i32 5}
!26 = !{i32 2, !"Debug Info Version", i32 3}
!27 = !{i32 1, !"wchar_size", i32 4}
!28 = !{i32 8, !"PIC Level", i32 2}
!29 = !{i32 7, !"PIE Level", i32 2}
!30 = !{i32 7, !"uwtable", i32 2}
!31 = !{i32 7, !"frame-pointer", i32 2}
!32 = distinct !DISubprogram(name: "score", scope: !3, file: !3, line: 4, type: !33, scopeLine: 4, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !35)
!33 = !DISubroutineType(types: !34)
!34 = !{!17, !17}
!35 = !{}
!36 = !DILocalVariable(name: "bonus", arg: 1, scope: !32, file: !3, line: 4, type: !17)
!37 = !DILocation(line: 4, column: 15, scope: !32)
!38 = !DILocalVariable(name: "at", scope: !32, file: !3, line: 4, type: !14)
!39 = !DILocation(line: 4, column: 37, scope: !32)
!40 = !DILocation(line: 4, column: 48, scope: !32)
!41 = !DILocation(line: 4, column: 44, scope: !32)
!42 = !DILocation(line: 4, column: 46, scope: !32)
!43 = !DILocation(line: 4, column: 78, scope: !32)
!44 = !DILocation(line: 4, column: 85, scope: !32)
!45 = !DILocation(line: 4, column: 80, scope: !32)
!46 = !DILocation(line: 4, column: 55, scope: !32)
