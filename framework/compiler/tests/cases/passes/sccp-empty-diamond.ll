; simplify: empty diamonds.
; After: @f is one block that returns %a + 1. The two-way diamond, the triangle, the
;   switch and their conditions are gone.
; In @keep_store the branch stays, because one arm stores.
; opt: --passes sccp,simplify

@cell = global i32 0

define i32 @f(i32 %a) noinline {
entry:
  %c = icmp sgt i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  br label %mid
no:
  br label %mid
mid:
  %d = icmp eq i32 %a, 7
  br i1 %d, label %side, label %pick
side:
  br label %pick
pick:
  %k = and i32 %a, 3
  switch i32 %k, label %other [ i32 0, label %zero
                                i32 1, label %one ]
zero:
  br label %done
one:
  br label %done
other:
  br label %done
done:
  %r = add i32 %a, 1
  ret i32 %r
}

define i32 @keep_store(i32 %a) noinline {
entry:
  %c = icmp sgt i32 %a, 0
  br i1 %c, label %yes, label %done
yes:
  store i32 %a, ptr @cell
  br label %done
done:
  %r = load i32, ptr @cell
  ret i32 %r
}

@in0 = global i32 -4
@in1 = global i32 1
@in2 = global i32 7

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %r0 = call i32 @f(i32 %v0)
  %eq0 = icmp eq i32 %r0, -3
  %v1 = load volatile i32, ptr @in1
  %r1 = call i32 @f(i32 %v1)
  %eq1 = icmp eq i32 %r1, 2
  %ok1 = and i1 %eq0, %eq1
  %v2 = load volatile i32, ptr @in2
  %r2 = call i32 @f(i32 %v2)
  %eq2 = icmp eq i32 %r2, 8
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @keep_store(i32 %v2)
  %eq3 = icmp eq i32 %r3, 7
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i32 @keep_store(i32 %v0)
  %eq4 = icmp eq i32 %r4, 7
  %ok4 = and i1 %ok3, %eq4
  %status = select i1 %ok4, i32 0, i32 1
  ret i32 %status
}
