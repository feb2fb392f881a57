; Arrays stand next to the canary, above other slots, and the canary is checked on every way out.
declare void @__cxa_rethrow() noreturn

define i32 @helper_use(ptr %pointer) {
  ret i32 3
}

; run: i32 @layout() == 3
define i32 @layout() sspstrong {
  %large = alloca [16 x i8]
  %small = alloca [4 x i8]
  %taken = alloca { i64, i64, i64, i64 }
  call i32 @helper_use(ptr %large)
  call i32 @helper_use(ptr %small)
  %result = call i32 @helper_use(ptr %taken)
  ret i32 %result
}

; run: i32 @ways_out(i1 false) == 3
define i32 @ways_out(i1 %throws) sspreq {
  br i1 %throws, label %throw, label %jump
throw:
  call void @__cxa_rethrow()
  unreachable
jump:
  %result = tail call i32 @helper_use(ptr null)
  ret i32 %result
}
