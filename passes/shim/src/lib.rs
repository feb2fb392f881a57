//! Heddle's passes as a loadable plugin.
