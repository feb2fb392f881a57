; Source locations, alias tags and branch weights are kept. Other metadata is not.
source_filename = "a.c"

define i32 @f(ptr %p, i1 %c) !dbg !10 {
entry:
    #dbg_value(ptr %p, !20, !DIExpression(DW_OP_deref), !13)
  %first = load i32, ptr %p, align 4, !dbg !13, !tbaa !5, !range !{i32 0, i32 9}
  %field = getelementptr inbounds i8, ptr %p, i64 8, !dbg !14
  store ptr null, ptr %field, align 8, !tbaa !6, !dbg !17
  store i32 0, ptr %p, align 4, !tbaa !7
  br i1 %c, label %rare, label %done, !prof !8, !llvm.loop !9
rare:
  call void @g()
  br label %done, !dbg !DILocation(line: 9, scope: !10)
done:
  ret i32 %first, !dbg !18
}

declare void @g()

!llvm.module.flags = !{!21}
!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"any pointer", !1, i64 0}
!4 = !{!"node", !2, i64 0, !2, i64 4, !3, i64 8}
!5 = !{!4, !2, i64 0}
!6 = !{!4, !3, i64 8}
!7 = !{!2, !2, i64 0}
!8 = !{!"branch_weights", !"expected", i32 1, i32 3}
!9 = distinct !{!9}
!10 = distinct !DISubprogram(name: "f", linkageName: "_Z1f", scope: !11, file: !11, line: 3, flags: DIFlagA | DIFlagB)
!11 = !DIFile(filename: "a.c", directory: "/src")
!12 = distinct !DILexicalBlock(scope: !10, file: !11, line: 4)
!13 = !DILocation(line: 4, column: 7, scope: !12)
!14 = !DILocation(line: 21, column: 1, scope: !15, inlinedAt: !13)
!15 = distinct !DISubprogram(name: "helper", file: !16, line: 20)
!16 = !DIFile(filename: "a.h", directory: "/src")
!17 = !DILocation(line: 22, column: 1, scope: !15, inlinedAt: !13)
!18 = !DILocation(line: 1, column: 1, scope: !19)
!19 = !DILexicalBlockFile(scope: !10, file: !16, discriminator: 0)
!20 = !DILocalVariable(name: "p", arg: 1, scope: !10)
!21 = !{i32 2, !"Debug Info Version", i32 3}
