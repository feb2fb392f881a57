; Calls, their attributes, exceptions and inline assembly.
%big = type { [5 x i64] }

@type = external constant ptr

declare i32 @printf(ptr noundef readonly captures(none), ...) #1
declare noalias nonnull ptr @allocate()
declare fastcc void @make(ptr dead_on_unwind sret(%big) align 8, ptr byval(%big), i8 signext range(i8 0, 3))
declare extern_weak cc 10 zeroext i1 @odd(ptr nest, i32 inreg) memory(argmem: read)
declare i32 @personality(...)
declare <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16>, <8 x i16>) memory(none)

define i32 @calls(ptr %p, <8 x i16> %v, ...) #0 {
  %count = tail call i32 (ptr, ...) @printf(ptr noundef %p, double 1.0, i64 2) #2
  %made = call noalias ptr @allocate()
  notail call fastcc void @make(ptr sret(%big) align 8 %p, ptr byval(%big) %p, i8 signext 1)
  call nnan float %made() nounwind "key"="value"
  %sums = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %v, <8 x i16> %v)
  %next = va_arg ptr %p, i32
  ret i32 %next
}

define i32 @forward(i32 %n) {
  %result = musttail call i32 @forward(i32 %n)
  ret i32 %result
}

define i32 @assembly(ptr %p) {
  %out = call i32 asm sideeffect inteldialect "mov $0, $1\0A", "=r,*m,~{memory}"(ptr elementtype(i32) %p)
  callbr void asm "jmp ${0:l}", "!i"() to label %fell [label %jumped]
fell:
  ret i32 %out
jumped:
  ret i32 0
}

define i32 @exceptions(ptr %p) personality ptr @personality {
  %count = invoke i32 (ptr, ...) @printf(ptr %p)
          to label %cold unwind label %cleanup
cold:
  ret i32 %count
cleanup:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr @type
          filter [1 x ptr] [ptr @type]
          filter [0 x ptr] zeroinitializer
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  resume { ptr, i32 } %caught
}

attributes #0 = { minsize noinline nounwind alignstack=32 uwtable(sync) "target-features"="+sse4.2" "flag" }
attributes #1 = { nofree memory(read, argmem: none, inaccessiblemem: none) }
attributes #2 = { cold returns_twice }
