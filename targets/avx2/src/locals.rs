//! Moves local variables into the frame, so that many threads can run a launcher at once.

use std::collections::HashMap;

use heddle_plugin::{Block, Error, Function, Inst, Opcode as O, Result, Symbol, Value};

const LOCAL_ADDRESS_SPACE: u16 = 3;
/// The bytes to spare on each side of a variable: as many as a wave accesses at once.
const MARGIN: u64 = 128;
/// Each variable is aligned as a vector register is.
pub const ALIGN: u64 = 32;

/// Whether a pointer is into a local variable. No other thread sees those, and each has margins. So if one lane's element
/// lies in the variable, all lanes may read their consecutive ones, and write back what they find.
pub fn is_in_variable(function: &Function<'_>, mut pointer: Value) -> bool {
    while function.opcode(pointer) == O::PtrAdd {
        pointer = function.operand(pointer, 0);
    }
    variable_at(function, pointer).is_some()
}

/// The local variable that a constant points into, and how far.
pub fn variable_at(function: &Function<'_>, pointer: Value) -> Option<(Symbol, i32)> {
    let address = (function.opcode(pointer) == O::Address).then(|| function.inst(pointer).address());
    address.filter(|&(symbol, _)| function.symbol_info(symbol).address_space == LOCAL_ADDRESS_SPACE)
}

/// Gives each local variable that the instructions name a stack slot.
pub fn give_slots(function: &mut Function<'_>, instructions: &[Value]) -> Result {
    let mut slots = HashMap::new();
    for &user in instructions {
        for index in 0..function.operands(user).len() {
            let address = function.operand(user, index);
            let Some((symbol, offset)) = variable_at(function, address) else { continue };
            let info = function.symbol_info(symbol);
            if info.size >> 30 != 0 {
                return Err(Error::at(
                    user,
                    format!("the local variable `{}` is too large", function.symbol_name(symbol)),
                ));
            }
            let (align, ty) = (u64::from(info.align).max(ALIGN), function.ty(address));
            let (margin, mut builder) = (MARGIN.max(align), function.at_end(Block::ENTRY));
            let slot = *slots
                .entry(symbol)
                .or_insert_with(|| builder.insert(Inst::alloca(info.size + 2 * margin, align), &[]));
            let moved = builder.offset(slot, margin as i64 + i64::from(offset));
            let moved = builder.cast(O::AddrSpaceCast, moved, ty);
            function.set_operand(user, index, moved);
        }
    }
    Ok(())
}
