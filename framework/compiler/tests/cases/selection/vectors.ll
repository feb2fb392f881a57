; SSE2. Each function works on whole registers.
@a = global <4 x i32> <i32 1, i32 -2, i32 3, i32 -4>
@b = global <4 x i32> <i32 10, i32 20, i32 30, i32 40>

; run: i32 @add_and_extract(ptr @a, ptr @b) == 33
define i32 @add_and_extract(ptr %p, ptr %q) {
  %a = load <4 x i32>, ptr %p, align 4
  %b = load <4 x i32>, ptr %q, align 16
  %sum = add <4 x i32> %a, %b
  %lane = extractelement <4 x i32> %sum, i32 2
  ret i32 %lane
}

; run: i32 @reduce(<4 x i32> <i32 1, i32 2, i32 3, i32 4>) == 10
define i32 @reduce(<4 x i32> %a) {
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a)
  ret i32 %sum
}

; run: i16 @find_byte(ptr @a, i8 3) == 256
define i16 @find_byte(ptr %p, i8 %byte) {
  %bytes = load <16 x i8>, ptr %p
  %one = insertelement <16 x i8> poison, i8 %byte, i32 0
  %all = shufflevector <16 x i8> %one, <16 x i8> poison, <16 x i32> zeroinitializer
  %same = icmp eq <16 x i8> %bytes, %all
  %bits = bitcast <16 x i1> %same to i16
  ret i16 %bits
}

; run: i32 @narrow_product(<4 x i16> <i16 -3, i16 0, i16 0, i16 0>, <4 x i16> splat (i16 1000)) == -3000
define i32 @narrow_product(<4 x i16> %a, <4 x i16> %b) {
  %left = sext <4 x i16> %a to <4 x i32>
  %right = sext <4 x i16> %b to <4 x i32>
  %product = mul <4 x i32> %left, %right
  %lane = extractelement <4 x i32> %product, i32 0
  ret i32 %lane
}

; run: float @least(<4 x float> splat (float 2.0), <4 x float> splat (float 1.0)) == 1.0
define float @least(<4 x float> %a, <4 x float> %b) {
  %is_less = fcmp olt <4 x float> %a, %b
  %least = select <4 x i1> %is_less, <4 x float> %a, <4 x float> %b
  %lane = extractelement <4 x float> %least, i32 0
  ret float %lane
}
