source_filename = "promises.ll"

define range(i8 -1, 2) i8 @order(ptr dead_on_unwind noalias writable align 8 captures(address) dereferenceable(16) %result, ptr dead_on_return align 4 dereferenceable(24) %moved, i64 range(i64 0, -9223372036854775808) %length, i32 range(i32 1, 0) %count, i64 range(i64 1, 0) %wide) {
entry:
  %tag = load i8, ptr %moved, align 1, !range !0, !noundef !1
  %vague = load i8, ptr %moved, align 1, !range !0
  %capacity = load i64, ptr %moved, align 4, !range !2, !invariant.load !1, !noundef !1
  %pointer = load ptr, ptr %moved, align 4, !nonnull !1, !noundef !1
  %is_small = icmp ult i64 %capacity, %length
  call void @llvm.assume(i1 %is_small)
  %memory = call ptr @allocate(i64 %length) #0
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %memory), "align"(ptr %memory, i64 8) ]
  ret i8 %tag
}

declare ptr @allocate(i64)

declare void @llvm.assume(i1)

attributes #0 = { memory(inaccessiblemem: readwrite, errnomem: write) }

!0 = !{i8 -1, i8 0, i8 1, i8 2}
!1 = !{}
!2 = !{i64 0, i64 -9223372036854775808}
