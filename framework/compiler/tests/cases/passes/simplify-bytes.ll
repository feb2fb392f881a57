; Bytes that make a word are loaded, swapped and stored as one, unless a store comes between the loads.
; opt: --passes simplify-late

@bytes = global [4 x i8] c"\01\82\03\F4"
@out = global i32 0

define i32 @little_endian(ptr %p) noinline {
entry:
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %b3 = load i8, ptr %p3
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %w2 = zext i8 %b2 to i32
  %w3 = zext i8 %b3 to i32
  %s1 = shl i32 %w1, 8
  %s2 = shl i32 %w2, 16
  %s3 = shl i32 %w3, 24
  %low = or i32 %w0, %s1
  %most = add i32 %low, %s2
  %all = or i32 %most, %s3
  ret i32 %all
}

define i32 @big_endian(ptr %p) noinline {
entry:
  %p1 = getelementptr i8, ptr %p, i64 1
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %high = shl i32 %w0, 8
  %all = or i32 %high, %w1
  ret i32 %all
}

define i32 @swap(i32 %x) noinline {
entry:
  %a = shl i32 %x, 24
  %b.moved = shl i32 %x, 8
  %b = and i32 %b.moved, 16711680
  %c.moved = lshr i32 %x, 8
  %c = and i32 %c.moved, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %all = or i32 %abc, %d
  ret i32 %all
}

define i32 @rotate(i32 %x, i32 %n) noinline {
entry:
  %forth = and i32 %n, 31
  %negated = sub i32 0, %n
  %back = and i32 %negated, 31
  %high = shl i32 %x, %forth
  %low = lshr i32 %x, %back
  %all = or i32 %high, %low
  ret i32 %all
}

define i32 @store_swapped(ptr %p, i32 %x) noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %s0 = lshr i32 %x, 24
  %b0 = trunc i32 %s0 to i8
  store i8 %b0, ptr %p
  %s1 = lshr i32 %x, 16
  %b1 = trunc i32 %s1 to i8
  store i8 %b1, ptr %p1
  %s2 = lshr i32 %x, 8
  %b2 = trunc i32 %s2 to i8
  store i8 %b2, ptr %p2
  %b3 = trunc i32 %x to i8
  store i8 %b3, ptr %p3
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @store_constants(ptr %p) noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %p1
  store i8 1, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @bit_field(ptr %p) noinline {
  %old = load i32, ptr %p
  %cleared = and i32 %old, -57
  %new = or i32 %cleared, 40
  store i32 %new, ptr %p
  %moved = lshr i32 %new, 3
  %field = and i32 %moved, 7
  ret i32 %field
}

define i32 @keep_disturbed(ptr %p, ptr %q) noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %b0 = load i8, ptr %p
  store i8 9, ptr %q
  %b1 = load i8, ptr %p1
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %high = shl i32 %w1, 8
  %all = or i32 %high, %w0
  ret i32 %all
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @little_endian(ptr @bytes)
  %right1 = icmp eq i32 %got1, -201096703
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @big_endian(ptr @bytes)
  %right2 = icmp eq i32 %got2, 386
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @swap(i32 -2023406815)
  %right3 = icmp eq i32 %got3, 558065031
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @rotate(i32 -2023406815, i32 0)
  %right4 = icmp eq i32 %got4, -2023406815
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @rotate(i32 -2023406815, i32 37)
  %right5 = icmp eq i32 %got5, -324508624
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @store_swapped(ptr @out, i32 -2023406815)
  %right6 = icmp eq i32 %got6, 558065031
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @store_constants(ptr @out)
  %right7 = icmp eq i32 %got7, 558039553
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @bit_field(ptr @out)
  %right8 = icmp eq i32 %got8, 5
  %status8 = select i1 %right8, i32 %status7, i32 8
  %got9 = call i32 @keep_disturbed(ptr @bytes, ptr @bytes)
  %right9 = icmp eq i32 %got9, 33281
  %status9 = select i1 %right9, i32 %status8, i32 9
  ret i32 %status9
}
