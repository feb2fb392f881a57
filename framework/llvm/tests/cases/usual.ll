; Lines at and just past the edge of the reader's short cut. Their variants, spaced otherwise, go the long way.
%struct.node = type { i32, ptr, [0 x i8] }
%struct.empty = type {}

define i32 @f(ptr %0, i64 %count) {
  %2 = alloca i32, align 4
  %3 = alloca double, align 16
  call void @llvm.lifetime.start.p0(ptr nonnull %2) #0
  call void @llvm.lifetime.end.p0(ptr %0)
  call void @llvm.lifetime.end.p0(ptr %3)
  nounwind
  store i8 -128, ptr %2, align 1, !tbaa !2
  store i8 300, ptr %2, align 1, !tbaa !2, !nontemporal !3
  store i64 123456789, ptr %0, align 8, !nontemporal !3, !tbaa !2
  store ptr null, ptr %0, align 8
  %4 = load i16, ptr %2, align 2, !tbaa !2
  %5 = load i128, ptr %0, align 8
  %first = getelementptr inbounds nuw %struct.node, ptr %0, i32 0, i32 0
  %next = getelementptr inbounds nuw %struct.node, ptr %first, i32 0, i32 1
  %tail = getelementptr inbounds %struct.node, ptr %0, i32 0, i32 2, i64 %count
  %nth = getelementptr %struct.node, ptr %0, i64 %count
  %none = getelementptr %struct.empty, ptr %0, i64 %count
  %third = getelementptr inbounds i32, ptr %none, i32 2
  %split = getelementptr %struct.node, ptr %0, i64 1
  , i32 1
  %6 = zext nneg i16 %4 to i32
  %7 = sext i32 %6 to i128
  %8 = trunc nuw nsw i32 %6 to i1
  %9 = shl nuw nsw i32 %6, 1
  %10 = sub i32 0, %9
  %11 = icmp sle i32 %10, -1
  %12 = icmp ne ptr %next, null
  br i1 %11, label %13, label %done, !prof !4

13:                                               ; preds = %1
  br label %done, !llvm.loop !3

done:                                             ; preds = %13, %1
  ret i32 %10
}

attributes #0 = { nounwind }

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{i32 1}
!4 = !{!"branch_weights", i32 3, i32 1}
