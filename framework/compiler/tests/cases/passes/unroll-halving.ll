; A counter that takes no fixed step is run, to count the trips: here those of a binary search. A length that is not
; constant keeps its loop.
; opt: --passes unroll,simplify

@table = global [5 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11]

define i64 @in_table(i32 %wanted) noinline {
entry:
  br label %test
test:
  %size = phi i64 [ 5, %entry ], [ %rest, %step ]
  %base = phi i64 [ 0, %entry ], [ %chosen, %step ]
  %more = icmp ugt i64 %size, 1
  br i1 %more, label %step, label %exit
step:
  %half = lshr i64 %size, 1
  %middle = add i64 %base, %half
  %p = getelementptr i32, ptr @table, i64 %middle
  %x = load i32, ptr %p
  %is_past = icmp ugt i32 %x, %wanted
  %chosen = select i1 %is_past, i64 %base, i64 %middle
  %rest = sub i64 %size, %half
  br label %test
exit:
  ret i64 %base
}

define i64 @halves(i64 %length) noinline {
entry:
  br label %loop
loop:
  %size = phi i64 [ %length, %entry ], [ %half, %loop ]
  %bit = phi i64 [ 1, %entry ], [ %next, %loop ]
  %half = lshr i64 %size, 1
  %next = shl i64 %bit, 1
  %done = icmp eq i64 %half, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %bit
}

define i64 @doubles(i64 %x) noinline {
entry:
  br label %loop
loop:
  %shift = phi i64 [ 1, %entry ], [ %next, %loop ]
  %smeared = phi i64 [ %x, %entry ], [ %more, %loop ]
  %moved = lshr i64 %smeared, %shift
  %more = or i64 %smeared, %moved
  %next = shl i64 %shift, 1
  %done = icmp eq i64 %next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

define i32 @main() {
  %four = call i64 @in_table(i32 11)
  %two = call i64 @in_table(i32 6)
  %sixteen = call i64 @halves(i64 20)
  %ones = call i64 @doubles(i64 256)
  %a = mul i64 %four, %two
  %b = add i64 %a, %sixteen
  %c = add i64 %b, %ones
  %wrong = icmp ne i64 %c, 534
  %status = zext i1 %wrong to i32
  ret i32 %status
}
