; Integer operations that have a short form.

; run: i32 @one_division(i32 47, i32 10) == 11
define i32 @one_division(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %sum = add i32 %quotient, %remainder
  ret i32 %sum
}

; run: i64 @rotate(i64 -9223372036854775807, i64 65) == 3
define i64 @rotate(i64 %a, i64 %by) {
  %rotated = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 %by)
  ret i64 %rotated
}

; run: i32 @masked_count(i32 3, i32 34) == 12
define i32 @masked_count(i32 %a, i32 %by) {
  %count = and i32 %by, 31
  %shifted = shl i32 %a, %count
  ret i32 %shifted
}

; run: i64 @no_extension(i32 -1, i32 -1) == 4294967294
define i64 @no_extension(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %wide = zext i32 %sum to i64
  ret i64 %wide
}

; run: i128 @carry(i128 18446744073709551615, i128 1) == 18446744073709551616
define i128 @carry(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  ret i128 %sum
}

; run: i128 @wide_product(i64 -1, i64 2) == 36893488147419103230
define i128 @wide_product(i64 %a, i64 %b) {
  %left = zext i64 %a to i128
  %right = zext i64 %b to i128
  %product = mul i128 %left, %right
  ret i128 %product
}

; run: i32 @checked_sum(i32 2147483647, i32 1) == 0
; run: i32 @checked_sum(i32 2, i32 1) == 3
define i32 @checked_sum(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflowed = extractvalue { i32, i1 } %pair, 1
  br i1 %overflowed, label %wrong, label %right
right:
  ret i32 %sum
wrong:
  ret i32 0
}

; run: i32 @highest_bit(i32 300) == 8
define i32 @highest_bit(i32 %a) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %a, i1 true)
  %position = xor i32 %zeros, 31
  ret i32 %position
}
