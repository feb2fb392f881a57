; Structs and arrays are values like any other. A result that is too large for the registers goes through memory.
target triple = "x86_64-pc-linux-gnu"

%big = type { i8, [3 x i64], { float, i128 }, {} }

@stored = global %big { i8 1, [3 x i64] [i64 2, i64 3, i64 4], { float, i128 } { float 5.0, i128 6 }, {} zeroinitializer }
@long = global [4000 x i8] zeroinitializer

declare i32 @__gcc_personality_v0(...)

define %big @change(%big %whole, i64 %new) noinline {
  %changed = insertvalue %big %whole, i64 %new, 1, 2
  ret %big %changed
}

define %big @pass_on(%big %whole, i64 %new) noinline {
  %result = musttail call %big @change(%big %whole, i64 %new)
  ret %big %result
}

define { i64, double } @pair(i64 %a) noinline {
  %first = insertvalue { i64, double } { i64 0, double 0.5 }, i64 %a, 0
  ret { i64, double } %first
}

define i64 @through_invoke(i1 %calls) noinline personality ptr @__gcc_personality_v0 {
entry:
  %old = load %big, ptr @stored
  br i1 %calls, label %call, label %join
call:
  %new = invoke %big @pass_on(%big %old, i64 40) to label %join unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
join:
  %whole = phi %big [ %old, %entry ], [ %new, %call ]
  %element = extractvalue %big %whole, 1, 2
  %wide = extractvalue %big %whole, 2, 1
  %narrow = trunc i128 %wide to i64
  %sum = add i64 %element, %narrow
  ret i64 %sum
}

define i64 @selected(i1 %first) noinline {
  %pair = call { i64, double } @pair(i64 8)
  %chosen = select i1 %first, { i64, double } %pair, { i64, double } zeroinitializer
  %number = extractvalue { i64, double } %chosen, 0
  ret i64 %number
}

define i8 @cleared() noinline {
  %last = getelementptr i8, ptr @long, i64 3999
  store volatile i8 1, ptr %last
  store [4000 x i8] zeroinitializer, ptr @long
  %byte = load volatile i8, ptr %last
  ret i8 %byte
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call i64 @through_invoke(i1 true)
  %same1 = icmp eq i64 %got1, 46
  call void @require(i1 %same1, i32 1)
  %got2 = call i64 @through_invoke(i1 false)
  %same2 = icmp eq i64 %got2, 10
  call void @require(i1 %same2, i32 2)
  %got3 = call i64 @selected(i1 true)
  %same3 = icmp eq i64 %got3, 8
  call void @require(i1 %same3, i32 3)
  %got4 = call i64 @selected(i1 false)
  %same4 = icmp eq i64 %got4, 0
  call void @require(i1 %same4, i32 4)
  %got5 = call i8 @cleared()
  %same5 = icmp eq i8 %got5, 0
  call void @require(i1 %same5, i32 5)
  ret i32 0
}
