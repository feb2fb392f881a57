; Each function asks for another kind of instrumentation. `driver.c` checks them.

define internal i32 @inner(i32 %x) #0 {
  %doubled = mul i32 %x, 2
  ret i32 %doubled
}

define i32 @outer(i32 %x) #0 {
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %early, label %late
early:
  ret i32 7
late:
  %result = call i32 @inner(i32 %x)
  ret i32 %result
}

define internal i32 @absorbed(i32 %x) alwaysinline #1 {
  %more = add i32 %x, 1
  ret i32 %more
}

define i32 @after_inlining(i32 %x) #1 {
  %more = call i32 @absorbed(i32 %x)
  %result = musttail call i32 @patched(i32 %more)
  ret i32 %result
}

define i32 @profiled(i32 %x) "instrument-function-entry-inlined"="mcount" "frame-pointer"="all" {
  ret i32 %x
}

define i32 @patched(i32 %x) noinline "patchable-function-entry"="5" "fentry-call"="true" {
  ret i32 %x
}

$prefixed = comdat any

define weak_odr i32 @prefixed(i32 %x) #2 comdat align 32 !func_sanitize !0 {
  ret i32 %x
}

define void @collected() "patchable-function-entry"="1" section ".text.collected" {
  ret void
}

attributes #0 = { "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit"="__cyg_profile_func_exit" }
attributes #1 = { "instrument-function-entry-inlined"="__cyg_profile_func_enter" "instrument-function-exit-inlined"="__cyg_profile_func_exit" }
attributes #2 = { "patchable-function-prefix"="3" "patchable-function-entry-section"="other_sites" }

!0 = !{i32 -1056584962, i32 77}
