; clang passes a struct of `_Float16`s as a vector, which takes one XMM register, as the `double` of its bits does.
@callee = global ptr @swap

define <4 x half> @swap(<4 x half> %first, <2 x bfloat> %second) {
  %other = bitcast <2 x bfloat> %second to <2 x half>
  %wide = shufflevector <2 x half> %other, <2 x half> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 1>
  %mixed = shufflevector <4 x half> %first, <4 x half> %wide, <4 x i32> <i32 3, i32 2, i32 5, i32 0>
  ret <4 x half> %mixed
}

define i32 @main() {
  %callee = load volatile ptr, ptr @callee
  %result = call double %callee(double 0x4004400340024001, double 0x40064005)
  %bits = bitcast double %result to i64
  %wrong = icmp ne i64 %bits, u0x4001400640034004
  %status = zext i1 %wrong to i32
  ret i32 %status
}
