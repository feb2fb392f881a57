; Pointer arithmetic folds into the access, or becomes one `lea`.
@table = dso_local global [8 x i32] [i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17]
@preemptible = global i32 5
@counter = dso_local thread_local(localexec) global i32 9

; run: i32 @scaled_index(ptr @table, i64 2) == 13
define i32 @scaled_index(ptr %base, i64 %index) {
  %next = add i64 %index, 1
  %place = getelementptr i32, ptr %base, i64 %next
  %value = load i32, ptr %place
  ret i32 %value
}

; run: i32 @field_of_element(ptr @table, i64 1) == 15
define i32 @field_of_element(ptr %base, i64 %index) {
  %place = getelementptr { i32, i32, i32 }, ptr %base, i64 %index, i32 2
  %value = load i32, ptr %place
  ret i32 %value
}

; run: i32 @near_symbol() == 13
define i32 @near_symbol() {
  %value = load i32, ptr getelementptr (i8, ptr @table, i64 12)
  ret i32 %value
}

; run: i32 @through_got() == 5
define i32 @through_got() {
  %value = load i32, ptr @preemptible
  ret i32 %value
}

; run: i32 @thread_local() == 9
define i32 @thread_local() {
  %place = call ptr @llvm.threadlocal.address(ptr @counter)
  %value = load i32, ptr %place
  ret i32 %value
}

; run: i64 @sum_as_lea(i64 100, i64 3) == 131
define i64 @sum_as_lea(i64 %a, i64 %b) {
  %scaled = shl i64 %b, 3
  %sum = add i64 %a, %scaled
  %more = add i64 %sum, 7
  ret i64 %more
}

; run: i32 @product_as_lea(i32 2) == 90
define i32 @product_as_lea(i32 %a) {
  %product = mul i32 %a, 45
  ret i32 %product
}

; run: i32 @address_as_integer(ptr @table, i64 2) == 15
define i32 @address_as_integer(ptr %base, i64 %index) {
  %start = ptrtoint ptr %base to i64
  %offset = shl i64 %index, 2
  %element = add i64 %offset, %start
  %later = add i64 %element, 16
  %place = inttoptr i64 %later to ptr
  %before = getelementptr i8, ptr %place, i64 -4
  %value = load i32, ptr %before
  ret i32 %value
}
