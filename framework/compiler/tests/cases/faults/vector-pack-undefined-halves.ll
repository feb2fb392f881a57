; A pack saturates by the upper half of each lane, so that half is not zero merely because it is undefined.
define <16 x i8> @even_bytes(<16 x i8> %first, <16 x i8> %second) noinline {
  %low = shufflevector <16 x i8> %first, <16 x i8> poison, <16 x i32> <i32 0, i32 poison, i32 1, i32 poison, i32 2, i32 poison, i32 3, i32 poison, i32 4, i32 poison, i32 5, i32 poison, i32 6, i32 poison, i32 7, i32 poison>
  %high = shufflevector <16 x i8> %second, <16 x i8> poison, <16 x i32> <i32 0, i32 poison, i32 1, i32 poison, i32 2, i32 poison, i32 3, i32 poison, i32 4, i32 poison, i32 5, i32 poison, i32 6, i32 poison, i32 7, i32 poison>
  %mixed = xor <16 x i8> %low, %high
  %even = shufflevector <16 x i8> %mixed, <16 x i8> poison, <16 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14, i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  ret <16 x i8> %even
}

define <8 x i16> @even_words(<8 x i16> %first, <8 x i16> %second) noinline {
  %low = shufflevector <8 x i16> %first, <8 x i16> poison, <8 x i32> <i32 0, i32 poison, i32 1, i32 poison, i32 2, i32 poison, i32 3, i32 poison>
  %high = shufflevector <8 x i16> %second, <8 x i16> poison, <8 x i32> <i32 0, i32 poison, i32 1, i32 poison, i32 2, i32 poison, i32 3, i32 poison>
  %mixed = or <8 x i16> %low, %high
  %small = and <8 x i16> %mixed, splat (i16 255)
  %even = shufflevector <8 x i16> %small, <8 x i16> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 0, i32 2, i32 4, i32 6>
  ret <8 x i16> %even
}

define i32 @main() {
  %bytes = call <16 x i8> @even_bytes(<16 x i8> splat (i8 1), <16 x i8> splat (i8 2))
  %byte = extractelement <16 x i8> %bytes, i32 1
  %words = call <8 x i16> @even_words(<8 x i16> splat (i16 1), <8 x i16> splat (i16 4))
  %word = extractelement <8 x i16> %words, i32 1
  %bad_byte = icmp ne i8 %byte, 3
  %bad_word = icmp ne i16 %word, 5
  %wrong = or i1 %bad_byte, %bad_word
  %status = zext i1 %wrong to i32
  ret i32 %status
}
