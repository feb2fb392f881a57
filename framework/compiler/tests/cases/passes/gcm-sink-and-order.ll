; Values sink to the one branch that needs them, a dead one goes, and the condition moves next to its branch. The load
; stays ahead of the store.
; opt: --passes gcm

@cell = global i32 0

define i32 @f(i32 %a, i32 %b) noinline {
entry:
  %c = icmp sgt i32 %a, %b
  %p = mul i32 %a, %b
  %q = add i32 %p, 11
  %dead = xor i32 %a, 99
  %old = load i32, ptr @cell
  store i32 %a, ptr @cell
  br i1 %c, label %rare, label %common
rare:
  %r = sub i32 %q, %old
  ret i32 %r
common:
  ret i32 %b
}

@in0 = global i32 2
@in1 = global i32 5
@in2 = global i32 9

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, 5
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v2, i32 %v1)
  %eq1 = icmp eq i32 %r1, 54
  %ok1 = and i1 %eq0, %eq1
  %r2 = call i32 @f(i32 %v1, i32 %v0)
  %eq2 = icmp eq i32 %r2, 12
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @f(i32 %v1, i32 %v1)
  %eq3 = icmp eq i32 %r3, 5
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
