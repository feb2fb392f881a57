//! Copies and fills that are too short to be worth the name.

use heddle_plugin::{Flags, Inst, Opcode, Type};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::Term;

/// Removes a copy or fill of nothing, and makes a load and a store of one that is the size of a register.
pub fn simplify_bulk_access(editor: &mut Editor, access: Term) {
    let [target, source, size] = editor.operand_array(access.value);
    let is_fill = access.opcode == Opcode::MemSet;
    match editor.const_bits(size) {
        _ if access.has(Flags::VOLATILE) => return,
        Some(0) => {}
        _ if target == source => {}
        Some(size @ (1 | 2 | 4 | 8)) if !is_fill || editor.is_constant(source) => {
            let (ty, plain) = (Type::int(8 * size as u32), access.access().at_offset(0));
            let word = match editor.const_bits(source).filter(|_| is_fill) {
                Some(byte) => editor.function.bits(ty, byte * (u64::MAX / 255)),
                None if is_fill => return,
                None => editor.insert(Inst::new(Opcode::Load, ty).with_access(plain), &[source]),
            };
            let store = editor.insert(Inst::new(Opcode::Store, Type::VOID).with_access(plain), &[target, word]);
            [word, store].into_iter().for_each(|piece| editor.function.inherit_items(piece, &[access.value]));
        }
        _ => return,
    }
    editor.erase(access.value);
}
