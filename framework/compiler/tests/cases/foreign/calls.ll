target triple = "riscv64-unknown-linux-gnu"

@entry = global ptr @answer

declare void @elsewhere()

define i32 @answer() {
  call void @elsewhere()
  ret i32 42
}
