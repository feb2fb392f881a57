; An integer of an odd width wraps, extends, counts and is stored at that width, whatever register holds it.
target triple = "x86_64-pc-linux-gnu"

@bytes = global [8 x i8] c"\11\22\33\44\55\66\77\88"

define i32 @wrap(i13 %a, i13 %b) noinline {
  %sum = add i13 %a, %b
  %half = ashr i13 %sum, 1
  %wide = sext i13 %half to i32
  ret i32 %wide
}

define i33 @count(i33 %a) noinline {
  %leading = call i33 @llvm.ctlz.i33(i33 %a, i1 false)
  %trailing = call i33 @llvm.cttz.i33(i33 %a, i1 false)
  %scaled = mul i33 %leading, 100
  %both = add i33 %scaled, %trailing
  ret i33 %both
}

define signext i7 @saturate(i7 signext %a, i7 signext %b) noinline {
  %sum = call i7 @llvm.sadd.sat.i7(i7 %a, i7 %b)
  ret i7 %sum
}

define i24 @rotate(i24 %a, i24 %by) noinline {
  %rotated = call i24 @llvm.fshl.i24(i24 %a, i24 %a, i24 %by)
  ret i24 %rotated
}

define i64 @store_seven_bytes(i56 %a) noinline {
  store i56 %a, ptr @bytes, align 1
  %all = load i64, ptr @bytes, align 1
  ret i64 %all
}

define i32 @choose(i3 %a) noinline {
  %next = add i3 %a, 1
  switch i3 %next, label %other [ i3 0, label %zero
                                  i3 -1, label %ones ]
zero:
  ret i32 1
ones:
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
  %got1 = call i32 @wrap(i13 4095, i13 3)
  %same1 = icmp eq i32 %got1, -2047
  call void @require(i1 %same1, i32 1)
  %got2 = call i33 @count(i33 0)
  %same2 = icmp eq i33 %got2, 3333
  call void @require(i1 %same2, i32 2)
  %got3 = call i33 @count(i33 40)
  %same3 = icmp eq i33 %got3, 2703
  call void @require(i1 %same3, i32 3)
  %got4 = call i7 @saturate(i7 signext 60, i7 signext 9)
  %same4 = icmp eq i7 %got4, 63
  call void @require(i1 %same4, i32 4)
  %got5 = call i7 @saturate(i7 signext -60, i7 signext -9)
  %same5 = icmp eq i7 %got5, -64
  call void @require(i1 %same5, i32 5)
  %got6 = call i24 @rotate(i24 1193046, i24 32)
  %same6 = icmp eq i24 %got6, 3429906
  call void @require(i1 %same6, i32 6)
  %got7 = call i64 @store_seven_bytes(i56 1)
  %same7 = icmp eq i64 %got7, -8646911284551352319
  call void @require(i1 %same7, i32 7)
  %got8 = call i32 @choose(i3 -1)
  %same8 = icmp eq i32 %got8, 1
  call void @require(i1 %same8, i32 8)
  %got9 = call i32 @choose(i3 -2)
  %same9 = icmp eq i32 %got9, 2
  call void @require(i1 %same9, i32 9)
  ret i32 0
}

declare i24 @llvm.fshl.i24(i24, i24, i24)
declare i33 @llvm.ctlz.i33(i33, i1)
declare i33 @llvm.cttz.i33(i33, i1)
declare i7 @llvm.sadd.sat.i7(i7, i7)
