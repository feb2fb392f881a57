; Prologues and epilogues.
define i64 @helper_low_bits(ptr %pointer) {
  %address = ptrtoint ptr %pointer to i64
  %bits = and i64 %address, 15
  ret i64 %bits
}

; run: i64 @red_zone(i64 4) == 4
define i64 @red_zone(i64 %a) {
  %slot = alloca i64
  store volatile i64 %a, ptr %slot
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

; run: i64 @no_red_zone(i64 4) == 4
define i64 @no_red_zone(i64 %a) noredzone {
  %slot = alloca i64
  store volatile i64 %a, ptr %slot
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

; run: i64 @leaf_with_frame_pointer(i64 4) == 4
define i64 @leaf_with_frame_pointer(i64 %a) "frame-pointer"="all" {
  %slot = alloca i64
  store volatile i64 %a, ptr %slot
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

; run: i64 @leaf_without_frame_pointer(i64 4) == 4
define i64 @leaf_without_frame_pointer(i64 %a) "frame-pointer"="non-leaf-no-reserve" {
  %slot = alloca i64
  store volatile i64 %a, ptr %slot
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

; run: i64 @shrink_wrapped(i64 0) == 0
; run: i64 @shrink_wrapped(i64 4) == 4
define i64 @shrink_wrapped(i64 %a) {
  %is_quick = icmp eq i64 %a, 0
  br i1 %is_quick, label %quick, label %slow
quick:
  ret i64 0
slow:
  %bits = call i64 @helper_low_bits(ptr null)
  %sum = add i64 %bits, %a
  ret i64 %sum
}

; run: i64 @shrink_wrapped_with_frame_pointer(i64 0) == 0
; run: i64 @shrink_wrapped_with_frame_pointer(i64 4) == 4
define i64 @shrink_wrapped_with_frame_pointer(i64 %a) "frame-pointer"="non-leaf-no-reserve" {
  %is_quick = icmp eq i64 %a, 0
  br i1 %is_quick, label %quick, label %slow
quick:
  ret i64 0
slow:
  %bits = call i64 @helper_low_bits(ptr null)
  %sum = add i64 %bits, %a
  ret i64 %sum
}

; run: i64 @shared_slots() == 0
define i64 @shared_slots() {
  %first = alloca [64 x i8], align 16
  %second = alloca [64 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %first)
  call i64 @helper_low_bits(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  %bits = call i64 @helper_low_bits(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  ret i64 %bits
}

; run: i64 @probed() == 0
define i64 @probed() "probe-stack"="inline-asm" "stack-probe-size"="1024" {
  %slot = alloca [3000 x i8], align 16
  %bits = call i64 @helper_low_bits(ptr %slot)
  ret i64 %bits
}

; run: i64 @realigned_and_dynamic(i64 5) == 0
define i64 @realigned_and_dynamic(i64 %size) alignstack(64) {
  %fixed = alloca [16 x i8], align 16
  %varying = alloca i8, i64 %size
  call i64 @helper_low_bits(ptr %varying)
  %bits = call i64 @helper_low_bits(ptr %fixed)
  ret i64 %bits
}
