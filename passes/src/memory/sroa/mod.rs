//! Turns stack slots into SSA values.
//!
//! Most slots are only loaded and stored whole, as one type, and are [promoted](promote) at once. A slot that is
//! accessed in pieces, copied or punned is first [split](split) into slots of that plain kind.

mod promote;
mod reinterpret;
mod speculate;
mod split;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Block, Function, Opcode, Pass, Type, Value};

pub use reinterpret::{divides_wide_vector, is_plain_bytes, reinterpret, repeat_byte};

/// Promoting a slot that held another's address frees that one in turn. Real code needs two or three rounds.
const MAX_ROUNDS: usize = 6;

pub fn pass() -> Pass {
    Pass::new("sroa", run)
        .help("Splits stack slots into scalars, and turns those into SSA values")
        .looks_for(&[Opcode::Alloca])
        .requires(Dominators::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

/// A slot that is only loaded and stored whole, as this type.
#[derive(Clone, Copy)]
struct Variable {
    slot: Value,
    ty: Type,
}

fn run(function: &mut Function<'_>) {
    let mut dominators = None;
    for _ in 0..MAX_ROUNDS {
        let (mut variables, mut others) = (function.list(), function.list());
        for slot in function.instructions(Block::ENTRY).filter(|&value| function.is_static_slot(value)) {
            match only_type(function, slot) {
                Some(ty) => variables.push(Variable { slot, ty }),
                None => others.push(slot),
            }
        }
        let kept = split::split_all(function, &others, &mut variables);
        if variables.is_empty() {
            return;
        }
        let dominators = *dominators.get_or_insert_with(|| Dominators::of(function));
        let held_an_address = promote::promote(function, dominators, &variables);
        function.count("promoted", variables.len());
        if kept == 0 || !held_an_address {
            return;
        }
    }
}

/// The type of all the slot's loads and stores, if it has no other use. `void` if it has none of those either.
pub fn only_type(function: &Function<'_>, slot: Value) -> Option<Type> {
    let mut only = Type::VOID;
    for user in function.users(slot) {
        let inst = function.inst(user);
        let ty = match inst.opcode {
            Opcode::Load => inst.ty,
            Opcode::Store => function.ty(Some(function.operand(user, 1)).filter(|&stored| stored != slot)?),
            Opcode::LifetimeStart | Opcode::LifetimeEnd => continue,
            _ => return None,
        };
        if !inst.is_plain_access() || (ty != only && !only.is_void()) {
            return None;
        }
        only = ty;
    }
    Some(only)
}
