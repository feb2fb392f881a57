; A block that cannot be reached leads into the loop, and gives a phi a value that is computed after it.
; opt: --passes vectorize

@ints = global [64 x i32] zeroinitializer

; ints[i] = i + 1
define void @count(i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %narrow = trunc i64 %i to i32
  br label %join
dead:
  br label %join
join:
  %base = phi i32 [ %narrow, %loop ], [ %value, %dead ]
  %value = add i32 %base, 1
  %at = getelementptr inbounds i32, ptr @ints, i64 %i
  store i32 %value, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  call void @count(i64 64)
  %found = load i32, ptr getelementptr (i32, ptr @ints, i64 37)
  %status = sub i32 %found, 38
  ret i32 %status
}
