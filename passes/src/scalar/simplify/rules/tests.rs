//! Checks every rule by evaluation.
//!
//! Each pattern is filled in at random with types, flags, constants and small expressions, and given to the table.
//! Whatever rule fires, its result must equal the original on edge and random inputs, wherever that is defined. Each
//! rule must also fire often enough, so none is hidden by an earlier one or has a guard that cannot hold.

use std::collections::HashMap;

use fastrand::Rng;
use heddle_plugin::toolkit::KnownBits;
use heddle_plugin::toolkit::fold::{Int, float, int};
use heddle_plugin::{Flags, FloatPredicate, Inst, IntPredicate, Opcode, TargetInfo, Type, Value};

use super::language::*;
use super::table::PATTERNS;

// A rule is tried until it has fired `FIRINGS` times; after `ATTEMPTS`, `LEAST_FIRINGS` will do.
const FIRINGS: usize = 30;
const LEAST_FIRINGS: usize = 3;
const ATTEMPTS: usize = 2_000;
const MOST_ATTEMPTS: usize = 60_000;
const INPUTS: usize = 24;

/// A number that is more often an edge case than not.
fn interesting(random: &mut Rng, ty: Type) -> Int {
    let power = Int::new(ty, 1 << random.u32(..ty.bits()));
    let number = match random.u32(..8) {
        0 | 1 => Int::new(ty, random.u64(..3)),
        2 => Int::new(ty, random.u64(..=u64::from(ty.bits()))),
        3 => power,
        4 => power - 1,
        5 => Int::signed_min(ty) + random.u64(..3) - 1,
        6 => Int::new(ty, random.u64(..) >> random.u32(..64)),
        _ => Int::new(ty, random.u64(..)),
    };
    if random.u32(..4) == 0 { -number } else { number }
}

/// A pattern, read back from its text.
enum Pattern {
    Any(String),
    Constant(String),
    Number(i64),
    Named(String, Box<Pattern>),
    Instruction { opcodes: Vec<Opcode>, detail: String, operands: Vec<Pattern> },
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).map(str::to_lowercase)
}

impl Pattern {
    fn parse(text: &mut &str) -> Self {
        let take = |text: &mut &str, mark| {
            text.trim_start().strip_prefix(mark).inspect(|&rest| *text = rest.trim_start()).is_some()
        };
        let until = |text: &mut &str, ends: &dyn Fn(char) -> bool| {
            let (word, rest) = text.trim_start().split_at(text.trim_start().find(ends).expect("an unfinished pattern"));
            *text = rest;
            word.to_owned()
        };
        let word = |text: &mut &str| until(text, &|it| !it.is_alphanumeric() && it != '_');
        let enclosed = |text: &mut &str, close| (until(text, &|it| it == close), take(text, close)).0;
        take(text, '^');
        if take(text, '(') {
            let head = if take(text, '{') { enclosed(text, '}') } else { word(text) };
            let named = |word: String| Opcode::from_name(&word.replace("funnel", "f").replace("byteswap", "bswap"));
            let detail = if take(text, '[') { enclosed(text, ']') } else { String::new() };
            let operands = std::iter::from_fn(|| (!take(text, ')')).then(|| Self::parse(text))).collect();
            return Self::Instruction { opcodes: words(&head).filter_map(named).collect(), detail, operands };
        }
        if take(text, '#') {
            return Self::Constant(word(text));
        }
        let (sign, name) = (if take(text, '-') { -1 } else { 1 }, word(text));
        match name.parse::<i64>() {
            Ok(number) => Self::Number(sign * number),
            Err(_) if take(text, '@') => Self::Named(name, Box::new(Self::parse(text))),
            Err(_) => Self::Any(name),
        }
    }
}

/// Expressions, in an order that has operands first.
struct Expressions {
    nodes: Vec<(Inst, Vec<Term>, KnownBits)>,
    is_late: bool,
}

impl Graph for Expressions {
    fn operand(&self, term: Term, index: usize) -> Term {
        self.nodes[term.value.index()].1[index]
    }

    fn has_one_use(&self, _: Term) -> bool {
        true
    }

    fn is_next_value(&self, _: Term, _: Term) -> bool {
        false
    }

    fn known(&self, term: Term) -> KnownBits {
        self.nodes[term.value.index()].2
    }

    fn is_late(&self) -> bool {
        self.is_late
    }

    fn machine(&self) -> &TargetInfo {
        &TargetInfo::WORK_ITEM
    }

    fn constant(&mut self, number: Int) -> Term {
        let inst = Inst::new(Opcode::Const, number.ty).with_imm(number.bits);
        let existing = self.nodes.iter().position(|node| node.0 == inst);
        existing.map_or_else(|| self.emit(inst, &[]), |index| Term { value: Value::new(index), inst })
    }

    fn emit(&mut self, inst: Inst, operands: &[Term]) -> Term {
        let term = Term { value: Value::new(self.nodes.len()), inst };
        self.nodes.push((inst, operands.to_vec(), term.int().map_or(KnownBits::unknown(inst.ty), KnownBits::exactly)));
        if inst.ty.is_int() && !operands.is_empty() {
            self.nodes[term.value.index()].2 = self.derive_bits(term);
        }
        term
    }
}

fn is_well_typed(inst: Inst, types: &[Type]) -> bool {
    let (from, to) = (types[0], inst.ty);
    let all = |types: &[Type], ty| types.iter().all(|&it| it == ty);
    match inst.opcode {
        Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        ZExt | SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
        FpExt => (from, to) == (Type::F32, Type::F64),
        SiToFp | UiToFp => from.is_int() && to.is_float(),
        PtrToInt => from.is_ptr() && to.is_int(),
        IntToPtr => from.is_int() && to.is_ptr(),
        Bitcast => from.bits() == to.bits() && from.is_ptr() == to.is_ptr(),
        PtrAdd => types == [Type::PTR, Type::I64] && to.is_ptr(),
        ICmp | FCmp => all(types, from) && to == Type::I1 && from.is_float() == (inst.opcode == FCmp),
        Select => from == Type::I1 && all(&types[1..], to),
        ByteSwap => from == to && to.is_int() && to.bits().is_multiple_of(16),
        FNeg | FAbs => from == to && to.is_float(),
        opcode if opcode.is_float_binary() => all(types, to) && to.is_float(),
        _ => all(types, to) && to.is_int(),
    }
}

fn possible_flags(opcode: Opcode, ty: Type) -> &'static [Flags] {
    match opcode {
        Add | Sub | Mul | Shl | Trunc => &[NSW, NUW],
        UDiv | SDiv | LShr | AShr => &[EXACT],
        Or => &[DISJOINT],
        ZExt => &[NON_NEGATIVE],
        Abs => &[Flags::EDGE_POISON],
        Select | FAdd if ty.is_float() => &[const { Flags::NO_NANS.with(Flags::NO_SIGNED_ZEROS) }],
        _ => &[],
    }
}

fn any_number(random: &mut Rng, ty: Type) -> Int {
    const FLOATS: [f64; 10] = [0.0, 0.0, 1.0, 1.0, 2.0, 0.25, 0.1, 1e-40, f64::INFINITY, f64::NAN];
    let number = FLOATS[random.usize(..FLOATS.len())] * if random.bool() { 1.0 } else { -1.0 };
    match ty {
        _ if !ty.is_float() || random.u8(..4) == 0 => interesting(random, ty),
        Type::F32 => Int::new(ty, (number as f32).to_bits().into()),
        _ => Int::new(ty, number.to_bits()),
    }
}

/// One attempt to fill in a pattern. It fails where the types that it draws do not fit together.
struct Filler<'r> {
    graph: Expressions,
    random: &'r mut Rng,
    /// Drawing from a few types makes it likely that those in different places agree.
    integers: [Type; 3],
    names: HashMap<&'r str, Term>,
}

impl<'r> Filler<'r> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any_type(&mut self) -> Type {
        let [a, b, c] = self.integers;
        self.pick(&[a, a, a, a, b, b, c, Type::I1, Type::I64, Type::PTR, Type::F32, Type::F64])
    }

    fn fill(&mut self, pattern: &'r Pattern, ty: Type) -> Option<Term> {
        let (name, fresh) = match pattern {
            Pattern::Any(name) | Pattern::Constant(name) if name != "_" && self.names.contains_key(&**name) => {
                return Some(self.names[&**name]).filter(|term| term.ty == ty);
            }
            Pattern::Any(name) => (name, self.any_expression(ty, 2)),
            Pattern::Constant(name) => (name, self.any_constant(ty)),
            Pattern::Named(name, inner) => (name, self.fill(inner, ty)?),
            &Pattern::Number(number) => return Some(self.graph.constant(Int::new(ty, number as u64))),
            Pattern::Instruction { opcodes, detail, operands } => {
                let opcode = self.pick(opcodes);
                let (inst, types) = self.head(opcode, detail, ty, operands.len())?;
                let operands = operands.iter().zip(types).map(|(operand, ty)| self.fill(operand, ty));
                let operands: Vec<Term> = operands.collect::<Option<_>>()?;
                return Some(self.graph.emit(inst, &operands));
            }
        };
        self.names.insert(name, fresh);
        Some(fresh)
    }

    /// An instruction's head, and the types of its operands.
    fn head(&mut self, opcode: Opcode, detail: &str, ty: Type, count: usize) -> Option<(Inst, Vec<Type>)> {
        let mut inst = Inst::new(opcode, ty);
        let other = match opcode {
            FpExt => Type::F32,
            FCmp => self.pick(&[Type::F32, Type::F64]),
            PtrToInt => Type::PTR,
            _ => self.any_type(),
        };
        let types = match opcode {
            Select => vec![Type::I1, ty, ty],
            PtrAdd => vec![Type::PTR, Type::I64],
            _ if opcode.is_cast() || matches!(opcode, ICmp | FCmp) => vec![other; count],
            _ => vec![ty; count],
        };
        is_well_typed(inst, &types).then_some(())?;
        let predicates: Vec<_> = words(detail).filter_map(|word| IntPredicate::from_name(&word)).collect();
        inst.imm = match opcode {
            ICmp => self.pick(if predicates.is_empty() { IntPredicate::ALL } else { &predicates }).to_raw().into(),
            FCmp => self.pick(FloatPredicate::ALL).to_raw().into(),
            PtrAdd => self.pick(&[1, 1, 1, 2, 4, 4, 24, 0]),
            _ => 0,
        };
        for &flag in possible_flags(opcode, ty) {
            if !detail.is_empty() && format!("{flag:?}").contains(detail) || self.random.u8(..3) == 0 {
                inst.flags |= flag;
            }
        }
        Some((inst, types))
    }

    /// Often one that is related to the width, or to a constant drawn before, as guards want.
    fn any_constant(&mut self, ty: Type) -> Term {
        let earlier = self.graph.nodes.iter().rev().find(|node| node.0.opcode == Opcode::Const);
        let (earlier, width) = (Int::new(ty, earlier.map_or(0, |node| node.0.imm)), Int::new(ty, ty.bits().into()));
        let related =
            self.pick(&[earlier, earlier + 1, earlier - 1, !earlier, width - earlier, width, width - 1, width >> 1]);
        let number = if self.random.u8(..3) == 0 { related } else { any_number(self.random, ty) };
        self.graph.constant(number)
    }

    /// Mostly an input; otherwise something of which bits are known, or that a guard looks into.
    fn any_expression(&mut self, ty: Type, depth: u32) -> Term {
        const SHAPES: [Opcode; 22] = [
            And, And, Or, Xor, Add, Add, Sub, Mul, Shl, LShr, AShr, ZExt, SExt, Trunc, Select, UDiv, URem, SRem, UMin,
            UMax, SMin, SMax,
        ];
        let earlier: Vec<Term> = (0..self.graph.nodes.len())
            .map(|index| Term { value: Value::new(index), inst: self.graph.nodes[index].0 })
            .filter(|term| term.ty == ty && term.int().is_none())
            .collect();
        let opcode = self.pick(&SHAPES);
        let count = if opcode.is_cast() { 1 } else { 2 };
        match self.random.u8(..8) {
            0 if !earlier.is_empty() => self.pick(&earlier),
            1..=3
                if depth > 0
                    && let Some((inst, types)) = self.head(opcode, "", ty, count) =>
            {
                let operands =
                    types.iter().enumerate().map(|(index, &ty)| match index > 0 && self.random.u8(..4) > 0 {
                        true => self.any_constant(ty),
                        false => self.any_expression(ty, depth - 1),
                    });
                let operands: Vec<Term> = operands.collect();
                self.graph.emit(inst, &operands)
            }
            _ => self.graph.emit(Inst::new(Opcode::Argument, ty), &[]),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Outcome {
    Number(Int),
    Poison,
    Trap,
}

fn is_nan(number: Int) -> bool {
    number.ty == Type::F32 && f32::from_bits(number.bits as u32).is_nan()
        || number.ty == Type::F64 && f64::from_bits(number.bits).is_nan()
}

fn breaks_promise(inst: Inst, operands: &[Int], result: Int) -> bool {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let wraps = |signed| match inst.opcode {
        Add => a.checked_add(b, signed).is_none(),
        Sub => a.checked_sub(b, signed).is_none(),
        Mul => a.checked_mul(b, signed).is_none(),
        Shl => a.exact(signed) << b.bits != result.exact(signed),
        Trunc => a.exact(signed) != result.exact(signed),
        other => panic!("{other:?} takes no wrap flag"),
    };
    let has = |flag| inst.flags.contains(flag);
    has(NSW) && wraps(true)
        || has(NUW) && wraps(false)
        || has(EXACT) && a != if matches!(inst.opcode, UDiv | SDiv) { result * b } else { result << b }
        || has(DISJOINT) && a & b != 0
        || has(NON_NEGATIVE) && a.is_negative()
        || has(Flags::EDGE_POISON) && a.is_signed_min()
        || has(Flags::NO_NANS) && (is_nan(result) || operands.iter().copied().any(is_nan))
}

fn run(inst: Inst, operands: &[Outcome]) -> Outcome {
    let numbers =
        operands.iter().map(|&operand| if let Outcome::Number(number) = operand { Some(number) } else { None });
    let failure = if heddle_plugin::toolkit::fold::is_division(inst.opcode) { Outcome::Trap } else { Outcome::Poison };
    let numbers: Vec<Int> = match (numbers.collect(), operands) {
        (None, &[Outcome::Number(condition), yes, no]) if inst.opcode == Select => {
            return if condition == 1 { yes } else { no };
        }
        (None, [_, Outcome::Number(divisor)]) if *divisor != 0 => return Outcome::Poison,
        (None, _) => return failure,
        (Some(numbers), _) => numbers,
    };
    let result = match inst.opcode {
        Select => Some(numbers[if numbers[0] == 1 { 1 } else { 2 }]),
        Bitcast => Some(numbers[0].zext(inst.ty)),
        _ if inst.ty.is_float() || numbers[0].ty.is_float() => {
            let bits: Vec<u128> = numbers.iter().map(|number| number.bits.into()).collect();
            float::evaluate(inst, numbers[0].ty, &bits).map(|bits| Int::new(inst.ty, bits as u64))
        }
        _ => int::evaluate(inst, &numbers),
    };
    match result {
        Some(result) if breaks_promise(inst, &numbers, result) => Outcome::Poison,
        Some(result) => Outcome::Number(result),
        None => failure,
    }
}

/// Evaluates every node on one draw of inputs, and checks what was said to be known of each.
fn run_all(graph: &Expressions, random: &mut Rng) -> Vec<Outcome> {
    let constants: Vec<u64> =
        graph.nodes.iter().filter(|node| node.0.opcode == Opcode::Const).map(|node| node.0.imm).collect();
    let mut outcomes: Vec<Outcome> = Vec::new();
    for &(inst, ref operands, known) in &graph.nodes {
        let outcome = match (inst.opcode, random.u8(..32), random.choice(&constants)) {
            (Opcode::Const, ..) => Outcome::Number(Int::new(inst.ty, inst.imm)),
            (Opcode::Argument, 0, _) => Outcome::Poison,
            (Opcode::Argument, 1..8, Some(&near)) => Outcome::Number(Int::new(inst.ty, near) + random.u64(..3) - 1),
            (Opcode::Argument, ..) => Outcome::Number(any_number(random, inst.ty)),
            _ => run(inst, &operands.iter().map(|operand| outcomes[operand.value.index()]).collect::<Vec<_>>()),
        };
        if let Outcome::Number(number) = outcome {
            assert_eq!(number & !known.open(), known.sure, "wrong known bits in\n{}", listing(graph, &outcomes));
        }
        outcomes.push(outcome);
    }
    outcomes
}

fn listing(graph: &Expressions, outcomes: &[Outcome]) -> String {
    let lines = graph.nodes.iter().enumerate().map(|(index, (inst, operands, _))| {
        let operands: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        format!("v{index} = {inst:?} {operands:?}: {:?}\n", outcomes.get(index))
    });
    lines.collect()
}

/// Applies the table to `root`, the last node, and checks the result. Gives the rule that fired.
fn check(graph: &mut Expressions, root: Term, random: &mut Rng) -> Option<&'static str> {
    let given = &graph.nodes[root.value.index()].1;
    let operands = std::array::from_fn(|index| *given.get(index).unwrap_or(&root));
    let (rule, result) = super::apply(graph, root, &operands)?;
    for (inst, operands, _) in graph.nodes.iter().filter(|node| !node.1.is_empty()) {
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        assert!(is_well_typed(*inst, &types) && result.ty == root.ty, "`{rule}` mistypes\n{}", listing(graph, &[]));
    }
    for _ in 0..INPUTS {
        let outcomes = run_all(graph, random);
        let (before, after) = outcomes.split_at(root.value.index() + 1);
        let is_zero = |number: Int| root.has(Flags::NO_SIGNED_ZEROS) && number << 1 == 0;
        let refines = match (outcomes[root.value.index()], outcomes[result.value.index()]) {
            _ if before.contains(&Outcome::Trap) => true,
            _ if after.contains(&Outcome::Trap) => false,
            (Outcome::Number(old), Outcome::Number(new)) => {
                old == new || is_nan(old) && is_nan(new) || is_zero(old) && is_zero(new)
            }
            (old, _) => old == Outcome::Poison,
        };
        assert!(refines, "`{rule}` turns {:?} into {:?}\n{}", root.value, result.value, listing(graph, &outcomes));
    }
    Some(rule)
}

/// Shapes that only a guard looks for, which filling in a rule's own pattern would seldom give.
const RARE_SHAPES: &[(&str, &str)] = &[
    ("rotate_left_safe", "(Or (Shl x (And s 31)) (LShr x (And (Sub 0 s) 31)))"),
    ("rotate_right_safe", "(Or (LShr x (ZExt s)) (Shl x (ZExt (And (Sub #w s) 63))))"),
    ("rotate_left_wide", "(Or (Shl x s @ (ZExt n)) (LShr x (ZExt (Sub 64 n))))"),
    ("rotate_right_wide", "(Or (LShr x s @ (ZExt n)) (Shl x (ZExt (Sub 32 n))))"),
    ("select_both_fields", "(Select (ICmp[Eq] (And x 1) #a) (ICmp[Eq] (And x 6) #b) 0)"),
    ("and_tests", "(And (ICmp x y) (ICmp x y))"),
    ("or_tests", "(Or (ICmp (Add x #a) #b) (ICmp x #c))"),
    ("select_and_tests", "(Select (ICmp x #c) (ICmp (Add x #a) #b) 0)"),
    ("select_or_tests", "(Select (ICmp x y) 1 (ICmp x y))"),
];

#[test]
fn every_rule_fires_and_keeps_the_meaning() {
    const WIDTHS: [u32; 12] = [1, 2, 3, 5, 8, 8, 16, 32, 32, 33, 64, 64];
    let mut idle = Vec::new();
    for (seed, &(name, text)) in (0..).zip(PATTERNS) {
        let text = RARE_SHAPES.iter().find(|shape| shape.0 == name).map_or(text, |shape| shape.1);
        let (pattern, random) = (Pattern::parse(&mut { text }), &mut Rng::with_seed(seed));
        let mut firings = 0;
        for attempt in 0..MOST_ATTEMPTS {
            if firings >= if attempt < ATTEMPTS { FIRINGS } else { LEAST_FIRINGS } {
                break;
            }
            let mut filler = Filler {
                graph: Expressions { nodes: Vec::new(), is_late: random.bool() },
                integers: std::array::from_fn(|_| Type::int(WIDTHS[random.usize(..WIDTHS.len())])),
                names: HashMap::new(),
                random,
            };
            let ty = filler.any_type();
            let fired = filler.fill(&pattern, ty).and_then(|root| check(&mut filler.graph, root, filler.random));
            firings += usize::from(fired == Some(name));
        }
        if firings < LEAST_FIRINGS {
            idle.push(name);
        }
    }
    assert!(idle.is_empty(), "these rules hardly fire: {idle:?}");
}

#[test]
fn division_by_a_constant_is_exact_at_the_multiples() {
    let random = &mut Rng::with_seed(7);
    for (width, opcode) in [3, 8, 16, 31, 32, 33, 63, 64].into_iter().flat_map(|width| [(width, UDiv), (width, SDiv)]) {
        let ty = Type::int(width);
        for attempt in 0..150 {
            let divisor = if attempt < 50 { Int::new(ty, attempt + 2) } else { interesting(random, ty) };
            let mut graph = Expressions { nodes: Vec::new(), is_late: true };
            let operands = [graph.emit(Inst::new(Opcode::Argument, ty), &[]), graph.constant(divisor)];
            let root = graph.emit(Inst::new(opcode, ty), &operands);
            let Some((_, result)) = super::apply(&mut graph, root, &[operands[0], operands[1], root]) else {
                assert_eq!(divisor, 0);
                continue;
            };
            // A multiplier's error is largest just below the multiples that lie furthest from zero.
            for extreme in [Int::ones(ty), Int::signed_max(ty), Int::signed_min(ty)] {
                let quotient = int::evaluate(root.inst, &[extreme, divisor]).unwrap_or(extreme);
                for dividend in [extreme, quotient * divisor, quotient * divisor - 1, quotient * divisor + 1] {
                    (graph.nodes[0].0.opcode, graph.nodes[0].0.imm) = (Opcode::Const, dividend.bits);
                    let outcomes = run_all(&graph, random);
                    let expected = outcomes[root.value.index()];
                    assert!(
                        expected == Outcome::Trap || expected == outcomes[result.value.index()],
                        "{}",
                        listing(&graph, &outcomes)
                    );
                }
            }
        }
    }
}
