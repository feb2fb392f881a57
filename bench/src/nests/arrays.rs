//! The arrays of a nest, and how far into each the nest may reach. The runner gives it exactly that much memory.

use std::fmt;

use fastrand::Rng;

use super::value::{Type, Value};

/// As `ARRAYS` in `nests.h`.
pub const NAMES: [char; 4] = ['a', 'b', 'c', 'd'];
/// How often an outer loop runs.
pub const ROWS: u32 = 3;

pub struct Array {
    pub name: char,
    pub ty: Type,
    pub is_restrict: bool,
    pub is_read_only: bool,
    pub overlaps: Option<usize>,
    /// Elements a trip, unless it is `k`.
    pub stride: Option<u32>,
    pub is_reversed: bool,
    /// Whether each trip of the outer loop begins `n` elements further on.
    pub has_rows: bool,
    /// How many elements are used from the start of trip `n - 1`, from that of trip `m - 1`, and in any case.
    past_n: u32,
    past_m: u32,
    least: u32,
}

impl Array {
    pub fn new(random: &mut Rng, name: char, ty: Type) -> Array {
        let stride = match random.u32(..20) {
            0 => None,
            1..=4 => random.choice([2, 2, 2, 3, 3, 4, 4, 5, 8]),
            _ => Some(1),
        };
        Array {
            name,
            ty,
            is_restrict: false,
            is_read_only: false,
            overlaps: None,
            stride,
            is_reversed: random.u32(..12) == 0,
            has_rows: false,
            past_n: 0,
            past_m: 0,
            least: 0,
        }
    }

    /// An element of the trip `i`, which is known to be below `m` if `is_guarded`.
    pub fn of_trip(&mut self, offset: u32, is_guarded: bool) -> Value {
        let past = if is_guarded && !self.is_reversed { &mut self.past_m } else { &mut self.past_n };
        *past = (*past).max(offset + 1);
        let trip = if self.is_reversed { "(n - 1 - i)" } else { "i" };
        let mut index = match self.stride {
            Some(1) => trip.to_owned(),
            Some(stride) => format!("{stride} * {trip}"),
            None => format!("k * {trip}"),
        };
        if self.has_rows {
            index += " + row * n";
        }
        if offset > 0 {
            index += &format!(" + {offset}");
        }
        self.element(index)
    }

    /// The element at an index that is below `limit`.
    pub fn at(&mut self, index: impl fmt::Display, limit: u32) -> Value {
        self.least = self.least.max(limit);
        self.element(index)
    }

    fn element(&self, index: impl fmt::Display) -> Value {
        Value::new(format!("{}[{index}]", self.name), self.ty)
    }

    /// Its `struct array`.
    pub fn description(&self) -> String {
        let rows = if self.has_rows { ROWS - 1 } else { 0 };
        let sizes = [self.ty.bits() / 8, self.ty.is_real().into(), self.stride.unwrap_or(0)];
        let numbers = sizes.into_iter().chain([self.past_n, self.past_m, rows, self.least]);
        let numbers: String = numbers.map(|number| format!("{number}, ")).collect();
        format!("{{{numbers}{}, {}}}", self.overlaps.map_or(-1, |other| other as i32), u8::from(self.is_read_only))
    }
}
