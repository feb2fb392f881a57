; Once a loop is rotated, its invariant loads leave it and the memory that it updates becomes a value. A load that might
; fault stays, and so does a store that the loop might not make.
; opt: --passes rotate,licm,sroa

@total = global i32 0
@step = global i32 3
@fixed = constant i32 5

define i32 @accumulate(i32 %n) noinline {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %by = load i32, ptr @step
  %old = load i32, ptr @total
  %new = add i32 %old, %by
  store i32 %new, ptr @total
  %next = add i32 %i, 1
  br label %test
exit:
  %sum = load i32, ptr @total
  %r = add i32 %sum, %i
  ret i32 %r
}

define i32 @keep_guarded(ptr %p, i32 %from) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %wanted = icmp sge i32 %i, %from
  br i1 %wanted, label %use, label %latch
use:
  %x = load i32, ptr %p
  br label %latch
latch:
  %by = phi i32 [ 1, %loop ], [ %x, %use ]
  %next = add i32 %i, %by
  %more = icmp slt i32 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @keep_conditional_store(ptr %p, i32 %limit) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %seen = load i32, ptr %p
  %low = icmp slt i32 %seen, %limit
  br i1 %low, label %bump, label %latch
bump:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %seen
}

define i32 @keep_aliased(ptr %p, ptr %q) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %y = add i32 %x, 1
  %cell = getelementptr i8, ptr %q, i64 %i
  store i32 %y, ptr %cell
  %next = mul i64 %i, 2
  %more = icmp slt i32 %y, 20
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %y
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @accumulate(i32 0)
  %right1 = icmp eq i32 %got1, 0
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @accumulate(i32 4)
  %right2 = icmp eq i32 %got2, 16
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @keep_guarded(ptr null, i32 9)
  %right3 = icmp eq i32 %got3, 4
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @keep_guarded(ptr @step, i32 2)
  %right4 = icmp eq i32 %got4, 5
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @keep_conditional_store(ptr @fixed, i32 0)
  %right5 = icmp eq i32 %got5, 5
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @keep_conditional_store(ptr @step, i32 5)
  %right6 = icmp eq i32 %got6, 5
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_aliased(ptr @total, ptr @total)
  %right7 = icmp eq i32 %got7, 20
  %status7 = select i1 %right7, i32 %status6, i32 7
  ret i32 %status7
}
