//! The form in which the closed lists of options are written.

/// Options, between white space. `*` at the end of one stands for any joined value, and `-fNAME` also stands for
/// `-fno-NAME`, as with `-m` and `-g`.
pub struct List(pub &'static str);

impl List {
    pub fn has(&self, option: &str) -> bool {
        self.joined_value(option).is_some()
    }

    /// What `*` stands for, if the option is listed.
    pub fn joined_value<'o>(&self, option: &'o str) -> Option<&'o str> {
        let (family, name) = option.split_at_checked(2)?;
        let name = if matches!(family, "-f" | "-m" | "-g") { name.strip_prefix("no-").unwrap_or(name) } else { name };
        let mut entries = self.0.split_ascii_whitespace().filter_map(|entry| entry.strip_prefix(family));
        entries.find_map(|entry| match entry.strip_suffix('*') {
            Some(prefix) => name.strip_prefix(prefix),
            None => (entry == name).then_some(""),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_exact_unless_starred() {
        let list = List("-fplt -D* -fvisibility=* -w");
        for option in ["-fplt", "-fno-plt", "-DX", "-w"] {
            assert!(list.has(option), "{option}");
        }
        for option in ["-fplt2", "-fpl", "-fvisibility", "-wno-", "-", "é"] {
            assert!(!list.has(option), "{option}");
        }
        assert_eq!(list.joined_value("-fvisibility=hidden"), Some("hidden"));
    }
}
