//! Heddle's x86-64 back end as a loadable plugin.
