; `cpuid` as clang's header writes it must leave `rbx` alone, and a `pause` just before a return is not a tail call.
declare void @llvm.x86.sse2.pause()

define void @spin() noinline {
  tail call void @llvm.x86.sse2.pause()
  ret void
}

define i32 @vendor() noinline {
  %leaf = call { i32, i32, i32, i32 } asm "  xchg$(q$|$)  $(%$|$)rbx,${1:q}\0A  cpuid\0A  xchg$(q$|$)  $(%$|$)rbx,${1:q}", "={ax},=r,={cx},={dx},0,~{dirflag},~{fpsr},~{flags}"(i32 0)
  %letters = extractvalue { i32, i32, i32, i32 } %leaf, 1
  ret i32 %letters
}

define i32 @main(i32 %count) {
  %letters = call i32 @vendor()
  call void @spin()
  %direct = call { i32, i32, i32, i32 } asm "cpuid", "={ax},={bx},={cx},={dx},0"(i32 0)
  %expected = extractvalue { i32, i32, i32, i32 } %direct, 1
  %difference = xor i32 %letters, %expected
  %sum = add i32 %difference, %count
  %wrong = icmp ne i32 %sum, 1
  %status = zext i1 %wrong to i32
  ret i32 %status
}
