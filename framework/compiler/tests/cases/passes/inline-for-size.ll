; Where size matters, a function's only call is inlined, unless it stands in an `alwaysinline` function: that would leave
; one copy in each of its callers. So `@main` holds the body of `@once`, and calls `@behind` twice.
; shows @main
; opt: --passes inline --set inline.threshold=0

declare i32 @abs(i32)

define internal i32 @once(i32 %x) optsize {
  %a = call i32 @abs(i32 %x)
  %b = call i32 @abs(i32 %a)
  %c = mul i32 %b, %a
  ret i32 %c
}

define internal i32 @behind(i32 %x) optsize {
  %a = call i32 @abs(i32 %x)
  %b = call i32 @abs(i32 %a)
  %c = sub i32 %b, %a
  ret i32 %c
}

define internal i32 @wrapper(i32 %x) alwaysinline optsize {
  %result = call i32 @behind(i32 %x)
  ret i32 %result
}

define i32 @main(i32 %count) optsize {
  %first = call i32 @once(i32 %count)
  %second = call i32 @wrapper(i32 %first)
  %status = call i32 @wrapper(i32 %second)
  ret i32 %status
}
