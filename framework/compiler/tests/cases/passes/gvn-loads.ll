; A load takes its value from earlier accesses, across branches, phis, loops and calls that cannot change it.
; opt: --passes infer-attributes,gvn

@a = global [4 x i32] zeroinitializer
@b = global [4 x i32] zeroinitializer
@leak = global ptr null

define i32 @merged(ptr %p, i1 %c) noinline {
entry:
  store i32 1, ptr %p
  br i1 %c, label %again, label %join
again:
  store i64 8589934594, ptr %p
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @through_phi(ptr %p, ptr %q, i1 %c) noinline {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 3, ptr %p
  br label %join
right:
  store i32 4, ptr %q
  br label %join
join:
  %either = phi ptr [ %p, %left ], [ %q, %right ]
  %r = load i32, ptr %either
  ret i32 %r
}

define i32 @over_loop(i64 %n) noinline {
entry:
  store i32 5, ptr @a
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr i32, ptr @b, i64 %i
  store i32 0, ptr %cell
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = load i32, ptr @a
  ret i32 %r
}

define i32 @by_type(ptr %p, ptr %q) noinline {
  store i32 6, ptr %p, !tbaa !3
  store float 1.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}

define i32 @reader(ptr %p) noinline {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @over_reader(ptr %p) noinline {
  store i32 7, ptr %p
  %seen = call i32 @reader(ptr %p)
  store i32 %seen, ptr @leak
  store i32 8, ptr %p
  %again = call i32 @reader(ptr %p)
  %r = load i32, ptr %p
  %sum = add i32 %seen, %r
  ret i32 %sum
}

define i32 @keep_aliased(ptr %p, ptr %q) noinline {
  store i32 1, ptr %p
  store i32 9, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @keep_in_loop(ptr %p, ptr %q) noinline {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %r = load i32, ptr %p
  %next = add i32 %r, 5
  store i32 %next, ptr %q
  %more = icmp ult i32 %r, 10
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %r
}

define void @write_leaked() noinline {
  %p = load ptr, ptr @leak
  store i32 11, ptr %p
  ret void
}

define i32 @keep_escaped() noinline {
  %slot = alloca i32
  store ptr %slot, ptr @leak
  store i32 1, ptr %slot
  call void @write_leaked()
  %r = load i32, ptr %slot
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @merged(ptr @a, i1 true)
  %right1 = icmp eq i32 %got1, 2
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @merged(ptr @a, i1 false)
  %right2 = icmp eq i32 %got2, 1
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @through_phi(ptr @a, ptr @b, i1 false)
  %right3 = icmp eq i32 %got3, 4
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @over_loop(i64 4)
  %right4 = icmp eq i32 %got4, 5
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @by_type(ptr @a, ptr @b)
  %right5 = icmp eq i32 %got5, 6
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @over_reader(ptr @a)
  %right6 = icmp eq i32 %got6, 15
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @keep_aliased(ptr @a, ptr @a)
  %right7 = icmp eq i32 %got7, 9
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @keep_in_loop(ptr @a, ptr @a)
  %right8 = icmp eq i32 %got8, 10
  %status8 = select i1 %right8, i32 %status7, i32 8
  %got9 = call i32 @keep_escaped()
  %right9 = icmp eq i32 %got9, 11
  %status9 = select i1 %right9, i32 %status8, i32 9
  ret i32 %status9
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
