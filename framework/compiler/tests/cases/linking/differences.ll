; Data may hold the address of a block, the distance between two blocks, and the distance from itself to a string.
@apple = private unnamed_addr constant [6 x i8] c"apple\00", align 1
@plum = private unnamed_addr constant [5 x i8] c"plum\00", align 1
@names = internal constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @apple to i64), i64 ptrtoint (ptr @names to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @plum to i64), i64 ptrtoint (ptr @names to i64)) to i32)]
@base = internal global ptr blockaddress(@main, %wrong)
@distance = internal global i32 trunc (i64 sub (
  i64 ptrtoint (ptr blockaddress(@main, %right) to i64), i64 ptrtoint (ptr blockaddress(@main, %wrong) to i64)) to i32)

declare i32 @strcmp(ptr, ptr)

define i32 @main() {
entry:
  %base = load volatile ptr, ptr @base
  %distance = load volatile i32, ptr @distance
  %target = getelementptr i8, ptr %base, i32 %distance
  indirectbr ptr %target, [label %wrong, label %right]
wrong:
  ret i32 1
right:
  %offset = load volatile i32, ptr getelementptr (i8, ptr @names, i64 4)
  %name = getelementptr i8, ptr @names, i32 %offset
  %order = call i32 @strcmp(ptr %name, ptr @plum)
  ret i32 %order
}
