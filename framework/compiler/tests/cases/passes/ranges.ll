; opt: --passes ranges,simplify
target triple = "x86_64-unknown-linux-gnu"

; The index is below the shorter length, and so below each.
define i64 @zipped(i64 %length, i64 %other) {
entry:
  %shorter = call i64 @llvm.umin.i64(i64 %length, i64 %other)
  br label %header
header:
  %index = phi i64 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ult i64 %index, %shorter
  br i1 %goes_on, label %check, label %done
check:
  %next = add i64 %index, 1
  %is_inside = icmp ult i64 %index, %other
  br i1 %is_inside, label %body, label %fail
body:
  br label %header
done:
  ret i64 %index
fail:
  call void @abort()
  unreachable
}

; A counter that starts at zero never passes the length that it stops at.
define i64 @until_equal(i64 %length, i64 %other) {
entry:
  %shorter = call i64 @llvm.umin.i64(i64 %length, i64 %other)
  br label %header
header:
  %index = phi i64 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ne i64 %index, %length
  br i1 %goes_on, label %check, label %done
check:
  %next = add i64 %index, 1
  %is_inside = icmp ult i64 %index, %length
  br i1 %is_inside, label %body, label %fail
body:
  br label %header
done:
  ret i64 %index
fail:
  call void @abort()
  unreachable
}

; Nor does one that counts down from the length.
define i64 @backwards(i64 %length, i64 %other) {
entry:
  %shorter = call i64 @llvm.umin.i64(i64 %length, i64 %other)
  br label %header
header:
  %index = phi i64 [ %length, %entry ], [ %next, %body ]
  %goes_on = icmp ne i64 %index, 0
  br i1 %goes_on, label %check, label %done
check:
  %next = add i64 %index, -1
  %is_inside = icmp ult i64 %next, %length
  br i1 %is_inside, label %body, label %fail
body:
  br label %header
done:
  ret i64 %index
fail:
  call void @abort()
  unreachable
}

; This check stays, as the counter may step over the length.
define i64 @may_skip(i64 %length, i64 %other) {
entry:
  %shorter = call i64 @llvm.umin.i64(i64 %length, i64 %other)
  br label %header
header:
  %index = phi i64 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ne i64 %index, %length
  br i1 %goes_on, label %check, label %done
check:
  %next = add i64 %index, 2
  %is_inside = icmp ult i64 %index, %length
  br i1 %is_inside, label %body, label %fail
body:
  br label %header
done:
  ret i64 %index
fail:
  call void @abort()
  unreachable
}

; The guard settles both the subtraction's overflow and the check of `start + index`.
define i64 @subslice(i64 %length, i64 %start, i64 %index) {
entry:
  %has_start = icmp ule i64 %start, %length
  br i1 %has_start, label %cut, label %fail
cut:
  %pair = call { i64, i1 } @llvm.usub.with.overflow.i64(i64 %length, i64 %start)
  %overflows = extractvalue { i64, i1 } %pair, 1
  br i1 %overflows, label %fail, label %rest
rest:
  %left = sub i64 %length, %start
  %has_index = icmp ult i64 %index, %left
  br i1 %has_index, label %whole, label %fail
whole:
  %position = add i64 %start, %index
  %is_inside = icmp ult i64 %position, %length
  br i1 %is_inside, label %done, label %fail
done:
  ret i64 %position
fail:
  call void @abort()
  unreachable
}

declare void @abort() noreturn

define i32 @main() {
  %r0 = call i64 @zipped(i64 9, i64 4)
  %ok0 = icmp eq i64 %r0, 4
  %all0 = and i1 true, %ok0
  %r1 = call i64 @until_equal(i64 9, i64 0)
  %ok1 = icmp eq i64 %r1, 9
  %all1 = and i1 %all0, %ok1
  %r2 = call i64 @backwards(i64 9, i64 0)
  %ok2 = icmp eq i64 %r2, 0
  %all2 = and i1 %all1, %ok2
  %r3 = call i64 @may_skip(i64 8, i64 0)
  %ok3 = icmp eq i64 %r3, 8
  %all3 = and i1 %all2, %ok3
  %r4 = call i64 @subslice(i64 9, i64 4, i64 3)
  %ok4 = icmp eq i64 %r4, 7
  %all4 = and i1 %all3, %ok4
  %status = select i1 %all4, i32 0, i32 1
  ret i32 %status
}
