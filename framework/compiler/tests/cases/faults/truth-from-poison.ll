; A `trunc nuw` of more than a bit is poison, whose other bits must not leak through a choice or a `freeze`.
@payload = global i8 6

define i32 @either(i1 %first, ptr %pointer) noinline {
  %byte = load i8, ptr %pointer
  %second = trunc nuw i8 %byte to i1
  %either = select i1 %first, i1 true, i1 %second
  %number = zext i1 %either to i32
  ret i32 %number
}

define i32 @frozen(ptr %pointer) noinline {
  %byte = load i8, ptr %pointer
  %poison = trunc nuw i8 %byte to i1
  %truth = freeze i1 %poison
  %number = zext i1 %truth to i32
  ret i32 %number
}

define i32 @main() {
  %one = call i32 @either(i1 true, ptr @payload)
  %bit = call i32 @frozen(ptr @payload)
  %both = or i32 %one, %bit
  %status = xor i32 %both, 1
  ret i32 %status
}
