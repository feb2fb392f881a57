; `tail call tailcc` is a guaranteed jump, also with arguments on the stack.
target triple = "x86_64-pc-linux-gnu"
@next = global ptr @step
define tailcc i64 @step(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %n) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %out, label %again
again:
  %m = sub i64 %n, 1
  %p = load ptr, ptr @next
  %r = tail call tailcc i64 %p(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %m)
  ret i64 %r
out:
  ret i64 0
}
define i32 @main() {
  %r = call tailcc i64 @step(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 10000000)
  %s = trunc i64 %r to i32
  ret i32 %s
}
