; Integers of several registers: carries, long division, conversions with floats, and a switch.
target triple = "x86_64-pc-linux-gnu"

define i256 @multiply_add(i256 %a, i256 %b) noinline {
  %product = mul i256 %a, %b
  %sum = add i256 %product, %a
  ret i256 %sum
}

; The division becomes a loop, and the slot after it must stay in the frame.
define i256 @divide(i256 %a, i256 %b) noinline {
  %quotient = sdiv i256 %a, %b
  %slot = alloca i256
  store volatile i256 %quotient, ptr %slot
  %back = load volatile i256, ptr %slot
  ret i256 %back
}

define i100 @remainder(i100 %a, i100 %b) noinline {
  %remainder = srem i100 %a, %b
  ret i100 %remainder
}

define i1 @overflows(i128 %a, i128 %b) noinline {
  %pair = call { i128, i1 } @llvm.smul.with.overflow.i128(i128 %a, i128 %b)
  %overflowed = extractvalue { i128, i1 } %pair, 1
  ret i1 %overflowed
}

define double @to_double(i256 %a) noinline {
  %converted = sitofp i256 %a to double
  ret double %converted
}

define i256 @from_double(double %a) noinline {
  %converted = fptosi double %a to i256
  ret i256 %converted
}

define i32 @choose(i128 %a) noinline {
  switch i128 %a, label %other [ i128 5, label %small
                                 i128 18446744073709551621, label %large ]
small:
  ret i32 1
large:
  ret i32 2
other:
  ret i32 3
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
  %got1 = call i256 @multiply_add(i256 369988485035126972924700782451696644186473100389722973815184405301748249, i256 -6366805760909027985741435139224001)
  %same1 = icmp eq i256 %got1, 20229955269496805931589285193302878310139852700139670950182131652397889119296
  call void @require(i1 %same1, i32 1)
  %got2 = call i256 @divide(i256 369988485035126972924700782451696644186473100389722973815184405301748249, i256 -6366805760909027985741435139224001)
  %same2 = icmp eq i256 %got2, -58112105022393747904914796275992515767
  call void @require(i1 %same2, i32 2)
  %got3 = call i100 @remainder(i100 -42391158275216203514294433201, i100 1341068619663964900807)
  %same3 = icmp eq i100 %got3, -664736187623223576113
  call void @require(i1 %same3, i32 3)
  %got4 = call i1 @overflows(i128 9223372036854775808, i128 18446744073709551616)
  %same4 = icmp eq i1 %got4, true
  call void @require(i1 %same4, i32 4)
  %got5 = call i1 @overflows(i128 -9223372036854775808, i128 18446744073709551616)
  %same5 = icmp eq i1 %got5, false
  call void @require(i1 %same5, i32 5)
  %got6 = call double @to_double(i256 -1606938044258990453947923680586147734807949174969684883144705)
  %same6 = fcmp oeq double %got6, 0xCC70000000000001
  call void @require(i1 %same6, i32 6)
  %got7 = call double @to_double(i256 7)
  %same7 = fcmp oeq double %got7, 7.0
  call void @require(i1 %same7, i32 7)
  %got8 = call i256 @from_double(double 0xCB48000000000000)
  %same8 = icmp eq i256 %got8, -4597486622597666575075041081450927550856217366550806528
  call void @require(i1 %same8, i32 8)
  %got9 = call i256 @from_double(double 2.75)
  %same9 = icmp eq i256 %got9, 2
  call void @require(i1 %same9, i32 9)
  %got10 = call i256 @from_double(double 0.0)
  %same10 = icmp eq i256 %got10, 0
  call void @require(i1 %same10, i32 10)
  %got11 = call i32 @choose(i128 18446744073709551621)
  %same11 = icmp eq i32 %got11, 2
  call void @require(i1 %same11, i32 11)
  %got12 = call i32 @choose(i128 36893488147419103237)
  %same12 = icmp eq i32 %got12, 3
  call void @require(i1 %same12, i32 12)
  ret i32 0
}

declare { i128, i1 } @llvm.smul.with.overflow.i128(i128, i128)
