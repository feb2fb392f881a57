; A callee whose only call ends the program counts as a leaf, and so may cost more than one whose call returns.
; shows @main
; opt: --passes inline --set inline.threshold=4

declare void @abort() noreturn
declare i32 @getpid()

define i32 @checked(i32 %x) {
entry:
  %is_bad = icmp slt i32 %x, 0
  br i1 %is_bad, label %bad, label %good
bad:
  call void @abort()
  unreachable
good:
  %a = mul i32 %x, %x
  %b = xor i32 %a, %x
  %c = mul i32 %b, %a
  %d = sub i32 %c, %b
  %e = and i32 %d, %c
  ret i32 %e
}

define i32 @noted(i32 %x) {
entry:
  %is_bad = icmp slt i32 %x, 0
  br i1 %is_bad, label %bad, label %good
bad:
  %pid = call i32 @getpid()
  br label %good
good:
  %a = mul i32 %x, %x
  %b = xor i32 %a, %x
  %c = mul i32 %b, %a
  %d = sub i32 %c, %b
  %e = and i32 %d, %c
  ret i32 %e
}

define i32 @main(i32 %count) {
  %first = call i32 @checked(i32 %count)
  %second = call i32 @noted(i32 %count)
  %third = call i32 @noted(i32 %first)
  %status = sub i32 %second, %third
  ret i32 %status
}
