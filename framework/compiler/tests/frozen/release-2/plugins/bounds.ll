; `PROGRAM WAY N` calls the function of that number with N.

@table = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 0, i32 7, i32 8]
@ways = constant [6 x ptr] [ptr @fixed, ptr @fill, ptr @descend, ptr @search, ptr @pick, ptr @stride]

declare noalias ptr @malloc(i64) allocsize(0)
declare i32 @atoi(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; Eight trips at most, so the check is dropped, though the loop may leave early.
define void @fixed(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i32 %i, 8
  br i1 %goes_on, label %body, label %exit
body:
  %index = sext i32 %i to i64
  %address = getelementptr inbounds i32, ptr @table, i64 %index
  %element = load volatile i32, ptr %address
  %next = add nsw i32 %i, 1
  %is_found = icmp eq i32 %element, %n
  br i1 %is_found, label %exit, label %test
exit:
  ret void
}

; Hoisted, with the test at the top: ten elements.
define void @fill(i32 %n) {
entry:
  %array = call noalias ptr @malloc(i64 40)
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i32 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %index = sext i32 %i to i64
  %address = getelementptr inbounds i32, ptr %array, i64 %index
  store i32 %i, ptr %address
  %next = add nsw i32 %i, 1
  br label %test
exit:
  ret void
}

; Hoisted, with the test at the bottom: a pointer goes down from the last element, at least once.
define void @descend(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %address = phi ptr [ getelementptr (i32, ptr @table, i64 7), %entry ], [ %lower, %loop ]
  store i32 %i, ptr %address
  %lower = getelementptr inbounds i32, ptr %address, i64 -1
  %next = add nsw i32 %i, 1
  %goes_on = icmp slt i32 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}

; Kept: it is told to look far, and leaves as soon as it finds N.
define void @search(i32 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ult i64 %i, 1000
  br i1 %goes_on, label %body, label %exit
body:
  %address = getelementptr inbounds i32, ptr @table, i64 %i
  %element = load i32, ptr %address
  %next = add nuw i64 %i, 1
  %is_found = icmp eq i32 %element, %n
  br i1 %is_found, label %exit, label %test
exit:
  ret void
}

; Kept, twice: N bytes of a slot are filled, and the byte before the last of them is read.
define void @pick(i32 %n) {
  %slot = alloca [6 x i8]
  %length = sext i32 %n to i64
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 %length, i1 false)
  %index = sub i64 %length, 2
  %address = getelementptr inbounds i8, ptr %slot, i64 %index
  %byte = load volatile i8, ptr %address
  ret void
}

; Kept: an odd N is stepped over.
define void @stride(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ne i32 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %index = sext i32 %i to i64
  %address = getelementptr inbounds i32, ptr @table, i64 %index
  store i32 %i, ptr %address
  %next = add nsw i32 %i, 2
  br label %test
exit:
  ret void
}

define i32 @main(i32 %count, ptr %words) nosanitize_bounds {
  %first = getelementptr ptr, ptr %words, i64 1
  %second = getelementptr ptr, ptr %words, i64 2
  %way_text = load ptr, ptr %first
  %n_text = load ptr, ptr %second
  %way = call i32 @atoi(ptr %way_text)
  %n = call i32 @atoi(ptr %n_text)
  %entry = getelementptr ptr, ptr @ways, i32 %way
  %function = load ptr, ptr %entry
  call void %function(i32 %n)
  ret i32 0
}
