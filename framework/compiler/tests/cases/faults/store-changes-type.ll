; A store may give memory a new type, so type tags let no store pass another, or an earlier load.

@cells = global [68 x i32] zeroinitializer

; The integer must not be stored after the loop, over the float.
define void @sunk(ptr %first, ptr %floats, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 5, ptr %first, !tbaa !3
  %at = getelementptr inbounds float, ptr %floats, i64 %i
  store float 2.0, ptr %at, !tbaa !4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The last store seems to write what is there already.
define void @restored(ptr %p, ptr %q) noinline {
  %old = load i32, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  store i32 %old, ptr %p, !tbaa !3
  ret void
}

; With `ints` one element ahead, each float replaces the integer of the trip before.
define void @overwritten(ptr %floats, ptr %ints, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %float = getelementptr inbounds float, ptr %floats, i64 %i
  store float 2.0, ptr %float, !tbaa !4
  %int = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 7, ptr %int, !tbaa !3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; With `ints` one element ahead, each integer is read just before a float replaces it.
define i32 @consumed(ptr %floats, ptr %ints, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %float = getelementptr inbounds float, ptr %floats, i64 %i
  store float 2.0, ptr %float, !tbaa !4
  %int = getelementptr inbounds i32, ptr %ints, i64 %i
  %read = load i32, ptr %int, !tbaa !3
  %total = or i32 %sum, %read
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @main() {
  %second = getelementptr i32, ptr @cells, i64 1
  %fourth = getelementptr i32, ptr @cells, i64 3
  %any = call i32 @consumed(ptr @cells, ptr %second, i64 64)
  %wrong0 = icmp ne i32 %any, 0

  call void @overwritten(ptr @cells, ptr %second, i64 64)
  %a = load float, ptr %fourth
  %wrong1 = fcmp une float %a, 2.0

  call void @sunk(ptr @cells, ptr @cells, i64 1)
  %b = load float, ptr @cells
  %wrong2 = fcmp une float %b, 2.0

  store i32 9, ptr @cells
  call void @restored(ptr @cells, ptr @cells)
  %c = load i32, ptr @cells
  %wrong3 = icmp ne i32 %c, 9

  %s0 = select i1 %wrong0, i32 1, i32 0
  %s1 = select i1 %wrong1, i32 2, i32 %s0
  %s2 = select i1 %wrong2, i32 3, i32 %s1
  %s3 = select i1 %wrong3, i32 4, i32 %s2
  ret i32 %s3
}

!0 = !{!"Simple C++ TBAA"}
!1 = !{!"int", !5, i64 0}
!2 = !{!"float", !5, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"omnipotent char", !0, i64 0}
