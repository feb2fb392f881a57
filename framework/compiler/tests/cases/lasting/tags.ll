; Every form of metadata that a lasting component takes.

@table = global i32 7, !origin !0

declare !origin !0 void @notice(i32)

define i32 @answer(i32 %unused, i32 %k) !origin !1 !bounds !2 !prof !3 {
entry:
  %loaded = load i32, ptr @table, !nosanitize !4, !note !1, !unknown !0
  %sum = add i32 %loaded, %k, !bounds !5
  switch i32 %k, label %done [ i32 1, label %one  i32 2, label %done ], !prof !6, !heat !7, !cost !8
one:
  br label %done
done:
  ret i32 %sum
}

!0 = !{!"table.c", i32 3}
!1 = !{!"secret", !9}
!2 = !{null, !5}
!3 = !{!"function_entry_count", i64 40}
!4 = !{}
!5 = !{i16 -5, i16 200, i32 -1}
!6 = !{!"branch_weights", i32 1, i32 30, i32 12}
!7 = !{!"0.25"}
!8 = !{null, !10, !10}
!9 = !{i64 -2, !"key"}
!10 = !{i8 9}
