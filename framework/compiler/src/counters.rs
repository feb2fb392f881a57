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
    /// A counter that was last used long ago gets a second entry, which keeps this quick however many there are.
    pub fn add(&mut self, pass: &str, counter: &str, amount: u64) {
        const RECENT: usize = 64;
        let is_same = |&index: &usize| self.names(index) == (pass, counter);
        if let Some(known) = (0..self.entries.len()).rev().take(RECENT).find(is_same) {
            self.entries[known].2 += amount;
        } else {
            self.names.extend([pass, counter]);
            let end = self.names.len();
            self.entries.push(((end - counter.len()) as u32, end as u32, amount));
        }
    }

    fn names(&self, index: usize) -> (&str, &str) {
        let (start, (middle, end, _)) = (self.entries[..index].last().map_or(0, |entry| entry.1), self.entries[index]);
        let name = |start: u32, end: u32| self.names.get(start as usize..end as usize).unwrap_or_default();
        (name(start, middle), name(middle, end))
    }

    /// Each pass, counter and amount.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.entries.iter().enumerate().map(|(index, entry)| {
            let (pass, counter) = self.names(index);
            (pass, counter, entry.2)
        })
    }
}
