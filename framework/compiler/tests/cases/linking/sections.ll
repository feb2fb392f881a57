; Variables in a named section lie together between its bounds, constant or not. Alignment holds beyond a page, a huge
; zero variable costs nothing, and a missing weak symbol is null.
@first = constant i32 1, section "registry"
@second = global i32 20, section "registry"
@third = global i32 0, section "registry"
@__start_registry = external global i32
@__stop_registry = external global i32
@aligned = global i8 1, align 8192
@huge = internal global [1000000000 x i8] zeroinitializer
@tentative = common global i32 0
@addresses = global [2 x ptr] [ptr @aligned, ptr @absent]

declare extern_weak void @absent()

define i32 @sum_registry() section "own_code" {
entry:
  br label %next
next:
  %at = phi ptr [ @__start_registry, %entry ], [ %after, %next ]
  %sum = phi i32 [ 0, %entry ], [ %more, %next ]
  %item = load volatile i32, ptr %at
  %more = add i32 %sum, %item
  %after = getelementptr i32, ptr %at, i64 1
  %again = icmp ult ptr %after, @__stop_registry
  br i1 %again, label %next, label %done
done:
  ret i32 %more
}

define i32 @main() {
  store volatile i32 300, ptr @third
  store volatile i32 5, ptr @tentative
  store volatile i8 1, ptr getelementptr (i8, ptr @huge, i64 999999999)
  %sum = call i32 @sum_registry()
  %aligned = load volatile i64, ptr @addresses
  %absent = load volatile i64, ptr getelementptr (i8, ptr @addresses, i64 8)
  %misaligned = and i64 %aligned, 8191
  %stray = or i64 %misaligned, %absent
  %wrong.sum = icmp ne i32 %sum, 321
  %wrong.data = icmp ne i64 %stray, 0
  %wrong.code = icmp ne ptr @absent, null
  %either = or i1 %wrong.sum, %wrong.data
  %any = or i1 %either, %wrong.code
  %status = zext i1 %any to i32
  ret i32 %status
}
