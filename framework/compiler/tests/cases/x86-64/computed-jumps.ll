; Two computed jumps that share their targets must each give the targets' phis their own values.
@targets = global [2 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %multiply)]

define i64 @run(i1 %is_left, i64 %which, i64 %x) noinline {
  %entry = getelementptr ptr, ptr @targets, i64 %which
  %target = load ptr, ptr %entry
  br i1 %is_left, label %left, label %right
left:
  indirectbr ptr %target, [label %add, label %multiply]
right:
  %doubled = shl i64 %x, 1
  indirectbr ptr %target, [label %multiply, label %add]
add:
  %addend = phi i64 [3, %left], [%doubled, %right]
  %sum = add i64 %x, %addend
  ret i64 %sum
multiply:
  %factor = phi i64 [%x, %left], [7, %right]
  %product = mul i64 %x, %factor
  ret i64 %product
}

define i32 @main() {
  %a = call i64 @run(i1 true, i64 0, i64 5)
  %b = call i64 @run(i1 true, i64 1, i64 %a)
  %c = call i64 @run(i1 false, i64 0, i64 %b)
  %d = call i64 @run(i1 false, i64 1, i64 %c)
  %wrong = icmp ne i64 %d, 1344
  %status = zext i1 %wrong to i32
  ret i32 %status
}
