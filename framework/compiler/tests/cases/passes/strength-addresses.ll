; A row is indexed from a base that is computed once, a column is walked with a pointer, and a running sum stays in a
; register, unless another store may change it.
; opt: --passes carry-stores,reduce-strength,gcm

@matrix = global [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9]

define i32 @row_times_column(ptr %a, i64 %n, i64 %row, i64 %column) noinline {
entry:
  %start = mul i64 %row, %n
  br label %loop
loop:
  %k = phi i64 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %across = add i64 %start, %k
  %p = getelementptr i32, ptr %a, i64 %across
  %above = mul i64 %k, %n
  %down = add i64 %above, %column
  %q = getelementptr i32, ptr %a, i64 %down
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %product = mul i32 %x, %y
  %total = add i32 %sum, %product
  %next = add i64 %k, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %total
}

define i32 @running_sum(ptr %a) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %before = getelementptr i8, ptr %here, i64 -4
  %x = load i32, ptr %before
  %y = load i32, ptr %here
  %sum = add i32 %x, %y
  store i32 %sum, ptr %here
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum
}

define i32 @keep_overwritten(ptr %a, ptr %other) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %before = getelementptr i8, ptr %here, i64 -4
  %x = load i32, ptr %before
  %y = load i32, ptr %here
  %sum = add i32 %x, %y
  store i32 %sum, ptr %here
  store i32 0, ptr %other
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @row_times_column(ptr @matrix, i64 3, i64 1, i64 2)
  %right1 = icmp eq i32 %got1, 84
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @running_sum(ptr @matrix)
  %right2 = icmp eq i32 %got2, 10
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @keep_overwritten(ptr @matrix, ptr getelementptr (i32, ptr @matrix, i64 2))
  %right3 = icmp eq i32 %got3, 10
  %status3 = select i1 %right3, i32 %status2, i32 3
  ret i32 %status3
}
