; simplify: a branch on a phi.
; After: block join and %both are gone. The false edge of entry reaches miss without a
;   second test; second branches on %d.
; The phi in miss needs an entry for each new predecessor. In @f_constants no phi is
;   left and each arm goes straight to its return.
; opt: --passes sccp,simplify

@cell = global i32 0

define i32 @f(i32 %a, i32 %b) noinline {
entry:
  %c = icmp sgt i32 %a, 0
  br i1 %c, label %second, label %join
second:
  store volatile i32 %b, ptr @cell
  %d = icmp sgt i32 %b, 0
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %d, %second ]
  br i1 %both, label %hit, label %miss
hit:
  store volatile i32 %a, ptr @cell
  %sum = add i32 %a, %b
  br label %miss
miss:
  %r = phi i32 [ %a, %join ], [ %sum, %hit ]
  ret i32 %r
}

define i32 @f_constants(i32 %a) noinline {
entry:
  %c = icmp sgt i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  store volatile i32 1, ptr @cell
  br label %join
no:
  store volatile i32 2, ptr @cell
  br label %join
join:
  %flag = phi i1 [ false, %yes ], [ true, %no ]
  br i1 %flag, label %low, label %high
low:
  ret i32 10
high:
  ret i32 20
}

@in0 = global i32 3
@in1 = global i32 4
@in2 = global i32 -4

define i32 @main() {
  %v0 = load volatile i32, ptr @in0
  %v1 = load volatile i32, ptr @in1
  %r0 = call i32 @f(i32 %v0, i32 %v1)
  %eq0 = icmp eq i32 %r0, 7
  %v2 = load volatile i32, ptr @in2
  %r1 = call i32 @f(i32 %v0, i32 %v2)
  %eq1 = icmp eq i32 %r1, 3
  %ok1 = and i1 %eq0, %eq1
  %r2 = call i32 @f(i32 %v2, i32 %v0)
  %eq2 = icmp eq i32 %r2, -4
  %ok2 = and i1 %ok1, %eq2
  %r3 = call i32 @f(i32 %v2, i32 %v2)
  %eq3 = icmp eq i32 %r3, -4
  %ok3 = and i1 %ok2, %eq3
  %r4 = call i32 @f_constants(i32 %v0)
  %eq4 = icmp eq i32 %r4, 20
  %ok4 = and i1 %ok3, %eq4
  %r5 = call i32 @f_constants(i32 %v2)
  %eq5 = icmp eq i32 %r5, 10
  %ok5 = and i1 %ok4, %eq5
  %status = select i1 %ok5, i32 0, i32 1
  ret i32 %status
}
