; Labels, asm goto, naked functions, and tables that inline assembly builds in other sections.

module asm ".macro twice what; \\what; \\what; .endm"
module asm "STEP = 3"

@__start_marks = external global i32
@__stop_marks = external global i32

define i64 @triangle(i64 %n) alwaysinline {
  %pair = call { i64, i64 } asm "xorl ${0:k}, ${0:k}; .p2align 5; .Lagain${:uid}: addq $1, $0; decq $1; jnz .Lagain${:uid}", "=&r,=r,1"(i64 %n)
  %sum = extractvalue { i64, i64 } %pair, 0
  ret i64 %sum
}

define internal i64 @classify(i64 %x) noinline {
entry:
  %less = callbr i64 asm "subq $$1, $0; jz ${2:l}; js ${3:l}", "=r,0,!i,!i"(i64 %x) to label %join [label %one, label %join]
one:
  %hundred = add i64 %less, 100
  br label %join
join:
  %result = phi i64 [ %less, %entry ], [ %less, %entry ], [ %hundred, %one ]
  ret i64 %result
}

; The label is known only to the table, as with a static key.
define i64 @through_table() noinline {
  callbr void asm sideeffect "movslq 1f(%rip), %rax; leaq 1f(%rip), %rcx; addq %rcx, %rax; jmp *%rax
    .pushsection marks, \22a\22; .balign 4; 1: .long ${0:l} - .; .popsection", "!i,~{ax},~{cx}"() to label %missed [label %found]
missed:
  ret i64 0
found:
  ret i64 1
}

define i64 @across_statements() noinline {
  call void asm sideeffect "jmp 7f", ""()
  call void asm sideeffect "ud2; 7: .pushsection marks, \22a\22; .long 0; .popsection", ""()
  %sum = call i64 asm "twice \22addq $$STEP, $0\22; jmp 1f; .subsection 1; 1: incq $0; jmp 2f; .previous; 2:", "=r,0"(i64 0)
  ret i64 %sum
}

define i64 @bare(i64, i64) naked noinline "frame-pointer"="all" {
  call void asm sideeffect "pushq %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbx, 0; movq %rsi, %rbx; call ${0:P}", "i,~{bx}"(ptr @classify)
  call void asm sideeffect "addq %rbx, %rax; popq %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore %rbx; ret", ""()
  unreachable
}

define i32 @main() {
  %ten = call i64 @triangle(i64 4)
  %many = call i64 @triangle(i64 %ten)
  call void @expect(i32 1, i64 %many, i64 55)
  %positive = call i64 @classify(i64 5)
  %one = call i64 @classify(i64 1)
  %zero = call i64 @classify(i64 0)
  call void @expect(i32 2, i64 %positive, i64 4)
  call void @expect(i32 3, i64 %one, i64 100)
  call void @expect(i32 4, i64 %zero, i64 -1)
  %found = call i64 @through_table()
  call void @expect(i32 5, i64 %found, i64 1)
  %across = call i64 @across_statements()
  call void @expect(i32 6, i64 %across, i64 7)
  %start = ptrtoint ptr @__start_marks to i64
  %stop = ptrtoint ptr @__stop_marks to i64
  %bytes = sub i64 %stop, %start
  call void @expect(i32 7, i64 %bytes, i64 8)
  %bare = call i64 @bare(i64 1, i64 20)
  call void @expect(i32 8, i64 %bare, i64 120)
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
