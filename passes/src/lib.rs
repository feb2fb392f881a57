//! Heddle's analyses and transformations.

/// Everything that this plugin declares.
pub fn passes() -> Vec<heddle_plugin::Pass> {
    Vec::new()
}
