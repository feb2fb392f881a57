; Guaranteed tail calls run in constant stack space, even when they permute arguments on the stack or go through a pointer.
@next = global ptr @pong

define i64 @ping(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) noinline {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %out, label %again
again:
  %less = sub i64 %n, 1
  %callee = load volatile ptr, ptr @next
  %result = musttail call i64 %callee(i64 %less, i64 %g, i64 %b, i64 %c, i64 %d, i64 %e, i64 %a, i64 %f)
  ret i64 %result
out:
  %tens = mul i64 %f, 10
  %hundreds = mul i64 %a, 100
  %low = add i64 %tens, %g
  %digits = add i64 %hundreds, %low
  ret i64 %digits
}

define i64 @pong(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) noinline {
  %result = musttail call i64 @ping(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g)
  ret i64 %result
}

define i32 @main() {
  %digits = call i64 @ping(i64 3000001, i64 1, i64 0, i64 0, i64 0, i64 0, i64 2, i64 3)
  %wrong = icmp ne i64 %digits, 312
  %status = zext i1 %wrong to i32
  ret i32 %status
}
