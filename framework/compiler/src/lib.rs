//! An extensible optimising compiler back end: LLVM IR in, x86-64 out.
