//! The constraints of inline assembly, as LLVM writes them for every target.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    Clobber,
    /// Of `asm goto`.
    Label,
}

#[derive(Clone, Copy)]
pub struct Constraint<'a> {
    pub role: Role,
    /// The text writes it before it has read all its inputs.
    pub is_early: bool,
    /// Its argument is a pointer to it.
    pub is_indirect: bool,
    pub alternatives: &'a str,
}

impl<'a> Constraint<'a> {
    pub fn parse(text: &'a str) -> Self {
        let alternatives = text.trim_start_matches(['=', '~', '!', '*', '&', '%']);
        let marks = &text[..text.len() - alternatives.len()];
        let role = match marks.bytes().next() {
            Some(b'=') => Role::Output,
            Some(b'~') => Role::Clobber,
            Some(b'!') => Role::Label,
            _ => Role::Input,
        };
        Self { role, is_early: text.contains('&'), is_indirect: marks.contains('*'), alternatives }
    }

    pub fn alternative_count(&self) -> usize {
        self.alternatives.split('|').count()
    }

    /// A letter, a number, `^` and two letters, or a name in braces. One alternative alone stands for all.
    pub fn codes(&self, alternative: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.alternatives.split('|').take(alternative + 1).last().unwrap_or_default();
        std::iter::from_fn(move || {
            let len = match rest.chars().next()? {
                '{' => rest.find('}').map_or(rest.len(), |end| end + 1),
                '^' => 3,
                '0'..='9' => rest.bytes().take_while(u8::is_ascii_digit).count(),
                letter => letter.len_utf8(),
            };
            let code;
            (code, rest) = rest.split_at_checked(len)?;
            Some(code)
        })
    }

    /// The name in braces, as a clobber has it.
    pub fn name(&self) -> &'a str {
        self.alternatives.trim_matches(['{', '}'])
    }
}
