; Vectors that are shorter or longer than a register, or whose lanes no register has.
target triple = "x86_64-pc-linux-gnu"

@bytes = global [8 x i8] c"\01\02\03\04\05\06\07\08"
@words = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]

; The fourth lane of the divisor's register is zero.
define <3 x i32> @divide(<3 x i32> %a) noinline {
  %b = load <3 x i8>, ptr @bytes, align 1
  %wide = zext <3 x i8> %b to <3 x i32>
  %quotient = sdiv <3 x i32> %a, %wide
  ret <3 x i32> %quotient
}

define i64 @store_three_bytes(<3 x i16> %a) noinline {
  %narrow = trunc <3 x i16> %a to <3 x i8>
  store <3 x i8> %narrow, ptr @bytes, align 1
  %all = load i64, ptr @bytes, align 1
  ret i64 %all
}

define i64 @dot(<6 x i8> %a, <6 x i8> %b) noinline {
  %left = sext <6 x i8> %a to <6 x i64>
  %right = sext <6 x i8> %b to <6 x i64>
  %products = mul <6 x i64> %left, %right
  %sum = call i64 @llvm.vector.reduce.add.v6i64(<6 x i64> %products)
  ret i64 %sum
}

define i5 @below(<5 x i64> %a, <5 x float> %b) noinline {
  %small = icmp ult <5 x i64> %a, splat (i64 4294967296)
  %ordered = fcmp one <5 x float> %b, zeroinitializer
  %both = and <5 x i1> %small, %ordered
  %bits = bitcast <5 x i1> %both to i5
  ret i5 %bits
}

define <16 x i8> @scramble(<16 x i8> %a) noinline {
  %b = shl <16 x i8> %a, splat (i8 2)
  %mixed = shufflevector <16 x i8> %a, <16 x i8> %b, <16 x i32> <i32 7, i32 18, i32 0, i32 31, i32 3, i32 3, i32 20, i32 9, i32 15, i32 16, i32 1, i32 30, i32 12, i32 5, i32 27, i32 8>
  ret <16 x i8> %mixed
}

define <6 x i16> @move_lane(<6 x i16> %a, i32 %from, i8 %to) noinline {
  %lane = extractelement <6 x i16> %a, i32 %from
  %moved = insertelement <6 x i16> %a, i16 %lane, i8 %to
  ret <6 x i16> %moved
}

define i32 @point(<2 x i64> %indices) noinline {
  %places = getelementptr i32, ptr @words, <2 x i64> %indices
  %is_last = icmp eq <2 x ptr> %places, <ptr null, ptr getelementptr (i32, ptr @words, i64 3)>
  %chosen = select <2 x i1> %is_last, <2 x ptr> <ptr null, ptr @words>, <2 x ptr> %places
  %place = extractelement <2 x ptr> %chosen, i32 1
  %word = load i32, ptr %place
  ret i32 %word
}

define <1 x i64> @single(i64 %a) noinline {
  %vector = insertelement <1 x i64> poison, i64 %a, i32 0
  ret <1 x i64> %vector
}

define i64 @lane_of_result(i64 %a) noinline {
  %first = call <1 x i64> @single(i64 %a)
  %lane = extractelement <1 x i64> %first, i32 0
  %second = call <1 x i64> @single(i64 %lane)
  %bits = bitcast <1 x i64> %second to i64
  ret i64 %bits
}

define i15 @packed(<3 x i5> %a) noinline {
  %slot = alloca <3 x i5>
  %doubled = add <3 x i5> %a, %a
  store volatile <3 x i5> %doubled, ptr %slot
  %bits = load volatile i15, ptr %slot
  ret i15 %bits
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call <3 x i32> @divide(<3 x i32> <i32 9, i32 -9, i32 9>)
  %lanes1 = icmp eq <3 x i32> %got1, <i32 9, i32 -4, i32 3>
  %same1 = call i1 @llvm.vector.reduce.and.v3i1(<3 x i1> %lanes1)
  call void @require(i1 %same1, i32 1)
  %got2 = call i64 @store_three_bytes(<3 x i16> <i16 511, i16 256, i16 -2>)
  %same2 = icmp eq i64 %got2, 578437695768756479
  call void @require(i1 %same2, i32 2)
  %got3 = call i64 @dot(<6 x i8> <i8 1, i8 -2, i8 3, i8 -128, i8 5, i8 6>, <6 x i8> <i8 7, i8 8, i8 -9, i8 -128, i8 1, i8 2>)
  %same3 = icmp eq i64 %got3, 16365
  call void @require(i1 %same3, i32 3)
  %got4 = call i5 @below(<5 x i64> <i64 1, i64 -1, i64 2, i64 3, i64 4294967295>, <5 x float> <float 1.0, float 1.0, float 0x7FF8000000000000, float 0.0, float -2.0>)
  %same4 = icmp eq i5 %got4, -15
  call void @require(i1 %same4, i32 4)
  %got5 = call <16 x i8> @scramble(<16 x i8> <i8 10, i8 11, i8 12, i8 13, i8 14, i8 15, i8 16, i8 17, i8 18, i8 19, i8 20, i8 21, i8 22, i8 23, i8 24, i8 25>)
  %lanes5 = icmp eq <16 x i8> %got5, <i8 17, i8 48, i8 10, i8 100, i8 13, i8 13, i8 56, i8 19, i8 25, i8 40, i8 11, i8 96, i8 22, i8 15, i8 84, i8 18>
  %same5 = call i1 @llvm.vector.reduce.and.v16i1(<16 x i1> %lanes5)
  call void @require(i1 %same5, i32 5)
  %got6 = call <6 x i16> @move_lane(<6 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5, i16 6>, i32 5, i8 1)
  %lanes6 = icmp eq <6 x i16> %got6, <i16 1, i16 6, i16 3, i16 4, i16 5, i16 6>
  %same6 = call i1 @llvm.vector.reduce.and.v6i1(<6 x i1> %lanes6)
  call void @require(i1 %same6, i32 6)
  %got7 = call i32 @point(<2 x i64> <i64 0, i64 2>)
  %same7 = icmp eq i32 %got7, 30
  call void @require(i1 %same7, i32 7)
  %got8 = call i32 @point(<2 x i64> <i64 0, i64 3>)
  %same8 = icmp eq i32 %got8, 10
  call void @require(i1 %same8, i32 8)
  %got9 = call i64 @lane_of_result(i64 9)
  %same9 = icmp eq i64 %got9, 9
  call void @require(i1 %same9, i32 9)
  %got10 = call i15 @packed(<3 x i5> <i5 1, i5 9, i5 3>)
  %same10 = icmp eq i15 %got10, 6722
  call void @require(i1 %same10, i32 10)
  ret i32 0
}

declare i1 @llvm.vector.reduce.and.v16i1(<16 x i1>)
declare i1 @llvm.vector.reduce.and.v3i1(<3 x i1>)
declare i1 @llvm.vector.reduce.and.v6i1(<6 x i1>)
declare i64 @llvm.vector.reduce.add.v6i64(<6 x i64>)
