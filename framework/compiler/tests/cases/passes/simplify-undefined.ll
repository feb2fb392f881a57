; `undef` and `poison` become whatever is convenient, but only where they are what is chosen.
; opt: --passes simplify

@cell = global i32 0

define i32 @chosen_arm(i32 %x) noinline {
entry:
  %first = select i1 true, i32 %x, i32 undef
  %second = select i1 false, i32 undef, i32 %first
  ret i32 %second
}

define i32 @poison_arm(i1 %c, i32 %x) noinline {
entry:
  %r = select i1 %c, i32 %x, i32 poison
  ret i32 %r
}

define i32 @fresh_bit_field(i32 %x) noinline {
  %others = and i32 undef, -16
  %field = and i32 %x, 15
  %word = or i32 %others, %field
  %r = shl i32 %word, 28
  ret i32 %r
}

define i32 @unset_on_one_path(i1 %c) noinline {
entry:
  br i1 %c, label %set, label %join
set:
  store volatile i32 1, ptr @cell
  br label %join
join:
  %r = phi i32 [ undef, %entry ], [ 7, %set ]
  ret i32 %r
}

define i32 @keep_maybe_poison(i1 %c, i32 %x) noinline {
  %next = add nsw i32 %x, 2
  %r = select i1 %c, i32 %next, i32 undef
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @chosen_arm(i32 5)
  %right1 = icmp eq i32 %got1, 5
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @poison_arm(i1 true, i32 6)
  %right2 = icmp eq i32 %got2, 6
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @fresh_bit_field(i32 19)
  %right3 = icmp eq i32 %got3, 805306368
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @unset_on_one_path(i1 true)
  %right4 = icmp eq i32 %got4, 7
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @keep_maybe_poison(i1 true, i32 1)
  %right5 = icmp eq i32 %got5, 3
  %status5 = select i1 %right5, i32 %status4, i32 5
  ret i32 %status5
}
