; Comparisons feed `cmov`, `set` and jumps without a value in between.

; run: i64 @choose(i32 1, i32 2, i64 10, i64 20) == 10
; run: i64 @choose(i32 2, i32 2, i64 10, i64 20) == 20
define i64 @choose(i32 %a, i32 %b, i64 %less, i64 %other) {
  %is_less = icmp slt i32 %a, %b
  %chosen = select i1 %is_less, i64 %less, i64 %other
  ret i64 %chosen
}

; run: i32 @least(i32 -1, i32 4) == 4
define i32 @least(i32 %a, i32 %b) {
  %least = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  ret i32 %least
}

; run: i32 @truth(i64 3, i64 3) == 1
define i32 @truth(i64 %a, i64 %b) {
  %same = icmp eq i64 %a, %b
  %wide = zext i1 %same to i32
  ret i32 %wide
}

; run: i1 @bit_is_set(i64 8, i64 3) == true
; run: i1 @bit_is_set(i64 8, i64 2) == false
define i1 @bit_is_set(i64 %word, i64 %position) {
  %bit = shl i64 1, %position
  %masked = and i64 %word, %bit
  %is_set = icmp ne i64 %masked, 0
  ret i1 %is_set
}

; run: i32 @both(i32 1, i32 4) == 1
; run: i32 @both(i32 1, i32 3) == 2
define i32 @both(i32 %a, i32 %b) {
  %positive = icmp sgt i32 %a, 0
  %masked = and i32 %b, 4
  %has_flag = icmp ne i32 %masked, 0
  %both = and i1 %positive, %has_flag
  br i1 %both, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; run: i32 @one_comparison(i32 1, i32 2) == -1
; run: i32 @one_comparison(i32 2, i32 2) == 5
; run: i32 @one_comparison(i32 3, i32 2) == 1
define i32 @one_comparison(i32 %a, i32 %b) {
  %is_less = icmp slt i32 %a, %b
  br i1 %is_less, label %less, label %rest
rest:
  %is_greater = icmp sgt i32 %a, %b
  br i1 %is_greater, label %greater, label %same
less:
  ret i32 -1
greater:
  ret i32 1
same:
  ret i32 5
}
