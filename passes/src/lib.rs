//! Heddle's analyses and transformations.
