; Linked twice into one program, so the linker must keep one copy of each group and run its constructor once.
$counter = comdat any
$unnamed_group = comdat any

@counter = weak_odr global i32 0, comdat
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr @counter }]

define internal void @start() comdat($counter) {
  %old = atomicrmw add ptr @counter, i32 1 monotonic
  ret void
}

; Its linkage is strong, so only the group can keep two copies from clashing. The jump table must go with it.
define i32 @pick(i32 %key, ptr %out) comdat($unnamed_group) {
entry:
  switch i32 %key, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e ]
a:
  store volatile i8 1, ptr %out
  ret i32 10
b:
  store volatile i16 1, ptr %out
  ret i32 11
c:
  store volatile i32 1, ptr %out
  ret i32 12
d:
  store volatile i64 1, ptr %out
  ret i32 13
e:
  ret i32 14
other:
  ret i32 0
}

define weak i32 @replaceable() {
  ret i32 1
}

define weak i32 @call_replaceable() {
  %result = call i32 @replaceable()
  ret i32 %result
}
