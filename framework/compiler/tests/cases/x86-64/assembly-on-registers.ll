; The inline assembly of portable libraries, and the intrinsics that stand for single instructions.
declare void @exit(i32)
declare { i8, i64 } @llvm.x86.addcarry.64(i8, i64, i64)
declare { i8, i32 } @llvm.x86.subborrow.32(i8, i32, i32)
declare i64 @llvm.x86.rdtsc()
declare void @llvm.clear_cache(ptr, ptr)

define void @check(i32 %status, i64 %got, i64 %expected) noinline {
  %same = icmp eq i64 %got, %expected
  br i1 %same, label %done, label %fail
fail:
  call void @exit(i32 %status)
  unreachable
done:
  ret void
}

define void @check32(i32 %status, i32 %got, i64 %expected) {
  %wide = zext i32 %got to i64
  call void @check(i32 %status, i64 %wide, i64 %expected)
  ret void
}

define void @bits(i64 %x, i32 %y) noinline {
  %swapped = call i64 asm "bswapq $0", "=r,0"(i64 %x)
  call void @check(i32 1, i64 %swapped, i64 u0x0807060504030201)
  %half = call i32 asm "bswap $0", "=r,0"(i32 %y)
  call void @check32(i32 2, i32 %half, i64 u0x00f00000)
  %leading = call i32 asm "bsrl $1, $0\0A\09xorl $$31, $0", "=r,rm"(i32 %y)
  call void @check32(i32 3, i32 %leading, i64 16)
  %trailing = call i32 asm "rep; bsf ${1:k}, $0", "=r,r"(i64 %x)
  call void @check32(i32 4, i32 %trailing, i64 3)
  %left = call i32 asm "roll $1, $0", "=r,I,0"(i32 20, i32 %y)
  call void @check32(i32 5, i32 %left, i64 15)
  %right = call i64 asm "rorq %cl, $0", "=r,0,{cx}"(i64 %x, i32 8)
  call void @check(i32 6, i64 %right, i64 u0x0801020304050607)
  %word = call i32 asm "rorw $$8, ${0:w}", "=r,0"(i32 %y)
  call void @check32(i32 7, i32 %word, i64 240)
  ; `not eax`.
  %raw = call i32 asm ".byte 0xf7, 208", "={ax},0"(i32 %y)
  call void @check32(i32 8, i32 %raw, i64 u0xffff0fff)
  %intel = call i64 asm inteldialect "mov ${0:q}, ${1:q}\0Asub ${0:q}, 8", "=&r,r"(i64 %x)
  call void @check(i32 9, i64 %intel, i64 u0x0102030405060700)
  ret void
}

define void @arithmetic(i64 %big, i32 %one) noinline {
  ; The same value goes in `rax`, which is overwritten, and in a register that is read afterwards.
  %square = call { i64, i64 } asm "mulq $3\0Aaddq $3, $0\0Aadcq $$0, %rdx", "={ax},={dx},0,rm"(i64 %big, i64 %big)
  %low = extractvalue { i64, i64 } %square, 0
  %high = extractvalue { i64, i64 } %square, 1
  call void @check(i32 10, i64 %low, i64 0)
  call void @check(i32 11, i64 %high, i64 -1)
  %kept = call i64 asm "cmp $1, $2\0Acmova $3, $0\0A", "=r,r,r,r,0"(i32 2, i32 %one, i64 5, i64 6)
  call void @check(i32 12, i64 %kept, i64 6)
  %replaced = call i64 asm "cmp $1, $2\0Acmova $3, $0\0A", "=r,r,r,r,0"(i32 %one, i32 2, i64 5, i64 6)
  call void @check(i32 13, i64 %replaced, i64 5)
  %differs = call i8 asm "cmpl $$0, $1; setne $0", "=q,r"(i32 %one)
  %truth = zext i8 %differs to i64
  call void @check(i32 14, i64 %truth, i64 1)

  ; A result in memory gets the input that is tied to it.
  %cell = alloca i32
  store i32 0, ptr %cell
  call void asm "", "=*rm,0"(ptr elementtype(i32) %cell, i32 %one)
  %stored = load i32, ptr %cell
  call void @check32(i32 15, i32 %stored, i64 1)

  %sum = call { i8, i64 } @llvm.x86.addcarry.64(i8 2, i64 %big, i64 4)
  %carry = extractvalue { i8, i64 } %sum, 0
  %total = extractvalue { i8, i64 } %sum, 1
  call void @check(i32 16, i64 %total, i64 4)
  %difference = call { i8, i32 } @llvm.x86.subborrow.32(i8 %carry, i32 9, i32 %one)
  %borrow = extractvalue { i8, i32 } %difference, 0
  %rest = extractvalue { i8, i32 } %difference, 1
  call void @check32(i32 17, i32 %rest, i64 7)
  %borrowed = zext i8 %borrow to i64
  call void @check(i32 18, i64 %borrowed, i64 0)
  ret void
}

define i32 @main() {
  call void @bits(i64 u0x0102030405060708, i32 u0xf000)
  call void @arithmetic(i64 -1, i32 1)
  call void @llvm.clear_cache(ptr @main, ptr @main)
  %cycles = call i64 @llvm.x86.rdtsc()
  %stopped = icmp eq i64 %cycles, 0
  %status = zext i1 %stopped to i32
  ret i32 %status
}
