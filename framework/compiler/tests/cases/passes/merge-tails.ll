; The pad that only resumes goes, and its invoke becomes a call. The two pads that are alike become one. In @tails the
; first two arms share their call, with a phi for the value that differs; the third passes something else.
; opt: --passes simplify,merge-tails

@total = global i32 0

declare i32 @__gcc_personality_v0(...)

define void @add(i32 %x) noinline {
  %old = load i32, ptr @total
  %new = add i32 %old, %x
  store i32 %new, ptr @total
  ret void
}

define void @pads() noinline personality ptr @__gcc_personality_v0 {
entry:
  invoke void @add(i32 1) to label %second unwind label %idle
second:
  invoke void @add(i32 2) to label %third unwind label %one
third:
  invoke void @add(i32 3) to label %done unwind label %other
done:
  ret void
idle:
  %a = landingpad { ptr, i32 } cleanup
  %object = extractvalue { ptr, i32 } %a, 0
  %selector = extractvalue { ptr, i32 } %a, 1
  %half = insertvalue { ptr, i32 } poison, ptr %object, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %selector, 1
  br label %leave
one:
  %b = landingpad { ptr, i32 } cleanup
  call void @add(i32 -1)
  br label %leave
other:
  %c = landingpad { ptr, i32 } cleanup
  call void @add(i32 -1)
  br label %leave
leave:
  %exception = phi { ptr, i32 } [ %whole, %idle ], [ %b, %one ], [ %c, %other ]
  resume { ptr, i32 } %exception
}

define i32 @tails(i32 %x) noinline {
entry:
  switch i32 %x, label %third [ i32 0, label %first  i32 1, label %second ]
first:
  call void @add(i32 10)
  %a = mul i32 %x, 7
  call void @add(i32 %a)
  br label %join
second:
  %b = mul i32 %x, 7
  call void @add(i32 %b)
  br label %join
third:
  %c = mul i32 %x, 9
  call void @add(i32 %c)
  br label %join
join:
  %result = phi i32 [ 100, %first ], [ 200, %second ], [ %c, %third ]
  ret i32 %result
}

define i32 @main() {
  call void @pads()
  %a = call i32 @tails(i32 0)
  %b = call i32 @tails(i32 1)
  %c = call i32 @tails(i32 2)
  %total = load i32, ptr @total
  %results = sub i32 %b, %a
  %more = add i32 %results, %c
  %sum = add i32 %more, %total
  %status = sub i32 %sum, 159
  ret i32 %status
}
