; A switch that only chooses constants becomes selections, arithmetic, a mask or a table.
; Tests in a row become a range check or a switch.
; opt: --passes simplify-late

@cell = global i32 0
@first = global i32 1000
@second = global i32 2000

define i32 @two_cases(i32 %x) noinline {
entry:
  switch i32 %x, label %join [ i32 3, label %three
                               i32 90, label %ninety ]
three:
  br label %join
ninety:
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ 11, %three ], [ 2, %ninety ]
  ret i32 %r
}

define i32 @linear(i8 %x, i32 %otherwise) noinline {
entry:
  switch i8 %x, label %join [ i8 -1, label %a
                              i8 0, label %b
                              i8 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ %otherwise, %entry ], [ 5, %a ], [ 2, %b ], [ -1, %c ]
  ret i32 %r
}

define i32 @table(i32 %x) noinline {
entry:
  switch i32 %x, label %join [ i32 2, label %a
                               i32 3, label %b
                               i32 5, label %c
                               i32 7, label %a ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %number = phi i32 [ 9, %entry ], [ 300, %a ], [ 41, %b ], [ 60000, %c ]
  %small = phi i32 [ 0, %entry ], [ 3, %a ], [ 1, %b ], [ 2, %c ]
  %address = phi ptr [ @first, %entry ], [ @second, %a ], [ @first, %b ], [ @second, %c ]
  %loaded = load i32, ptr %address
  %sum = add i32 %number, %loaded
  %r = shl i32 %sum, %small
  ret i32 %r
}

define i32 @is_digit(i32 %c) noinline {
entry:
  %above = icmp sge i32 %c, 48
  br i1 %above, label %second, label %no
second:
  %below = icmp sle i32 %c, 57
  br i1 %below, label %yes, label %no
yes:
  store volatile i32 %c, ptr @cell
  ret i32 1
no:
  ret i32 0
}

define i32 @chain(i32 %c) noinline {
entry:
  %is_space = icmp eq i32 %c, 32
  br i1 %is_space, label %join, label %tab
tab:
  %is_tab = icmp eq i32 %c, 9
  br i1 %is_tab, label %act, label %small
small:
  %is_small = icmp ult i32 %c, 11
  br i1 %is_small, label %join, label %comma
comma:
  %is_other = icmp ne i32 %c, 44
  br i1 %is_other, label %join, label %act
act:
  store volatile i32 %c, ptr @cell
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ 2, %small ], [ %c, %comma ], [ 4, %act ]
  ret i32 %r
}

define i32 @keep_hole(i32 %x) noinline {
entry:
  switch i32 %x, label %join [ i32 0, label %a
                               i32 1, label %b
                               i32 3, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ 5, %a ], [ 8, %b ], [ 6, %c ]
  ret i32 %r
}

; Returns the number of the last call that gives a wrong result.
define i32 @main() {
  %got1 = call i32 @two_cases(i32 3)
  %right1 = icmp eq i32 %got1, 11
  %status1 = select i1 %right1, i32 0, i32 1
  %got2 = call i32 @two_cases(i32 90)
  %right2 = icmp eq i32 %got2, 2
  %status2 = select i1 %right2, i32 %status1, i32 2
  %got3 = call i32 @two_cases(i32 4)
  %right3 = icmp eq i32 %got3, 7
  %status3 = select i1 %right3, i32 %status2, i32 3
  %got4 = call i32 @linear(i8 -1, i32 9)
  %right4 = icmp eq i32 %got4, 5
  %status4 = select i1 %right4, i32 %status3, i32 4
  %got5 = call i32 @linear(i8 1, i32 9)
  %right5 = icmp eq i32 %got5, -1
  %status5 = select i1 %right5, i32 %status4, i32 5
  %got6 = call i32 @linear(i8 2, i32 9)
  %right6 = icmp eq i32 %got6, 9
  %status6 = select i1 %right6, i32 %status5, i32 6
  %got7 = call i32 @table(i32 1)
  %right7 = icmp eq i32 %got7, 1009
  %status7 = select i1 %right7, i32 %status6, i32 7
  %got8 = call i32 @table(i32 2)
  %right8 = icmp eq i32 %got8, 18400
  %status8 = select i1 %right8, i32 %status7, i32 8
  %got9 = call i32 @table(i32 4)
  %right9 = icmp eq i32 %got9, 1009
  %status9 = select i1 %right9, i32 %status8, i32 9
  %got10 = call i32 @table(i32 5)
  %right10 = icmp eq i32 %got10, 248000
  %status10 = select i1 %right10, i32 %status9, i32 10
  %got11 = call i32 @table(i32 7)
  %right11 = icmp eq i32 %got11, 18400
  %status11 = select i1 %right11, i32 %status10, i32 11
  %got12 = call i32 @table(i32 8)
  %right12 = icmp eq i32 %got12, 1009
  %status12 = select i1 %right12, i32 %status11, i32 12
  %got13 = call i32 @is_digit(i32 47)
  %right13 = icmp eq i32 %got13, 0
  %status13 = select i1 %right13, i32 %status12, i32 13
  %got14 = call i32 @is_digit(i32 48)
  %right14 = icmp eq i32 %got14, 1
  %status14 = select i1 %right14, i32 %status13, i32 14
  %got15 = call i32 @is_digit(i32 57)
  %right15 = icmp eq i32 %got15, 1
  %status15 = select i1 %right15, i32 %status14, i32 15
  %got16 = call i32 @is_digit(i32 58)
  %right16 = icmp eq i32 %got16, 0
  %status16 = select i1 %right16, i32 %status15, i32 16
  %got17 = call i32 @chain(i32 32)
  %right17 = icmp eq i32 %got17, 1
  %status17 = select i1 %right17, i32 %status16, i32 17
  %got18 = call i32 @chain(i32 9)
  %right18 = icmp eq i32 %got18, 4
  %status18 = select i1 %right18, i32 %status17, i32 18
  %got19 = call i32 @chain(i32 10)
  %right19 = icmp eq i32 %got19, 2
  %status19 = select i1 %right19, i32 %status18, i32 19
  %got20 = call i32 @chain(i32 44)
  %right20 = icmp eq i32 %got20, 4
  %status20 = select i1 %right20, i32 %status19, i32 20
  %got21 = call i32 @chain(i32 45)
  %right21 = icmp eq i32 %got21, 45
  %status21 = select i1 %right21, i32 %status20, i32 21
  %got22 = call i32 @keep_hole(i32 2)
  %right22 = icmp eq i32 %got22, 2
  %status22 = select i1 %right22, i32 %status21, i32 22
  %got23 = call i32 @keep_hole(i32 3)
  %right23 = icmp eq i32 %got23, 6
  %status23 = select i1 %right23, i32 %status22, i32 23
  ret i32 %status23
}
