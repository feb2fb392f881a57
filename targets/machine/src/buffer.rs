//! A code buffer whose branches take the shortest form that reaches.
//!
//! Bytes go into one vector, and whatever has no size yet (a branch, or padding) into a list beside it. Branches start
//! short and only ever grow, so the search for sizes ends. Until then a place in the code is a [`Mark`]: a number of
//! bytes and a number of those items.

use heddle_plugin::code::{Unwind, UnwindOp};

use crate::NONE;

/// After this many rounds every branch that is at all doubtful is made long, which keeps the time linear.
const MAX_ROUNDS: u32 = 8;

/// How a target writes branches and padding. A branch's `kind` is the target's own number.
pub trait BranchForms {
    fn size(kind: u32, is_long: bool) -> u32;
    /// Whether the short form reaches `distance` bytes from its own start.
    fn short_reaches(kind: u32, distance: i64) -> bool;
    fn write(kind: u32, is_long: bool, distance: i64, out: &mut Vec<u8>);
    fn pad(bytes: u32, out: &mut Vec<u8>);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Mark {
    bytes: u32,
    items: u32,
}

#[derive(Clone, Copy)]
enum Variable {
    Branch { target: Label, kind: u32, is_long: bool },
    Align { bytes: u8, max_padding: u8 },
}

#[derive(Clone, Copy)]
struct Item {
    at: u32,
    what: Variable,
}

#[derive(Default)]
pub struct Buffer {
    /// The bytes of known size. Only append to them.
    pub bytes: Vec<u8>,
    items: Vec<Item>,
    labels: Vec<Mark>,
    /// The total size of the first so many items.
    growth: Vec<u32>,
    unwind: Vec<(Mark, UnwindOp, u16, i32)>,
}

impl Buffer {
    /// Empties the buffer, and makes the labels below `labels` exist.
    pub fn start(&mut self, labels: usize) {
        self.bytes.clear();
        self.items.clear();
        self.unwind.clear();
        crate::refill(&mut self.labels, labels, Mark::default());
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32, items: self.items.len() as u32 }
    }

    /// A label that stands at the start until it is bound.
    pub fn new_label(&mut self) -> Label {
        self.labels.push(Mark::default());
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.mark();
    }

    #[inline]
    pub fn branch(&mut self, kind: u32, target: Label) {
        self.items.push(Item { at: self.bytes.len() as u32, what: Variable::Branch { target, kind, is_long: false } });
    }

    /// Pads to a multiple of `bytes`, unless that takes more than `max_padding`.
    pub fn align(&mut self, bytes: u8, max_padding: u8) {
        self.items.push(Item { at: self.bytes.len() as u32, what: Variable::Align { bytes, max_padding } });
    }

    /// Adds a rule that holds from here on, about the register with that DWARF number.
    #[inline]
    pub fn unwind(&mut self, op: UnwindOp, register: u16, value: i32) {
        self.unwind.push((self.mark(), op, register, value));
    }

    /// Once the buffer is finished.
    pub fn unwind_rules(&self) -> impl Iterator<Item = Unwind> {
        self.unwind.iter().map(|&(mark, op, register, value)| Unwind { offset: self.offset(mark), value, register, op })
    }

    /// Where a mark ended up, once the buffer is finished.
    #[inline]
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.growth[mark.items as usize]
    }

    #[inline]
    pub fn label_offset(&self, label: Label) -> u32 {
        self.offset(self.labels[label.0 as usize])
    }

    /// Settles every size, and appends the code to `out`.
    pub fn finish<F: BranchForms>(&mut self, out: &mut Vec<u8>) {
        for round in 0..NONE {
            self.measure::<F>();
            if !self.lengthen::<F>(round >= MAX_ROUNDS) {
                break;
            }
        }
        out.reserve(self.bytes.len() + self.growth[self.items.len()] as usize);
        let mut copied = 0;
        for (index, item) in self.items.iter().enumerate() {
            out.extend_from_slice(&self.bytes[copied..item.at as usize]);
            copied = item.at as usize;
            match item.what {
                Variable::Branch { target, kind, is_long } => {
                    F::write(kind, is_long, self.distance(index, target), out)
                }
                Variable::Align { .. } => F::pad(self.growth[index + 1] - self.growth[index], out),
            }
        }
        out.extend_from_slice(&self.bytes[copied..]);
    }

    #[inline]
    fn distance(&self, item: usize, target: Label) -> i64 {
        i64::from(self.label_offset(target)) - i64::from(self.items[item].at + self.growth[item])
    }

    fn measure<F: BranchForms>(&mut self) {
        let mut total = 0;
        self.growth.clear();
        self.growth.push(0);
        self.growth.extend(self.items.iter().map(|item| {
            total += match item.what {
                Variable::Branch { kind, is_long, .. } => F::size(kind, is_long),
                Variable::Align { bytes, max_padding } => {
                    let padding = (item.at + total).wrapping_neg() & (u32::from(bytes) - 1);
                    if padding <= u32::from(max_padding) { padding } else { 0 }
                }
            };
            total
        }));
    }

    /// Returns whether any branch grew.
    fn lengthen<F: BranchForms>(&mut self, is_impatient: bool) -> bool {
        let mut grew = false;
        for index in 0..self.items.len() {
            if let Variable::Branch { target, kind, is_long: false } = self.items[index].what
                && !F::short_reaches(kind, self.distance(index, target) * if is_impatient { 4 } else { 1 })
            {
                self.items[index].what = Variable::Branch { target, kind, is_long: true };
                grew = true;
            }
        }
        grew
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A branch is its size and then its distance, in one byte or in four.
    struct Toy;

    impl BranchForms for Toy {
        fn size(_: u32, is_long: bool) -> u32 {
            if is_long { 5 } else { 2 }
        }
        fn short_reaches(_: u32, distance: i64) -> bool {
            i8::try_from(distance).is_ok()
        }
        fn write(kind: u32, is_long: bool, distance: i64, out: &mut Vec<u8>) {
            let size = Self::size(kind, is_long) as usize;
            out.push(size as u8);
            out.extend(&distance.to_le_bytes()[..size - 1]);
        }
        fn pad(bytes: u32, out: &mut Vec<u8>) {
            out.extend((0..bytes).map(|_| 0));
        }
    }

    #[test]
    fn every_branch_lands_on_its_label() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut buffer, mut sizes) = (Buffer::default(), [0; 6]);
        for _ in 0..100 {
            buffer.start(60);
            let mut branches = Vec::new();
            for label in 0..60u32 {
                if label % 10 == 0 {
                    buffer.align(16, 15);
                }
                buffer.bind(Label(label));
                buffer.bytes.extend((0..rng.u8(1..12)).map(|_| 100 + label as u8));
                let target = rng.u32(label.saturating_sub(18)..(label + 18).min(60));
                branches.push((buffer.mark(), target));
                buffer.branch(0, Label(target));
            }
            let mut code = Vec::new();
            buffer.finish::<Toy>(&mut code);
            assert_eq!(buffer.label_offset(Label(30)) % 16, 0);
            for (mark, target) in branches {
                let at = buffer.offset(mark) as usize;
                let distance = match code[at] {
                    2 => i32::from(code[at + 1] as i8),
                    _ => i32::from_le_bytes(code[at + 1..at + 5].try_into().unwrap()),
                };
                sizes[code[at] as usize] += 1;
                assert_eq!(code[(at as i32 + distance) as usize], 100 + target as u8);
            }
        }
        assert!(sizes[2] > sizes[5] && sizes[5] > 0);
    }
}
