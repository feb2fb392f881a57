; Rust passes vectors through memory, as one type, to functions that name the features they need. All of that should go:
; `@matches` is one comparison and one mask, `@halves` and `@from_words` touch no slot, and `@baseline` makes no call.
; `@stays` keeps its call, since its processor lacks AVX2, and `@passes_wide` too, whose callee passes 256 bits without AVX.
; opt: -O2
target triple = "x86_64-unknown-linux-gnu"

define internal void @equal(ptr sret([32 x i8]) %result, ptr %left, ptr %right) #2 {
  %view = alloca [32 x i8], align 32
  %words = load <4 x i64>, ptr %left, align 1
  store <4 x i64> %words, ptr %view
  %a = load <32 x i8>, ptr %view
  %b = load <32 x i8>, ptr %right, align 1
  %same = icmp eq <32 x i8> %a, %b
  %mask = sext <32 x i1> %same to <32 x i8>
  store <32 x i8> %mask, ptr %result
  ret void
}

define internal i32 @signs(ptr %vector) #2 {
  %view = alloca [32 x i8], align 32
  %words = load <4 x i64>, ptr %vector
  store <4 x i64> %words, ptr %view
  %bytes = load <32 x i8>, ptr %view
  %negative = icmp slt <32 x i8> %bytes, zeroinitializer
  %mask = sext <32 x i1> %negative to <32 x i8>
  %top = lshr <32 x i8> %mask, splat (i8 7)
  %bits = trunc <32 x i8> %top to <32 x i1>
  %word = bitcast <32 x i1> %bits to i32
  ret i32 %word
}

; The processor's name alone brings AVX2.
define i32 @matches(ptr %left, ptr %right) #3 {
  %mask = alloca [32 x i8], align 32
  call void @equal(ptr sret([32 x i8]) %mask, ptr %left, ptr %right)
  %word = call i32 @signs(ptr %mask)
  ret i32 %word
}

define i32 @stays(ptr %vector) #0 {
  %word = call i32 @signs(ptr %vector)
  ret i32 %word
}

define internal i32 @first(ptr %bytes) #1 {
  %word = load i32, ptr %bytes
  ret i32 %word
}

define i32 @baseline(ptr %bytes) #0 {
  %word = call i32 @first(ptr %bytes)
  ret i32 %word
}

define weak void @takes(<8 x i32> %vector) #0 {
  ret void
}

define internal void @hands_on(ptr %vector) #0 {
  %loaded = load <8 x i32>, ptr %vector
  call void @takes(<8 x i32> %loaded)
  ret void
}

define void @passes_wide(ptr %vector) #2 {
  call void @hands_on(ptr %vector)
  ret void
}

define i64 @halves(ptr %bytes) noinline #0 {
  %slot = alloca [32 x i8], align 32
  %all = load <32 x i8>, ptr %bytes, align 1
  store <32 x i8> %all, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 16
  %high = load <4 x i32>, ptr %at
  %second = getelementptr i8, ptr %slot, i64 8
  %word = load i64, ptr %second
  %lane = extractelement <4 x i32> %high, i32 1
  %wide = zext i32 %lane to i64
  %sum = add i64 %word, %wide
  ret i64 %sum
}

define i64 @from_words(i64 %a, i64 %b) noinline #0 {
  %slot = alloca [32 x i8], align 32
  store <8 x i32> <i32 1, i32 0, i32 2, i32 0, i32 3, i32 0, i32 4, i32 0>, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 8
  %third = getelementptr i8, ptr %slot, i64 16
  %last = getelementptr i8, ptr %slot, i64 24
  store i64 %a, ptr %second
  store i64 %b, ptr %last
  %kept = load i64, ptr %third
  store i64 %kept, ptr %third
  %all = load <4 x i64>, ptr %slot
  %sum = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %all)
  ret i64 %sum
}

@words = constant [4 x i64] [i64 1, i64 20, i64 12884901888, i64 4]

define i32 @main() #0 {
  %halves = call i64 @halves(ptr @words)
  %sum = call i64 @from_words(i64 %halves, i64 100)
  %first = call i32 @baseline(ptr @words)
  %low = trunc i64 %sum to i32
  %total = add i32 %low, %first
  %wrong = icmp ne i32 %total, 128
  %status = zext i1 %wrong to i32
  ret i32 %status
}

attributes #0 = { "target-cpu"="x86-64" }
attributes #1 = { "target-cpu"="x86-64" "target-features"="+sse,+sse2" }
attributes #2 = { "target-cpu"="x86-64" "target-features"="+avx,+avx2,+sse,+sse2" }
attributes #3 = { "target-cpu"="x86-64-v3" }
