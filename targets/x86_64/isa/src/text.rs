//! What the standard library cannot yet do to text in a constant.

pub const fn same_bytes(mut left: &[u8], mut right: &[u8]) -> bool {
    while let ([first, left_rest @ ..], [second, right_rest @ ..]) = (left, right) {
        if *first != *second {
            return false;
        }
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}

/// At the first separator, if there is one.
pub const fn split(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let (mut rest, mut len) = (text, 0);
    while let [first, after @ ..] = rest {
        if *first == separator {
            return (text.split_at(len).0, Some(after));
        }
        (rest, len) = (after, len + 1);
    }
    (text, None)
}
