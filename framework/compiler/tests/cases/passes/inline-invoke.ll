; At an invoke, the callee's calls unwind to the caller's handler, its own pad lists the handler's clauses too, and its
; resume goes on in the handler.
; opt: --passes inline

@steps = global i32 0

declare i32 @__gcc_personality_v0(...)

define void @step() noinline {
  %old = load i32, ptr @steps
  %new = add i32 %old, 1
  store i32 %new, ptr @steps
  ret void
}

define internal i32 @guarded() personality ptr @__gcc_personality_v0 {
entry:
  call void @step()
  invoke void @step() to label %done unwind label %cleanup
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  store i32 -1, ptr @steps
  resume { ptr, i32 } %exception
done:
  %r = load i32, ptr @steps
  ret i32 %r
}

define i32 @caller(i32 %x) noinline personality ptr @__gcc_personality_v0 {
entry:
  %r = invoke i32 @guarded() to label %join unwind label %handler
handler:
  %code = phi i32 [ %x, %entry ]
  %exception = landingpad { ptr, i32 } catch ptr null
  %selector = extractvalue { ptr, i32 } %exception, 1
  %failure = add i32 %code, %selector
  br label %join
join:
  %result = phi i32 [ %r, %entry ], [ %failure, %handler ]
  ret i32 %result
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @caller(i32 100)
  %right1 = icmp eq i32 %got1, 2
  %status1 = select i1 %right1, i32 0, i32 1
  ret i32 %status1
}
