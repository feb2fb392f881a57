//! Heddle's x86-64 back end as a loadable plugin.

heddle_plugin::export!(heddle_x86_64::passes());
