; opt: --passes sroa,gvn,simplify
; opt: --passes licm,simplify
target triple = "x86_64-unknown-linux-gnu"

@flag = global i8 7
@cell = global i64 5
@pointer = global ptr @cell

; The tests of a load, an argument and an assumed value all go.
define i1 @ranges(ptr %tag, i64 range(i64 1, 100) %length, i64 %index) {
  %kind = load i8, ptr %tag, !range !{i8 5, i8 8}, !noundef !{}
  %is_known = icmp ne i8 %kind, 8
  %is_short = icmp ult i64 %length, 128
  %is_inside = icmp ult i64 %index, %length
  call void @llvm.assume(i1 %is_inside)
  %is_within = icmp ule i64 %index, %length
  %both = and i1 %is_known, %is_short
  %all = and i1 %both, %is_within
  ret i1 %all
}

; The promise outlives its load, and the test for `None` goes.
define i64 @next(ptr %start, i1 %is_done) {
entry:
  %slot = alloca ptr
  store ptr %start, ptr %slot
  %current = load ptr, ptr %slot, !nonnull !{}, !noundef !{}
  %option = select i1 %is_done, ptr null, ptr %current
  %is_none = icmp eq ptr %option, null
  br i1 %is_none, label %none, label %some
some:
  %item = load i64, ptr %option
  ret i64 %item
none:
  ret i64 -1
}

; A hoisted load loses its range, which held only under the guard.
define i8 @guarded(i1 %is_bool, i8 %trips) {
entry:
  br label %loop
loop:
  %count = phi i8 [ 0, %entry ], [ %more, %latch ]
  br i1 %is_bool, label %read, label %latch
read:
  %bool = load i8, ptr @flag, !range !{i8 0, i8 2}, !noundef !{}
  br label %latch
latch:
  %step = phi i8 [ %bool, %read ], [ 1, %loop ]
  %more = add i8 %count, %step
  %again = icmp ult i8 %more, %trips
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

define void @scribble(ptr captures(none) %place) noinline {
  store i64 9, ptr %place
  ret void
}

; Only the slot that is lent for writing is loaded again; and the last one, once it has escaped.
define i64 @calls(ptr noalias readonly %frozen) {
entry:
  %lent = alloca i64
  %later = alloca i64
  store i64 1, ptr %lent
  store i64 2, ptr %later
  %before = load i64, ptr %frozen
  call void @scribble(ptr %lent)
  %after = load i64, ptr %frozen
  %changed = load i64, ptr %lent
  %kept = load i64, ptr %later
  br label %escape
escape:
  store volatile ptr %later, ptr @pointer
  %again = load volatile ptr, ptr @pointer
  store i64 3, ptr %again
  %last = load i64, ptr %later
  %zero = sub i64 %after, %before
  %some = add i64 %zero, %changed
  %most = add i64 %some, %kept
  %sum = add i64 %most, %last
  ret i64 %sum
}

declare void @llvm.assume(i1)

define i32 @main() {
  %r0 = call i1 @ranges(ptr @flag, i64 9, i64 3)
  %ok0 = icmp eq i1 %r0, true
  %all0 = and i1 true, %ok0
  %r1 = call i64 @next(ptr @cell, i1 false)
  %ok1 = icmp eq i64 %r1, 5
  %all1 = and i1 %all0, %ok1
  %r2 = call i64 @next(ptr @cell, i1 true)
  %ok2 = icmp eq i64 %r2, -1
  %all2 = and i1 %all1, %ok2
  %r3 = call i8 @guarded(i1 false, i8 4)
  %ok3 = icmp eq i8 %r3, 4
  %all3 = and i1 %all2, %ok3
  %r4 = call i64 @calls(ptr @cell)
  %ok4 = icmp eq i64 %r4, 14
  %all4 = and i1 %all3, %ok4
  %status = select i1 %all4, i32 0, i32 1
  ret i32 %status
}
