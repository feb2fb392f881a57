//! Answers `ObjectSize`: how many bytes lie between a pointer and the end of its object.
//!
//! `simplify` takes an [exact](exact_size) answer as soon as there is one. Any other question stays open for as long as
//! inlining may show where the pointer comes from. This pass then settles it with a bound, with code that computes the
//! size, or with "not known".

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{
    Attributes, Flags, Function, IntPredicate, List, Opcode, ParamFlags, Pass, SymbolKind, Type, Value, ValueMap,
};

/// How many offsets, phis and selects one question looks through.
const MAX_STEPS: usize = 100;

pub fn pass() -> Pass {
    Pass::new("object-sizes", run)
        .help("Settles the sizes that `_FORTIFY_SOURCE` checks against")
        .looks_for(&[Opcode::ObjectSize])
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let mut evaluator = Evaluator { built: ValueMap::new(function.scratch(), 0, None), unfilled: function.list() };
    for question in (0..function.value_limit()).map(Value::new) {
        if function.opcode(question) != Opcode::ObjectSize {
            continue;
        }
        let ty = function.ty(question);
        let is_dynamic = function.flags(question).contains(Flags::EXACT) && ty == Type::I64;
        let answer = if is_dynamic && exact_size(function, question).is_none() && is_computable(function, question) {
            evaluator.answer(function, question)
        } else {
            function.bits(ty, bound(function, question))
        };
        function.replace(question, answer);
        function.count("settled", 1);
    }
}

/// The answer, if it is the same on every run.
pub fn exact_size(function: &Function<'_>, question: Value) -> Option<u64> {
    Search::answer(function, question, Mode::Exact)
}

/// The best constant answer.
pub fn bound(function: &Function<'_>, question: Value) -> u64 {
    let (mode, unknown) = if function.inst(question).imm == 1 { (Mode::Least, 0) } else { (Mode::Greatest, u64::MAX) };
    Search::answer(function, question, mode).unwrap_or(unknown)
}

/// An object of `bytes` times each of `factors`, and a constant offset into it.
struct Allocation {
    bytes: u64,
    factors: [Option<Value>; 2],
    offset: i64,
}

impl Allocation {
    fn at(function: &Function<'_>, question: Value, pointer: Value) -> Option<Self> {
        let inst = function.inst(pointer);
        let fixed = |bytes| Self { bytes, factors: [None; 2], offset: 0 };
        match inst.opcode {
            Opcode::Alloca => {
                Some(Self { factors: [function.operands(pointer).first().copied(), None], ..fixed(inst.slot().0) })
            }
            Opcode::Address => {
                let (symbol, offset) = inst.address();
                let info = function.symbol_info(symbol);
                let is_certain = info.kind == SymbolKind::Variable && info.is_defined() && !info.is_interposable();
                is_certain.then(|| Self { offset: offset.into(), ..fixed(info.size) })
            }
            Opcode::ThreadLocal if function.is_constant(function.operand(pointer, 0)) => {
                Self::at(function, question, function.operand(pointer, 0))
            }
            Opcode::Argument => {
                let param = function.signature().param(inst.imm as usize);
                param.flags.contains(ParamFlags::BY_VALUE).then(|| fixed(param.size.into()))
            }
            Opcode::Call | Opcode::Invoke => Some(Self { factors: size_arguments(function, pointer)?, ..fixed(1) }),
            Opcode::Const if inst.imm == 0 && inst.ty == Type::PTR => {
                let is_valid = function.signature().attributes().contains(Attributes::NULL_IS_VALID);
                (function.flags(question).contains(Flags::IN_BOUNDS) && !is_valid).then(|| fixed(0))
            }
            _ => None,
        }
    }
}

/// The arguments that a call's `allocsize` names.
fn size_arguments(function: &Function<'_>, call: Value) -> Option<[Option<Value>; 2]> {
    let argument = |position: &str| {
        let &found = function.operands(call)[1..].get(position.parse::<usize>().ok()?)?;
        (function.ty(found).is_int() && function.ty(found).bits() <= 64).then_some(found)
    };
    function.find_call_attribute(call, |key, _| {
        let positions = key.strip_prefix("allocsize(")?.strip_suffix(')')?;
        Some(match positions.split_once(',') {
            Some((size, count)) => [Some(argument(size)?), Some(argument(count)?)],
            None => [Some(argument(positions)?), None],
        })
    })
}

/// The values that a phi or a select chooses from.
fn choices<'f>(function: &'f Function<'_>, value: Value) -> Option<&'f [Value]> {
    match function.opcode(value) {
        Opcode::Phi => Some(function.operands(value)),
        Opcode::Select => Some(&function.operands(value)[1..]),
        _ => None,
    }
}

/// What to make of a choice between different sizes.
#[derive(Clone, Copy)]
enum Mode {
    Exact,
    Least,
    Greatest,
}

/// The bytes of an object before and after a pointer. One of them is negative if the pointer is outside.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    before: i64,
    after: i64,
}

/// A search for a constant answer. In a cycle it runs out of steps.
struct Search<'f, 's> {
    function: &'f Function<'s>,
    question: Value,
    mode: Mode,
    steps_left: usize,
}

impl<'f, 's> Search<'f, 's> {
    fn answer(function: &'f Function<'s>, question: Value, mode: Mode) -> Option<u64> {
        let Span { before, after } =
            Self { function, question, mode, steps_left: MAX_STEPS }.span(function.operand(question, 0))?;
        let size = if before < 0 { 0 } else { after.max(0) as u64 };
        (size <= function.ty(question).mask()).then_some(size)
    }

    fn span(&mut self, pointer: Value) -> Option<Span> {
        let function = self.function;
        self.steps_left = self.steps_left.checked_sub(1)?;
        if let Some(choices) = choices(function, pointer) {
            return self.merge(choices, Self::span);
        }
        if function.opcode(pointer) == Opcode::PtrAdd {
            let [base, index] = function.operand_array(pointer);
            let (base, shift) = (self.span(base)?, self.shift(index)?);
            let scale = i64::try_from(function.inst(pointer).imm).ok()?;
            let moved = |bytes: i64, by: i64| bytes.checked_add(by.checked_mul(scale)?);
            return Some(Span { before: moved(base.before, shift.before)?, after: moved(base.after, shift.after)? });
        }
        let Allocation { mut bytes, factors, offset } = Allocation::at(function, self.question, pointer)?;
        for factor in factors.into_iter().flatten() {
            bytes = bytes.checked_mul(function.const_bits(factor)?)?;
        }
        Some(Span { before: offset, after: i64::try_from(bytes).ok()?.checked_sub(offset)? })
    }

    /// What an index adds to a span, for a scale of 1.
    fn shift(&mut self, index: Value) -> Option<Span> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.function.const_signed(index) {
            Some(index) => Some(Span { before: index, after: index.checked_neg()? }),
            None => self.merge(choices(self.function, index)?, Self::shift),
        }
    }

    fn merge(&mut self, choices: &[Value], span_of: fn(&mut Self, Value) -> Option<Span>) -> Option<Span> {
        let mut merged = span_of(self, *choices.first()?)?;
        for &choice in &choices[1..] {
            let other = span_of(self, choice)?;
            let pick = match self.mode {
                Mode::Exact if merged == other => continue,
                Mode::Exact => return None,
                Mode::Least => i64::min,
                Mode::Greatest => i64::max,
            };
            merged = Span { before: pick(merged.before, other.before), after: pick(merged.after, other.after) };
        }
        Some(merged)
    }
}

/// Whether the pointer comes, on every path, from an allocation whose size is at hand.
fn is_computable(function: &Function<'_>, question: Value) -> bool {
    let mut pointers: List<'_, Value> = function.collect([function.operand(question, 0)]);
    for searched in 0..MAX_STEPS {
        let Some(&pointer) = pointers.get(searched) else { return true };
        let sources = match choices(function, pointer) {
            Some(choices) => choices,
            None if function.opcode(pointer) == Opcode::PtrAdd => &function.operands(pointer)[..1],
            None if Allocation::at(function, question, pointer).is_some() => continue,
            None => return false,
        };
        for source in sources {
            if pointers.len() == MAX_STEPS {
                return false;
            }
            if !pointers.contains(source) {
                pointers.push(*source);
            }
        }
    }
    false
}

/// Builds the code for dynamic questions.
struct Evaluator<'s> {
    /// For each pointer, the size of its object and its offset there.
    built: ValueMap<'s, Option<[Value; 2]>>,
    /// The phis of pointers whose two phis lack their operands.
    unfilled: List<'s, Value>,
}

impl<'s> Evaluator<'s> {
    fn answer(&mut self, function: &mut Function<'s>, question: Value) -> Value {
        let [size, offset] = self.size_and_offset(function, question, function.operand(question, 0));
        while let Some(phi) = self.unfilled.pop() {
            let own = self.size_and_offset(function, question, phi);
            for edge in 0..function.operands(phi).len() {
                let incoming = self.size_and_offset(function, question, function.operand(phi, edge));
                function.set_operand(own[0], edge, incoming[0]);
                function.set_operand(own[1], edge, incoming[1]);
            }
        }
        let mut builder = function.before(question);
        let (is_outside, zero) = (builder.icmp(IntPredicate::Ult, size, offset), builder.zero(Type::I64));
        let left = builder.binary(Opcode::Sub, size, offset);
        builder.select(is_outside, zero, left)
    }

    fn size_and_offset(&mut self, function: &mut Function<'s>, question: Value, pointer: Value) -> [Value; 2] {
        if let Some(known) = self.built[pointer] {
            return known;
        }
        // Only a cycle without a phi sees this, and that is unreachable.
        self.built[pointer] = Some([function.poison(Type::I64); 2]);
        let found = self.build(function, question, pointer);
        self.built[pointer] = Some(found);
        found
    }

    /// Computes both where the pointer is defined. The recursion is at most [`MAX_STEPS`] deep.
    fn build(&mut self, function: &mut Function<'s>, question: Value, pointer: Value) -> [Value; 2] {
        let inst = function.inst(pointer);
        match inst.opcode {
            Opcode::Phi => {
                let block = function.block_of(pointer).expect("a phi stands in a block");
                self.unfilled.push(pointer);
                [(); 2].map(|()| function.add_phi(block, Type::I64, &[]))
            }
            Opcode::Select => {
                let [condition, yes, no] = function.operand_array(pointer);
                let [yes, no] = [yes, no].map(|choice| self.size_and_offset(function, question, choice));
                [0, 1].map(|part| function.before(pointer).select(condition, yes[part], no[part]))
            }
            Opcode::PtrAdd => {
                let [base, index] = function.operand_array(pointer);
                let [size, offset] = self.size_and_offset(function, question, base);
                let mut builder = function.before(pointer);
                let bytes = builder.binary_int(Opcode::Mul, index, inst.imm as i64);
                [size, builder.binary(Opcode::Add, offset, bytes)]
            }
            _ => {
                let allocation = Allocation::at(function, question, pointer).expect("the size is computable");
                let mut size = function.bits(Type::I64, allocation.bytes);
                for factor in allocation.factors.into_iter().flatten() {
                    let mut builder = function.before(pointer);
                    let factor = builder.cast(Opcode::ZExt, factor, Type::I64);
                    size = builder.binary(Opcode::Mul, factor, size);
                }
                [size, function.int(Type::I64, allocation.offset)]
            }
        }
    }
}
