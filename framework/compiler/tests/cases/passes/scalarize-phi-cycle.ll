; Phi scalarisation: a cycle of phis.
; After, in every mode: four i32 phis replace %p and %q, and no vector phi is left. The
;   two still swap on each trip.
; The decision must terminate although each phi is a source of the other.
; opt: --passes scalarize-phis
; opt: --passes scalarize-phis --set scalarize-phis.mode=all
; opt: --passes scalarize-phis --set scalarize-phis.mode=lower-all

define i32 @f(i32 %a, i32 %n) noinline {
entry:
  %init = insertelement <2 x i32> <i32 0, i32 4>, i32 %a, i32 0
  br label %loop
loop:
  %p = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ %q, %loop ]
  %q = phi <2 x i32> [ %init, %entry ], [ %p, %loop ]
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, %n
  br i1 %more, label %loop, label %exit
exit:
  %p0 = extractelement <2 x i32> %p, i32 0
  %p1 = extractelement <2 x i32> %p, i32 1
  %q0 = extractelement <2 x i32> %q, i32 0
  %q1 = extractelement <2 x i32> %q, i32 1
  %h = mul i32 %p0, 100
  %l = add i32 %h, %p1
  %m = mul i32 %q0, %q1
  %r = sub i32 %l, %m
  ret i32 %r
}

@in0 = global i32 7
@in1 = global i32 1
@in2 = global i32 2
@in3 = global i32 3
@in4 = global i32 -3
@in5 = global i32 6

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, 74
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v0, i32 %v2)
  %eq1 = icmp eq i32 %r1, 702
  %ok1 = and i1 %eq0, %eq1
  %v3 = load volatile i32, ptr @in3
  %r2 = call i32 @f(i32 %v0, i32 %v3)
  %eq2 = icmp eq i32 %r2, 74
  %ok2 = and i1 %ok1, %eq2
  %v4 = load volatile i32, ptr @in4
  %v5 = load volatile i32, ptr @in5
  %r3 = call i32 @f(i32 %v4, i32 %v5)
  %eq3 = icmp eq i32 %r3, -298
  %ok3 = and i1 %ok2, %eq3
  %status = select i1 %ok3, i32 0, i32 1
  ret i32 %status
}
