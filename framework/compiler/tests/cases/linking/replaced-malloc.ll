; The C library allocates with the program's `malloc`, reads the program's `optind`, and is called in its newest version:
; the oldest `realpath` refuses to allocate.
@heap = internal global [65536 x i8] zeroinitializer, align 16
@used = internal global i64 0
@optind = global i32 2
@root = constant [2 x i8] c"/\00"
@first = constant [3 x i8] c"-a\00"
@second = constant [3 x i8] c"-b\00"
@letters = constant [3 x i8] c"ab\00"
@arguments = global [4 x ptr] [ptr @root, ptr @first, ptr @second, ptr null]

declare ptr @realpath(ptr, ptr)
declare i32 @getopt(i32, ptr, ptr)

define ptr @malloc(i64 %size) nobuiltin {
  %padded = add i64 %size, 15
  %rounded = and i64 %padded, -16
  %start = atomicrmw add ptr @used, i64 %rounded monotonic
  %block = getelementptr i8, ptr @heap, i64 %start
  ret ptr %block
}

define void @free(ptr %block) nobuiltin {
  ret void
}

define i32 @main() {
  %path = call ptr @realpath(ptr @root, ptr null)
  %address = ptrtoint ptr %path to i64
  %offset = sub i64 %address, ptrtoint (ptr @heap to i64)
  %is.foreign = icmp uge i64 %offset, 65536
  %option = call i32 @getopt(i32 3, ptr @arguments, ptr @letters)
  %is.first = icmp ne i32 %option, 98
  %wrong = or i1 %is.foreign, %is.first
  %status = zext i1 %wrong to i32
  ret i32 %status
}
