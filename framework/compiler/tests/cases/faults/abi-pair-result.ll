; A result in two general registers is not one in the two halves of a `zmm`.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define <1 x i96> @shifted(i64 %low) noinline {
  %wide = zext i64 %low to i96
  %moved = shl i96 %wide, 40
  %vector = insertelement <1 x i96> poison, i96 %moved, i32 0
  ret <1 x i96> %vector
}

define i32 @main() {
  %vector = call <1 x i96> @shifted(i64 4294967297)
  %lane = extractelement <1 x i96> %vector, i32 0
  %wrong = icmp ne i96 %lane, 4722366483969156841472
  %status = zext i1 %wrong to i32
  ret i32 %status
}
