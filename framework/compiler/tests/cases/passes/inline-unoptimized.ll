; At -O0 a mandatory callee loses the variables that need no phi, and its copy what constant arguments decide.
; shows @main
; opt: -O0

define internal i32 @repeat(i32 %mode, i32 %count) alwaysinline {
entry:
  %mode.slot = alloca i32
  %step = alloca i32
  %total = alloca i32
  store i32 %mode, ptr %mode.slot
  store i32 0, ptr %total
  br label %choose
choose:
  %chosen = load i32, ptr %mode.slot
  switch i32 %chosen, label %done [ i32 1, label %done  i32 2, label %check ]
check:
  %is_empty = icmp eq i32 %count, 0
  br i1 %is_empty, label %done, label %loop
loop:
  store i32 3, ptr %step
  %so_far = load i32, ptr %total
  %by = load i32, ptr %step
  %grown = add i32 %so_far, %by
  store i32 %grown, ptr %total
  %goes_on = icmp slt i32 %grown, %count
  br i1 %goes_on, label %loop, label %done
done:
  %result = load i32, ptr %total
  ret i32 %result
}

define i32 @main() {
  %result = call i32 @repeat(i32 2, i32 10)
  %status = sub i32 %result, 12
  ret i32 %status
}
