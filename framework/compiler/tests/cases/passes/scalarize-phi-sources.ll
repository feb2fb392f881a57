; Phi scalarisation: source rules and placement. Which phis of @f are split?
; %good (constant and lane-wise add): under all, any and lower-all.
; %mixed (opaque call and lane-wise add): under any and lower-all.
; %holed (opaque call and poison): under lower-all only; its poison lanes need no
;   extract.
; Extracts go at the end of the predecessors, one set for both edges from entry;
;   rebuilds go after the last phi, %tag.
; opt: --passes scalarize-phis --set scalarize-phis.mode=all
; opt: --passes scalarize-phis
; opt: --passes scalarize-phis --set scalarize-phis.mode=lower-all

define <2 x i32> @opaque(i32 %a) noinline {
  %v = insertelement <2 x i32> <i32 0, i32 9>, i32 %a, i32 0
  ret <2 x i32> %v
}

define i32 @f(i32 %k, i32 %a) noinline {
entry:
  %o = call <2 x i32> @opaque(i32 %a)
  switch i32 %k, label %calc [ i32 0, label %join
                               i32 1, label %join ]
calc:
  %sum = add <2 x i32> %o, <i32 10, i32 20>
  br label %join
join:
  %good = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ <i32 1, i32 2>, %entry ], [ %sum, %calc ]
  %mixed = phi <2 x i32> [ %o, %entry ], [ %o, %entry ], [ %sum, %calc ]
  %holed = phi <2 x i32> [ %o, %entry ], [ %o, %entry ], [ poison, %calc ]
  %tag = phi i1 [ true, %entry ], [ true, %entry ], [ false, %calc ]
  %h = select i1 %tag, <2 x i32> %holed, <2 x i32> zeroinitializer
  %m = mul <2 x i32> %good, %mixed
  %t = add <2 x i32> %m, %h
  %t0 = extractelement <2 x i32> %t, i32 0
  %t1 = extractelement <2 x i32> %t, i32 1
  %r = sub i32 %t0, %t1
  ret i32 %r
}

@in0 = global i32 0
@in1 = global i32 5
@in2 = global i32 1
@in3 = global i32 -3
@in4 = global i32 2

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, -17
  %v2 = load volatile i32, ptr @in2
  %v3 = load volatile i32, ptr @in3
  %r1 = call i32 @f(i32 %v2, i32 %v3)
  %eq1 = icmp eq i32 %r1, -33
  %ok1 = and i1 %eq0, %eq1
  %v4 = load volatile i32, ptr @in4
  %r2 = call i32 @f(i32 %v4, i32 %v1)
  %eq2 = icmp eq i32 %r2, -616
  %ok2 = and i1 %ok1, %eq2
  %status = select i1 %ok2, i32 0, i32 1
  ret i32 %status
}
