; An ifunc's resolver runs before constructors do, and the function has one address in code and in data.
@chosen = ifunc i32 (), ptr @resolve
@stored = global ptr @chosen
@early = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]

define internal i32 @seven() {
  ret i32 7
}

define internal ptr @resolve() {
  ret ptr @seven
}

define internal void @start() {
  %result = call i32 @chosen()
  store i32 %result, ptr @early
  ret void
}

define i32 @main() {
  %pointer = load volatile ptr, ptr @stored
  %same = icmp eq ptr %pointer, @chosen
  %a = call i32 %pointer()
  %b = load i32, ptr @early
  %sum = add i32 %a, %b
  %wrong = sub i32 %sum, 14
  %status = select i1 %same, i32 %wrong, i32 1
  ret i32 %status
}
