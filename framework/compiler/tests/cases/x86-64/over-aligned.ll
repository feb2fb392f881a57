; Fixed and dynamic slots, and a copied argument, get alignments above the stack's own.
define i64 @misalignment(ptr %pointer, i64 %align) noinline {
  %address = ptrtoint ptr %pointer to i64
  %rest = urem i64 %address, %align
  ret i64 %rest
}

define i64 @by_value(ptr byval([40 x i64]) align 64 %copy) noinline {
  %last = getelementptr i64, ptr %copy, i64 39
  %kept = load i64, ptr %last
  %damage = xor i64 %kept, 99
  %rest = call i64 @misalignment(ptr %copy, i64 64)
  %either = or i64 %damage, %rest
  ret i64 %either
}

define i32 @main(i32 %count) "probe-stack"="inline-asm" {
  %fixed = alloca [40 x i64], align 256
  %last = getelementptr i64, ptr %fixed, i64 39
  store i64 99, ptr %last
  %size = mul i32 %count, 20001
  %dynamic = alloca i8, i32 %size, align 128
  call void @llvm.memset.p0.i32(ptr %dynamic, i8 -1, i32 %size, i1 true)
  %a = call i64 @misalignment(ptr %fixed, i64 256)
  %b = call i64 @misalignment(ptr %dynamic, i64 128)
  %c = call i64 @by_value(ptr byval([40 x i64]) align 64 %fixed)
  %ab = or i64 %a, %b
  %abc = or i64 %ab, %c
  %wrong = icmp ne i64 %abc, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
