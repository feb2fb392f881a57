; In `@apart` the second load goes. It stays in `@shared`, whose store avoids only one of the load's two scopes; in
; `@redeclared`, whose scopes last for one trip; and in `@twice`, where each inlined copy speaks of its own call alone.
; opt: -O2

define i32 @apart(ptr %from, ptr %to) noinline {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %first = load i32, ptr %from, !alias.scope !3
  store i32 1, ptr %to, !noalias !3
  %second = load i32, ptr %from, !alias.scope !3
  %sum = add i32 %first, %second
  ret i32 %sum
}

define i32 @shared(ptr %from, ptr %to) noinline {
  %first = load i32, ptr %from, !alias.scope !5
  store i32 2, ptr %to, !noalias !3
  %second = load i32, ptr %from, !alias.scope !5
  %sum = add i32 %first, %second
  ret i32 %sum
}

define i32 @redeclared(ptr %from, ptr %other, i32 %trips) noinline {
entry:
  br label %loop
loop:
  %left = phi i32 [ %trips, %entry ], [ %next, %check ]
  %sum = phi i32 [ 0, %entry ], [ %new, %check ]
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %reads = trunc i32 %left to i1
  br i1 %reads, label %read, label %write
read:
  %word = load i32, ptr %from, !alias.scope !3
  br label %check
write:
  store i32 %left, ptr %other, !noalias !3
  br label %check
check:
  %added = phi i32 [ %word, %read ], [ 0, %write ]
  %new = add i32 %sum, %added
  %next = add i32 %left, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

define internal i32 @exchange(ptr %from, ptr %to, i32 %word) {
  store i32 %word, ptr %to, !alias.scope !4, !noalias !3
  %old = load i32, ptr %from, !alias.scope !3, !noalias !4
  ret i32 %old
}

define i32 @twice(ptr %a, ptr %b, ptr %c) noinline {
  %first = call i32 @exchange(ptr %a, ptr %b, i32 5)
  %ignored = call i32 @exchange(ptr %b, ptr %c, i32 6)
  %second = call i32 @exchange(ptr %a, ptr %b, i32 7)
  %sum = add i32 %first, %second
  ret i32 %sum
}

@one = global i32 10
@other = global i32 20

define i32 @main() {
  %twenty = call i32 @apart(ptr @one, ptr @other)
  %twelve = call i32 @shared(ptr @one, ptr @one)
  %eight = call i32 @redeclared(ptr @one, ptr @one, i32 5)
  %again = call i32 @twice(ptr @one, ptr @other, ptr @one)
  %a = add i32 %twenty, %twelve
  %b = add i32 %eight, %again
  %sum = add i32 %a, %b
  %status = sub i32 %sum, 48
  ret i32 %status
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
!5 = !{!1, !2}
