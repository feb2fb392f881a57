; Short copies and fills are moves. Long ones call the library, unless they are `.inline`.
@from = global [600 x i8] zeroinitializer
@to = global [600 x i8] zeroinitializer

; run: i8 @fill_inline(ptr @from, i8 7) == 7
define i8 @fill_inline(ptr %to, i8 %byte) {
  call void @llvm.memset.inline.p0.i64(ptr %to, i8 %byte, i64 21, i1 false)
  %end = getelementptr i8, ptr %to, i64 20
  %last = load i8, ptr %end
  ret i8 %last
}

; run: i8 @short_copy(ptr @to, ptr @from) == 7
define i8 @short_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 21, i1 false)
  %end = getelementptr i8, ptr %to, i64 20
  %last = load i8, ptr %end
  ret i8 %last
}

; run: i8 @short_fill(ptr @to) == 0
define i8 @short_fill(ptr %to) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 40, i1 false)
  %first = load i8, ptr %to
  ret i8 %first
}

; run: i8 @long_copy(ptr @to, ptr @from) == 7
define i8 @long_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 600, i1 false)
  %first = load i8, ptr %to
  ret i8 %first
}

; run: i8 @long_inline(ptr @to, ptr @from, i64 600) == 9
define i8 @long_inline(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memset.inline.p0.i64(ptr %from, i8 9, i64 %length, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %to, ptr %from, i64 600, i1 false)
  %end = getelementptr i8, ptr %to, i64 599
  %last = load i8, ptr %end
  ret i8 %last
}
