//! What passes have counted in one function. The cache keeps it, so that a hit counts as much as a miss.

use rkyv::{Archive, Deserialize, Serialize};

/// The names share one string, since a hit should cost few allocations.
#[derive(Clone, Default, Archive, Serialize, Deserialize)]
pub struct Counters {
    names: String,
    /// Where the names of the pass and of the counter end, and the amount.
    entries: Vec<(u32, u32, u64)>,
}

impl Counters {
    pub fn add(&mut self, pass: &str, counter: &str, amount: u64) {
        let known = self.iter().position(|known| (known.0, known.1) == (pass, counter));
        if let Some(known) = known {
            self.entries[known].2 += amount;
        } else {
            self.names.extend([pass, counter]);
            let end = self.names.len();
            self.entries.push(((end - counter.len()) as u32, end as u32, amount));
        }
    }

    /// Each pass, counter and amount.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        let starts = std::iter::once(0).chain(self.entries.iter().map(|entry| entry.1));
        let name = |start: u32, end: u32| self.names.get(start as usize..end as usize).unwrap_or_default();
        starts
            .zip(&self.entries)
            .map(move |(start, &(middle, end, amount))| (name(start, middle), name(middle, end), amount))
    }
}
