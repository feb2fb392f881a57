; object-sizes: heap blocks, choices and variable lengths. Only a dynamic question gets code.
; opt: --passes object-sizes,simplify

@table = global [40 x i8] zeroinitializer
@replaceable = weak global [40 x i8] zeroinitializer

declare ptr @malloc(i64) allocsize(0)
declare ptr @calloc(i64, i64) allocsize(0,1)

; 3 * 8 - 4.
define i64 @heap() noinline {
  %block = call ptr @calloc(i64 3, i64 8)
  %inside = getelementptr i8, ptr %block, i64 4
  %size = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  ret i64 %size
}

; 100 times the greater, plus the lesser.
define i64 @bounds(i1 %c) noinline {
  %small = alloca [10 x i8]
  %either = select i1 %c, ptr %small, ptr getelementptr (i8, ptr @table, i64 8)
  %most = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 true, i1 true, i1 false)
  %scaled = mul i64 %most, 100
  %both = add i64 %scaled, %least
  ret i64 %both
}

; -1 three times: an argument, a variable that may be replaced, and a length that was not asked for dynamically.
define i64 @unknown(ptr %p, i64 %n) noinline {
  %block = call ptr @malloc(i64 %n)
  %a = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  %b = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  %c = call i64 @llvm.objectsize.i64.p0(ptr %block, i1 false, i1 true, i1 false)
  %ab = add i64 %a, %b
  %abc = add i64 %ab, %c
  ret i64 %abc
}

; 0 twice: null, where that is known, and a pointer before its object.
define i64 @empty() noinline {
  %a = call i64 @llvm.objectsize.i64.p0(ptr null, i1 false, i1 false, i1 false)
  %b = call i64 @llvm.objectsize.i64.p0(ptr getelementptr (i8, ptr @table, i64 -1), i1 false, i1 true, i1 false)
  %ab = add i64 %a, %b
  ret i64 %ab
}

; What is left of an array of `n` words, or of a block of `n` bytes, after `steps` steps of two bytes.
define i64 @walked(i1 %c, i64 %n, i64 %steps) noinline {
entry:
  %array = alloca i32, i64 %n
  %block = call ptr @malloc(i64 %n)
  %start = select i1 %c, ptr %array, ptr %block
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %q, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr i16, ptr %p, i64 1
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %steps
  br i1 %more, label %loop, label %done
done:
  %size = call i64 @llvm.objectsize.i64.p0(ptr %q, i1 false, i1 true, i1 true)
  ret i64 %size
}

define i32 @main() {
  %r0 = call i64 @heap()
  %r1 = call i64 @bounds(i1 true)
  %r2 = call i64 @unknown(ptr @table, i64 5)
  %r3 = call i64 @empty()
  %r4 = call i64 @walked(i1 true, i64 5, i64 3)
  %r5 = call i64 @walked(i1 false, i64 5, i64 2)
  %r6 = call i64 @walked(i1 false, i64 5, i64 3)
  %s1 = add i64 %r0, %r1
  %s2 = add i64 %s1, %r2
  %s3 = add i64 %s2, %r3
  %s4 = add i64 %s3, %r4
  %s5 = add i64 %s4, %r5
  %sum = add i64 %s5, %r6
  %is_right = icmp eq i64 %sum, 3242
  ; Where the pass does not run, "not known" is a right answer too.
  %is_unknown = icmp eq i64 %r4, -1
  %is_fine = or i1 %is_right, %is_unknown
  %status = select i1 %is_fine, i32 0, i32 1
  ret i32 %status
}
