//! The source's variables at rest: a [`Head`], then the terms, the bindings and the homes.
//!
//! Only what can still be seen is kept: not the variables of an inlined call that has no code left, nor the temporaries
//! that nothing reads.

use bytemuck::{Pod, Zeroable};
use heddle_plugin::variables::{Piece, computed_from, is_word};
use heddle_plugin::{Block, Inst, LocationId, Opcode, Type, Value};

use super::Archive;
use super::pack::Numbering;
use super::splice::Base;
use crate::body::variables::{Anchor, Home, Reader, Subject, Term, TermId, UNKNOWN};
use crate::{Body, shapes};

/// How deep a term is followed, and how long a chain of temporaries.
const MAX_DEPTH: u32 = 8;
/// Marks a block among the numbers of values.
const BLOCK: u32 = 1 << 31;
/// The opcodes that stand for a value and for a temporary, whose number is the first operand.
const VALUE: Opcode = Opcode::Argument;
const TEMPORARY: Opcode = Opcode::Phi;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    temporaries: u32,
    terms: u32,
    bindings: u32,
}

/// Terms count from 1, and follow their operands.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredTerm {
    inst: [u32; 4],
    operands: [u32; 2],
}

/// A binding or a home. Without a variable it binds the temporary whose number is `offset`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredBinding {
    anchor: u32,
    variable: u32,
    offset: u32,
    size: u32,
    /// For a home, its start.
    term: u32,
}

struct Packer<'a> {
    body: &'a Body,
    values: &'a Numbering,
    /// By term of the body.
    numbers: Vec<Option<u32>>,
    terms: Vec<StoredTerm>,
    temporaries: Numbering,
}

impl Packer<'_> {
    fn term(&mut self, id: TermId, depth: u32) -> u32 {
        let id = self.body.bindings.follow(id) as usize;
        if let Some(known) = self.numbers[id] {
            return known;
        }
        let leaf = |opcode, number| (Inst::new(opcode, Type::VOID), [number, UNKNOWN]);
        let (inst, operands) = match self.body.bindings.terms[id] {
            Term::Constant(inst) => (inst, [UNKNOWN; 2]),
            Term::Value { value, .. } if let Some(number) = self.values.get(value.to_raw()) => leaf(VALUE, number),
            Term::Temporary(temporary) => leaf(TEMPORARY, self.temporaries.number(temporary)),
            Term::Operation(inst, operands) if depth != 0 => {
                let numbers = operands.map(|operand| self.term(operand, depth - 1));
                if numbers.map(|number| number == UNKNOWN) != operands.map(|operand| operand == UNKNOWN) {
                    return *self.numbers[id].insert(UNKNOWN);
                }
                (inst, numbers)
            }
            _ => return UNKNOWN,
        };
        self.terms.push(StoredTerm { inst: bytemuck::cast(inst), operands });
        *self.numbers[id].insert(self.terms.len() as u32)
    }
}

/// `locations` has those of the instructions, and all that they are inlined at.
pub(super) fn pack(body: &Body, values: &Numbering, blocks: &Numbering, locations: &mut Numbering) -> Vec<u32> {
    let has_code = |piece: Piece, locations: &Numbering| {
        locations.get(body.locations[piece.variable.to_raw() as usize].inlined_at.to_raw()).is_some()
    };
    let (mut kept, mut reader) = (Vec::new(), Reader::new(body));
    for &block in &blocks.ids {
        let is_read = reader.block(Block::from_raw(block), |anchor, subject, term| {
            if let Subject::Piece(piece) = subject {
                if !has_code(piece, locations) {
                    return;
                }
                kept.pop_if(|&mut (at, earlier, _)| (at, earlier) == (anchor, subject));
            }
            kept.push((anchor, subject, term));
        });
        if is_read.is_none() {
            kept.clear();
            break;
        }
    }

    let numbers = vec![None; body.bindings.terms.len()];
    let mut packer = Packer { body, values, numbers, terms: Vec::new(), temporaries: Numbering::default() };
    for &(_, _, term) in kept.iter().filter(|binding| matches!(binding.1, Subject::Piece(_))) {
        packer.term(term, MAX_DEPTH);
    }
    // A temporary keeps all its bindings or none. Those below this number keep them.
    let mut done = 0;
    for _ in 0..MAX_DEPTH {
        let round = done..packer.temporaries.ids.len() as u32;
        for &(_, subject, term) in kept.iter().filter(|_| !round.is_empty()) {
            if matches!(subject, Subject::Temporary(it) if packer.temporaries.get(it).is_some_and(|it| round.contains(&it)))
            {
                packer.term(term, MAX_DEPTH);
            }
        }
        done = round.end;
    }

    let mut stored = Vec::with_capacity(kept.len());
    for (anchor, subject, term) in kept {
        let (variable, offset, size) = match subject {
            Subject::Piece(piece) => (locations.number(piece.variable.to_raw()), piece.offset, piece.size),
            Subject::Temporary(it) if let Some(number) = packer.temporaries.get(it).filter(|&it| it < done) => {
                (0, number, 0)
            }
            _ => continue,
        };
        let anchor = match anchor {
            Anchor::Start(block) => blocks.numbers[block.index()] | BLOCK,
            Anchor::After(value) => values.numbers[value.index()],
        };
        stored.push(StoredBinding { anchor, variable, offset, size, term: packer.term(term, MAX_DEPTH) });
    }
    let head = Head {
        temporaries: packer.temporaries.ids.len() as u32,
        terms: packer.terms.len() as u32,
        bindings: stored.len() as u32,
    };
    for (&slot, anchor) in values.ids.iter().zip(0..) {
        let first = stored.len();
        for Home { piece, start } in body.listed_homes(Value::from_raw(slot)) {
            if has_code(piece, locations) {
                let variable = locations.number(piece.variable.to_raw());
                stored.push(StoredBinding { anchor, variable, offset: piece.offset, size: piece.size, term: start });
            }
        }
        stored[first..].reverse();
    }
    if stored.is_empty() {
        return Vec::new();
    }
    [bytemuck::cast_slice(&[head]), bytemuck::cast_slice(&packer.terms), bytemuck::cast_slice(&stored)].concat()
}

struct Stored<'a> {
    temporaries: u32,
    terms: &'a [StoredTerm],
    bindings: &'a [StoredBinding],
    homes: &'a [StoredBinding],
}

impl Archive {
    fn stored_variables(&self) -> Option<Stored<'_>> {
        let (&head, rest) = self.variable_words().split_first_chunk::<3>()?;
        let Head { temporaries, terms, bindings } = bytemuck::cast(head);
        let (terms, rest) = rest.split_at_checked(terms as usize * (size_of::<StoredTerm>() / 4))?;
        let (bindings, homes) = bytemuck::try_cast_slice(rest).ok()?.split_at_checked(bindings as usize)?;
        Some(Stored { temporaries, terms: bytemuck::cast_slice(terms), bindings, homes })
    }

    pub(super) fn has_sound_variables(&self, location_count: usize) -> bool {
        let Some(Stored { temporaries, terms, bindings, homes }) = self.stored_variables() else {
            return self.variable_words().is_empty();
        };
        let instructions = self.columns().first_instruction.to_native()..self.nodes().len() as u32;
        let is_term = |(&StoredTerm { inst, operands }, number): (&StoredTerm, u32)| {
            let inst: Inst = bytemuck::cast(inst);
            let takes = |count: usize| {
                let is_earlier = |&operand: &u32| (1..number).contains(&operand);
                operands[..count].iter().all(is_earlier) && operands[count..].iter().all(|&rest| rest == UNKNOWN)
            };
            match inst.opcode {
                VALUE => operands[0] < instructions.end,
                TEMPORARY => operands[0] < temporaries,
                _ if !is_word(inst.ty) || !shapes::is_type(inst.ty) => false,
                Opcode::Const => takes(0),
                Opcode::Load => takes(1),
                _ => computed_from(inst).is_some_and(takes),
            }
        };
        let is_binding = |binding: &StoredBinding| {
            (instructions.contains(&binding.anchor) || binding.anchor ^ BLOCK < self.block_count())
                && (binding.variable != 0 || binding.offset < temporaries)
                && (binding.variable as usize) < location_count
                && binding.term as usize <= terms.len()
        };
        let is_home = |home: &StoredBinding| {
            instructions.contains(&home.anchor) && (1..location_count).contains(&(home.variable as usize))
        };
        temporaries as usize <= terms.len()
            && terms.iter().zip(1..).all(is_term)
            && bindings.iter().all(is_binding)
            && homes.iter().all(is_home)
    }
}

impl Body {
    /// `shift` is what has been added to the archive's location ids.
    pub(super) fn copy_variables(&mut self, archive: &Archive, arguments: &[Value], base: Base, shift: u32) {
        let Some(stored) = archive.stored_variables() else { return };
        let first_instruction = archive.columns().first_instruction.to_native();
        let instruction = |number: u32| Value::new(base.instruction + (number - first_instruction) as usize);
        self.bindings.activate();
        let first_temporary = self.bindings.temporaries;
        self.bindings.temporaries += stored.temporaries;
        let mut terms = Vec::with_capacity(stored.terms.len() + 1);
        terms.push(UNKNOWN);
        for &StoredTerm { inst, operands } in stored.terms {
            let inst: Inst = bytemuck::cast(inst);
            terms.push(match inst.opcode {
                VALUE if operands[0] >= first_instruction => self.term(instruction(operands[0])),
                VALUE => arguments.get(operands[0] as usize).map_or(UNKNOWN, |&argument| self.term(argument)),
                TEMPORARY => self.bindings.add_term(Term::Temporary(first_temporary + operands[0])),
                Opcode::Const => self.constant_term(inst.ty, inst.imm),
                _ => {
                    let count = 1 + usize::from(operands[1] != UNKNOWN);
                    self.operation_term(inst, &operands.map(|operand| terms[operand as usize])[..count])
                }
            });
        }
        let piece = |stored: &StoredBinding| Piece {
            variable: LocationId::from_raw(stored.variable + shift),
            offset: stored.offset,
            size: stored.size,
        };
        for binding in stored.bindings {
            let anchor = match binding.anchor & BLOCK {
                0 => Anchor::After(instruction(binding.anchor)),
                _ => Anchor::Start(Block::new(base.block + (binding.anchor ^ BLOCK) as usize)),
            };
            let subject = match binding.variable {
                0 => Subject::Temporary(first_temporary + binding.offset),
                _ => Subject::Piece(piece(binding)),
            };
            self.bindings.push_back(anchor, subject, terms[binding.term as usize]);
        }
        for home in stored.homes {
            self.add_home(instruction(home.anchor), Home { piece: piece(home), start: home.term });
        }
    }
}
