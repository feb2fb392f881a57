//! Writes one kernel: its parameters, its registers and its control flow.
//!
//! An `i1` is a predicate. An `i8` or an `i16` is kept in a 32-bit register, with zeros above it. Each phi has a second
//! register, which its predecessors set and its own block copies, so that phis can swap and no edge needs a block.

mod memory;
mod operations;
mod queries;

use std::fmt::{self, Display, Write};

use heddle_plugin::analysis::Dominators;
use heddle_plugin::kernel::{Intrinsic, ptx_identifier};
use heddle_plugin::{Block, Error, Function, Opcode, ParamFlags, Result, Type, Value, ValueMap};
pub use operations::rounding;

use crate::module::Space;

/// Writes one instruction.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.line(&line)
    }};
}
use put;

/// The kinds of register: their type in PTX, and what their names start with.
const CLASSES: [(&str, &str); 3] = [("pred", "%p"), ("b32", "%r"), ("b64", "%rd")];

fn class_of(ty: Type) -> usize {
    match ty.bits() {
        1 => 0,
        64 => 2,
        _ => 1,
    }
}

#[derive(Clone, Copy)]
struct Register {
    class: usize,
    number: u32,
}

impl Register {
    /// The register that was made just after this one.
    fn next(self) -> Self {
        Self { number: self.number + 1, ..self }
    }

    fn ty(self) -> &'static str {
        CLASSES[self.class].0
    }
}

impl Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", CLASSES[self.class].1, self.number)
    }
}

struct Writer<'f, 's> {
    function: &'f Function<'s>,
    name: String,
    registers: ValueMap<'s, Option<Register>>,
    counts: [u32; CLASSES.len()],
    /// Loads and stores that are written as part of another.
    is_joined: ValueMap<'s, bool>,
    /// The stores to a vector of which some have been met.
    waiting_stores: Vec<Value>,
    declarations: String,
    text: String,
}

pub fn write_kernel(function: &mut Function<'_>) -> Result {
    let (registers, is_joined) = (function.value_map(None), function.value_map(false));
    let (name, [declarations, text]) = (ptx_identifier(function.name()), Default::default());
    let mut writer =
        Writer { function, name, registers, counts: [0; 3], is_joined, waiting_stores: Vec::new(), declarations, text };
    let order = Dominators::of(function).reverse_postorder();
    for (index, &block) in order.iter().enumerate() {
        writer.block(block, order.get(index + 1).copied())?;
    }
    let text = writer.finish();
    function.emit_text(&text);
    Ok(())
}

impl Writer<'_, '_> {
    fn finish(self) -> String {
        let mut text = format!("\n.visible .entry {}(", self.name);
        for (position, param) in self.function.symbol_info(self.function.symbol()).signature.params().enumerate() {
            let name = self.parameter(position as u64);
            _ = write!(text, "{}\n\t.param ", if position == 0 { "" } else { "," });
            _ = match param.ty {
                _ if param.flags.contains(ParamFlags::BY_VALUE) => {
                    write!(text, ".align {} .b8 {name}[{}]", param.align.max(1), param.size)
                }
                ty if ty.is_scalar() => write!(text, ".b{} {name}", 8 * ty.size()),
                ty => write!(text, ".align {} .b8 {name}[{}]", ty.align(), ty.size()),
            };
        }
        text.push_str(")\n{\n");
        for ((ty, prefix), count) in CLASSES.iter().zip(self.counts).filter(|&(_, count)| count != 0) {
            _ = writeln!(text, "\t.reg .{ty} {prefix}<{count}>;");
        }
        text + &self.declarations + &self.text + "}\n"
    }

    fn parameter(&self, position: u64) -> String {
        format!("{}$param{position}", self.name)
    }

    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "\t{line};");
    }

    fn label(&mut self, label: &str) {
        _ = writeln!(self.text, "{label}:");
    }

    fn temporary(&mut self, ty: Type) -> Register {
        let class = class_of(ty);
        self.counts[class] += 1;
        Register { class, number: self.counts[class] - 1 }
    }

    /// The register that holds a value. A constant gets a new one.
    fn register(&mut self, value: Value) -> Register {
        if let Some(known) = self.registers[value] {
            return known;
        }
        let inst = self.function.inst(value);
        let register = self.temporary(if inst.ty.is_aggregate() { inst.ty.member(0) } else { inst.ty });
        if inst.opcode == Opcode::Address {
            let (symbol, offset) = inst.address();
            let operation = if Space::of(inst.ty.address_space()) == Space::Generic { "cvta.global" } else { "mov" };
            put!(self, "{operation}.u64 {register}, {}", ptx_identifier(self.function.symbol_name(symbol)));
            if offset != 0 {
                put!(self, "add.s64 {register}, {register}, {offset}");
            }
        } else if inst.opcode.is_constant() {
            put!(self, "mov.{} {register}, {}", register.ty(), self.function.const_bits(value).unwrap_or(0));
        } else {
            self.registers[value] = Some(register);
            self.counts[register.class] += u32::from(inst.opcode == Opcode::Phi);
        }
        register
    }

    /// A register or a number.
    fn operand(&mut self, value: Value) -> String {
        match (self.function.ty(value), self.function.const_bits(value)) {
            (Type::I1, _) | (_, None) => self.register(value).to_string(),
            (Type::F32, Some(bits)) => format!("0f{bits:08X}"),
            (Type::F64, Some(bits)) => format!("0d{bits:016X}"),
            (ty, Some(bits)) if ty.bits() < 32 => bits.to_string(),
            (ty, Some(bits)) => ty.sign_extend(bits).to_string(),
        }
    }

    fn block(&mut self, block: Block, next: Option<Block>) -> Result {
        let function = self.function;
        self.label(&label_of(block));
        for value in function.instructions(block) {
            let inst = function.inst(value);
            let mut types = function.operands(value).iter().map(|&operand| function.ty(operand)).chain([inst.ty]);
            let written = match inst.opcode {
                _ if types.any(|ty| ty.is_vector() || ty.bits() > 64) => None,
                Opcode::Phi => {
                    let phi = self.register(value);
                    put!(self, "mov.{} {phi}, {}", phi.ty(), phi.next());
                    Some(())
                }
                Opcode::Call => match Intrinsic::of(function, value) {
                    Some(intrinsic) => self.intrinsic(value, intrinsic),
                    None => return Err(refuse_library_call(function, value)),
                },
                opcode if opcode.is_terminator() => self.terminator(block, next),
                opcode if opcode.has_access() || opcode == Opcode::Alloca => self.memory(value),
                _ => self.operation(value),
            };
            written.ok_or_else(|| {
                let ty = function.operands(value).last().map_or(inst.ty, |&last| function.ty(last));
                Error::at(value, format!("the PTX back end does not support `{}` on `{ty}`", inst.opcode.name()))
            })?;
        }
        Ok(())
    }

    fn terminator(&mut self, block: Block, next: Option<Block>) -> Option<()> {
        let (function, terminator) = (self.function, self.function.terminator(block));
        let successors = function.successors(block);
        for (edge, &successor) in successors.iter().enumerate() {
            for phi in function.phis(successor) {
                let incoming = function.operand(phi, function.predecessor_index(block, edge));
                if !matches!(function.opcode(incoming), Opcode::Undef | Opcode::Poison) {
                    let (phi, incoming) = (self.register(phi), self.register(incoming));
                    put!(self, "mov.{} {}, {incoming}", phi.ty(), phi.next());
                }
            }
        }
        let otherwise = match (function.opcode(terminator), function.operands(terminator)) {
            (Opcode::Ret | Opcode::Unreachable, []) => {
                put!(self, "ret");
                return Some(());
            }
            (Opcode::Jump, _) => successors[0],
            (Opcode::Branch, &[condition]) => {
                let is_inverted = next == Some(successors[0]);
                let (condition, sign) = (self.register(condition), if is_inverted { "!" } else { "" });
                put!(self, "@{sign}{condition} bra {}", label_of(successors[usize::from(is_inverted)]));
                successors[usize::from(!is_inverted)]
            }
            (Opcode::Switch, &[selector, ref cases @ ..]) => {
                let (selector, matches) = (self.extended(selector, false), self.temporary(Type::I1));
                for (&case, &target) in cases.iter().zip(&successors[1..]) {
                    put!(self, "setp.eq.{} {matches}, {selector}, {}", selector.ty(), function.const_bits(case)?);
                    put!(self, "@{matches} bra {}", label_of(target));
                }
                successors[0]
            }
            _ => return None,
        };
        if next != Some(otherwise) {
            put!(self, "bra {}", label_of(otherwise));
        }
        Some(())
    }
}

/// Any other call is of a function of libm, whose name for `double` is that of the builtin.
fn refuse_library_call(function: &Function<'_>, call: Value) -> Error {
    let (ty, symbol) = (function.ty(call), function.direct_callee(call).map_or("", |it| function.symbol_name(it)));
    let name = symbol.strip_suffix('f').filter(|_| ty == Type::F32).unwrap_or(symbol);
    Error::at(
        call,
        format!("the builtin `{name}` is not supported on `{ty}`: PTX has no library to call `{symbol}` in"),
    )
}

fn label_of(block: Block) -> String {
    format!("$block{}", block.index())
}
