//! The `#dbg_declare` and `#dbg_value` records of a function.

use heddle_ir::body::variables::Resolved;
use heddle_plugin::variables::{Binding, Piece, Term};
use heddle_plugin::{Block, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::function::Writer;
use super::syntax::{self, list, put};
use crate::debug_words::BINARY;

/// A term as LLVM has it. The first operation takes the first argument.
#[derive(Default)]
struct Computation {
    arguments: Vec<String>,
    operations: Vec<String>,
}

impl Writer<'_> {
    /// The lines that stand before each instruction.
    pub(super) fn variable_records(&mut self) -> FxHashMap<Value, String> {
        let (function, mut records) = (self.function, FxHashMap::<Value, String>::default());
        if self.locations.is_none() {
            return records;
        }
        let resolved = self.body.resolve_variables();
        let is_slot = |&value: &Value| function.opcode(value) == Opcode::Alloca;
        let after_slots =
            function.instructions_reversed(Block::ENTRY).find(is_slot).and_then(|last| function.next(last));
        let fixed =
            resolved.fixed.iter().filter_map(|&binding| Some((Binding { before: after_slots?, ..binding }, true)));
        let changes = resolved.blocks.iter().flat_map(|block| &resolved.bindings[block.changes.range()]);
        for (binding, is_fixed) in fixed.chain(changes.map(|&binding| (binding, false))) {
            let line = self.variable_record(&resolved, binding, is_fixed).unwrap_or_default();
            records.entry(binding.before).or_default().push_str(&line);
        }
        records
    }

    fn variable_record(&mut self, resolved: &Resolved, binding: Binding, is_fixed: bool) -> Option<String> {
        let Piece { variable, offset, size } = resolved.pieces[binding.piece as usize];
        let (node, entry) = self.locations.as_ref()?.variable(&mut self.holes, &self.function.location(variable)?)?;
        // LLVM wants a fragment to be less than its variable.
        let fragment = match self.module.debug.size_in_bits(entry).map(|bits| bits.saturating_sub(offset.into())) {
            _ if size == 0 => None,
            Some(0) => return None,
            Some(rest) if offset == 0 && rest <= u64::from(size) => None,
            rest => Some(format!("DW_OP_LLVM_fragment, {offset}, {}", rest.unwrap_or(u64::MAX).min(size.into()))),
        };
        let (mut computation, term) = (Computation::default(), resolved.terms[binding.term as usize]);
        let is_memory = term.inst.opcode == Opcode::Load && term.value == Value::NONE;
        if self
            .compute(&resolved.terms, if is_fixed { term.operands[0] } else { binding.term }, &mut computation)
            .is_none()
        {
            computation =
                Computation { arguments: vec![(!is_fixed).then(|| "i8 poison".to_owned())?], ..Computation::default() };
        }
        let Computation { arguments, mut operations } = computation;
        let arguments = match &arguments[..] {
            [only] => only.clone(),
            all => format!("!DIArgList({})", list(all.iter())),
        };
        operations.retain(|operation| operation != "DW_OP_LLVM_arg, 0" || arguments.starts_with('!'));
        operations.extend((!is_fixed && !is_memory && !operations.is_empty()).then(|| "DW_OP_stack_value".to_owned()));
        operations.extend(fragment);
        let location = self.locations.as_mut()?.node(self.function, &mut self.holes, variable);
        let (mut line, kind) = (String::new(), if is_fixed { "declare" } else { "value" });
        put!(line, "    #dbg_{kind}({arguments}, {node}, !DIExpression({}), {location})\n", list(operations.iter()));
        Some(line)
    }

    /// Terms are small, which bounds the recursion.
    fn compute(&self, terms: &[Term], term: u32, out: &mut Computation) -> Option<()> {
        let Term { inst, value, operands: [left, right] } =
            *terms.get(term as usize).filter(|_| term != Term::UNKNOWN)?;
        if value != Value::NONE || inst.opcode == Opcode::Const {
            let text = value
                .some()
                .map_or_else(|| syntax::scalar(inst.ty, &[inst.imm]).to_string(), |it| self.names.values[it].into());
            out.operations.push(format!("DW_OP_LLVM_arg, {}", out.arguments.len()));
            out.arguments.push(format!("{} {text}", inst.ty));
            return (!text.is_empty()).then_some(());
        }
        self.compute(terms, left, out)?;
        let (from, second) = (terms[left as usize].inst.ty, terms[right as usize]);
        let constant = (second.inst.opcode == Opcode::Const).then(|| second.inst.ty.sign_extend(second.inst.imm));
        let convert = |sign: &str, to: Type| {
            format!(
                "DW_OP_LLVM_convert, {}, DW_ATE_{sign}, DW_OP_LLVM_convert, {}, DW_ATE_{sign}",
                from.bits(),
                to.bits()
            )
        };
        let operation = match (inst.opcode, constant) {
            (Opcode::Load, _) => "DW_OP_deref".to_owned(),
            (opcode, _) if opcode.is_cast() && from.bits() == inst.ty.bits() => return Some(()),
            (Opcode::SExt, _) => convert("signed", inst.ty),
            (opcode, _) if opcode.is_cast() => convert("unsigned", inst.ty),
            (Opcode::Add, Some(step)) => plus(step),
            (Opcode::PtrAdd, Some(index)) => plus(index.wrapping_mul(inst.imm as i64)),
            (Opcode::PtrAdd, None) => {
                self.compute(terms, right, out)?;
                format!("DW_OP_constu, {}, DW_OP_mul, DW_OP_plus", inst.imm)
            }
            // LLVM leaves the bits above a narrow value as they are.
            (Opcode::LShr | Opcode::AShr | Opcode::SDiv, _) if inst.ty.bits() != 64 => return None,
            (opcode, constant) => {
                let name = BINARY.iter().find(|pair| pair.1 == opcode)?.0;
                match constant {
                    Some(number) => out.operations.push(format!("DW_OP_constu, {}", number as u64)),
                    None => self.compute(terms, right, out)?,
                }
                name.to_string()
            }
        };
        out.operations.push(operation);
        Some(())
    }
}

fn plus(addend: i64) -> String {
    if addend < 0 {
        format!("DW_OP_constu, {}, DW_OP_minus", addend.unsigned_abs())
    } else {
        format!("DW_OP_plus_uconst, {addend}")
    }
}
