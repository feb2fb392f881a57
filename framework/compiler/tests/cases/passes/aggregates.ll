; opt: --passes sroa,gvn,simplify
target triple = "x86_64-unknown-linux-gnu"

@pair = global [4 x i64] [i64 3, i64 4, i64 0, i64 0]
@other = global [4 x i64] zeroinitializer

; As `std::min` does, it chooses between references. The slots go.
define i32 @lesser(i32 %a, i32 %b) {
  %left = alloca i32
  %right = alloca i32
  store i32 %a, ptr %left
  store i32 %b, ptr %right
  %is_less = icmp slt i32 %b, %a
  %chosen = select i1 %is_less, ptr %right, ptr %left
  %least = load i32, ptr %chosen
  ret i32 %least
}

; The load finds the store through the copy.
define i64 @through_copy(ptr noalias %to, ptr noalias %from) {
  store i64 6, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  %word = load i64, ptr %to
  ret i64 %word
}

define void @grow(ptr %vector) noinline {
  store i64 10, ptr %vector
  ret void
}

; The second load moves to the path that may have changed it.
define i64 @reload(ptr %vector, i64 %wanted) {
entry:
  %capacity = load i64, ptr %vector
  %is_full = icmp ult i64 %capacity, %wanted
  br i1 %is_full, label %slow, label %join
slow:
  call void @grow(ptr %vector)
  br label %join
join:
  %now = load i64, ptr %vector
  ret i64 %now
}

; The checked index keeps the store from the field after the array, but not from the one that the array includes.
define i64 @fields(ptr %record, i64 %index) {
entry:
  %last = getelementptr inbounds i8, ptr %record, i64 16
  %after = getelementptr inbounds i8, ptr %record, i64 24
  store i64 1, ptr %last
  store i64 2, ptr %after
  %is_inside = icmp ult i64 %index, 3
  br i1 %is_inside, label %set, label %leave
set:
  %element = getelementptr inbounds i64, ptr %record, i64 %index
  store i64 10, ptr %element
  %changed = load i64, ptr %last
  %kept = load i64, ptr %after
  %sum = add i64 %changed, %kept
  ret i64 %sum
leave:
  ret i64 0
}

; One comparison is left, and no branch.
define i1 @is_above(i32 %start, i32 %end, i32 %point) {
entry:
  %has_begun = icmp ule i32 %start, %point
  br i1 %has_begun, label %second, label %outside
second:
  %has_not_ended = icmp ule i32 %point, %end
  br i1 %has_not_ended, label %join, label %outside
outside:
  %is_later = icmp ugt i32 %start, %point
  %side = select i1 %is_later, i8 1, i8 -1
  br label %join
join:
  %order = phi i8 [ 0, %second ], [ %side, %outside ]
  %is_greater = icmp eq i8 %order, 1
  ret i1 %is_greater
}

; The switch becomes branches on the operands.
define i64 @by_order(ptr %place, i64 %a, i64 %b) {
entry:
  %order = call i8 @llvm.scmp.i8.i64(i64 %a, i64 %b)
  switch i8 %order, label %greater [ i8 -1, label %less  i8 0, label %join ]
less:
  %loaded = load i64, ptr %place
  br label %join
greater:
  call void @grow(ptr %place)
  br label %join
join:
  %result = phi i64 [ %loaded, %less ], [ %a, %entry ], [ %b, %greater ]
  ret i64 %result
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @main() {
  %r0 = call i32 @lesser(i32 4, i32 -2)
  %ok0 = icmp eq i32 %r0, -2
  %all0 = and i1 true, %ok0
  %r1 = call i64 @through_copy(ptr @other, ptr @pair)
  %ok1 = icmp eq i64 %r1, 6
  %all1 = and i1 %all0, %ok1
  %r2 = call i64 @reload(ptr @pair, i64 2)
  %ok2 = icmp eq i64 %r2, 6
  %all2 = and i1 %all1, %ok2
  %r3 = call i64 @reload(ptr @pair, i64 8)
  %ok3 = icmp eq i64 %r3, 10
  %all3 = and i1 %all2, %ok3
  %r4 = call i1 @is_above(i32 5, i32 9, i32 4)
  %ok4 = icmp eq i1 %r4, true
  %all4 = and i1 %all3, %ok4
  %r5 = call i1 @is_above(i32 5, i32 9, i32 12)
  %ok5 = icmp eq i1 %r5, false
  %all5 = and i1 %all4, %ok5
  %r6 = call i64 @by_order(ptr @other, i64 -1, i64 2)
  %ok6 = icmp eq i64 %r6, 6
  %all6 = and i1 %all5, %ok6
  %r7 = call i64 @by_order(ptr @other, i64 2, i64 2)
  %ok7 = icmp eq i64 %r7, 2
  %all7 = and i1 %all6, %ok7
  %r8 = call i64 @by_order(ptr @other, i64 3, i64 1)
  %ok8 = icmp eq i64 %r8, 1
  %all8 = and i1 %all7, %ok8
  %r9 = call i64 @fields(ptr @other, i64 2)
  %ok9 = icmp eq i64 %r9, 12
  %all9 = and i1 %all8, %ok9
  %status = select i1 %all9, i32 0, i32 1
  ret i32 %status
}
