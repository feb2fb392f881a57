; The rule table applies to each lane, where that costs less. Shuffles, insertions and extractions cancel or merge.
; @uneven keeps both additions, as its constant differs between lanes, and @bytes keeps both of its cheap shuffles.
; opt: --passes simplify

target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @rules(<4 x i32> %x, <4 x i32> %y) noinline {
  %a = add <4 x i32> %x, splat (i32 3)
  %b = add <4 x i32> %a, splat (i32 4)
  %c = mul <4 x i32> %b, splat (i32 8)
  %d = xor <4 x i32> %c, %y
  %e = xor <4 x i32> %d, %y
  %less = icmp slt <4 x i32> %e, %y
  %least = select <4 x i1> %less, <4 x i32> %e, <4 x i32> %y
  %half = lshr <4 x i32> %least, splat (i32 24)
  %masked = and <4 x i32> %half, splat (i32 255)
  %result = add <4 x i32> %masked, %e
  ret <4 x i32> %result
}

define <4 x i32> @uneven(<4 x i32> %x) noinline {
  %a = add <4 x i32> %x, <i32 1, i32 2, i32 1, i32 1>
  %b = add <4 x i32> %a, splat (i32 4)
  ret <4 x i32> %b
}

define <4 x i32> @shuffles(<4 x i32> %x, <4 x i32> %y) noinline {
  %reversed = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %again = shufflevector <4 x i32> %reversed, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %swapped = shufflevector <4 x i32> %reversed, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %lane = extractelement <4 x i32> %y, i32 2
  %mixed = insertelement <4 x i32> %again, i32 %lane, i32 1
  %result = sub <4 x i32> %mixed, %swapped
  ret <4 x i32> %result
}

define <8 x i8> @bytes(<8 x i8> %x) noinline {
  %a = shufflevector <8 x i8> %x, <8 x i8> poison, <8 x i32> <i32 0, i32 0, i32 1, i32 1, i32 2, i32 2, i32 3, i32 3>
  %b = shufflevector <8 x i8> %a, <8 x i8> poison, <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 0>
  ret <8 x i8> %b
}

define i32 @one_lane(<4 x i32> %x, i32 %k) noinline {
  %with = insertelement <4 x i32> %x, i32 %k, i32 2
  %product = mul <4 x i32> %with, <i32 3, i32 5, i32 7, i32 9>
  %lane = extractelement <4 x i32> %product, i32 2
  ret i32 %lane
}

define i32 @main() {
  %a = call <4 x i32> @rules(<4 x i32> <i32 -8, i32 0, i32 1, i32 2>, <4 x i32> <i32 5, i32 -1, i32 100, i32 0>)
  %b = call <4 x i32> @uneven(<4 x i32> %a)
  %c = call <4 x i32> @shuffles(<4 x i32> %b, <4 x i32> <i32 1, i32 2, i32 3, i32 4>)
  %lanes = icmp ne <4 x i32> %c, <i32 183, i32 -74, i32 -183, i32 -240>
  %is_wrong = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %lanes)
  %d = call <8 x i8> @bytes(<8 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>)
  %word = bitcast <8 x i8> %d to i64
  %is_other = icmp ne i64 %word, 73187904926646785
  %e = call i32 @one_lane(<4 x i32> %c, i32 6)
  %is_off = icmp ne i32 %e, 42
  %either = or i1 %is_wrong, %is_other
  %any = or i1 %either, %is_off
  %status = zext i1 %any to i32
  ret i32 %status
}
