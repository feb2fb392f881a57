//! The operations that are instructions in LLVM too.

use std::fmt::{self, Display};

use heddle_plugin::{Access, AtomicOrdering, Attributes, Block, Flags, Inst, Opcode, Tail, Type, Value};

use super::function::Writer;
use super::syntax::{self, list, put, when};
use crate::spelling::{is_constrained, strict_words};

impl Writer<'_> {
    /// Writes an instruction, without its metadata or the end of its line. False if it is to be left out.
    pub fn instruction(&mut self, block: Block, value: Value) -> bool {
        use Opcode as O;
        let function = self.function;
        let (inst, operands) = (function.inst(value), function.operands(value));
        let (opcode, ty, flags) = (inst.opcode, inst.ty, flags(inst));
        let keyword = opcode.name();
        let (names, successors) = (&self.names, function.successors(block));
        let typed =
            |operand: Value| fmt::from_fn(move |out| write!(out, "{} {}", function.ty(operand), names.values[operand]));
        let operand = |index: usize| typed(operands[index]);
        let all = list(operands.iter().copied().map(typed));
        let label = |&block: &Block| fmt::from_fn(move |out| write!(out, "label {}", names.blocks[block]));
        let volatile = when(inst.flags.contains(Flags::VOLATILE), " volatile");
        let atomic = || when(inst.access().ordering != AtomicOrdering::NotAtomic, " atomic");
        let (order, align) = (ordering(inst.access()), inst.access().align());

        let start = self.out.len();
        let mut out = &mut self.out;
        put!(out, "  {}{}", names.values[value], when(!ty.is_void(), " = "));
        match opcode {
            O::Ret if operands.is_empty() => put!(out, "ret void"),
            O::Unreachable => put!(out, "unreachable"),
            O::Jump => put!(out, "br {}", label(&successors[0])),
            O::Branch => put!(out, "br {all}, {}", list(successors.iter().map(label))),
            O::IndirectJump => put!(out, "indirectbr {all}, [{}]", list(successors.iter().map(label))),
            O::Switch => {
                put!(out, "switch {}, {} [\n", operand(0), label(&successors[0]));
                for (&case, target) in operands.iter().zip(successors).skip(1) {
                    put!(out, "    {}, {}\n", typed(case), label(target));
                }
                put!(out, "  ]");
            }
            O::Phi => {
                put!(out, "phi{flags} {ty}");
                for (index, (&incoming, &from)) in operands.iter().zip(function.predecessors(block)).enumerate() {
                    put!(out, "{} [ {}, {} ]", when(index > 0, ","), names.values[incoming], names.blocks[from]);
                }
            }
            O::Call | O::Invoke | O::CallBranch => {
                let signature = inst.signature();
                let tail = if opcode == O::Call { inst.tail() } else { Tail::None };
                put!(out, "{}{}", tail.name(), when(tail != Tail::None, " "));
                put!(out, "{keyword}{flags}{}", syntax::result(signature));
                if signature.variadic_after().is_some() {
                    put!(out, " {}", syntax::param_types(signature));
                }
                put!(out, " {}(", names.values[operands[0]]);
                let takes_words = function.direct_callee(value).is_some_and(|it| is_constrained(&self.module[it].name));
                for (index, (param, &argument)) in signature.params().zip(&operands[1..]).enumerate() {
                    if takes_words
                        && index > 0
                        && param.ty == Type::I8
                        && let Some(word) = function.const_bits(argument).and_then(|it| strict_words().nth(it as usize))
                    {
                        put!(out, ", metadata !\"{word}\"");
                        continue;
                    }
                    put!(out, "{}{} {}", when(index > 0, ", "), syntax::param(param), names.values[argument]);
                }
                let attributes = self.call_attributes.entry(signature).or_insert_with(|| {
                    self.holes.attributes(syntax::function_attributes(signature, Attributes::SPECULATABLE))
                });
                put!(out, "){attributes}");
                match (opcode, successors) {
                    (O::Invoke, [normal, unwind]) => put!(out, " to {} unwind {}", label(normal), label(unwind)),
                    (O::CallBranch, [next, others @ ..]) => {
                        put!(out, " to {} [{}]", label(next), list(others.iter().map(label)));
                    }
                    _ => {}
                }
            }
            O::LandingPad => {
                put!(out, "landingpad {ty}{}", when(inst.imm != 0, " cleanup"));
                for &clause in operands {
                    put!(out, " {} {}", if function.ty(clause).is_ptr() { "catch" } else { "filter" }, typed(clause));
                }
            }
            O::Alloca => {
                let (size, align) = inst.slot();
                let element = syntax::bytes_type(size, align);
                put!(out, "alloca {element}{}{all}, align {align}", when(!operands.is_empty(), ", "));
            }
            O::Load => put!(out, "load{}{volatile} {ty}, {all}{order}, align {align}", atomic()),
            O::Store => put!(out, "store{}{volatile} {}, {}{order}, align {align}", atomic(), operand(1), operand(0)),
            O::AtomicRmw => put!(out, "atomicrmw{volatile} {} {all}{order}, align {align}", inst.access().op.name()),
            O::CmpXchg => {
                let failure = match inst.access().ordering {
                    AtomicOrdering::Release => AtomicOrdering::Monotonic,
                    AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
                    same => same,
                };
                put!(out, "cmpxchg{volatile} {all}{order} {}, align {align}", failure.name());
            }
            O::Fence => put!(out, "fence{order}"),
            O::PtrAdd => put!(out, "getelementptr{flags} {}, {all}", syntax::bytes_type(inst.imm, 8)),
            O::VaArg => put!(out, "va_arg {all}, {ty}"),
            O::ExtractValue | O::InsertValue => put!(out, "{keyword} {all}, {}", inst.imm),
            O::ICmp | O::FCmp => {
                let predicate =
                    if opcode == O::ICmp { inst.int_predicate().name() } else { inst.float_predicate().name() };
                put!(out, "{keyword}{flags} {predicate} {}, {}", operand(0), names.values[operands[1]]);
            }
            O::Ret
            | O::Resume
            | O::Select
            | O::Freeze
            | O::FNeg
            | O::ExtractElement
            | O::InsertElement
            | O::Shuffle => {
                put!(out, "{keyword}{flags} {all}");
            }
            _ if crate::spelling::is_binary_instruction(opcode) => {
                put!(out, "{keyword}{flags} {}, {}", operand(0), names.values[operands[1]]);
            }
            _ if crate::spelling::is_cast_instruction(opcode) => put!(out, "{keyword}{flags} {all} to {ty}"),
            _ => {
                out.truncate(start);
                drop(all);
                return self.other_operation(value);
            }
        }
        true
    }
}

/// The flags that LLVM allows on the instruction, each after a space.
pub fn flags(inst: Inst) -> impl Display {
    const WORDS: [(Flags, &str); 14] = [
        (Flags::IN_BOUNDS, "inbounds"),
        (Flags::NUW, "nuw"),
        (Flags::NSW, "nsw"),
        (Flags::EXACT, "exact"),
        (Flags::DISJOINT, "disjoint"),
        (Flags::NON_NEGATIVE, "nneg"),
        (Flags::FAST_MATH, "fast"),
        (Flags::REASSOCIATE, "reassoc"),
        (Flags::NO_NANS, "nnan"),
        (Flags::NO_INFINITIES, "ninf"),
        (Flags::NO_SIGNED_ZEROS, "nsz"),
        (Flags::RECIPROCAL, "arcp"),
        (Flags::CONTRACT, "contract"),
        (Flags::APPROXIMATE, "afn"),
    ];
    fmt::from_fn(move |out| {
        let mut left = inst.flags & allowed_flags(inst.opcode, inst.ty);
        for (flag, word) in WORDS {
            if left.contains(flag) {
                left = left.without(flag);
                write!(out, " {word}")?;
            }
        }
        Ok(())
    })
}

fn allowed_flags(opcode: Opcode, ty: Type) -> Flags {
    match crate::spelling::flags_of(opcode) {
        Flags::FAST_MATH if opcode != Opcode::FCmp && !ty.lane().is_float() => Flags::NONE,
        allowed => allowed,
    }
}

/// An atomic access's scope and ordering, each after a space.
fn ordering(access: Access) -> impl Display {
    fmt::from_fn(move |out| match access.ordering {
        AtomicOrdering::NotAtomic => Ok(()),
        order => write!(out, "{} {}", when(access.is_single_threaded(), " syncscope(\"singlethread\")"), order.name()),
    })
}
