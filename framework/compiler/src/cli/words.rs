//! Splits response files and `HEDDLE_FLAGS` into arguments.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Bounds the work that response files which name each other can cause.
const MAX_RESPONSE_FILES: usize = 2000;

/// Splits at white space as gcc does: quotes group, a backslash protects the next byte, and nothing is expanded.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take().map(OsString::from_vec));
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

/// The inverse of [`split`].
pub fn join<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

/// Replaces each `@FILE` by the arguments in that file. As with gcc, one that cannot be read is an ordinary argument.
pub fn expand_response_files(mut arguments: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let (mut expanded, mut files) = (Vec::new(), 0);
    arguments.reverse();
    while let Some(argument) = arguments.pop() {
        let path = argument.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        match path.and_then(|path| std::fs::read(path).ok()) {
            None => expanded.push(argument),
            Some(_) if files == MAX_RESPONSE_FILES => return Err(format!("{} includes itself", argument.display())),
            Some(text) => {
                files += 1;
                arguments.extend(split(&text).into_iter().rev());
            }
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_without_expanding() {
        let words = split(br#" -DA="x y" 'it"s' a\ b "" $HOME;* "#);
        assert_eq!(words, ["-DA=x y", "it\"s", "a b", "", "$HOME;*"]);
        assert_eq!(split(&join(words.iter().map(|word| &**word))), words);
    }

    #[test]
    fn response_files_nest_but_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let name = |file: &str| format!("@{}", folder.path().join(file).display());
        std::fs::write(folder.path().join("outer"), format!("-a {} -d", name("inner"))).unwrap();
        std::fs::write(folder.path().join("inner"), "-b\n-c").unwrap();
        let expanded = expand_response_files(vec![name("outer").into(), "@missing".into()]).unwrap();
        assert_eq!(expanded, ["-a", "-b", "-c", "-d", "@missing"]);

        std::fs::write(folder.path().join("inner"), name("outer")).unwrap();
        assert!(expand_response_files(vec![name("outer").into()]).unwrap_err().contains("includes itself"));
    }
}
