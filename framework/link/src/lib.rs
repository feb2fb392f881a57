//! Turns Heddle's compiled functions into ELF objects and JIT memory.
