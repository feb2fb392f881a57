//! Types and operations that x86-64 lacks. Each file's first line says what must hold.

use crate::support::{Finish, Scratch, cases, heddle, passes_everywhere};

cases! {
    passes_everywhere in "legalize":
    aggregates
    atomics
    floats
    odd_integers
    sse_intrinsics
    strict_division
    va_arg
    vectors
    wide_integers
}

#[test]
fn what_cannot_be_legalised_is_refused_by_name() {
    let refusals = [
        ("load volatile [60000 x i256], ptr %p", "`[60000 x i256]` is too large"),
        ("load volatile i20000, ptr %p", "`i20000` is too large"),
        ("va_arg ptr %p, { i64, i64, i64 }", "`va_arg` of `{ i64, i64, i64 }`"),
        ("load atomic i256, ptr %p seq_cst, align 32", "an atomic `load` of `i256`"),
    ];
    for (instruction, reason) in refusals {
        let scratch = Scratch::new();
        let module =
            scratch.write("a.ll", format!("define void @f(ptr %p) {{\n  %x = {instruction}\n  ret void\n}}\n"));
        let message = heddle(["compile", "-O0", "-o"]).arg(scratch.path("a.o")).arg(module).fail();
        assert!(message.contains("a.ll:2:") && message.contains(reason), "{message}");
    }
}
