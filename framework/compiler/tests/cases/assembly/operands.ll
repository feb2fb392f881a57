; Each kind of operand reaches the text, and each kind of result comes back. The exit status names the failed check.

@cell = internal global [2 x i64] [i64 5, i64 6]

define void @memory(ptr %pointer, i64 %index) noinline {
  %local = alloca i64
  store i64 40, ptr %local
  call void asm sideeffect "lock; incq $0", "=*m,*m,~{flags}"(ptr elementtype(i64) %local, ptr elementtype(i64) %local)
  %incremented = load i64, ptr %local
  call void @expect(i32 1, i64 %incremented, i64 41)
  %element = getelementptr i64, ptr %pointer, i64 %index
  %indexed = call i64 asm "movq $1, $0", "=r,*m"(ptr elementtype(i64) %element)
  call void @expect(i32 2, i64 %indexed, i64 6)
  %high = call i64 asm "movq ${1:H}, $0; addq $1, $0", "=&r,*m"(ptr elementtype([2 x i64]) @cell)
  call void @expect(i32 3, i64 %high, i64 11)
  %spilled = call i64 asm "movq $1, $0", "=r,m"(i64 %index)
  call void @expect(i32 4, i64 %spilled, i64 1)
  call void asm "leaq 2($1), $0", "=*r,r"(ptr elementtype(i64) %local, i64 %index)
  call void asm "shlq $$2, $0", "=*rm,0"(ptr elementtype(i64) @cell, i64 %spilled)
  %stored = load i64, ptr %local
  %shifted = load i64, ptr @cell
  call void @expect(i32 5, i64 %stored, i64 3)
  call void @expect(i32 6, i64 %shifted, i64 4)
  ; How benchmarks keep an object of any size alive.
  call void asm sideeffect "", "=*r|m,*0,~{memory}"(ptr elementtype([3 x i8]) %pointer, ptr elementtype([3 x i8]) %pointer)
  %intel = call i64 asm inteldialect "mov $0, $1\0Aadd $0, $2", "=&r,*m,i"(ptr elementtype(i64) %element, i64 -2)
  call void @expect(i32 7, i64 %intel, i64 4)
  ret void
}

define void @registers(i64 %x, i64 %y) noinline {
  %pair = call { i64, i8 } asm "subq $3, $0", "=r,={@ccc},0,r"(i64 %x, i64 %y)
  %difference = extractvalue { i64, i8 } %pair, 0
  %borrow = extractvalue { i64, i8 } %pair, 1
  %wide = zext i8 %borrow to i64
  call void @expect(i32 10, i64 %difference, i64 -4)
  call void @expect(i32 11, i64 %wide, i64 1)
  %swapped = call i64 asm "xchgb ${0:h}, ${0:b}", "=Q,0"(i64 %x)
  call void @expect(i32 12, i64 %swapped, i64 768)
  %both = call { i64, i64 } asm "xchgq $0, $1; addq $4, $0", "=&r,=&r,0,1,r"(i64 %x, i64 %y, i64 %x)
  %first = extractvalue { i64, i64 } %both, 0
  %second = extractvalue { i64, i64 } %both, 1
  call void @expect(i32 13, i64 %first, i64 10)
  call void @expect(i32 14, i64 %second, i64 3)
  %counted = call i64 asm "xorl %ecx, %ecx; shlq $2, $0", "=r,0,I{cx},~{cx}"(i64 %x, i8 4)
  call void @expect(i32 15, i64 %counted, i64 48)
  %other = call i64 asm "$(movq $1, $0$|bad$); addq $$${2:n}, $0", "=r|r,i|r,n|n"(i64 %y, i64 2)
  call void @expect(i32 16, i64 %other, i64 5)
  %address = call ptr asm "leaq ${1:c}(%rip), $0", "=r,i"(ptr getelementptr (i8, ptr @cell, i64 8))
  %loaded = load i64, ptr %address
  call void @expect(i32 17, i64 %loaded, i64 6)
  ret void
}

define void @floats(double %two, x86_fp80 %nine) noinline {
  %sum = call double asm "addsd $2, $0", "=x,0,x"(double %two, double 1.5)
  %bits = call i64 asm "movq $1, $0", "=r,r"(double %sum)
  call void @expect(i32 20, i64 %bits, i64 u0x400C000000000000)
  %lanes = call <4 x i32> asm "pshufd $$0x1b, $1, $0", "=x,x"(<4 x i32> <i32 1, i32 2, i32 3, i32 4>)
  %halves = bitcast <4 x i32> %lanes to <2 x i64>
  %low = extractelement <2 x i64> %halves, i32 0
  call void @expect(i32 21, i64 %low, i64 u0x300000004)
  %doubled = call i64 asm "paddd $0, $0", "=y,0"(i64 u0x100000002)
  call void asm sideeffect "emms", ""()
  call void @expect(i32 22, i64 %doubled, i64 u0x200000004)
  br label %again
again:
  ; More rounds than the x87 stack has room for, had anything been left on it.
  %round = phi i32 [ 0, %0 ], [ %next, %again ]
  %root = call x86_fp80 asm "fsqrt", "={st},0"(x86_fp80 %nine)
  %scaled = call double asm "fscale", "={st},0,{st(1)}"(x86_fp80 %root, double %two)
  %less = call float asm "fsubp", "={st},0,{st(1)},~{st(1)}"(double %scaled, double %two)
  %more = call float asm "fadd $2, $0", "={st},0,f"(float %less, x86_fp80 %nine)
  %number = fptosi float %more to i64
  call void @expect(i32 23, i64 %number, i64 19)
  %next = add i32 %round, 1
  %done = icmp eq i32 %next, 10
  br i1 %done, label %end, label %again
end:
  ret void
}

; Thirteen operands that are both read and written, and one in memory, leave no register over.
define void @crowded(i64 %x, ptr %pointer) noinline {
  %all = call { i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64 } asm
    ".irp r,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13; addq \\r, $0; .endr",
    "=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,*m,0,1,2,3,4,5,6,7,8,9,10,11,12"
    (ptr elementtype(i64) %pointer, i64 %x, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 %x, i64 %x, i64 12)
  %sum = extractvalue { i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64 } %all, 0
  call void @expect(i32 30, i64 %sum, i64 72)
  call void @expect(i32 31, i64 %x, i64 3)
  ret void
}

; A function without calls would keep its slot below the stack pointer.
define i64 @pushes() noinline {
  %slot = alloca i64
  store volatile i64 9, ptr %slot
  call void asm sideeffect "pushq $$0; pushq $$0; popq %rax; popq %rax", "~{ax}"()
  %kept = load volatile i64, ptr %slot
  ret i64 %kept
}

define i32 @main() {
  call void @memory(ptr @cell, i64 1)
  call void @registers(i64 3, i64 7)
  call void @floats(double 2.0, x86_fp80 0xK40029000000000000000)
  call void @crowded(i64 3, ptr getelementptr (i8, ptr @cell, i64 8))
  %kept = call i64 @pushes()
  call void @expect(i32 40, i64 %kept, i64 9)
  ret i32 0
}

declare void @exit(i32)

define void @expect(i32 %check, i64 %found, i64 %wanted) noinline {
  %same = icmp eq i64 %found, %wanted
  br i1 %same, label %good, label %bad
good:
  ret void
bad:
  call void @exit(i32 %check)
  unreachable
}
