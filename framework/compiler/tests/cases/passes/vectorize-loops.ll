; Simple loops run in vectors. @sweep calls each with every short length, and with arrays that overlap in every way.
; opt: --passes vectorize

@memory = global [1024 x i8] zeroinitializer, align 16

define i32 @scaled(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %x = load i32, ptr %source, align 1
  %index = trunc i64 %i to i32
  %y = add i32 %x, %index
  store i32 %y, ptr %target, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %last = trunc i64 %i to i32
  ret i32 %last
}

define i32 @narrow_counter(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %x = load i32, ptr %source, align 1
  store i32 %x, ptr %target, align 1
  %next = add nuw nsw i64 %i, 1
  %last = trunc i64 %i to i32
  %count = trunc i64 %next to i32
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %product = mul i32 %last, %count
  ret i32 %product
}

define i32 @reversed(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub i64 %n, %i
  %source = getelementptr i16, ptr %from, i64 %back
  %target = getelementptr i16, ptr %to, i64 %i
  %x = load i16, ptr %source, align 1
  store i16 %x, ptr %target, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}

define i32 @conditional_sum(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 7, %entry ], [ %total, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %x = load i32, ptr %source, align 1
  %positive = icmp sgt i32 %x, 0
  %added = add i32 %sum, %x
  %total = select i1 %positive, i32 %added, i32 %sum
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %total
}

define i32 @widened(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i8, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %byte = load i8, ptr %source
  %bias = load i32, ptr %from, align 1
  %x = zext i8 %byte to i32
  %y = xor i32 %x, %bias
  store i32 %y, ptr %target, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}

define i32 @keep_recurrence(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %to, i64 %i
  %target = getelementptr i8, ptr %source, i64 4
  %x = load i32, ptr %source, align 1
  %y = add i32 %x, 1
  store i32 %y, ptr %target, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}

define i32 @keep_float_order(ptr %to, ptr %from, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %x = load i32, ptr %source, align 1
  %y = sitofp i32 %x to float
  %total = fadd float %sum, %y
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %bits = bitcast float %total to i32
  ret i32 %bits
}

; Hashes the memory, and fills it afresh.
define i32 @stir(i32 %seed) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ %seed, %entry ], [ %mixed, %loop ]
  %word = getelementptr i32, ptr @memory, i64 %i
  %old = load i32, ptr %word
  %scaled = mul i32 %hash, 1664525
  %both = xor i32 %scaled, %old
  %mixed = add i32 %both, 1013904223
  store i32 %mixed, ptr %word
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %mixed
}

define i32 @sweep(ptr %kernel) noinline {
entry:
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 1, %entry ], [ %stirred, %loop ]
  %n = urem i64 %round, 41
  %step = udiv i64 %round, 41
  %offset = mul i64 %step, 3
  %from = getelementptr i8, ptr getelementptr (i8, ptr @memory, i64 200), i64 %offset
  %result = call i32 %kernel(ptr getelementptr (i8, ptr @memory, i64 320), ptr %from, i64 %n)
  %seed = add i32 %hash, %result
  %stirred = call i32 @stir(i32 %seed)
  %next = add i64 %round, 1
  %more = icmp ult i64 %next, 4100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %stirred
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @sweep(ptr @scaled)
  %right1 = icmp eq i32 %got1, 1832844152
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @sweep(ptr @reversed)
  %right2 = icmp eq i32 %got2, -609030834
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @sweep(ptr @conditional_sum)
  %right3 = icmp eq i32 %got3, 650515003
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @sweep(ptr @widened)
  %right4 = icmp eq i32 %got4, -907439056
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @sweep(ptr @keep_recurrence)
  %right5 = icmp eq i32 %got5, 717448616
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @sweep(ptr @keep_float_order)
  %right6 = icmp eq i32 %got6, 111449767
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @sweep(ptr @narrow_counter)
  %right7 = icmp eq i32 %got7, -474488734
  %status7 = select i1 %right7, i32 %status6, i32 7
  ret i32 %status7
}
