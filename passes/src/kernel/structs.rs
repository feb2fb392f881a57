//! Gives each work-item its own copy of each struct that is passed by value.

use heddle_plugin::{Access, Block, Error, Function, Opcode, ParamFlags, Result, Type};

use super::read_argument;

/// The most bytes that a struct passed by value may have. NVIDIA's driver takes no more for all arguments together.
const MAX_BY_VALUE: u32 = 4096;

/// Runs early, so that `sroa` can split the copies.
pub fn copy_arguments(function: &mut Function<'_>) -> Result {
    for (position, param) in function.signature().params().enumerate() {
        if !param.flags.contains(ParamFlags::BY_VALUE) {
            continue;
        }
        if param.size > MAX_BY_VALUE {
            return Err(Error::new(format!("a kernel cannot take a struct of more than {MAX_BY_VALUE} bytes")));
        }
        let (align, first) = (param.align.max(1), function.first_insertion_point(Block::ENTRY));
        let (piece, slot) = (align.min(4), function.add_slot(param.size.into(), align.into()));
        let mut builder = function.before(first);
        for offset in (0..param.size).step_by(piece as usize) {
            let bits = read_argument(&mut builder, Type::int(8 * piece), position, offset);
            let address = builder.offset(slot, offset.into());
            builder.store(address, bits, Access::aligned(piece.into()));
        }
        let copy = builder.cast(Opcode::AddrSpaceCast, slot, param.ty);
        function.replace_uses(function.arguments()[position], copy);
    }
    Ok(())
}
