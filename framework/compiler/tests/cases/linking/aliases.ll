; Aliases name places inside variables and functions, through chains too. `\01name` is `name` to the linker.
@table = internal global [3 x i32] [i32 10, i32 20, i32 30]
@second = alias i32, getelementptr (i8, ptr @table, i64 4)
@third = weak alias i32, getelementptr (i8, ptr @second, i64 4)
@pointer = global ptr @third
@double = hidden alias i32 (i32), ptr @twice

define internal i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define i32 @"\01renamed"() noinline {
  ret i32 3
}

declare i32 @renamed()
declare i32 @"\01abs"(i32)

define i32 @main() {
  store volatile i32 21, ptr @second
  %field = getelementptr i8, ptr @table, i64 4
  %a = load volatile i32, ptr %field
  %b = call i32 @double(i32 %a)
  %address = load volatile ptr, ptr @pointer
  %c = load i32, ptr %address
  %d = call i32 @renamed()
  %e = call i32 @"\01abs"(i32 -100)
  %bc = add i32 %b, %c
  %de = add i32 %d, %e
  %sum = add i32 %bc, %de
  %wrong = sub i32 %sum, 175
  ret i32 %wrong
}
