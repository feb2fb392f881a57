; A section's bounds take in all of its parts: those in groups, retained or constant, with other sections between them.
$grouped = comdat any
@first = constant i32 1, section "table"
@between = global i32 9000, section "other"
@grouped = linkonce_odr global i32 20, section "table", comdat
@plain = global i32 9000
@retained = internal constant i32 300, section "table"
@__start_table = external global i32
@__stop_table = external global i32
@llvm.used = appending global [1 x ptr] [ptr @retained], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @grouped], section "llvm.metadata"

define i32 @main() {
entry:
  br label %next
next:
  %at = phi ptr [ @__start_table, %entry ], [ %after, %next ]
  %sum = phi i32 [ 0, %entry ], [ %more, %next ]
  %item = load volatile i32, ptr %at
  %more = add i32 %sum, %item
  %after = getelementptr i32, ptr %at, i64 1
  %again = icmp ult ptr %after, @__stop_table
  br i1 %again, label %next, label %done
done:
  %wrong = icmp ne i32 %more, 321
  %status = zext i1 %wrong to i32
  ret i32 %status
}
