//! Inline assembly, as far as it can be settled before registers are allocated.
//!
//! [`constraints`] says what each operand may be, and [`registers`] pins some. This file brings the inputs there, makes
//! the machine instruction, and takes the results away. [`template`] leaves the text with holes, which emission fills.

mod constraints;
mod registers;
mod template;

use heddle_machine::attributes::FramePointer;
use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet, bytes_of};
use heddle_plugin::{Attributes, InlineAsm, Inst, Opcode, Type, Value};
use heddle_x86_isa::{Class as Named, Register};

use self::constraints::{Choice, Constant, Constraint, Role, WITH_HIGH_BYTE};
use self::template::Place;
use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Op, Size, x87};
use crate::isa::{Address, Arg, Base, Position, Step};
use crate::registers::{RBP, RBX, RSP, is_xmm};

/// GCC takes 30, and Rust lists each register that a call may overwrite.
const MAX_OPERANDS: usize = 256;
const STACK_DEPTH: usize = 8;
const MMX_LOAD: Op = Op::escaped(0x6f);
const MMX_STORE: Op = Op::escaped(0x7f);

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
                self.encode(Op::set_if(cond), Arg::NONE, to);
                self.encode(Op::extend(Size::Byte, Size::Dword, false), to, to);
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
                _ => constraint.choose(function, alternative, ty, input, prefers_memory)?,
            };
            let suits = match choice {
                Choice::Memory => true,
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

    /// An input in a register of that class.
    fn input_in(&mut self, input: &Operand, class: Class) -> VReg {
        if !input.constraint.is_indirect && Class::of(input.ty) == class {
            return self.vreg(input.argument);
        }
        self.beforehand(container(class), |this, converted| {
            let (size, argument) = (size_of(input.ty), input.argument);
            let from = if input.constraint.is_indirect { this.memory_at(argument) } else { this.read(argument) };
            let to = this.write(converted);
            this.copy(if from.is_memory() { size } else { size.full().min(Size::Qword) }, to, from);
        })
    }

    fn store_input(&mut self, input: &Operand, to: Address<VReg>) {
        let value = self.input_in(input, Class::of(input.ty));
        let (from, to) = (self.read(value), self.memory(to));
        self.copy(size_of(input.ty), to, from);
        self.finish();
    }

    /// Selects what runs before the text: inputs go to memory, to the MMX registers, and onto the x87 stack. Returns
    /// how many of the last the text leaves there.
    fn prepare_inputs(&mut self, statement: &mut Statement, places: &mut [Place]) -> Outcome<usize> {
        let (mut stack, mut mmx) = (Vec::new(), 0..8);
        for (index, place) in places.iter_mut().enumerate() {
            let operand = &statement.operands[index];
            let own = (operand.constraint.role == Role::Input).then_some(operand);
            let input = operand.matched.map(|input| &statement.operands[input]).or(own);
            match (operand.choice, operand.address) {
                (Choice::Memory, None) => {
                    let bytes = bytes_of(operand.ty).into();
                    let address = Address::new(Base::Object(self.program.frame.add(bytes, bytes)), 0);
                    self.store_input(operand, address);
                    statement.operands[index].address = Some(address);
                }
                (Choice::Memory, Some(address)) if operand.matched.is_some() => {
                    input.into_iter().for_each(|input| self.store_input(input, address))
                }
                (Choice::Mmx, _) => {
                    let number = mmx.next().ok_or("inline assembly that needs so many registers")?;
                    *place = Place::Named(Register::new(Named::Mmx, number));
                    if let Some(input) = input {
                        self.load_through_memory(input, MMX_LOAD, Arg::Reg(Reg(number)));
                    }
                }
                (Choice::Stack(depth), _) => {
                    *place = depth.map_or(Place::Unnamed, |depth| Place::Named(Register::new(Named::Stack, depth)));
                    statement.popped |= operand.matched.and(depth).map_or(0, |depth| 1 << depth);
                    stack.extend(input.map(|_| (depth.unwrap_or(u8::MAX), operand.matched.unwrap_or(index))));
                }
                _ => {}
            }
        }

        stack.sort_unstable();
        let outputs = statement.operands.iter().filter(|it| it.constraint.role == Role::Output);
        let mut depths: Vec<u8> =
            outputs.filter_map(|it| if let Choice::Stack(depth) = it.choice { depth } else { None }).collect();
        depths.sort_unstable();
        let is_dense = (0..).zip(&stack).all(|(depth, &(stated, _))| stated == depth || stated == u8::MAX);
        if stack.len() > STACK_DEPTH || !is_dense || !depths.iter().copied().eq(0..depths.len() as u8) {
            return Err("inline assembly with gaps among its operands on the x87 stack".into());
        }
        for (depth, &(_, input)) in stack.iter().enumerate().rev() {
            places[input] = Place::Named(Register::new(Named::Stack, depth as u8));
            let input = &statement.operands[input];
            self.load_through_memory(input, x87::fld(size_of(input.ty)), Arg::NONE);
        }
        Ok((0..stack.len()).filter(|depth| statement.popped >> depth & 1 == 0).count())
    }

    /// The allocator's moves never touch the x87's registers, so these may be filled an instruction early.
    fn load_through_memory(&mut self, input: &Operand, load: Op, to: Arg) {
        let value = self.input_in(input, Class::of(input.ty));
        let (from, memory) = (self.read(value), self.scratch_memory(0));
        self.copy(size_of(input.ty), memory, from);
        self.encode(load, to, memory);
        self.finish();
    }

    /// Gives the machine instruction its operands. Returns, for each result that needs a further step, its register.
    fn bind_operands(&mut self, statement: &Statement, places: &mut [Place]) -> Outcome<Vec<Option<VReg>>> {
        let mut results = vec![None; places.len()];
        // The allocator ties an input to the first result.
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&index| statement.operands[index].matched.is_none());
        for index in order {
            let operand = &statement.operands[index];
            places[index] = match (operand.constraint.role, operand.choice) {
                (Role::Label, _) => {
                    Place::Edge(self.edge_to(self.function.successors(self.source_block())[operand.position]))
                }
                (_, Choice::Constant(constant)) => Place::Constant(constant),
                (_, Choice::Memory) => self.bind_memory(operand),
                (Role::Input, Choice::Register(_)) => {
                    let value = self.input_in(operand, operand.class());
                    Place::Register(self.bind_input(value, operand.pinned))
                }
                (_, Choice::Register(_) | Choice::Flag(_)) => {
                    let is_direct = !operand.constraint.is_indirect && Class::of(operand.ty) == operand.class();
                    let result = if is_direct && operand.ty != Type::I1 && operand.pinned != RSP {
                        self.member(statement.call, operand.position)
                    } else {
                        *results[index].insert(self.fresh(container(operand.class())))
                    };
                    Place::Register(self.bind_result(
                        operand,
                        result,
                        operand.matched.map(|it| &statement.operands[it]),
                    ))
                }
                _ => places[index],
            };
        }
        for (index, operand) in statement.operands.iter().enumerate() {
            if let Some(input) = operand.matched {
                places[input] = places[index];
            }
        }
        let mut taken = [RegSet::EMPTY; 2];
        for operand in self.operands().iter().filter(|operand| operand.fixed.is_some()) {
            let taken = &mut taken[usize::from(operand.is_use())];
            if taken.contains(operand.fixed) {
                return Err("inline assembly with two values in one register".into());
            }
            taken.insert(operand.fixed);
        }
        Ok(results)
    }

    fn bind_input(&mut self, value: VReg, pinned: Reg) -> Arg {
        match pinned {
            RSP => Arg::Reg(RSP),
            Reg::NONE => {
                let input = self.read(value);
                self.late(input)
            }
            _ => self.read_pinned(value, pinned),
        }
    }

    /// The allocator must be asked only once to fill a register, however many operands share it.
    fn read_pinned(&mut self, value: VReg, reg: Reg) -> Arg {
        match self.operands().iter().position(|it| it.is_use() && (it.vreg, it.fixed) == (value, reg)) {
            Some(position) => Arg::Operand(Position(position as u16)),
            None => self.read_at(value, reg),
        }
    }

    fn bind_result(&mut self, operand: &Operand, result: VReg, input: Option<&Operand>) -> Arg {
        let input = input.filter(|_| operand.pinned != RSP).map(|input| self.input_in(input, operand.class()));
        match (operand.pinned, input) {
            (RSP, _) => Arg::Reg(RSP),
            (Reg::NONE, None) => self.write_early(result),
            (Reg::NONE, Some(input)) => {
                let (from, to) = (self.read_tied(input), self.write(result));
                self.copy(if operand.class() == Class::Int { Size::Qword } else { Size::Xmm }, to, from);
                to
            }
            (pinned, _) => {
                input.into_iter().for_each(|input| _ = self.read_pinned(input, pinned));
                self.write_at(result, pinned)
            }
        }
    }

    fn bind_memory(&mut self, operand: &Operand) -> Place {
        let address = operand.address.expect("memory has been given its address");
        if let Base::Symbol(symbol, _) = address.base {
            return Place::AtSymbol(symbol, address.displacement);
        }
        if operand.pinned.is_some() {
            let pointer = self.vreg(operand.argument);
            let base = self.read_pinned(pointer, operand.pinned);
            return Place::Memory(self.indexed(base, None, 0));
        }
        let memory = self.memory(address);
        Place::Memory(self.late(memory))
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

    /// Selects what runs after the text. `left` inputs are still on the x87 stack, below its results.
    fn take_results(&mut self, statement: &Statement, results: &[Option<VReg>], places: &[Place], left: usize) {
        let mut outputs: Vec<_> =
            (0..places.len()).filter(|&it| statement.operands[it].constraint.role == Role::Output).collect();
        outputs.sort_by_key(|&index| if let Place::Named(register) = places[index] { register.number } else { 0 });
        for index in outputs {
            let (operand, size) = (&statement.operands[index], size_of(statement.operands[index].ty));
            let mut from = match (places[index], results[index]) {
                (Place::Named(Register { class, number }), _) => {
                    let memory = self.scratch_memory(0);
                    let is_mmx = class == Named::Mmx;
                    let (store, from) =
                        if is_mmx { (MMX_STORE, Arg::Reg(Reg(number))) } else { (x87::fstp(size), Arg::NONE) };
                    self.encode(store, from, memory);
                    memory
                }
                (Place::Register(Arg::Reg(RSP)), _) => Arg::Reg(RSP),
                (_, Some(result)) => self.read(result),
                _ => continue,
            };
            if operand.constraint.is_indirect {
                if from.is_memory() {
                    let spare = self.temporary(Class::of(operand.ty));
                    self.copy(size, spare, std::mem::replace(&mut from, spare));
                }
                let to = self.memory_at(operand.argument);
                self.copy(size, to, from);
            } else {
                let result = self.member(statement.call, operand.position);
                let to = self.write(result);
                self.copy(if from.is_memory() { size } else { size.full().min(Size::Qword) }, to, from);
                if operand.ty == Type::I1 {
                    self.update(Alu::And, Size::Dword, to, Arg::Imm(1));
                }
            }
            self.finish();
        }
        (0..left).for_each(|_| self.step(Step::Bytes(x87::DISCARD)));
    }
}

/// A type that fills a register of the class.
fn container(class: Class) -> Type {
    if class == Class::Int { Type::I64 } else { Type::I64.vector(2) }
}
