; Each function has an attribute that forbids what would otherwise be done to it, and so comes out much as it is.
; opt: -O2

@text = private constant [3 x i8] c"ab\00"
@seen = global i32 0

declare i64 @strlen(ptr)
declare i32 @abs(i32)

; Only `abs` folds.
define i64 @one_builtin() noinline "no-builtin-strlen" {
  %length = call i64 @strlen(ptr @text)
  %one = call i32 @abs(i32 -1)
  %wide = zext i32 %one to i64
  %sum = add i64 %length, %wide
  ret i64 %sum
}

define i32 @no_builtins() noinline "no-builtins" {
  %one = call i32 @abs(i32 -1)
  ret i32 %one
}

define void @mark() noinline nomerge {
  store volatile i32 1, ptr @seen
  ret void
}

define void @unmerged(i1 %c) noinline {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @mark()
  store volatile i32 2, ptr @seen
  ret void
no:
  call void @mark()
  store volatile i32 3, ptr @seen
  ret void
}

define i32 @no_table(i32 %x) noinline "no-jump-tables"="true" {
entry:
  switch i32 %x, label %done [ i32 0, label %a  i32 1, label %b  i32 2, label %c ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ 1000003, %a ], [ 17, %b ], [ 90001, %c ]
  ret i32 %r
}

; The product of normal numbers folds, and the denormal one does not.
define float @flushed() noinline "denormal-fp-math"="preserve-sign,preserve-sign" {
  %quarter = fmul float 0.5, 0.5
  %tiny = fmul float 0x3810000000000000, %quarter
  ret float %tiny
}

define void @no_jump() noinline "disable-tail-calls"="true" {
  call void @mark()
  ret void
}

define i1 @null_is_valid() noinline null_pointer_is_valid {
  %is_null = icmp eq ptr @seen, null
  ret i1 %is_null
}

define i32 @main() {
  call void @unmerged(i1 true)
  call void @no_jump()
  %three = call i64 @one_builtin()
  %one = call i32 @no_builtins()
  %seventeen = call i32 @no_table(i32 %one)
  %narrow = trunc i64 %three to i32
  %sum = add i32 %narrow, %seventeen
  %status = sub i32 %sum, 20
  ret i32 %status
}
