//! Heddle's target-neutral machine layer: register allocation, frames and the code buffer.
