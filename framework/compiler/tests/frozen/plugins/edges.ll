; The edge from %entry to %done is critical: no block of the input runs only when it is taken.

declare void @notice()

define void @decide(i32 %x) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %done, label %other
other:
  call void @notice()
  br label %done
done:
  call void @notice()
  ret void
}
