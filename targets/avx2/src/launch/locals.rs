//! Moves local variables into the frame, so that many threads can run a launcher at once.

use heddle_plugin::{Block, Error, Function, Inst, Opcode as O, Result, Symbol, Value};

const LOCAL_ADDRESS_SPACE: u16 = 3;

/// Gives each local variable that the instructions name a stack slot.
pub fn give_slots(function: &mut Function<'_>, instructions: &[Value]) -> Result {
    let mut slots: Vec<(Symbol, Value)> = Vec::new();
    for &user in instructions {
        for index in 0..function.operands(user).len() {
            let address = function.inst(function.operand(user, index));
            let (symbol, offset) = address.address();
            if address.opcode != O::Address || function.symbol_info(symbol).address_space != LOCAL_ADDRESS_SPACE {
                continue;
            }
            let info = function.symbol_info(symbol);
            if info.size >> 30 != 0 {
                return Err(Error::at(
                    user,
                    format!("the local variable `{}` is too large", function.symbol_name(symbol)),
                ));
            }
            if slots.iter().all(|&(known, _)| known != symbol) {
                let slot =
                    function.at_end(Block::ENTRY).insert(Inst::alloca(info.size, info.align.max(16).into()), &[]);
                slots.push((symbol, slot));
            }
            let slot = slots.iter().find(|&&(known, _)| known == symbol).map_or(Value::NONE, |&(_, slot)| slot);
            let mut builder = function.at_end(Block::ENTRY);
            let moved = builder.offset(slot, offset.into());
            let moved = builder.cast(O::AddrSpaceCast, moved, address.ty);
            function.set_operand(user, index, moved);
        }
    }
    Ok(())
}
