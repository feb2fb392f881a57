// Spellings that LLVM never prints, and rows that random words seldom reach.
bic x1, x2, #0xff; not v1.16b, v2.16b; dup s1, v2.s[3]; ins v1.h[5], w2; ins v1.d[1], v2.d[0]
sxtl v1.8h, v2.8b; uxtl2 v1.2d, v2.4s; isb sy; ret x3; adrp x0, table
ADD X1, X2, #-(3 << 2) /* A comment. */; mov x1, #0xffff0000ffff; bne #8
ld1 {v1.4s-v3.4s}, [x0], #48; mrs x1, S3_3_C13_C0_2; msr dit, #1; msr daifset, #2; msr daifclr, #2
mov sp, x1; mov v1.16b, v2.16b; ror w1, w2, #3; cinc w1, w2, lo; cinv x1, x2, eq; cneg x1, x2, mi
caspal x2, x3, x4, x5, [x6]; hint #99; sbfm x1, x2, #3, #4; bfm w1, w2, #3, #4; ubfm x1, x2, #5, #4
movz w1, #3, lsl #16; movn x1, #3
