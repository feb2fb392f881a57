; Module assembly defines functions and data, uses the module's and a library's, and lets an unwinder through.

module asm ".text; .globl relay; .type relay, @function"
module asm "relay: .cfi_startproc; subq $40, %rsp; .cfi_def_cfa_offset 48"
module asm "  call depth; addq $40, %rsp; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .size relay, . - relay"
module asm ".intel_syntax noprefix"
module asm "measure: lea rdi, [rip + .Lword]; jmp strlen@PLT"
module asm "fetch: mov rax, qword ptr [rip + counter@GOTPCREL]; mov rax, [rax]; add rax, [rip + zeros]; ret"
module asm ".att_syntax"
module asm ".section .rodata.str1.1, \22aMS\22, @progbits, 1; .asciz \22x\22; .Lword: .asciz \22plums\22"
module asm ".data; .balign 8; table: .quad seven, 0; .lcomm zeros, 4096"
module asm ".weak other_name; .set other_name, seven"
module asm ".section .init_array, \22aw\22; .quad start"
module asm ".section .text.shared, \22axG\22, @progbits, shared, comdat; .weak shared; shared: movl $4, %eax; ret"

@counter = global i64 1
@table = external global ptr
@llvm.used = appending global [2 x ptr] [ptr @seven, ptr @start], section "llvm.metadata"

declare i64 @relay()
declare i64 @measure()
declare i64 @fetch()
declare i64 @other_name()
declare i64 @shared()
declare i32 @_Unwind_Backtrace(ptr, ptr)

define internal i64 @seven() {
  ret i64 7
}

define internal void @start() {
  store i64 2, ptr @counter
  ret void
}

define internal i32 @count(ptr %context, ptr %frames) {
  %old = load i64, ptr %frames
  %new = add i64 %old, 1
  store i64 %new, ptr %frames
  ret i32 0
}

define i64 @depth() noinline {
  %frames = alloca i64
  store i64 0, ptr %frames
  call i32 @_Unwind_Backtrace(ptr @count, ptr %frames)
  %depth = load i64, ptr %frames
  ret i64 %depth
}

define i32 @main() {
  %direct = call i64 @depth()
  %relayed = call i64 @relay()
  %more = sub i64 %relayed, %direct
  call void @expect(i32 1, i64 %more, i64 1)
  %length = call i64 @measure()
  call void @expect(i32 2, i64 %length, i64 5)
  %fetched = call i64 @fetch()
  call void @expect(i32 3, i64 %fetched, i64 2)
  %pointer = load ptr, ptr @table
  %pointed = call i64 %pointer()
  call void @expect(i32 4, i64 %pointed, i64 7)
  %aliased = call i64 @other_name()
  call void @expect(i32 5, i64 %aliased, i64 7)
  %shared = call i64 @shared()
  call void @expect(i32 6, i64 %shared, i64 4)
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
