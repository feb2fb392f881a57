; A pointer's step is in bytes, also where its index has only just become a constant and still has its scale.
; opt: --passes sccp,vectorize

@range = global [20 x i32] zeroinitializer
@filled = global [80 x i32] zeroinitializer

; Writes one element for each of a range's. Only `sccp` can tell that the stride is 1.
define void @fill(ptr %start, ptr %end, ptr %out) noinline {
entry:
  br label %loop
loop:
  %stride = phi i64 [ 1, %entry ], [ %square, %loop ]
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i64 [ 0, %entry ], [ %following, %loop ]
  %target = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 7, ptr %target
  %square = mul i64 %stride, %stride
  %following = add nsw i64 %i, 1
  %next = getelementptr inbounds i32, ptr %at, i64 %stride
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  call void @fill(ptr @range, ptr getelementptr (i32, ptr @range, i64 20), ptr @filled)
  %last = load i32, ptr getelementptr (i32, ptr @filled, i64 19)
  %beyond = load i32, ptr getelementptr (i32, ptr @filled, i64 20)
  %wrong = xor i32 %last, 7
  %status = or i32 %wrong, %beyond
  ret i32 %status
}
