; A carry is taken from the addition that made it only if that really set the flag, and `bsr` stands in for a flipped count.

define i128 @sum(i128 %a, i128 %b) noinline {
  %sum = add i128 %a, %b
  ret i128 %sum
}

; `inc` leaves the carry alone.
define i128 @next(i128 %a) noinline {
  %next = add i128 %a, 1
  ret i128 %next
}

; The comparison is with something other than an addend.
define i64 @unrelated(i64 %a, i64 %b, i64 %limit) noinline {
  %sum = add i64 %a, %b
  %below = icmp ult i64 %sum, %limit
  %carry = zext i1 %below to i64
  %total = add i64 %sum, %carry
  ret i64 %total
}

; The addition is made at 32 bits, where it does not carry.
define i32 @narrow(i8 %a, i8 %b, i32 %total) noinline {
  %sum = add i8 %a, %b
  %below = icmp ult i8 %sum, %a
  %carry = zext i1 %below to i32
  %grown = add i32 %total, %carry
  ret i32 %grown
}

define i32 @flipped(i32 %x) noinline {
  %first = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  %log = xor i32 %first, 31
  %half = lshr i32 %x, 1
  %second = call i32 @llvm.ctlz.i32(i32 %half, i1 false)
  %shift = xor i32 %second, 24
  %high = shl i32 %log, 8
  %both = or i32 %high, %shift
  ret i32 %both
}

define i32 @main() {
  %carried = call i128 @sum(i128 18446744073709551615, i128 2)
  %ok0 = icmp eq i128 %carried, 18446744073709551617
  %plain = call i128 @sum(i128 5, i128 2)
  %ok1 = icmp eq i128 %plain, 7
  %wrapped = call i128 @next(i128 18446744073709551615)
  %ok2 = icmp eq i128 %wrapped, 18446744073709551616
  %limited = call i64 @unrelated(i64 1, i64 2, i64 9)
  %ok3 = icmp eq i64 %limited, 4
  %bytes = call i32 @narrow(i8 100, i8 200, i32 10)
  %ok4 = icmp eq i32 %bytes, 11
  %one = call i32 @flipped(i32 1)
  %ok5 = icmp eq i32 %one, 56
  %forty = call i32 @flipped(i32 40)
  %ok6 = icmp eq i32 %forty, 1283
  %all1 = and i1 %ok0, %ok1
  %all2 = and i1 %all1, %ok2
  %all3 = and i1 %all2, %ok3
  %all4 = and i1 %all3, %ok4
  %all5 = and i1 %all4, %ok5
  %all6 = and i1 %all5, %ok6
  %status = select i1 %all6, i32 0, i32 1
  ret i32 %status
}
