; `@is_greater` orders pairs as `<=>` does, and should test the fields themselves. `@unwrapped` loses the path that its
; assumption rules out. In `@lowest`, the count is of a word that has been tested, so zero need not be provided for.
; opt: --passes simplify,gvn,simplify

define i1 @is_greater(i32 %a, i32 %b, ptr %c, i32 %d) noinline {
entry:
  %less = icmp slt i32 %a, %b
  %unequal = select i1 %less, i8 -1, i8 1
  %equal = icmp eq i32 %a, %b
  %first = select i1 %equal, i8 0, i8 %unequal
  %is_tie = icmp eq i8 %first, 0
  br i1 %is_tie, label %tie, label %done
tie:
  %loaded = load i32, ptr %c
  %second = call i8 @llvm.ucmp.i8.i32(i32 %loaded, i32 %d)
  br label %done
done:
  %order = phi i8 [ %first, %entry ], [ %second, %tie ]
  %greater = icmp sgt i8 %order, 0
  ret i1 %greater
}

define i64 @unwrapped(i64 %distance) noinline {
entry:
  %fits = icmp sge i64 %distance, 0
  br i1 %fits, label %ok, label %error
ok:
  br label %done
error:
  br label %done
done:
  %tag = phi i64 [ 0, %ok ], [ 1, %error ]
  %value = phi i64 [ %distance, %ok ], [ 0, %error ]
  %is_ok = icmp eq i64 %tag, 0
  call void @llvm.assume(i1 %is_ok)
  ret i64 %value
}

define i32 @lowest(i32 %mask) noinline {
entry:
  %is_empty = icmp eq i32 %mask, 0
  br i1 %is_empty, label %none, label %some
some:
  %index = call i32 @llvm.cttz.i32(i32 %mask, i1 false)
  ret i32 %index
none:
  %all = call i32 @llvm.ctlz.i32(i32 %mask, i1 false)
  ret i32 %all
}

@five = constant i32 5

define i32 @main() {
  %by_first = call i1 @is_greater(i32 1, i32 -1, ptr @five, i32 9)
  %by_second = call i1 @is_greater(i32 1, i32 1, ptr @five, i32 4)
  %unsigned = call i1 @is_greater(i32 1, i32 1, ptr @five, i32 -1)
  %both = and i1 %by_first, %by_second
  %are_wrong = icmp ule i1 %both, %unsigned
  %seven = call i64 @unwrapped(i64 7)
  %narrow = trunc i64 %seven to i32
  %three = call i32 @lowest(i32 24)
  %width = call i32 @lowest(i32 0)
  %ten = add i32 %narrow, %three
  %sum = add i32 %ten, %width
  %is_off = icmp ne i32 %sum, 42
  %wrong = or i1 %are_wrong, %is_off
  %status = zext i1 %wrong to i32
  ret i32 %status
}
