//! Rewrites Heddle IR into the types and operations that a target has.
