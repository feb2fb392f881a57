; An atomic update with no instruction of its own becomes a loop that gives the old value.
target triple = "x86_64-pc-linux-gnu"

@byte = global i8 12
@float = global float 1.5
@half = global half 1.0

define i16 @nand(i8 %a) noinline {
  %old = atomicrmw nand ptr @byte, i8 %a seq_cst
  %new = load atomic i8, ptr @byte acquire, align 1
  %low = insertelement <2 x i8> poison, i8 %new, i32 0
  %both = insertelement <2 x i8> %low, i8 %old, i32 1
  %bits = bitcast <2 x i8> %both to i16
  ret i16 %bits
}

define i8 @set_bits(i8 %a) noinline {
  %unused = atomicrmw or ptr @byte, i8 %a monotonic
  %old = atomicrmw umin ptr @byte, i8 0 monotonic
  ret i8 %old
}

define float @add(float %a) noinline {
  %first = atomicrmw fadd ptr @float, float %a seq_cst
  %second = atomicrmw xchg ptr @float, float 0.0 seq_cst
  %product = fmul float %first, %second
  ret float %product
}

define half @swap(half %a) noinline {
  store atomic half %a, ptr @half seq_cst, align 2
  %old = atomicrmw fmax ptr @half, half 8.0 seq_cst
  %new = load atomic half, ptr @half seq_cst, align 2
  %difference = fsub half %new, %old
  ret half %difference
}

declare void @exit(i32)

define void @require(i1 %holds, i32 %number) {
  br i1 %holds, label %right, label %wrong
wrong:
  call void @exit(i32 %number)
  unreachable
right:
  ret void
}

define i32 @main() {
  %got1 = call i16 @nand(i8 6)
  %same1 = icmp eq i16 %got1, 3323
  call void @require(i1 %same1, i32 1)
  %got2 = call i8 @set_bits(i8 4)
  %same2 = icmp eq i8 %got2, -1
  call void @require(i1 %same2, i32 2)
  %got3 = call float @add(float 2.5)
  %same3 = fcmp oeq float %got3, 6.0
  call void @require(i1 %same3, i32 3)
  %got4 = call half @swap(half 3.0)
  %same4 = fcmp oeq half %got4, 5.0
  call void @require(i1 %same4, i32 4)
  ret i32 0
}
