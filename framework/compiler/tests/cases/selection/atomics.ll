; Aligned atomic operations are single instructions, at 16 bytes too where the processor has one.
@word = global i64 5
@pair = global i128 18446744073709551617, align 16

; run: i64 @fetch_add(ptr @word) == 5
; run: i64 @fetch_add(ptr @word) == 7
define i64 @fetch_add(ptr %place) {
  %old = atomicrmw add ptr %place, i64 2 seq_cst
  ret i64 %old
}

; run: i64 @set_bit(ptr @word) == 25
define i64 @set_bit(ptr %place) {
  %unused = atomicrmw or ptr %place, i64 16 seq_cst
  %new = load atomic i64, ptr %place acquire, align 8
  ret i64 %new
}

; run: i1 @exchange_pair(ptr @pair, i128 1, i128 7) == false
; run: i1 @exchange_pair(ptr @pair, i128 18446744073709551617, i128 36893488147419103235) == true
define i1 @exchange_pair(ptr %place, i128 %expected, i128 %new) "target-features"="+cx16" {
  %result = cmpxchg ptr %place, i128 %expected, i128 %new seq_cst seq_cst, align 16
  %replaced = extractvalue { i128, i1 } %result, 1
  ret i1 %replaced
}

; run: i128 @load_pair(ptr @pair) == 36893488147419103235
define i128 @load_pair(ptr %place) "target-cpu"="x86-64-v2" {
  %value = load atomic i128, ptr %place seq_cst, align 16
  ret i128 %value
}

; run: i128 @store_pair(ptr @pair, i128 -2) == -2
define i128 @store_pair(ptr %place, i128 %value) "target-features"="+cx16" {
  store atomic i128 %value, ptr %place release, align 16
  %stored = load i128, ptr %place
  ret i128 %stored
}

; run: i128 @move_pair_with_avx(ptr @pair, i128 -3) == -3
define i128 @move_pair_with_avx(ptr %place, i128 %value) "target-features"="+avx,+cx16" {
  store atomic i128 %value, ptr %place seq_cst, align 16
  %stored = load atomic i128, ptr %place seq_cst, align 16
  ret i128 %stored
}
