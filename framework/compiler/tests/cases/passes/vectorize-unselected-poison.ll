; A value may be poison on the first trip and not selected there, so its later lanes cannot build on that trip.
; opt: --passes vectorize

@longs = global [64 x i64] zeroinitializer
@ints = global [64 x i32] zeroinitializer

; out[i] = i < 3 ? 0 : i - 3
define void @extended(ptr %out, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = phi ptr [ %out, %entry ], [ %following, %loop ]
  %less = sub nuw i32 %i, 3
  %wide = zext i32 %less to i64
  %early = icmp ult i32 %i, 3
  %value = select i1 %early, i64 0, i64 %wide
  store i64 %value, ptr %at
  %following = getelementptr inbounds i64, ptr %at, i64 1
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; *out++ = i & 1 ? 0 : i + 1
define void @disjoint(ptr %out, i32 %start, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %at = phi ptr [ %out, %entry ], [ %following, %loop ]
  %sum = or disjoint i32 %i, 1
  %bit = and i32 %i, 1
  %even = icmp eq i32 %bit, 0
  %value = select i1 %even, i32 %sum, i32 0
  store i32 %value, ptr %at
  %following = getelementptr inbounds i32, ptr %at, i64 1
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  call void @extended(ptr @longs, i32 64)
  call void @disjoint(ptr @ints, i32 1, i32 65)
  %long = load i64, ptr getelementptr (i64, ptr @longs, i64 10)
  %int = load i32, ptr getelementptr (i32, ptr @ints, i64 9)
  %first = icmp ne i64 %long, 7
  %second = icmp ne i32 %int, 11
  %wrong = or i1 %first, %second
  %status = zext i1 %wrong to i32
  ret i32 %status
}
