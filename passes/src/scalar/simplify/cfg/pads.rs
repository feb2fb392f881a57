//! Landing pads that do nothing.

use heddle_plugin::{Block, Function, Opcode, Value};
use smallvec::SmallVec;

/// The most instructions that an exception is followed through.
const MAX_STEPS: usize = 48;

/// What a value holds of the exception: one member, or an aggregate with a bit for each member that is in place.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    Member(u64),
    Members(u8),
}

const WHOLE: Held = Held::Members(0b11);

/// Whether the exception from the invoke that ends a block would fare the same without its landing pad. That is so if
/// the pad catches nothing, and the code from there on only ends lifetimes and resumes.
pub fn is_idle(function: &Function<'_>, block: Block) -> bool {
    let mut held = SmallVec::<[(Value, Held); 8]>::new();
    let mut edge = function.predecessor_index(block, 1);
    let mut upcoming = function.first(function.successors(block)[1]);
    for _ in 0..MAX_STEPS {
        let Some(value) = upcoming else { break };
        upcoming = function.next(value);
        let (inst, operands) = (function.inst(value), function.operands(value));
        let of = |index: usize| held.iter().rev().find(|(holder, _)| *holder == operands[index]).map(|&(_, part)| part);
        let part = match inst.opcode {
            Opcode::LandingPad if operands.is_empty() && inst.ty.is_aggregate() && inst.ty.member_count() == 2 => {
                Some(WHOLE)
            }
            Opcode::Phi => of(edge),
            Opcode::ExtractValue => (of(0) == Some(WHOLE)).then_some(Held::Member(inst.imm)),
            Opcode::InsertValue if of(1) == Some(Held::Member(inst.imm)) => {
                let before = if let Some(Held::Members(bits)) = of(0) { bits } else { 0 };
                Some(Held::Members(before | 1 << inst.imm))
            }
            Opcode::LifetimeEnd => None,
            Opcode::Jump => {
                let Some(home) = function.block_of(value) else { break };
                (edge, upcoming) = (function.predecessor_index(home, 0), function.first(function.successors(home)[0]));
                None
            }
            Opcode::Resume => return of(0) == Some(WHOLE),
            Opcode::Unreachable => return true,
            _ => break,
        };
        held.extend(part.map(|part| (value, part)));
    }
    false
}
