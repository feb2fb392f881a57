; A load joins its one user, and a load, an operation and a store become one instruction.
@cell = global i32 6
@byte = global i8 -2

; run: i32 @add_from_memory(i32 1, ptr @cell) == 7
define i32 @add_from_memory(i32 %a, ptr %place) {
  %loaded = load i32, ptr %place
  %sum = add i32 %loaded, %a
  ret i32 %sum
}

; run: i64 @extend_from_memory(ptr @byte) == -2
define i64 @extend_from_memory(ptr %place) {
  %loaded = load i8, ptr %place
  %wide = sext i8 %loaded to i64
  ret i64 %wide
}

; run: i32 @update_in_memory(ptr @cell, i32 3) == 3
define i32 @update_in_memory(ptr %place, i32 %a) {
  %old = load i32, ptr %place
  %new = add i32 %old, %a
  store i32 %new, ptr %place
  ret i32 %a
}

; run: i1 @compare_in_memory(ptr @cell) == true
define i1 @compare_in_memory(ptr %place) {
  %loaded = load i32, ptr %place
  %same = icmp eq i32 %loaded, 9
  ret i1 %same
}

; run: i1 @test_one_byte(ptr @cell) == true
define i1 @test_one_byte(ptr %place) {
  %loaded = load i32, ptr %place
  %masked = and i32 %loaded, 1024
  %is_clear = icmp eq i32 %masked, 0
  ret i1 %is_clear
}

; run: i32 @not_across_a_store(i32 1, ptr @cell, ptr @cell) == 10
define i32 @not_across_a_store(i32 %a, ptr %from, ptr %to) {
  %loaded = load i32, ptr %from
  store i32 0, ptr %to
  %sum = add i32 %a, %loaded
  ret i32 %sum
}
