; Arguments, results and tail calls.
declare void @llvm.ubsantrap(i8)

define i64 @helper_sum(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) {
  %sum = add i64 %a, %g
  ret i64 %sum
}

define i64 @helper_difference(i64 %a, i64 %b) {
  %difference = sub i64 %a, %b
  ret i64 %difference
}

; run: i64 @on_stack(i64 1) == 8
define i64 @on_stack(i64 %a) {
  %sum = call i64 @helper_sum(i64 %a, i64 poison, i64 poison, i64 poison, i64 poison, i64 poison, i64 7)
  ret i64 %sum
}

; run: i64 @tail_call(i64 1, i64 5) == 4
define i64 @tail_call(i64 %a, i64 %b) {
  %difference = call i64 @helper_difference(i64 %b, i64 %a)
  ret i64 %difference
}

; run: i64 @no_tail_call(i64 5, i64 1) == 4
define i64 @no_tail_call(i64 %a, i64 %b) "disable-tail-calls"="true" {
  %difference = tail call i64 @helper_difference(i64 %a, i64 %b)
  ret i64 %difference
}

; The third `double` of a result is on the x87 stack.
define <3 x double> @three_doubles(<3 x double> %vector) {
  %reversed = shufflevector <3 x double> %vector, <3 x double> poison, <3 x i32> <i32 2, i32 1, i32 0>
  ret <3 x double> %reversed
}

; run: double @third_double() == 1.0
define double @third_double() {
  %vector = call <3 x double> @three_doubles(<3 x double> <double 1.0, double 2.0, double 3.0>)
  %third = extractelement <3 x double> %vector, i32 2
  ret double %third
}

; run: i16 @three_words(<3 x i16> <i16 1, i16 2, i16 3>) == 3
define i16 @three_words(<3 x i16> %vector) {
  %third = extractelement <3 x i16> %vector, i32 2
  ret i16 %third
}

; run: i32 @traps(i32 0) == 0
define i32 @traps(i32 %kind) {
  switch i32 %kind, label %none [ i32 1, label %coded  i32 9, label %handled ]
coded:
  call void @llvm.ubsantrap(i8 21)
  unreachable
handled:
  call void @llvm.ubsantrap(i8 21) "trap-func-name"="exit"
  unreachable
none:
  ret i32 0
}
