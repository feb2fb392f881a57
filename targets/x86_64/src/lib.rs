//! Heddle's x86-64 back end.

/// Everything that this plugin declares.
pub fn passes() -> Vec<heddle_plugin::Pass> {
    Vec::new()
}
