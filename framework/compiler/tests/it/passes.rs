//! What the passes make of the modules in `cases/passes`.
//!
//! Each comment such as `; opt: --passes gcm` gives options for `heddle opt`. The functions that come out are compared
//! with a snapshot, and are then run, as is the module itself at each level. Its `main` must return 0, and is left
//! out of the snapshot unless a comment says `; shows @main`. `; shows attributes` adds the groups of attributes.
//!
//! `INSTA_UPDATE=always cargo test --test it passes::` writes the snapshots again. Each module's comments say what to
//! look for in the difference.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::support::{Finish, LEVELS, Scratch, cases, heddle, run};

cases! {
    matches_its_snapshot_and_runs in "passes":
    aggregates
    alias_scopes
    attributes_that_forbid
    counted_scaled_step
    forward_copies
    frequencies
    gcm_guarded_division
    gcm_hoist_invariant
    gcm_partially_dead
    gcm_sink_and_order
    gvn_loads
    gvn_needed_stores
    gvn_values
    inline_attributes
    inline_checked_leaf
    inline_endless_loop
    inline_for_size
    inline_invoke
    inline_revealed
    inline_sites
    inline_unoptimized
    licm_guard
    licm_memory
    licm_stores_that_stay
    liveness_phi_swap
    loop_idioms
    loop_versions
    merge_tails
    object_sizes
    print_nameless
    promises
    ranges
    rust_vectors
    scalarize_phi_cycle
    scalarize_phi_invoke
    scalarize_phi_sources
    sccp_constants
    sccp_copy_phi
    sccp_empty_diamond
    sccp_float_narrow
    sccp_fold_dce
    sccp_iv_widen
    sccp_optimistic_loop
    sccp_phi_abs
    sccp_phi_minmax
    sccp_phi_select
    sccp_split_if
    sccp_split_if_cmp
    sccp_switch_feasibility
    sccp_trunc_narrow
    simplify_bytes
    simplify_control_flow
    simplify_fortified
    simplify_late
    simplify_library
    simplify_one_bit_conversions
    simplify_orders
    simplify_switches
    simplify_undefined
    simplify_vectors
    slp
    sroa_pieces
    sroa_poison_member
    strength_addresses
    unroll_and_recursion
    unroll_halving
    unroll_partly
    vectorize_loops
    vectorize_unreachable_edge
    vectorize_unselected_poison
}

fn matches_its_snapshot_and_runs(module: &Path) {
    let (scratch, source) = (Scratch::new(), fs::read_to_string(module).unwrap());
    let mut snapshot = String::new();
    for options in source.lines().filter_map(|line| line.strip_prefix("; opt: ")) {
        let output = heddle(["opt", "--verify-each"]).arg(module).args(options.split_whitespace()).succeed();
        run(&scratch.write("optimised.ll", &output), &["-O0"]);
        writeln!(snapshot, "; opt: {options}\n\n{}", definitions(&output, &source)).unwrap();
    }
    for level in LEVELS {
        run(module, &[level]);
    }
    assert!(snapshot.contains("define "), "{} shows no function", module.display());
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("snapshots/passes");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(module.file_stem().unwrap().to_str(), snapshot));
}

/// The functions that a module defines.
fn definitions(module: &str, source: &str) -> String {
    let [with_main, with_attributes] = ["@main", "attributes"].map(|part| source.contains(&format!("; shows {part}")));
    let (mut text, mut is_shown) = (String::new(), false);
    for line in module.lines() {
        is_shown |= line.starts_with("define ") && (with_main || !line.contains(" @main("));
        if is_shown && !line.is_empty() || with_attributes && line.starts_with("attributes ") {
            writeln!(text, "{line}").unwrap();
        }
        is_shown &= line != "}";
    }
    text
}

#[test]
fn gcm_keeps_a_use_below_the_asm_goto_that_defines_it() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "module.ll",
        r#"define i32 @f(i32 %n) {
entry:
  %r = callbr i32 asm "", "=r,!i"() to label %loop [label %out]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = mul i32 %r, %n
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %out
out:
  %result = phi i32 [ 0, %entry ], [ %next, %loop ]
  ret i32 %result
}"#,
    );
    let output = heddle(["opt", "--verify-each", "--passes", "gcm"]).arg(module).succeed();
    assert!(output.find("callbr").unwrap() < output.find("mul").unwrap(), "{output}");
}

#[test]
fn vectorize_makes_no_vectors_where_they_are_forbidden() {
    let module = r#"target triple = "x86_64-unknown-linux-gnu"
define void @fill(ptr %p, i64 %n) ATTRIBUTE {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}"#;
    let has_vectors = |attribute| {
        let scratch = Scratch::new();
        let module = scratch.write("module.ll", module.replace("ATTRIBUTE", attribute));
        heddle(["opt", "--passes", "vectorize"]).arg(module).succeed().contains(" x i32>")
    };
    assert!(has_vectors("") && !has_vectors("noimplicitfloat"));
}
