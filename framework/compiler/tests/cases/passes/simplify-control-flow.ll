; Jump threading that needs new phis, arms that share code, dead cycles, stranded loops and expectations.
; opt: --passes simplify

@cell = global i32 4
@numbers = global [3 x i32] [i32 1, i32 20, i32 300]

define i32 @status(i32 %x) noinline {
entry:
  %bad = icmp slt i32 %x, 0
  br i1 %bad, label %fail, label %work
fail:
  store volatile i32 1, ptr @cell
  br label %join
work:
  store volatile i32 %x, ptr @cell
  store volatile i32 2, ptr @cell
  br label %join
join:
  %code = phi i32 [ 7, %fail ], [ 0, %work ]
  %result = phi i32 [ -1, %fail ], [ 3, %work ]
  %scaled = mul i32 %result, %x
  %fine = icmp eq i32 %code, 0
  br i1 %fine, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %join ], [ %next, %loop ]
  %next = add i32 %i, %result
  %more = icmp ult i32 %next, %scaled
  br i1 %more, label %loop, label %exit
exit:
  %r = add i32 %scaled, %code
  ret i32 %r
}

define i32 @same_test(i32 %x) noinline {
entry:
  %large = icmp sgt i32 %x, 10
  br i1 %large, label %first, label %join
first:
  store volatile i32 1, ptr @cell
  br label %join
join:
  %small = icmp slt i32 %x, 11
  br i1 %small, label %second, label %exit
second:
  store volatile i32 2, ptr @cell
  br label %exit
exit:
  %r = load i32, ptr @cell
  ret i32 %r
}

define i32 @twin_stores(i1 %c, ptr %p) noinline {
entry:
  br i1 %c, label %yes, label %no
yes:
  %a = load i32, ptr %p
  %up = shl i32 %a, 3
  store i32 %up, ptr %p
  br label %join
no:
  %b = load i32, ptr %p
  %down = add i32 %b, -7
  store i32 %down, ptr %p
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @dead_cycle(i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %sum = add i32 %a, %b
  %next = add i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; Dissolving the phi of a loop that nothing enters would make %next its own operand.
define i32 @stranded(i32 %x) noinline {
entry:
  %never = icmp ult i32 %x, 0
  br i1 %never, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %x
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [ %x, %entry ], [ %next, %loop ]
  ret i32 %r
}

define i32 @expected(i32 %x) noinline {
entry:
  %zero = icmp eq i32 %x, 0
  %wide = zext i1 %zero to i64
  %hinted = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %rare = icmp ne i64 %hinted, 0
  br i1 %rare, label %special, label %exit
special:
  br label %exit
exit:
  %r = phi i32 [ 9, %special ], [ %x, %entry ]
  ret i32 %r
}

define i32 @unsigned_counter(ptr %p, i32 %n) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %total, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %index = zext i32 %i to i64
  %address = getelementptr i32, ptr %p, i64 %index
  %number = load i32, ptr %address
  %total = add i32 %sum, %number
  %next = add i32 %i, 1
  br label %head
exit:
  ret i32 %sum
}

define i32 @keep_convergent(i1 %a, i1 %b) noinline convergent {
entry:
  br i1 %a, label %second, label %join
second:
  store volatile i32 1, ptr @cell
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %b, %second ]
  br i1 %both, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @status(i32 -5)
  %right1 = icmp eq i32 %got1, 12
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @status(i32 6)
  %right2 = icmp eq i32 %got2, 18
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @same_test(i32 10)
  %right3 = icmp eq i32 %got3, 2
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @same_test(i32 11)
  %right4 = icmp eq i32 %got4, 1
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @twin_stores(i1 true, ptr @cell)
  %right5 = icmp eq i32 %got5, 8
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @twin_stores(i1 false, ptr @cell)
  %right6 = icmp eq i32 %got6, 1
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @dead_cycle(i32 10)
  %right7 = icmp eq i32 %got7, 12
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @stranded(i32 8)
  %right8 = icmp eq i32 %got8, 8
  %status8 = select i1 %right8, i32 %status7, i32 8
  %got9 = call i32 @expected(i32 0)
  %right9 = icmp eq i32 %got9, 9
  %status9 = select i1 %right9, i32 %status8, i32 9
  %got10 = call i32 @expected(i32 5)
  %right10 = icmp eq i32 %got10, 5
  %status10 = select i1 %right10, i32 %status9, i32 10
  %got11 = call i32 @unsigned_counter(ptr @numbers, i32 3)
  %right11 = icmp eq i32 %got11, 321
  %status11 = select i1 %right11, i32 %status10, i32 11
  %got12 = call i32 @keep_convergent(i1 true, i1 true)
  %right12 = icmp eq i32 %got12, 1
  %status12 = select i1 %right12, i32 %status11, i32 12
  %got13 = call i32 @keep_convergent(i1 false, i1 true)
  %right13 = icmp eq i32 %got13, 2
  %status13 = select i1 %right13, i32 %status12, i32 13
  ret i32 %status13
}
