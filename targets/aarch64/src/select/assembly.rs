//! Inline assembly, as far as it can be settled before registers are allocated.

use heddle_aarch64_isa::assembler::General;
use heddle_aarch64_isa::{Cond, Word, immediate, op};
use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_machine::select::constraint::{Constraint, Role};
use heddle_plugin::{Attributes, InlineAsm, Inst, Opcode, Symbol, Type, Value};

use super::Selector;
use crate::isa::{Arg, Assembly, Field, Piece, Step, access_row};
use crate::registers::{FP, GENERAL, LR, SCRATCH, VECTOR, is_vector, v};

/// What the back end does not support.
type Outcome<T = ()> = Result<T, String>;

/// What an operand is to be.
#[derive(Clone, Copy)]
enum Choice {
    Register(Class),
    Fixed(Reg),
    /// One of the first sixteen vector registers.
    LowVector,
    Flag(Cond),
    /// Its address is in a register.
    Memory,
    Number(i64),
    Symbol(Symbol, i32),
    Edge(u32),
    /// The place of the output of that number.
    Matching(usize),
}

struct Operand<'a> {
    constraint: Constraint<'a>,
    choice: Choice,
    /// Of the operand itself if it is in a register, even if it is indirect.
    ty: Type,
    /// An input, or a pointer to an indirect operand.
    argument: Value,
    /// Which of the call's results it is.
    result: Option<usize>,
    /// Where it is while the text runs.
    place: Arg,
}

impl Operand<'_> {
    /// Whether the text leaves a value in a register or in the flags.
    fn is_result(&self) -> bool {
        self.constraint.role == Role::Output && !matches!(self.choice, Choice::Memory)
    }
}

/// The kind of register that an operand is in, if it is in one.
fn class_of(operands: &[Operand<'_>], index: usize) -> Class {
    match operands[index].choice {
        Choice::Register(class) => class,
        Choice::Fixed(reg) if is_vector(reg) => Class::Float,
        Choice::LowVector => Class::Float,
        Choice::Matching(output) => class_of(operands, output),
        _ => Class::Int,
    }
}

/// Whether a result's register is that of the call's own value.
fn is_direct(operands: &[Operand<'_>], index: usize) -> bool {
    let Operand { result, ty, .. } = operands[index];
    result.is_some() && ty != Type::I1 && Class::of(ty) == class_of(operands, index)
}

/// Moves 64 bits into a register of that class from one of the other.
fn crossing_into(class: Class) -> Word {
    if class == Class::Int { op::FMOV_X_D } else { op::FMOV_D_X }
}

/// A vector register is the same whatever width its name states.
fn register(name: &str) -> Option<Reg> {
    let name = name.to_ascii_lowercase();
    let vector = name.strip_prefix(['v', 'b', 'h', 's', 'd', 'q', 'z']).and_then(|number| number.parse().ok());
    vector.filter(|&number| number < 32).map(v).or_else(|| Some(Reg(General::from_name(&name)?.number)))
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
        let listed = asm.constraints.split(',').filter(|text| !text.is_empty()).map(Constraint::parse);
        let (clobbers, listed): (Vec<_>, Vec<_>) = listed.partition(|it| it.role == Role::Clobber);
        let alternatives = listed.iter().map(Constraint::alternative_count).max().unwrap_or(1);
        let mut operands = (0..alternatives)
            .find_map(|it| self.choose_places(call, inst, &listed, it))
            .ok_or_else(|| format!("inline assembly with the constraints `{}` on these operands", asm.constraints))?;

        // No value is ever kept in the flags, or in a register that is not named here.
        let mut clobbered = RegSet::EMPTY;
        clobbers.iter().filter_map(|clobber| register(clobber.name())).for_each(|reg| clobbered.insert(reg));
        let named = self.pin_registers(&mut operands, clobbered)?;
        if !self.function.signature().attributes().contains(Attributes::NAKED) {
            if named.contains(FP) {
                return Err("inline assembly that needs `x29`".into());
            } else if named.contains(LR) {
                self.use_link_register();
            }
            self.pending.clobbers |= clobbered;
        }
        let results = self.bind_operands(call, &mut operands);
        let pieces = self.expand(asm.template, &operands)?;
        if !asm.template.trim().is_empty() {
            let stand_in = |field| match field {
                Field::Operand(position) => {
                    Some(self.operands()[usize::from(position.0)].fixed).filter(|it| it.is_some())
                }
                Field::Reg(reg) => Some(reg),
            };
            let assembly = Assembly::new(self.function, pieces, |field| stand_in(field).unwrap_or(Reg(0)))?;
            self.assemblies.push(assembly);
            self.selection.step(Step::Assembly(self.assemblies.len() as u32 - 1));
        }
        let mut unfinished = Vec::new();
        for (index, (operand, result)) in operands.iter().zip(results).enumerate() {
            let Some((held, to)) = result else { continue };
            match operand.choice {
                Choice::Flag(cond) => self.op(op::CSET.cond(cond.inverse()), [to]),
                _ => self.copy(to, operand.place),
            }
            unfinished.extend((!is_direct(&operands, index)).then_some((operand, held, class_of(&operands, index))));
        }
        let is_moved = |operand: &Operand| match operand.choice {
            Choice::Fixed(reg) => operand.is_result() && self.is_outside(reg),
            choice => matches!(choice, Choice::Flag(_)),
        };
        if inst.opcode == Opcode::CallBranch && (!unfinished.is_empty() || operands.iter().any(is_moved)) {
            return Err("`asm goto` with a result that is not simply in a register or in memory".into());
        }
        for (operand, held, class) in unfinished {
            self.finish();
            let from = self.read(held);
            let Some(member) = operand.result.map(|at| self.member(call, at)) else {
                let row = access_row(class == Class::Float, operand.ty.size() as u8, false);
                self.access_through(row, from, operand.argument, true);
                continue;
            };
            let to = self.write(member);
            if class == Class::of(operand.ty) {
                self.copy(to, from)
            } else {
                self.op(crossing_into(Class::of(operand.ty)), [to, from])
            }
            if operand.ty == Type::I1 {
                self.keep_lowest_bit(to);
            }
        }
        Ok(())
    }

    /// The allocator gives such a register to no value, so a value is copied there and back.
    fn is_outside(&self, reg: Reg) -> bool {
        matches!(reg, SCRATCH | LR) || self.features.reserved.contains(reg)
    }

    /// `None` if that alternative does not suit every operand.
    fn choose_places<'c>(
        &self,
        call: Value,
        inst: Inst,
        listed: &[Constraint<'c>],
        alternative: usize,
    ) -> Option<Vec<Operand<'c>>> {
        let (function, mut operands) = (self.function, Vec::<Operand>::new());
        let mut arguments = function.operands(call)[1..].iter().zip(inst.signature().params());
        let result_types = if inst.ty.is_aggregate() { inst.ty.fields() } else { std::slice::from_ref(&inst.ty) };
        let mut results = result_types.iter().filter(|ty| !ty.is_void()).enumerate();
        let mut labels =
            function.successors(self.source_block()).iter().skip(1).filter(|_| inst.opcode == Opcode::CallBranch);
        let is_matched =
            |output: usize| listed.iter().any(|it| it.codes(alternative).any(|code| code.parse() == Ok(output)));
        for (index, &constraint) in listed.iter().enumerate() {
            let (is_output, codes) = (constraint.role == Role::Output, || constraint.codes(alternative));
            let (mut ty, argument, size, result) = match constraint.role {
                Role::Label => (Type::PTR, Value::NONE, 0, None),
                Role::Output if !constraint.is_indirect => {
                    results.next().map(|(at, &ty)| (ty, Value::NONE, 0, Some(at)))?
                }
                _ => arguments.next().map(|(&argument, param)| (function.ty(argument), argument, param.size, None))?,
            };
            let in_register = |ty| codes().find_map(|code| as_register(code, ty, is_output));
            let choice = match constraint.role {
                Role::Label => Choice::Edge(self.edge_to(*labels.next()?)),
                _ if !constraint.is_indirect => {
                    codes().find_map(|code| self.as_constant(argument.some()?, code)).or_else(|| in_register(ty))?
                }
                _ if !ty.is_ptr() => return None,
                _ => {
                    let in_memory =
                        codes().any(|code| matches!(code, "m" | "Q" | "o" | "X") || code.parse::<usize>().is_ok());
                    let held = matches!(size, 1 | 2 | 4 | 8)
                        .then(|| Type::int(8 * size))
                        .or((size == 16).then(|| Type::I64.vector(2)));
                    // An input that is a value can only share a register.
                    let wants_register = is_output && (!in_memory || is_matched(index));
                    match held.filter(|_| wants_register).and_then(|held| Some((held, in_register(held)?))) {
                        Some((held, choice)) => {
                            ty = held;
                            choice
                        }
                        None => in_memory.then_some(Choice::Memory)?,
                    }
                }
            };
            if let Choice::Matching(output) = choice {
                let is_taken =
                    operands.iter().any(|it| matches!(it.choice, Choice::Matching(other) if other == output));
                operands
                    .get(output)
                    .filter(|it| it.is_result() && !matches!(it.choice, Choice::Flag(_)) && !is_taken)?;
                (ty.size() <= 8 || class_of(&operands, output) == Class::Float).then_some(())?;
            }
            operands.push(Operand { constraint, choice, ty, argument, result, place: Arg::NONE });
        }
        (arguments.next().is_none() && results.next().is_none()).then_some(operands)
    }

    fn as_constant(&self, value: Value, code: &str) -> Option<Choice> {
        let inst = self.function.inst(value);
        if inst.opcode == Opcode::Address && matches!(code, "i" | "s" | "S" | "X") {
            return Some(Choice::Symbol(inst.address().0, inst.address().1));
        }
        let bits = self.function.const_bits(value).filter(|_| Class::of(inst.ty) == Class::Int)?;
        let number = if inst.ty == Type::I1 { bits as i64 } else { inst.ty.sign_extend(bits) };
        let fits = match code {
            "i" | "n" | "X" => true,
            "I" => number >= 0 && op::ADD_IMM.with_addend(number).is_some(),
            "J" => number <= 0 && op::ADD_IMM.with_addend(number).is_some(),
            "K" | "L" => op::AND_IMM.with_mask(code == "L", bits).is_some(),
            "M" | "N" => immediate::moves(bits).count() == 1,
            "Z" | "z" => number == 0,
            _ => false,
        };
        fits.then_some(Choice::Number(number))
    }

    /// Gives registers to the operands that can take only some, and checks that there are enough for the rest. Returns
    /// those that the statement names.
    fn pin_registers(&self, operands: &mut [Operand<'_>], clobbered: RegSet) -> Outcome<RegSet> {
        let (mut named, mut demand) = (clobbered, [0; 2]);
        let mut by_role = [RegSet::EMPTY; 2];
        for (index, operand) in operands.iter().enumerate() {
            match operand.choice {
                Choice::Fixed(reg) if by_role[usize::from(operand.is_result())].contains(reg) => {
                    return Err("inline assembly with two operands in one register".into());
                }
                Choice::Fixed(reg) => by_role[usize::from(operand.is_result())].insert(reg),
                Choice::Register(class) => demand[class as usize] += 1,
                Choice::Memory | Choice::Flag(_) => demand[0] += 1,
                Choice::Matching(_) => demand[class_of(operands, index) as usize] += 1,
                _ => {}
            }
        }
        named |= by_role[0] | by_role[1];
        for operand in operands.iter_mut().filter(|it| matches!(it.choice, Choice::LowVector)) {
            let reg = (0..16)
                .map(v)
                .find(|&reg| !named.contains(reg))
                .ok_or("inline assembly that needs so many registers")?;
            named.insert(reg);
            operand.choice = Choice::Fixed(reg);
        }
        // One more general register may become the base of the frame.
        let free = [(GENERAL - self.features.reserved - named).size().saturating_sub(1), (VECTOR - named).size()];
        if demand[0] > free[0] || demand[1] > free[1] {
            return Err("inline assembly that needs so many registers".into());
        }
        Ok(named)
    }

    /// Brings the inputs to their places. Returns for each result the value that is to hold it, as an operand too.
    fn bind_operands(&mut self, call: Value, operands: &mut [Operand<'_>]) -> Vec<Option<(VReg, Arg)>> {
        let register_type = |class| if class == Class::Int { Type::I64 } else { Type::I64.vector(2) };
        let mut results = vec![None; operands.len()];
        for index in (0..operands.len()).filter(|&index| operands[index].is_result()).collect::<Vec<_>>() {
            let is_matched = operands.iter().any(|it| matches!(it.choice, Choice::Matching(output) if output == index));
            let held = match operands[index].result.filter(|_| is_direct(operands, index)) {
                Some(member) => self.member(call, member),
                None => self.fresh(register_type(class_of(operands, index))),
            };
            let (to, outside) = match operands[index].choice {
                Choice::Fixed(reg) if self.is_outside(reg) => (self.write_early(held), Some(Arg::Reg(reg))),
                Choice::Fixed(reg) => (self.write_at(held, reg), None),
                Choice::Register(_) if !operands[index].constraint.is_early && !is_matched => (self.write(held), None),
                _ => (self.write_early(held), None),
            };
            (operands[index].place, results[index]) = (outside.unwrap_or(to), Some((held, to)));
        }
        // The inputs must stay clear of what the text may overwrite before it has read them.
        let has_named_writes = !self.pending.clobbers.is_empty() || self.operands().iter().any(|it| it.fixed.is_some());
        for index in (0..operands.len()).filter(|&index| results[index].is_none()) {
            let (Operand { choice, argument, ty, .. }, class) = (&operands[index], class_of(operands, index));
            let (choice, target) = match *choice {
                Choice::Matching(output) => (operands[output].choice, Some(operands[output].place)),
                Choice::Fixed(reg) => (*choice, Some(Arg::Reg(reg))),
                Choice::Register(_) | Choice::Memory => (*choice, None),
                _ => continue,
            };
            let cross = |this: &mut Self, crossed| {
                let from = this.read(*argument);
                this.define(crossed, crossing_into(class), [from]);
            };
            let input = if Class::of(*ty) == class {
                self.vreg(*argument)
            } else {
                self.beforehand(register_type(class), cross)
            };
            operands[index].place = match choice {
                Choice::Fixed(reg) if !self.is_outside(reg) => self.read_at(input, reg),
                _ => {
                    let from = self.read(input);
                    let from = if has_named_writes { self.late(from) } else { from };
                    target.inspect(|&to| self.copy(to, from)).unwrap_or(from)
                }
            };
        }
        results
    }

    /// Expands `$0`, `${0:w}`, `$$` and `${:uid}`.
    fn expand(&self, template: &str, operands: &[Operand<'_>]) -> Outcome<Vec<Piece>> {
        let (mut pieces, mut rest) = (Vec::new(), template);
        while let Some((text, after)) = rest.split_once('$') {
            let len = match after.bytes().next() {
                Some(b'{') => after.find('}').map_or(after.len(), |end| end + 1),
                Some(b'$' | b'(' | b'|' | b')') => 1,
                _ => after.bytes().take_while(u8::is_ascii_digit).count(),
            };
            let reference;
            (reference, rest) = after.split_at(len);
            let literal = match reference {
                "$" | "|" => reference,
                "(" => "{",
                ")" => "}",
                // Labels belong to their statement, so any number is unique enough.
                "{:uid}" => "0",
                "{:comment}" => "//",
                "{:private}" => ".L",
                _ => "",
            };
            pieces.push(Piece::Text(format!("{text}{literal}")));
            if literal.is_empty() {
                let inner = reference.trim_matches(['{', '}']);
                let (index, modifier) = inner.split_once(':').unwrap_or((inner, ""));
                let index = index.parse().ok().filter(|&index: &usize| index < operands.len());
                let written = index
                    .and_then(|at| self.write_operand(&mut pieces, &operands[at], class_of(operands, at), modifier));
                written.ok_or_else(|| format!("the operand `${reference}` of this inline assembly"))?;
            }
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(pieces)
    }

    /// `None` if the modifier does not suit the operand.
    fn write_operand(
        &self,
        pieces: &mut Vec<Piece>,
        operand: &Operand<'_>,
        class: Class,
        modifier: &str,
    ) -> Option<()> {
        let (text, register) =
            (|text: &str| Piece::Text(text.into()), |letter| Piece::Register(operand.place.into(), letter));
        let piece = match (operand.choice, modifier, class) {
            (Choice::Number(0), "w" | "x", _) => text(&format!("{modifier}zr")),
            (Choice::Number(number), "" | "c" | "w" | "x", _) => text(&number.to_string()),
            (Choice::Number(number), "n", _) => text(&number.wrapping_neg().to_string()),
            (Choice::Symbol(symbol, offset), "" | "c", _) => {
                text(&format!("\"{}\"{offset:+}", self.function.symbol_name(symbol)))
            }
            (Choice::Edge(edge), "" | "l", _) => Piece::Edge(edge),
            (Choice::Number(_) | Choice::Symbol(..) | Choice::Edge(_) | Choice::Flag(_), ..) => return None,
            (Choice::Memory, "" | "a", _) | (_, "a", Class::Int) => {
                pieces.extend([text("["), register('x')]);
                text("]")
            }
            (_, "" | "x", Class::Int) => register('x'),
            (_, "w", Class::Int) => register('w'),
            (_, "", Class::Float) => register('v'),
            (_, "b" | "h" | "s" | "d" | "q", Class::Float) => register(modifier.chars().next()?),
            _ => return None,
        };
        pieces.push(piece);
        Some(())
    }
}

fn as_register(code: &str, ty: Type, is_output: bool) -> Option<Choice> {
    let class = Class::of(ty);
    match code {
        "r" | "p" | "g" if ty.size() <= 8 => Some(Choice::Register(Class::Int)),
        "w" => Some(Choice::Register(Class::Float)),
        "x" => Some(Choice::LowVector),
        "X" => Some(Choice::Register(class)),
        _ if let Ok(output) = code.parse() => (!is_output).then_some(Choice::Matching(output)),
        _ => {
            let name = code.strip_prefix('{')?.strip_suffix('}')?;
            match name.strip_prefix("@cc") {
                Some(cond) => Cond::from_name(cond).filter(|_| is_output && class == Class::Int).map(Choice::Flag),
                None => register(name)
                    .filter(|&reg| reg != Reg(31) && (is_vector(reg) || ty.size() <= 8))
                    .map(Choice::Fixed),
            }
        }
    }
}
