; With `-fcf-protection`, every place where an indirect jump or call may land has `endbr64`.
@buffer = global [64 x i64] zeroinitializer
@_ZTIi = external constant ptr

declare i32 @_setjmp(ptr) returns_twice
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)

; run: i32 @unmarked() == 1
define i32 @unmarked() nocf_check {
  ret i32 1
}

; run: i32 @untracked_call(ptr @unmarked) == 1
define i32 @untracked_call(ptr %callee) {
  %result = tail call i32 %callee() nocf_check
  ret i32 %result
}

; run: i32 @table(i32 2) == 30
define i32 @table(i32 %x) {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 5, label %a ]
a:
  ret i32 10
b:
  ret i32 20
c:
  ret i32 30
d:
  ret i32 40
other:
  ret i32 -1
}

; run: i32 @computed_jump(i1 true) == 1
; run: i32 @computed_jump(i1 false) == 2
define i32 @computed_jump(i1 %which) {
  %to = select i1 %which, ptr blockaddress(@computed_jump, %one), ptr blockaddress(@computed_jump, %two)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

; run: i32 @returns_twice() == 0
define i32 @returns_twice() {
  %result = call i32 @_setjmp(ptr @buffer)
  ret i32 %result
}

define void @helper_throw() {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

; run: i32 @landing_pad() == 7
define i32 @landing_pad() personality ptr @__gxx_personality_v0 {
  invoke void @helper_throw() to label %returned unwind label %caught
returned:
  ret i32 0
caught:
  %pad = landingpad { ptr, i32 } catch ptr null
  ret i32 7
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
