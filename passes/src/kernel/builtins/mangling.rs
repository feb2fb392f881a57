//! Reads the names that clang gives OpenCL's overloaded builtins.

/// What the types in the IR do not tell of a builtin.
pub struct Builtin<'a> {
    pub name: &'a str,
    /// Whether the first argument, its lanes, or what it points to, are signed integers.
    pub is_signed: bool,
}

/// `None` for a name that is not mangled.
pub fn demangle(symbol: &str) -> Option<Builtin<'_>> {
    let (name, mut rest) = take_counted(symbol.strip_prefix("_Z")?)?;
    loop {
        rest = match rest.as_bytes() {
            [b'P' | b'K' | b'V', ..] => &rest[1..],
            [b'U', ..] => take_counted(&rest[1..])?.1,
            [b'D', b'v', ..] => rest.split_once('_')?.1,
            _ => return Some(Builtin { name, is_signed: rest.starts_with(['a', 'c', 's', 'i', 'l']) }),
        };
    }
}

/// Splits off a length and so many characters.
fn take_counted(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn finds_the_name_and_the_sign() {
        let read = |symbol| demangle(symbol).map(|builtin| (builtin.name, builtin.is_signed));
        assert_eq!(read("_Z13get_global_idj"), Some(("get_global_id", false)));
        assert_eq!(read("_Z10atomic_addPU3AS1Vii"), Some(("atomic_add", true)));
        assert_eq!(read("_Z3maxDv16_cS_"), Some(("max", true)));
        assert_eq!(read("_Z3maxDv4_jj"), Some(("max", false)));
        assert_eq!(read("printf"), None);
        assert_eq!(read("_Z99short"), None);
    }
}
