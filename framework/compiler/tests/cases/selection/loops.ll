; Loops: constants stay outside, phis take no moves, and a short test is copied to the bottom.
@numbers = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]

; run: i64 @tested_at_the_top(ptr @numbers, i64 4) == 10
define i64 @tested_at_the_top(ptr %numbers, i64 %count) {
entry:
  br label %test
test:
  %index = phi i64 [0, %entry], [%next, %body]
  %sum = phi i64 [0, %entry], [%more, %body]
  %goes_on = icmp ult i64 %index, %count
  br i1 %goes_on, label %body, label %done
body:
  %place = getelementptr i64, ptr %numbers, i64 %index
  %number = load i64, ptr %place
  %more = add i64 %sum, %number
  %next = add i64 %index, 1
  br label %test
done:
  ret i64 %sum
}

; run: i64 @counted_down(i64 3) == 30000000000
define i64 @counted_down(i64 %count) {
entry:
  br label %loop
loop:
  %left = phi i64 [%count, %entry], [%fewer, %loop]
  %sum = phi i64 [0, %entry], [%more, %loop]
  %more = add i64 %sum, 10000000000
  %fewer = add i64 %left, -1
  %goes_on = icmp ne i64 %fewer, 0
  br i1 %goes_on, label %loop, label %done
done:
  ret i64 %more
}

; A factor that fits no instruction is made once, before the loop.
; run: i64 @wide_factor(i64 7, i64 3) == 4368202467567277802
define i64 @wide_factor(i64 %seed, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ %seed, %entry ], [ %product, %loop ]
  %mixed = xor i64 %hash, %index
  %product = mul i64 %mixed, 1099511628211
  %next = add i64 %index, 1
  %goes_on = icmp ult i64 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  ret i64 %product
}
