; An exception passes a frame with no handler, runs a clean-up, and reaches the clause for its type with the
; catcher's values intact.
@_ZTIi = external constant ptr
@_ZTId = external constant ptr
@cleaned = global i32 0

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare i32 @getpid()

define void @throw(i32 %value) noinline {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %value, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

$clean_up = comdat any

define linkonce_odr void @clean_up(i32 %value) noinline comdat personality ptr @__gxx_personality_v0 {
  invoke void @throw(i32 %value) to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  store i32 %value, ptr @cleaned
  resume { ptr, i32 } %exception
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %value = call i32 @getpid()
  invoke void @clean_up(i32 %value) to label %wrong unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr @_ZTId catch ptr @_ZTIi catch ptr null
  %selector = extractvalue { ptr, i32 } %exception, 1
  %for.int = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %is.int = icmp eq i32 %selector, %for.int
  br i1 %is.int, label %catch, label %wrong
catch:
  %header = extractvalue { ptr, i32 } %exception, 0
  %object = call ptr @__cxa_begin_catch(ptr %header)
  %thrown = load i32, ptr %object
  call void @__cxa_end_catch()
  %cleaned = load i32, ptr @cleaned
  %caught = icmp eq i32 %thrown, %value
  %passed = icmp eq i32 %cleaned, %value
  %right = and i1 %caught, %passed
  %status = select i1 %right, i32 0, i32 2
  ret i32 %status
wrong:
  ret i32 1
}
