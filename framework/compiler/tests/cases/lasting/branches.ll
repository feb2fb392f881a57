; A program for the `pgo` plugin. It prints a sum, and has a hot call, a lopsided branch, a switch with a favourite case,
; and a function that never runs.

@format = constant [4 x i8] c"%d\0A\00"
@sink = global i32 0

declare i32 @printf(ptr, ...)

define i32 @never(i32 %x) noinline {
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 %printed
}

; Its rare path makes it too large to inline without a profile.
define i32 @classify(i32 %x) {
entry:
  %is_negative = icmp slt i32 %x, 0
  br i1 %is_negative, label %rare, label %usual
rare:
  %r0 = call i32 @never(i32 %x)
  %r1 = call i32 @never(i32 %r0)
  %r2 = call i32 @never(i32 %r1)
  %r3 = call i32 @never(i32 %r2)
  %r4 = call i32 @never(i32 %r3)
  %r5 = call i32 @never(i32 %r4)
  %r6 = call i32 @never(i32 %r5)
  %r7 = call i32 @never(i32 %r6)
  %r8 = call i32 @never(i32 %r7)
  %r9 = call i32 @never(i32 %r8)
  %r10 = call i32 @never(i32 %r9)
  %r11 = call i32 @never(i32 %r10)
  %r12 = call i32 @never(i32 %r11)
  %r13 = call i32 @never(i32 %r12)
  %r14 = call i32 @never(i32 %r13)
  %r15 = call i32 @never(i32 %r14)
  %r16 = call i32 @never(i32 %r15)
  %r17 = call i32 @never(i32 %r16)
  %r18 = call i32 @never(i32 %r17)
  %r19 = call i32 @never(i32 %r18)
  ret i32 %r19
usual:
  switch i32 %x, label %other [ i32 1, label %one  i32 2, label %two  i32 3, label %three  i32 4, label %four  i32 5, label %five ]
one:
  store volatile i32 1, ptr @sink
  ret i32 10
two:
  store volatile i32 2, ptr @sink
  ret i32 20
three:
  store volatile i32 3, ptr @sink
  ret i32 30
four:
  store volatile i32 4, ptr @sink
  ret i32 40
five:
  store volatile i32 5, ptr @sink
  ret i32 50
other:
  ret i32 1
}

; The first test passes one time in a hundred, so with a profile it stays a branch.
define i32 @choose(i32 %i) noinline {
entry:
  %phase = urem i32 %i, 100
  %is_due = icmp eq i32 %phase, 0
  br i1 %is_due, label %due, label %middle
due:
  br label %middle
middle:
  %kind = phi i32 [ %i, %due ], [ 4, %entry ]
  %parity = and i32 %i, 1
  %is_odd = icmp ne i32 %parity, 0
  br i1 %is_odd, label %odd, label %done
odd:
  store volatile i32 %i, ptr @sink
  br label %done
done:
  %small = and i32 %kind, 7
  ret i32 %small
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %kind = call i32 @choose(i32 %i)
  %class = call i32 @classify(i32 %kind)
  %more = add i32 %sum, %class
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 1000
  br i1 %again, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %more)
  ret i32 0
}
