; Repeated computations, tests that a branch has settled, and stores that nothing sees.
; opt: --passes gvn

@cell = global i32 0

define i32 @repeated(i32 %a, i32 %b) noinline {
  %x = add nsw i32 %a, %b
  %y = add i32 %b, %a
  %r = mul i32 %x, %y
  ret i32 %r
}

define i32 @settled(i32 %x) noinline {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inside, label %outside
inside:
  %negative = icmp slt i32 %x, 0
  %a = select i1 %negative, i32 1, i32 2
  ret i32 %a
outside:
  %five = icmp eq i32 %x, 5
  %b = select i1 %five, i32 3, i32 4
  ret i32 %b
}

define i32 @overwritten(ptr %p) noinline {
  store i16 1, ptr %p
  store i32 2, ptr %p
  %r = load i32, ptr %p
  store i32 %r, ptr %p
  ret i32 %r
}

define i32 @unread(i64 %i) noinline {
entry:
  %array = alloca [4 x i32]
  %p = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %p
  br label %exit
exit:
  ret i32 0
}

define i32 @keep_sibling(i32 %a, i1 %c) noinline {
entry:
  br i1 %c, label %left, label %right
left:
  %x = mul i32 %a, %a
  ret i32 %x
right:
  %y = mul i32 %a, %a
  ret i32 %y
}

define i32 @keep_read_between(ptr %p, ptr %q) noinline {
  store i32 7, ptr %p
  %r = load i32, ptr %q
  store i32 8, ptr %p
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @repeated(i32 2, i32 3)
  %right1 = icmp eq i32 %got1, 25
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @settled(i32 5)
  %right2 = icmp eq i32 %got2, 2
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @settled(i32 -5)
  %right3 = icmp eq i32 %got3, 4
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @overwritten(ptr @cell)
  %right4 = icmp eq i32 %got4, 2
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @unread(i64 3)
  %right5 = icmp eq i32 %got5, 0
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @keep_sibling(i32 3, i1 false)
  %right6 = icmp eq i32 %got6, 9
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_read_between(ptr @cell, ptr @cell)
  %right7 = icmp eq i32 %got7, 7
  %status7 = select i1 %right7, i32 %status6, i32 7
  ret i32 %status7
}
