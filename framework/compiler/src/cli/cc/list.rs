//! The form in which the closed lists of options are written.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

/// Options, between white space. `*` at the end of one stands for any joined value, and `-fNAME` also stands for
/// `-fno-NAME`, as with `-m` and `-g`.
pub struct List {
    text: &'static str,
    index: OnceLock<Index>,
}

struct Index {
    exact: FxHashSet<&'static str>,
    prefixes: Vec<&'static str>,
}

impl List {
    pub const fn new(text: &'static str) -> Self {
        Self { text, index: OnceLock::new() }
    }

    pub fn has(&self, option: &str) -> bool {
        let Index { exact, prefixes } = self.index.get_or_init(|| {
            let entries = self.text.split_ascii_whitespace();
            Index {
                exact: entries.clone().collect(),
                prefixes: entries.filter_map(|entry| entry.strip_suffix('*')).collect(),
            }
        });
        let positive = match option.split_at_checked(5) {
            Some((start @ ("-fno-" | "-mno-" | "-gno-"), name)) => &[&start[..2], name].concat(),
            _ => option,
        };
        exact.contains(positive) || prefixes.iter().any(|prefix| positive.starts_with(prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_exact_unless_starred() {
        let list = List::new("-fplt -D* -fvisibility=* -w");
        for option in ["-fplt", "-fno-plt", "-DX", "-w", "-fvisibility=hidden"] {
            assert!(list.has(option), "{option}");
        }
        for option in ["-fplt2", "-fpl", "-fvisibility", "-wno-", "-", "é"] {
            assert!(!list.has(option), "{option}");
        }
    }
}
