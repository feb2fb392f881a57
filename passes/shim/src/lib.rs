//! Heddle's passes as a loadable plugin.

heddle_plugin::export!(heddle_passes::passes());
