; simplify: folding, dead code and block merging.
; After: @f is one block holding the volatile load, one compare of %a with %b, the zext
;   and the return.
; The plain load, the alloca and the chain %t1, %t2 are gone.
; opt: --passes sccp,simplify

@cell = global i32 3

define i32 @f(i32 %a, i32 %b) noinline {
entry:
  %slot = alloca i32
  %unused = load i32, ptr @cell
  %seen = load volatile i32, ptr @cell
  %t1 = mul i32 %unused, %a
  %t2 = add i32 %t1, %b
  %same = mul i32 %a, 1
  br label %next
next:
  %diff = sub i32 %same, %b
  %eq = icmp eq i32 %diff, 0
  %r = zext i1 %eq to i32
  ret i32 %r
}

@in0 = global i32 4
@in1 = global i32 5
@in2 = global i32 -2147483648
@in3 = global i32 2147483647

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %r0 = call i32 @f(i32 %v0, i32 %v0)
  %eq0 = icmp eq i32 %r0, 1
  %v1 = load volatile i32, ptr @in1
  %r1 = call i32 @f(i32 %v0, i32 %v1)
  %eq1 = icmp eq i32 %r1, 0
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %v3 = load volatile i32, ptr @in3
  %r2 = call i32 @f(i32 %v2, i32 %v3)
  %eq2 = icmp eq i32 %r2, 0
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @f(i32 %v2, i32 %v2)
  %eq3 = icmp eq i32 %r3, 1
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
