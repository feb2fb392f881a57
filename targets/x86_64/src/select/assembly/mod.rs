//! Inline assembly, as far as it can be settled before registers are allocated.
//!
//! [`constraints`] says what each operand may be, and [`registers`] pins some. [`places`] brings the inputs there and
//! takes the results away. [`template`] leaves the text with holes, which emission fills.

mod constraints;
mod places;
mod registers;
mod template;

use heddle_machine::attributes::FramePointer;
use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_plugin::{Attributes, InlineAsm, Inst, Opcode, Type, Value};
use heddle_x86_isa::Class as Named;

use self::constraints::{Choice, Constant, Constraint, Role, WITH_HIGH_BYTE};
use self::template::Place;
use super::Selector;
use crate::encode::op;
use crate::isa::{Address, Base};
use crate::registers::{RBP, RBX, RSP, is_xmm};

/// GCC takes 30, and Rust lists each register that a call may overwrite.
const MAX_OPERANDS: usize = 256;

/// What the back end does not support.
type Outcome<T = ()> = Result<T, String>;

struct Operand<'a> {
    constraint: Constraint<'a>,
    choice: Choice,
    /// Of the operand itself, even if it is indirect.
    ty: Type,
    /// An input, or a pointer to an indirect operand. For a label, `Value::NONE`.
    argument: Value,
    /// Which of the call's results, or of its labels, it is.
    position: usize,
    /// For an output: the input that starts in its place.
    matched: Option<usize>,
    address: Option<Address<VReg>>,
    pinned: Reg,
}

impl Operand<'_> {
    fn address_registers(&self) -> u32 {
        self.address.map_or(0, |it| u32::from(matches!(it.base, Base::Reg(_))) + u32::from(it.index.is_some()))
    }

    /// Whether it is a result in a register that the text writes only once it has read its inputs.
    fn is_plain_result(&self) -> bool {
        let is_late = !self.constraint.is_early && self.matched.is_none();
        self.constraint.role == Role::Output && self.choice != Choice::Memory && is_late
    }

    fn class(&self) -> Class {
        match self.choice {
            Choice::Register(registers) if registers.first().is_some_and(is_xmm) => Class::Float,
            _ => Class::Int,
        }
    }
}

/// One use of inline assembly, while it is selected.
struct Statement<'a> {
    call: Value,
    /// In the order in which the text numbers them.
    operands: Vec<Operand<'a>>,
    clobbers: RegSet,
    /// A bit for each depth of the x87 stack from which the text pops an input.
    popped: u8,
    names_high_byte: bool,
    /// Whether every operand is pinned.
    is_crowded: bool,
}

impl Selector<'_, '_> {
    pub(super) fn select_assembly(&mut self, call: Value, inst: Inst) {
        let asm = self.function.inst(self.function.operand(call, 0)).inline_asm();
        if let Err(what) = self.assembly(call, inst, asm) {
            self.refuse(what);
        }
    }

    fn assembly(&mut self, call: Value, inst: Inst, asm: InlineAsm<'static>) -> Outcome {
        if inst.opcode == Opcode::Invoke && asm.keywords.contains("unwind") {
            return Err("inline assembly that an exception may leave".into());
        }
        let mut reserved = RegSet::single(if self.options.realignment.is_some() { RBX } else { Reg::NONE });
        if self.options.frame_pointer != FramePointer::IfNeeded || self.options.reserves_frame_pointer {
            reserved.insert(RBP);
        }
        let mut statement = self.read_constraints(call, inst, asm, false)?;
        if !statement.pin_registers(reserved) {
            statement = self.read_constraints(call, inst, asm, true)?;
            if !statement.pin_registers(reserved) {
                return Err("inline assembly that needs so many registers".into());
            }
        }
        let mut places = vec![Place::Unnamed; statement.operands.len()];
        let stack = self.prepare_inputs(&mut statement, &mut places)?;
        let results = self.bind_operands(&statement, &mut places)?;
        self.prepare_frame(asm, statement.clobbers);
        self.add_text(call, asm, &statement.operands, &places)?;
        for (operand, &place) in statement.operands.iter().zip(&places) {
            if let (Choice::Flag(cond), Place::Register(to)) = (operand.choice, place) {
                self.set_if(cond, to);
                self.encode(op!("movzx r32,r8/m8"), [to, to]);
            }
        }

        let is_in_place = |(operand, result): (&Operand, &Option<VReg>)| {
            operand.constraint.role != Role::Output
                || operand.choice == Choice::Memory
                || matches!(operand.choice, Choice::Register(_)) && result.is_none()
        };
        if inst.opcode != Opcode::CallBranch {
            self.finish();
            self.take_results(&statement, &results, &places, stack);
        } else if stack != 0 || !statement.operands.iter().zip(&results).all(is_in_place) {
            return Err("`asm goto` with a result that is not simply in a register or in memory".into());
        }
        Ok(())
    }

    /// Takes the first alternative that suits every operand.
    fn read_constraints(
        &mut self,
        call: Value,
        inst: Inst,
        asm: InlineAsm<'static>,
        prefers_memory: bool,
    ) -> Outcome<Statement<'static>> {
        let unsuitable = || format!("inline assembly with the constraints `{}` on these operands", asm.constraints);
        let listed = asm.constraints.split(',').filter(|text| !text.is_empty()).map(Constraint::parse);
        let (clobbers, listed): (Vec<_>, Vec<_>) = listed.partition(|it| it.role == Role::Clobber);
        let alternatives = listed.iter().map(Constraint::alternative_count).max().unwrap_or(1);
        if listed.len().max(alternatives) > MAX_OPERANDS {
            return Err(format!("inline assembly with more than {MAX_OPERANDS} operands or alternatives"));
        }
        let operands = (0..alternatives).find_map(|it| self.choose_places(call, inst, &listed, it, prefers_memory));
        let names_high_byte = [":h}", "%ah", "%bh", "%ch", "%dh"].iter().any(|name| asm.template.contains(name));
        let operands = operands.ok_or_else(unsuitable)?;
        let mut statement =
            Statement { call, operands, clobbers: RegSet::EMPTY, popped: 0, names_high_byte, is_crowded: false };

        // No value is ever kept in the flags, or in a register that is not named here.
        for register in clobbers.iter().filter_map(|clobber| constraints::register(clobber.name())) {
            statement.popped |= if register.class == Named::Stack { 1 << register.number } else { 0 };
            statement
                .clobbers
                .insert(constraints::allocatable(register).filter(|&reg| reg != RSP).unwrap_or(Reg::NONE));
        }
        for index in 0..statement.operands.len() {
            let operand = &mut statement.operands[index];
            match operand.choice {
                Choice::Memory if operand.constraint.is_indirect => {
                    operand.address = Some(self.address_of(operand.argument))
                }
                Choice::Register(registers) if names_high_byte && asm.template.contains(&format!("${{{index}:h}}")) => {
                    operand.choice = Choice::Register(registers & WITH_HIGH_BYTE);
                    if (registers & WITH_HIGH_BYTE).is_empty() {
                        return Err(unsuitable());
                    }
                }
                Choice::Matching(output) => {
                    let output = statement.operands.get_mut(output).filter(|it| it.constraint.role == Role::Output);
                    let output = output.filter(|it| it.matched.is_none() && !matches!(it.choice, Choice::Flag(_)));
                    output.ok_or_else(unsuitable)?.matched = Some(index);
                }
                _ => {}
            }
        }
        Ok(statement)
    }

    fn choose_places<'c>(
        &self,
        call: Value,
        inst: Inst,
        constraints: &[Constraint<'c>],
        alternative: usize,
        prefers_memory: bool,
    ) -> Option<Vec<Operand<'c>>> {
        let function = self.function;
        let mut arguments = function.operands(call)[1..].iter().zip(inst.signature().params());
        let result_types = if inst.ty.is_aggregate() { inst.ty.fields() } else { std::slice::from_ref(&inst.ty) };
        let mut results = result_types.iter().filter(|ty| !ty.is_void()).enumerate();
        let mut labels =
            1..if inst.opcode == Opcode::CallBranch { function.successors(self.source_block()).len() } else { 0 };
        let mut operands = Vec::new();
        for &constraint in constraints {
            let (ty, argument, position) = match constraint.role {
                Role::Label => (Type::PTR, Value::NONE, labels.next()?),
                Role::Output if !constraint.is_indirect => results.next().map(|(at, &ty)| (ty, Value::NONE, at))?,
                _ => {
                    let (&argument, param) = arguments.next()?;
                    let ty = match param.size {
                        _ if !constraint.is_indirect => function.ty(argument),
                        _ if !function.ty(argument).is_ptr() => return None,
                        1 => Type::I8,
                        2 => Type::I16,
                        4 => Type::I32,
                        8 => Type::I64,
                        16 => Type::I64.vector(2),
                        _ => Type::VOID,
                    };
                    (ty, argument, 0)
                }
            };
            let input = argument.some().filter(|_| !constraint.is_indirect);
            let choice = match constraint.role {
                Role::Label => Choice::Constant(Constant::Number(0)),
                _ => constraints::choose(constraint, function, alternative, ty, input, prefers_memory)?,
            };
            let suits = match choice {
                Choice::Memory => true,
                // An operand of any size is already in the place that it matches, if that is its own.
                Choice::Matching(output) if ty.is_void() => operands
                    .get(output)
                    .is_some_and(|it: &Operand| it.choice == Choice::Memory && it.argument == argument),
                _ if ty.is_void() => false,
                Choice::Flag(_) => constraint.role == Role::Output && Class::of(ty) == Class::Int,
                Choice::Stack(None) if constraint.role == Role::Output => false,
                Choice::Stack(_) => matches!(ty, Type::F32 | Type::F64 | Type::F80),
                _ => true,
            };
            suits.then_some(())?;
            operands.push(Operand {
                constraint,
                choice,
                ty,
                argument,
                position,
                matched: None,
                address: None,
                pinned: Reg::NONE,
            });
        }
        (arguments.next().is_none() && results.next().is_none()).then_some(operands)
    }

    fn prepare_frame(&mut self, asm: InlineAsm<'_>, clobbers: RegSet) {
        // Such a function saves nothing, and its text sees to the stack.
        if self.function.signature().attributes().contains(Attributes::NAKED) {
            return;
        }
        self.pending.clobbers |= clobbers;
        self.program.needs.claims_frame_pointer |=
            clobbers.contains(RBP) || self.operands().iter().any(|it| it.fixed == RBP);
        // A push would overwrite what a function without calls keeps below the stack pointer.
        let mut words = asm.template.split(|letter: char| !letter.is_ascii_alphanumeric());
        let pushes = words.any(|word| matches!(word.trim_end_matches(['q', 'w']), "push" | "pushf" | "call"));
        let uses_stack = pushes || asm.keywords.contains("alignstack") || asm.constraints.contains("~{redzone}");
        // Text that may define something must stand only once. A block that needs the frame is not copied either.
        let is_unique = asm.template.contains([':', '.', '=']);
        self.program.needs.calls |= uses_stack;
        self.program.needs.unique_calls |= is_unique;
        if uses_stack || is_unique {
            self.memory_from(Address::new(Base::Outgoing, 0));
        }
    }
}
