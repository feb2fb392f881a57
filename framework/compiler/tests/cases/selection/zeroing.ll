; Each mode of `-fzero-call-used-regs`. Results, and the arguments of a tail call, stay.

; run: i64 @skip(ptr nest null, double 2.5) == 2
define i64 @skip(ptr nest %chain, double %a) "zero-call-used-regs"="skip" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @used_gpr_arg(ptr nest null, double 2.5) == 2
define i64 @used_gpr_arg(ptr nest %chain, double %a) "zero-call-used-regs"="used-gpr-arg" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @used_gpr(ptr nest null, double 2.5) == 2
define i64 @used_gpr(ptr nest %chain, double %a) "zero-call-used-regs"="used-gpr" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @used_arg(ptr nest null, double 2.5) == 2
define i64 @used_arg(ptr nest %chain, double %a) "zero-call-used-regs"="used-arg" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @used(ptr nest null, double 2.5) == 2
define i64 @used(ptr nest %chain, double %a) "zero-call-used-regs"="used" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @all_gpr_arg(ptr nest null, double 2.5) == 2
define i64 @all_gpr_arg(ptr nest %chain, double %a) "zero-call-used-regs"="all-gpr-arg" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @all_gpr(ptr nest null, double 2.5) == 2
define i64 @all_gpr(ptr nest %chain, double %a) "zero-call-used-regs"="all-gpr" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @all_arg(ptr nest null, double 2.5) == 2
define i64 @all_arg(ptr nest %chain, double %a) "zero-call-used-regs"="all-arg" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

; run: i64 @all(ptr nest null, double 2.5) == 2
define i64 @all(ptr nest %chain, double %a) "zero-call-used-regs"="all" {
  %base = ptrtoint ptr %chain to i64
  %whole = fptosi double %a to i64
  %sum = add i64 %base, %whole
  ret i64 %sum
}

define i64 @helper_second(i64 %a, i64 %b) {
  ret i64 %b
}

; run: i64 @tail_call(i64 1, i64 2) == 2
define i64 @tail_call(i64 %a, i64 %b) "zero-call-used-regs"="all-gpr" {
  %result = tail call i64 @helper_second(i64 %a, i64 %b)
  ret i64 %result
}

define x86_fp80 @on_x87(double %a) "zero-call-used-regs"="used" {
  %wide = fpext double %a to x86_fp80
  ret x86_fp80 %wide
}

; run: double @helper_from_x87(double 1.5) == 1.5
define double @helper_from_x87(double %a) {
  %wide = call x86_fp80 @on_x87(double %a)
  %narrow = fptrunc x86_fp80 %wide to double
  ret double %narrow
}
