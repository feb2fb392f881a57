//! Finds the pointer parameters from which a function only loads a few scalars, and whose loads a caller could make.

use heddle_ir::Archive;
use heddle_plugin::{Inst, Opcode, Param, ParamFlags, ParamPart, Signature, Tail, Type};

use super::SPECIAL;

/// More than this would cost each caller more than it saves.
const MAX_PARTS: usize = 2;
/// What every target passes in registers.
const MAX_ARGUMENTS: usize = 6;

/// `only_reads` says that the function writes no memory that its caller can see.
pub fn find(archive: &Archive, signature: Signature, only_reads: bool) -> Vec<ParamPart> {
    let (nodes, operands) = (archive.nodes(), archive.operands());
    let is_candidate = |param: Param| param.ty == Type::PTR && !param.flags.intersects(SPECIAL);
    let mut candidates = (0..)
        .zip(signature.params())
        .take(MAX_ARGUMENTS)
        .fold(0u32, |bits, (index, param)| bits | u32::from(is_candidate(param)) << index);
    // The parameters are the first values. An offset from one is known by its position too.
    let (mut offsets, mut parts) = (Vec::<(usize, u32, u32)>::new(), Vec::new());
    let mut is_at_entry = true;
    for (position, node) in nodes.iter().enumerate() {
        let (inst, own) = (node.inst, &operands[node.operands.range()]);
        if candidates == 0 || inst.opcode == Opcode::Call && inst.tail() == Tail::Must {
            return Vec::new();
        }
        for (index, operand) in own.iter().map(|operand| operand.index()).enumerate() {
            let (param, offset) = match offsets.binary_search_by_key(&operand, |known| known.0) {
                Ok(found) => (offsets[found].1, offsets[found].2),
                Err(_) if operand < signature.param_types().len().min(MAX_ARGUMENTS) => (operand as u32, 0),
                Err(_) => continue,
            };
            let promises = signature.param(param as usize);
            let stays_readable = u64::from(offset) + scalar_size(inst) <= promises.dereferenceable()
                && (only_reads || promises.flags.contains(ParamFlags::NO_ALIAS));
            match (inst.opcode, index) {
                (Opcode::Load, _) if scalar_size(inst) != 0 && (is_at_entry || stays_readable) => {
                    parts.push(ParamPart { param, offset, ty: inst.ty });
                }
                (Opcode::PtrAdd, 0)
                    if operand == param as usize
                        && let Some(offset) = constant_offset(inst, nodes[own[1].index()].inst) =>
                {
                    offsets.push((position, param, offset));
                }
                _ => candidates &= !(1 << param),
            }
        }
        is_at_entry &= is_quiet(inst);
    }
    // A phi may stand before the offset that it takes.
    for node in nodes.iter().filter(|node| node.inst.opcode == Opcode::Phi && !offsets.is_empty()) {
        for operand in &operands[node.operands.range()] {
            if let Ok(found) = offsets.binary_search_by_key(&operand.index(), |known| known.0) {
                candidates &= !(1 << offsets[found].1);
            }
        }
    }
    parts.retain(|part| candidates >> part.param & 1 != 0);
    choose(parts, signature.param_types().len())
}

/// Leaves out the parameters that have too many parts, given how many arguments there are.
fn choose(mut parts: Vec<ParamPart>, mut arguments: usize) -> Vec<ParamPart> {
    parts.sort_unstable_by_key(|part| (part.param, part.offset, part.ty.to_raw()));
    parts.dedup();
    let mut chosen = Vec::new();
    for own in parts.chunk_by(|first, second| first.param == second.param) {
        if own.len() <= MAX_PARTS && arguments + own.len() - 1 <= MAX_ARGUMENTS {
            arguments += own.len() - 1;
            chosen.extend_from_slice(own);
        }
    }
    chosen
}

/// How many bytes an instruction loads, if it is a plain load of what one register holds. Else 0.
fn scalar_size(inst: Inst) -> u64 {
    let fits = matches!(inst.ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::PTR | Type::F32 | Type::F64);
    if inst.opcode == Opcode::Load && fits && inst.is_plain_access() { inst.ty.store_size() } else { 0 }
}

fn constant_offset(sum: Inst, index: Inst) -> Option<u32> {
    (index.opcode == Opcode::Const).then(|| index.imm.checked_mul(sum.imm)?.try_into().ok())?
}

/// Whether an instruction is sure to go on to the next, and to leave memory as it was.
fn is_quiet(inst: Inst) -> bool {
    match inst.opcode {
        Opcode::Load => inst.is_plain_access(),
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => false,
        Opcode::Argument | Opcode::Alloca | Opcode::LifetimeStart | Opcode::PtrAdd | Opcode::ICmp => true,
        opcode => opcode.is_constant() || opcode.is_cast() || opcode.is_int_binary() || opcode.is_float_binary(),
    }
}
