target triple = "spir64"

declare spir_func i32 @_Z3maxii(i32, i32)

define spir_func i32 @clamp_below(i32 %number) noinline {
  %clamped = call spir_func i32 @_Z3maxii(i32 %number, i32 0)
  ret i32 %clamped
}

define spir_kernel void @clamp(ptr addrspace(1) %cell) nounwind {
  %old = load i32, ptr addrspace(1) %cell
  %new = call spir_func i32 @clamp_below(i32 %old)
  store i32 %new, ptr addrspace(1) %cell
  ret void
}
