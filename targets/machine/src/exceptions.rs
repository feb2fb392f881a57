//! The language-specific data area that the Itanium ABI's personality routines read.

use gimli::leb128::write::Leb128;
use heddle_plugin::Symbol;
use heddle_plugin::code::{Part, PartKind, Reloc, RelocKind};

const OMIT: u8 = 0xff;
const ULEB128: u8 = 0x01;
/// Four signed bytes, relative to their own address, that lead to a pointer to the type.
const INDIRECT_RELATIVE: u8 = 0x9b;

/// What a landing pad wants: 0 to run clean-ups only, or one more than an offset in the action table.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Action(u32);

#[derive(Default)]
pub struct ExceptionTable {
    /// `Symbol::NONE` catches everything.
    types: Vec<Symbol>,
    filters: Vec<u8>,
    actions: Vec<u8>,
    call_sites: Vec<u8>,
    covered: u32,
}

impl ExceptionTable {
    pub fn start(&mut self) {
        self.types.clear();
        self.filters.clear();
        self.actions.clear();
        self.call_sites.clear();
        self.covered = 0;
    }

    /// The selector that a landing pad gets when it catches this type.
    pub fn catch_selector(&mut self, type_info: Symbol) -> i32 {
        let index = self.types.iter().position(|&known| known == type_info).unwrap_or_else(|| {
            self.types.push(type_info);
            self.types.len() - 1
        });
        index as i32 + 1
    }

    /// The selector that a landing pad gets for an exception of none of these types.
    pub fn filter_selector(&mut self, allowed: &[Symbol]) -> i32 {
        let selector = -1 - self.filters.len() as i32;
        for &type_info in allowed {
            let index = self.catch_selector(type_info);
            push_unsigned(&mut self.filters, index as u32);
        }
        self.filters.push(0);
        selector
    }

    /// The action that tries these selectors in order, and then perhaps runs clean-ups.
    pub fn add_action(&mut self, selectors: &[i32], has_cleanup: bool) -> Action {
        if selectors.is_empty() {
            return Action(0);
        }
        let action = Action(self.actions.len() as u32 + 1);
        let mut chain = selectors.iter().copied().chain(has_cleanup.then_some(0)).peekable();
        while let Some(selector) = chain.next() {
            push_signed(&mut self.actions, selector);
            self.actions.push(chain.peek().is_some().into());
        }
        action
    }

    /// Sends exceptions from `start..end` of the code to `pad`. Call sites come in order.
    pub fn add_call_site(&mut self, start: u32, end: u32, pad: u32, action: Action) {
        for field in [start, end - start, pad, action.0] {
            push_unsigned(&mut self.call_sites, field);
        }
        self.covered = end;
    }

    /// A call that the table does not cover would end the program instead of unwinding further.
    pub fn pass_through_until(&mut self, end: u32) {
        if self.covered < end {
            for field in [self.covered, end - self.covered, 0, 0] {
                push_unsigned(&mut self.call_sites, field);
            }
        }
    }

    /// Writes nothing if no call site was added.
    pub fn write(&mut self, code_size: u32, out: &mut Part) {
        if self.call_sites.is_empty() {
            return;
        }
        self.pass_through_until(code_size);
        let mut body = vec![ULEB128];
        push_unsigned(&mut body, self.call_sites.len() as u32);
        body.extend(&self.call_sites);
        body.extend(&self.actions);
        out.align = 4;
        out.bytes.push(OMIT);
        if self.actions.is_empty() {
            out.bytes.push(OMIT);
        } else {
            out.bytes.push(INDIRECT_RELATIVE);
            push_unsigned(&mut out.bytes, (body.len() + 4 * self.types.len()) as u32);
        }
        out.bytes.extend(body);
        for &symbol in self.types.iter().rev() {
            if symbol != Symbol::NONE {
                let offset = out.bytes.len() as u32;
                out.relocs.push(Reloc { offset, symbol, addend: 0, kind: RelocKind::Got32, part: PartKind::Code });
            }
            out.bytes.extend([0; 4]);
        }
        out.bytes.extend(&self.filters);
    }
}

fn push_unsigned(out: &mut Vec<u8>, number: u32) {
    out.extend(Leb128::unsigned(number.into()).bytes());
}

fn push_signed(out: &mut Vec<u8>, number: i32) {
    out.extend(Leb128::signed(number.into()).bytes());
}
