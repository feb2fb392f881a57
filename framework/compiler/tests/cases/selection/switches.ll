; Tables, bit tests, ranges and trees.

; run: i32 @table(i32 3) == 40
; run: i32 @table(i32 4) == -1
define i32 @table(i32 %x) {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 5, label %a ]
a:
  ret i32 10
b:
  ret i32 20
c:
  ret i32 30
d:
  ret i32 40
other:
  ret i32 -1
}

; run: i32 @no_table(i32 3) == 40
; run: i32 @no_table(i32 4) == -1
define i32 @no_table(i32 %x) "no-jump-tables"="true" {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 5, label %a ]
a:
  ret i32 10
b:
  ret i32 20
c:
  ret i32 30
d:
  ret i32 40
other:
  ret i32 -1
}

; run: i1 @bit_test(i8 13) == true
; run: i1 @bit_test(i8 12) == false
define i1 @bit_test(i8 %letter) {
  switch i8 %letter, label %no [ i8 9, label %yes  i8 10, label %yes  i8 13, label %yes  i8 32, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}

; run: i1 @range(i64 102) == true
; run: i1 @range(i64 99) == false
define i1 @range(i64 %x) {
  switch i64 %x, label %no [ i64 100, label %yes  i64 101, label %yes  i64 102, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}
