//! Groups the rows by mnemonic, and links each SSE row to its VEX forms, while this crate is compiled.

use super::{Name, Op, Operand, Row, notation};
use crate::text::same_bytes;
use crate::{Class, Encoding};

/// More than the table needs. Counting first would expand it twice.
const CAPACITY: usize = 2400;
/// Several times the number of mnemonics.
const BUCKETS: usize = 4096;

/// The rows of one mnemonic.
#[derive(Clone, Copy)]
struct Group {
    start: u16,
    len: u16,
}

pub struct Table {
    pub rows: [Row; CAPACITY],
    pub count: usize,
    /// A hash table, probed linearly.
    groups: [Group; BUCKETS],
}

/// The bucket whose group starts with a row of that name, or else an empty one.
const fn bucket(groups: &[Group; BUCKETS], rows: &[Row], name: &[u8]) -> usize {
    let (mut hash, mut rest) = (0u32, name);
    while let [letter, after @ ..] = rest {
        (hash, rest) = ((hash ^ *letter as u32).wrapping_mul(0x9e37_79b1), after);
    }
    let mut at = (hash >> 16) as usize % BUCKETS;
    while groups[at].len != 0 && !same_bytes(rows[groups[at].start as usize].name.bytes(), name) {
        at = (at + 1) % BUCKETS;
    }
    at
}

impl Table {
    pub const fn new(text: &[u8]) -> Self {
        let mut written = [Row::EMPTY; CAPACITY];
        let count = notation::expand(text, &mut written);
        let (mut counted, mut buckets, mut index) = ([Group { start: 0, len: 0 }; BUCKETS], [0; CAPACITY], 0);
        while index < count {
            let at = bucket(&counted, &written, written[index].name.bytes());
            (buckets[index], counted[at]) = (at, Group { start: index as u16, len: counted[at].len + 1 });
            index += 1;
        }

        // Groups stand in the order of their first rows, which keeps the general instructions on a few pages.
        let mut table = Self { rows: [Row::EMPTY; CAPACITY], count, groups: [Group { start: 0, len: 0 }; BUCKETS] };
        let (mut index, mut free) = (0, 0);
        while index < count {
            let group = &mut table.groups[buckets[index]];
            if group.len == 0 {
                (group.start, free) = (free, free + counted[buckets[index]].len);
            }
            let op = Op(group.start + group.len);
            table.rows[op.0 as usize] = Row { ops: [op, op, Op::NONE], ..written[index] };
            (group.len, index) = (group.len + 1, index + 1);
        }

        while index > 0 {
            index -= 1;
            table.rows[index].ops = table.twins(&table.rows[index]);
        }
        table
    }

    #[inline]
    pub const fn rows_of(&self, name: &[u8]) -> &[Row] {
        let group = self.groups[bucket(&self.groups, &self.rows, name)];
        self.rows.split_at(group.start as usize).1.split_at(group.len as usize).0
    }

    pub const fn find(&self, name: &[u8], operands: &[Operand]) -> Option<Op> {
        let mut rows = self.rows_of(name);
        while let [row, rest @ ..] = rows {
            let (mut is_same, mut at) = (row.operand_count as usize == operands.len(), 0);
            while is_same && at < operands.len() {
                (is_same, at) = (same_bytes(&shape(row.operands[at]), &shape(operands[at])), at + 1);
            }
            if is_same {
                return Some(Op::of(row));
            }
            rows = rest;
        }
        None
    }

    const fn twins(&self, row: &Row) -> [Op; 3] {
        let (mut ops, mut name) = (row.ops, Name::EMPTY);
        if row.encoding.map == 0 || row.name.len as usize == name.letters.len() {
            return ops;
        }
        name.push(if row.encoding.has(Encoding::VEX) { b"" } else { b"v" });
        name.push(row.name.bytes());
        let mut rows = self.rows_of(name.bytes());
        // From the last, so that the first one that fits stays.
        while let [rest @ .., other] = rows {
            if other.encoding.has(Encoding::LONG) {
                ops[2] = if can_replace(other, row) { Op::of(other) } else { ops[2] };
            } else if !row.encoding.has(Encoding::VEX) && can_replace(other, row) {
                ops[1] = Op::of(other);
            }
            rows = rest;
        }
        ops
    }
}

/// Whether a VEX row takes the operands of another, or those with the first one twice, whatever the vectors' sizes.
const fn can_replace(vex: &Row, row: &Row) -> bool {
    let extra = vex.operand_count.wrapping_sub(row.operand_count);
    let (mut fits, mut at) = (extra <= 1 && (extra == 0 || row.operand_count != 0), 0);
    while fits && at < vex.operand_count {
        let (offered, wanted) =
            (accepted(vex.operands[at as usize]), accepted(row.operands[at.saturating_sub(extra) as usize]));
        (fits, at) = (wanted & !offered == 0, at + 1);
    }
    fits
}

/// A bit for each kind of argument that an operand takes.
const fn accepted(operand: Operand) -> u32 {
    const MEMORY: u32 = 1 << 30;
    const NUMBER: u32 = 1 << 31;
    const fn register(class: Class) -> u32 {
        1 << if matches!(class, Class::Ymm) { Class::Xmm } else { class } as u32
    }
    match operand {
        Operand::Register(class, _) => register(class),
        Operand::Fixed(fixed) => register(fixed.class),
        Operand::Either(class, _) => register(class) | MEMORY,
        Operand::Memory(_) | Operand::Gather(_) | Operand::Absolute(_) => MEMORY,
        Operand::Immediate(_) | Operand::SignExtended(_) | Operand::One | Operand::Relative(_) => NUMBER,
    }
}

/// What `==` would compare, if a constant could call it.
const fn shape(operand: Operand) -> [u8; 3] {
    match operand {
        Operand::Register(class, slot) => [0, class as u8, slot as u8],
        Operand::Either(class, bytes) => [1, class as u8, bytes],
        Operand::Memory(bytes) => [2, 0, bytes],
        Operand::Gather(class) => [3, class as u8, 0],
        Operand::Absolute(bytes) => [4, 0, bytes],
        Operand::Fixed(register) => [5, register.class as u8, register.number],
        Operand::Immediate(bytes) => [6, 0, bytes],
        Operand::SignExtended(bytes) => [7, 0, bytes],
        Operand::One => [8, 0, 0],
        Operand::Relative(bytes) => [9, 0, bytes],
    }
}
