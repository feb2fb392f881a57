//! The progress bar. It appears only once a compilation has taken long enough for someone to wonder.

use std::time::Duration;

use indicatif::{ProgressDrawTarget, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(500);

/// It is cleared when it is dropped.
pub struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:16}[{bar:30}] {percent:>3}%").expect("the template is valid");
        Self(indicatif::ProgressBar::hidden().with_style(style.progress_chars("= ")))
    }

    pub fn begin(&self, label: &'static str, total: u64) {
        self.0.set_position(0);
        self.0.set_length(total);
        self.0.set_message(label);
    }

    pub fn advance(&self, amount: u64) {
        if self.0.elapsed() > SHOWN_AFTER && self.0.is_hidden() {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.inc(amount);
    }
}
