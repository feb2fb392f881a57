; Every instruction, and constants in code.
%record = type { i32, [4 x { i8, i16 }] }

@table = global [8 x i32] zeroinitializer
@local = thread_local global [2 x i32] zeroinitializer
@targets = constant [2 x ptr] [ptr blockaddress(@jumps, %left), ptr blockaddress(@jumps, %1)]

define i64 @integers(i32 %a, i32 %b, ptr %p) {
  %sum = add nuw nsw i32 %a, -1
  %quotient = sdiv exact i32 %sum, %b
  %joined = or disjoint i32 %quotient, 4294967295
  %less = icmp samesign ult i32 %joined, %a
  %chosen = select i1 %less, i32 %a, i32 undef
  %frozen = freeze i32 %chosen
  %narrow = trunc nuw i32 %frozen to i7
  %wide = zext nneg i7 %narrow to i256
  %shifted = lshr i256 %wide, 340282366920938463463374607431768211456
  %address = ptrtoint ptr %p to i64
  %mixed = xor i64 %address, sub (i64 ptrtoint (ptr @table to i64), i64 1)
  ret i64 %mixed
}

define double @floats(float %a, <2 x double> %v) {
  %sum = fadd fast float %a, 0x3FB99999A0000000
  %negated = fneg nnan nsz float %sum
  %wide = fpext float %negated to double
  %ordered = fcmp ninf ord double %wide, 1.0e+300
  %number = uitofp i1 %ordered to double
  %with = insertelement <2 x double> %v, double %number, i64 1
  %mixed = shufflevector <2 x double> %with, <2 x double> splat (double -0.0), <3 x i32> <i32 3, i32 poison, i32 0>
  %lane = extractelement <3 x double> %mixed, i32 0
  ret double %lane
}

define i16 @aggregates({ i8, [2 x i16] } %whole) {
  %changed = insertvalue { i8, [2 x i16] } %whole, i16 5, 1, 0
  %constant = insertvalue { [2 x i8], ptr } { [2 x i8] c"hi", ptr @table }, ptr null, 1
  %member = extractvalue { i8, [2 x i16] } %changed, 1, 1
  ret i16 %member
}

define void @addresses(ptr %p, i32 %i, <2 x i32> %lanes) {
  %fixed = alloca %record, i32 3
  %dynamic = alloca i32, i32 %i, align 16
  %same = getelementptr inbounds %record, ptr %p, i32 0, i32 0
  %reordered = getelementptr inbounds %record, ptr %same, i64 0, i32 1, i32 %i, i32 1
  %unsigned = getelementptr inbounds nuw %record, ptr %same, i64 0, i32 1, i32 %i, i32 1
  %many = getelementptr %record, ptr %p, <2 x i32> %lanes, <2 x i32> splat (i32 1)
  store ptr getelementptr (i32, ptr @table, i64 -2), ptr inttoptr (i64 4096 to ptr)
  store i32 1, ptr getelementptr (i32, ptr @local, i64 1)
  store <2 x i64> <i64 1, i64 ptrtoint (ptr @table to i64)>, ptr %p
  ret void
}

define void @atomics(ptr %p) {
  %seen = load atomic volatile i32, ptr %p acquire, align 4
  store atomic i32 %seen, ptr %p syncscope("singlethread") release, align 4
  %old = atomicrmw volatile umax ptr %p, i32 1 monotonic
  %pair = cmpxchg weak ptr %p, i32 %old, i32 0 release acquire, align 8
  fence seq_cst
  ret void
}

define i64 @jumps(i32 %n, ptr %to) {
  switch i32 %n, label %loop [
    i32 1, label %loop
    i32 -2, label %left
  ]
exit:
  %alias = getelementptr i8, ptr %late, i64 0
  %early = add i64 %next, 1
  ret i64 %early
loop:
  %i = phi i64 [ ptrtoint (ptr @table to i64), %0 ], [ %next, %loop ], [ ptrtoint (ptr @table to i64), %0 ]
  %next = add i64 %i, 1
  %late = inttoptr i64 %i to ptr
  %done = icmp eq ptr %late, blockaddress(@jumps, %left)
  br i1 %done, label %exit, label %loop
left:
  indirectbr ptr %to, [label %left, label %1]
1:
  unreachable
}
