; A loop with few trips becomes straight code, early exits included; a tail call of the function itself becomes a loop.
; opt: --passes unroll,tail-recursion,tail-calls

@table = global [3 x i32] [i32 4, i32 5, i32 6]

define i32 @search(i32 %wanted) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr @table, i32 %i
  %x = load i32, ptr %p
  %found = icmp eq i32 %x, %wanted
  br i1 %found, label %exit, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  %r = add i32 %i, %x
  ret i32 %r
}

define i32 @keep_long(i32 %x) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %product = phi i32 [ 1, %entry ], [ %more.product, %loop ]
  %more.product = mul i32 %product, %x
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 1001
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %more.product
}

define i32 @factorial(i32 %n) noinline {
entry:
  %done = icmp slt i32 %n, 2
  br i1 %done, label %exit, label %recurse
recurse:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul nsw i32 %n, %rest
  br label %exit
exit:
  %r = phi i32 [ 1, %entry ], [ %product, %recurse ]
  ret i32 %r
}

define i32 @forwards(i32 %n) noinline {
  %r = call i32 @factorial(i32 %n)
  ret i32 %r
}

define i32 @keep_frame(ptr %outer, i32 %n) noinline {
entry:
  %own = alloca i32
  store i32 %n, ptr %own
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %recurse
recurse:
  %less = sub i32 %n, 1
  %r = call i32 @keep_frame(ptr %own, i32 %less)
  ret i32 %r
exit:
  %seen = load i32, ptr %outer
  ret i32 %seen
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @search(i32 5)
  %right1 = icmp eq i32 %got1, 6
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @search(i32 9)
  %right2 = icmp eq i32 %got2, 8
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @keep_long(i32 -1)
  %right3 = icmp eq i32 %got3, -1
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @forwards(i32 5)
  %right4 = icmp eq i32 %got4, 120
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @keep_frame(ptr @table, i32 3)
  %right5 = icmp eq i32 %got5, 1
  %status5 = select i1 %right5, i32 %status4, i32 5
  ret i32 %status5
}
