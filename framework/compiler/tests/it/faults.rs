//! Kinds of fault that other compilers have shipped. Each file's first line says what must hold.

use crate::support::{cases, passes_everywhere};

cases! {
    passes_everywhere in "faults":
    abi_i128_last_register
    abi_pair_result
    abi_short_float_vectors
    abi_vararg_mixed_structs
    assembly_without_assembler
    ext_forwarded_store
    fold_unreached_division
    frame_dynamic_above_arguments
    frame_large_probed
    i128_shift_boundaries
    irreducible_conditional_store
    lifetime_through_choice
    motion_guarded_division
    narrow_bit_counts
    phi_lost_copy
    select_nan_extremes
    setjmp_separate_slots
    store_changes_type
    store_outside_lifetime
    switch_wide_selector
    truth_from_poison
    vector_pack_undefined_halves
    vector_phi_repeated_edges
}
