; A function that promises progress may still wait for ever in a callee that does not.
; opt: -O2

define internal void @hang() nounwind {
entry:
  br label %loop
loop:
  br label %loop
}

define void @wait_if(i1 %condition) mustprogress noinline nounwind {
entry:
  br i1 %condition, label %wait, label %exit
wait:
  call void @hang()
  br label %exit
exit:
  ret void
}

define void @caller(i1 %condition) noinline {
  call void @wait_if(i1 %condition)
  ret void
}

define i32 @main() {
  call void @caller(i1 false)
  ret i32 0
}
