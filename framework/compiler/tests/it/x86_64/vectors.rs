//! Vector operations of every kind, type and length, at every level of features, against scalar arithmetic.
//!
//! A case is one function. Each value in it is written as IR and computed here, lane by lane, at the same time.

use std::fmt::Write;

use crate::support::{Finish, Scratch, heddle};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Int(u32),
    Float,
    Double,
}

use Lane::{Double, Float, Int};

impl Lane {
    fn bits(self) -> u32 {
        match self {
            Int(bits) => bits,
            Float => 32,
            Double => 64,
        }
    }

    fn name(self) -> String {
        match self {
            Int(bits) => format!("i{bits}"),
            Float => "float".into(),
            Double => "double".into(),
        }
    }

    fn wrap(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }

    fn number(self, bits: u64, is_signed: bool) -> i128 {
        let spare = 64 - self.bits();
        if is_signed { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
    }

    fn bounds(self, is_signed: bool) -> [i128; 2] {
        let count = 1 << self.bits();
        if is_signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
    }

    fn real(self, bits: u64) -> f64 {
        if self == Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    fn round(self, real: f64) -> u64 {
        if self == Float { (real as f32).to_bits().into() } else { real.to_bits() }
    }

    fn literal(self, bits: u64) -> String {
        match self {
            Int(_) => format!("{} {}", self.name(), self.number(bits, true)),
            _ => format!("{} 0x{:016X}", self.name(), self.real(bits).to_bits()),
        }
    }
}

#[derive(Clone)]
struct Vector {
    name: String,
    lane: Lane,
    lanes: Vec<u64>,
}

impl Vector {
    fn constant(lane: Lane, lanes: Vec<u64>) -> Self {
        let members: Vec<_> = lanes.iter().map(|&bits| lane.literal(bits)).collect();
        Self { name: format!("<{}>", members.join(", ")), lane, lanes }
    }

    fn like(&self, number: i128) -> Self {
        Self::constant(self.lane, vec![self.lane.wrap(number); self.lanes.len()])
    }

    fn ty(&self) -> String {
        format!("<{} x {}>", self.lanes.len(), self.lane.name())
    }

    fn typed(&self) -> String {
        format!("{} {}", self.ty(), self.name)
    }

    fn suffix(&self) -> String {
        format!("v{}{}{}", self.lanes.len(), if let Int(_) = self.lane { 'i' } else { 'f' }, self.lane.bits())
    }
}

fn integer_operation(name: &str, lane: Lane, operands: &[u64]) -> u64 {
    let is_signed = matches!(name, "ashr" | "abs") || name.starts_with('s') && !matches!(name, "sub" | "shl");
    let [a, b, c] = [0, 1, 2].map(|index| lane.number(operands.get(index).copied().unwrap_or(0), is_signed));
    let (bits, [least, most], low) = (lane.bits(), lane.bounds(is_signed), operands[0]);
    let joined = || (a as u128) << bits | b as u128;
    lane.wrap(match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << b,
        "lshr" | "ashr" => a >> b,
        "udiv" | "sdiv" => a / b,
        "urem" | "srem" => a % b,
        "umin" | "smin" => a.min(b),
        "umax" | "smax" => a.max(b),
        "uadd.sat" | "sadd.sat" => (a + b).clamp(least, most),
        "usub.sat" | "ssub.sat" => (a - b).clamp(least, most),
        "fshl" => (joined() << (c as u32 % bits) >> bits) as i128,
        "fshr" => (joined() >> (c as u32 % bits)) as i128,
        "abs" => a.abs(),
        "ctpop" => low.count_ones().into(),
        "ctlz" => (low.leading_zeros() - (64 - bits)).into(),
        "cttz" => low.trailing_zeros().min(bits).into(),
        "bswap" => (low.swap_bytes() >> (64 - bits)).into(),
        "bitreverse" => (low.reverse_bits() >> (64 - bits)).into(),
        _ => unreachable!("{name}"),
    })
}

/// A `double` holds the result of an operation on `float`s closely enough to round it right.
fn float_operation(name: &str, lane: Lane, operands: &[u64]) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|index| lane.real(operands.get(index).copied().unwrap_or(0)));
    lane.round(match name {
        "fadd" => a + b,
        "fsub" => a - b,
        "fmul" => a * b,
        "fdiv" => a / b,
        "fneg" => -a,
        "fabs" => a.abs(),
        "sqrt" => a.sqrt(),
        "floor" => a.floor(),
        "ceil" => a.ceil(),
        "trunc" => a.trunc(),
        "copysign" => a.copysign(b),
        "minnum" | "minimum" => a.min(b),
        "maxnum" | "maximum" => a.max(b),
        "fma" if lane == Float => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma" => a.mul_add(b, c),
        _ => unreachable!("{name}"),
    })
}

fn holds(predicate: &str, lane: Lane, left: u64, right: u64) -> bool {
    let order = match lane {
        Int(_) => {
            lane.number(left, predicate.starts_with('s')).partial_cmp(&lane.number(right, predicate.starts_with('s')))
        }
        _ => lane.real(left).partial_cmp(&lane.real(right)),
    };
    match (&predicate[predicate.len() - 2..], order) {
        (_, None) => predicate.starts_with('u'),
        ("eq", Some(order)) => order.is_eq(),
        ("ne", Some(order)) => order.is_ne(),
        ("lt", Some(order)) => order.is_lt(),
        ("le", Some(order)) => order.is_le(),
        ("gt", Some(order)) => order.is_gt(),
        ("ge", Some(order)) => order.is_ge(),
        _ => predicate == "ord",
    }
}

/// A module in the making.
struct Writer {
    rng: fastrand::Rng,
    globals: String,
    declarations: std::collections::BTreeSet<String>,
    body: String,
    names: usize,
    /// How many lanes the vectors of this case have.
    count: usize,
}

/// Values, and single operations on them.
impl Writer {
    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.any(&words.split(' ').collect::<Vec<_>>())
    }

    fn integer(&mut self) -> Lane {
        Int(self.any(&[8, 16, 32, 64]))
    }

    fn lane(&mut self) -> Lane {
        self.any(&[Int(8), Int(16), Int(32), Int(64), Float, Double])
    }

    fn line(&mut self, text: &str) -> String {
        self.names += 1;
        writeln!(self.body, "  %v{} = {text}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn define(&mut self, text: &str, lane: Lane, lanes: Vec<u64>) -> Vector {
        Vector { name: self.line(text), lane, lanes }
    }

    fn global(&mut self, vector: &Vector) -> String {
        self.names += 1;
        let contents = Vector::constant(vector.lane, vector.lanes.clone()).typed();
        writeln!(self.globals, "@g{} = global {contents}, align 16", self.names).unwrap();
        format!("@g{}", self.names)
    }

    /// The text of a call. Each argument is a type and a value.
    fn call(&mut self, result: &str, name: &str, arguments: &[(String, String)]) -> String {
        let types: Vec<_> = arguments.iter().map(|argument| argument.0.as_str()).collect();
        self.declarations.insert(format!("declare {result} @llvm.{name}({})\n", types.join(", ")));
        let arguments: Vec<_> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        format!("call {result} @llvm.{name}({})", arguments.join(", "))
    }

    /// Mostly at the edges of some width. A float is never zero.
    fn number(&mut self, lane: Lane) -> u64 {
        let edge = 1i128 << self.any(&[0, 7, 8, 15, 16, 31, 32, 63]);
        let choices =
            [self.rng.i128(..), self.rng.i128(..) >> self.rng.u32(64..128), edge + self.rng.i128(-2..2), -edge];
        match lane {
            Int(_) => lane.wrap(self.any(&choices)),
            _ => lane.round((self.rng.i32(-9..9) as f64 + self.any(&[0.5, 0.3])) * self.any(&[1.0, 1.0, 7e3])),
        }
    }

    /// A volatile load stays a whole register, where another may be folded or split.
    fn loaded(&mut self, lane: Lane, lanes: Vec<u64>) -> Vector {
        let vector = Vector::constant(lane, lanes);
        let (global, align) = (self.global(&vector), self.any(&[1, 16]));
        let kind = self.any(&["", "", "volatile "]);
        Vector { name: self.line(&format!("load {kind}{}, ptr {global}, align {align}", vector.ty())), ..vector }
    }

    fn variable(&mut self, lane: Lane) -> Vector {
        let lanes = (0..self.count).map(|_| self.number(lane)).collect();
        self.loaded(lane, lanes)
    }

    /// An operand of any kind: a constant, a scalar in every lane, or a variable.
    fn operand(&mut self, lane: Lane, number: impl Fn(&mut Self) -> u64) -> Vector {
        let lanes: Vec<_> = (0..self.count).map(|_| number(self)).collect();
        match self.rng.u8(..6) {
            0 | 1 => Vector::constant(lane, vec![lanes[0]; self.count]),
            2 => Vector::constant(lane, lanes),
            3 => {
                let source = self.loaded(lane, lanes);
                let one = self.insert(None, &source, 0, 0);
                self.shuffle(&one, &one, &vec![0; self.count])
            }
            _ => self.loaded(lane, lanes),
        }
    }

    fn any_operand(&mut self, lane: Lane) -> Vector {
        self.operand(lane, |this| this.number(lane))
    }

    fn insert(&mut self, base: Option<&Vector>, source: &Vector, from: usize, to: usize) -> Vector {
        let scalar = self.line(&format!("extractelement {}, i32 {from}", source.typed()));
        let (name, mut lanes) = base.map_or(("poison", source.lanes.clone()), |base| (&base.name, base.lanes.clone()));
        lanes[to] = source.lanes[from];
        self.define(
            &format!("insertelement {} {name}, {} {scalar}, i32 {to}", source.ty(), source.lane.name()),
            source.lane,
            lanes,
        )
    }

    fn shuffle(&mut self, first: &Vector, second: &Vector, picks: &[usize]) -> Vector {
        let numbers = Vector::constant(Int(32), picks.iter().map(|&pick| pick as u64).collect());
        let (text, both) = (
            format!("shufflevector {}, {}, {}", first.typed(), second.typed(), numbers.typed()),
            [&first.lanes[..], &second.lanes].concat(),
        );
        self.define(&text, first.lane, picks.iter().map(|&pick| both[pick]).collect())
    }

    fn apply(&mut self, name: &str, operands: &[&Vector]) -> Vector {
        const INSTRUCTIONS: &str = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem fadd fsub fmul fdiv fneg";
        let first = operands[0];
        let text = if INSTRUCTIONS.split(' ').any(|it| it == name) {
            format!(
                "{name} {} {}",
                first.ty(),
                operands.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ")
            )
        } else {
            let flag = matches!(name, "abs" | "ctlz" | "cttz").then(|| ("i1".to_owned(), "false".to_owned()));
            let arguments: Vec<_> = operands.iter().map(|it| (it.ty(), it.name.clone())).chain(flag).collect();
            self.call(&first.ty(), &format!("{name}.{}", first.suffix()), &arguments)
        };
        let operation = if let Int(_) = first.lane { integer_operation } else { float_operation };
        let lane = |at: usize| operation(name, first.lane, &operands.iter().map(|it| it.lanes[at]).collect::<Vec<_>>());
        self.define(&text, first.lane, (0..first.lanes.len()).map(lane).collect())
    }

    fn cast(&mut self, name: &str, vector: &Vector, to: Lane) -> Vector {
        let from = vector.lane;
        let lane = |&bits: &u64| match (name, from.number(bits, name.starts_with('s'))) {
            ("sitofp" | "uitofp", number) if to == Float => (number as f32).to_bits().into(),
            ("sitofp" | "uitofp", number) => to.round(number as f64),
            ("fptosi" | "fptoui", _) => to.wrap(from.real(bits) as i128),
            ("fpext" | "fptrunc", _) => to.round(from.real(bits)),
            (_, number) => to.wrap(number),
        };
        let text = format!("{name} {} to <{} x {}>", vector.typed(), vector.lanes.len(), to.name());
        self.define(&text, to, vector.lanes.iter().map(lane).collect())
    }

    fn extend(&mut self, vector: &Vector, is_signed: bool, to: Lane) -> Vector {
        self.cast(if is_signed { "sext" } else { "zext" }, vector, to)
    }

    fn compare(&mut self, left: &Vector, right: &Vector) -> Vector {
        let (opcode, predicate) = match left.lane {
            Int(_) => ("icmp", self.word("eq ne ult ule ugt uge slt sle sgt sge")),
            _ => ("fcmp", self.word("oeq one olt olt ole ogt ogt oge ord ueq une ult ule ugt uge uno")),
        };
        let lanes =
            left.lanes.iter().zip(&right.lanes).map(|(&a, &b)| holds(predicate, left.lane, a, b).into()).collect();
        self.define(&format!("{opcode} {predicate} {}, {}", left.typed(), right.name), Int(1), lanes)
    }

    fn select(&mut self, mask: &Vector, if_true: &Vector, if_false: &Vector) -> Vector {
        let lanes = (0..self.count).map(|at| if mask.lanes[at] != 0 { if_true } else { if_false }.lanes[at]).collect();
        self.define(&format!("select {}, {}, {}", mask.typed(), if_true.typed(), if_false.typed()), if_true.lane, lanes)
    }

    /// A scalar, as a vector of one lane.
    fn boxed(&mut self, text: &str, lane: Lane, bits: u64) -> Vector {
        let scalar = self.line(text);
        self.define(&format!("insertelement <1 x {0}> poison, {0} {scalar}, i32 0", lane.name()), lane, vec![bits])
    }

    fn reduce(&mut self, name: &str, vector: &Vector) -> Vector {
        let lane = vector.lane;
        let total = vector.lanes.iter().copied().reduce(|a, b| integer_operation(name, lane, &[a, b])).unwrap();
        let text = self.call(
            &lane.name(),
            &format!("vector.reduce.{name}.{}", vector.suffix()),
            &[(vector.ty(), vector.name.clone())],
        );
        self.boxed(&text, lane, total)
    }

    /// Two vectors that are equal in many lanes. Floats may be NaNs.
    fn comparable(&mut self, lane: Lane) -> [Vector; 2] {
        let right = self.any_operand(lane);
        let near = |this: &mut Self, &bits: &u64| {
            let odd =
                if let Int(_) = lane { lane.wrap(i128::from(bits) + this.any(&[-1, 1])) } else { lane.round(f64::NAN) };
            let choices = [bits, odd, this.number(lane), this.number(lane)];
            this.any(&choices)
        };
        let lanes = right.lanes.iter().map(|bits| near(self, bits)).collect();
        [self.loaded(lane, lanes), right]
    }

    fn mask(&mut self) -> Vector {
        match self.rng.u8(..8) {
            0 | 1 => {
                let ([left, right], name) = ([self.mask(), self.mask()], self.word("and or xor"));
                self.apply(name, &[&left, &right])
            }
            2 => {
                let mask = self.mask();
                self.apply("xor", &[&mask, &mask.like(1)])
            }
            _ => {
                let lane = self.lane();
                let [left, right] = self.comparable(lane);
                self.compare(&left, &right)
            }
        }
    }
}

/// The kinds of case. Each gives the vector that is checked.
impl Writer {
    fn integers(&mut self) -> Vector {
        let lane = self.integer();
        let (left, bits) = (self.variable(lane), u64::from(lane.bits()));
        let (name, right) = match self.rng.u8(..6) {
            0 => (self.word("shl lshr ashr"), self.operand(lane, |this| this.rng.u64(..bits))),
            1 => {
                let divisor = |this: &mut Self| {
                    Some(this.number(lane) >> this.rng.u64(..bits)).filter(|&it| it != 0 && it != lane.wrap(-1))
                };
                (self.word("udiv sdiv urem srem"), self.operand(lane, |this| divisor(this).unwrap_or(7)))
            }
            2 => {
                let name = self.word("abs ctpop ctlz cttz bitreverse bswap");
                return self.apply(if bits == 8 && name == "bswap" { "ctpop" } else { name }, &[&left]);
            }
            3 if self.rng.bool() => {
                let (low, name) =
                    (if self.rng.bool() { left.clone() } else { self.variable(lane) }, self.word("fshl fshr"));
                let count = self.operand(lane, |this| this.rng.u64(..16) * this.any(&[1, 8]));
                return self.apply(name, &[&left, &low, &count]);
            }
            _ => (
                self.word("add sub mul mul mul and or xor umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat"),
                self.any_operand(lane),
            ),
        };
        self.apply(name, &[&left, &right])
    }

    fn floats(&mut self) -> Vector {
        let lane = self.any(&[Float, Double]);
        let mut operands = [self.variable(lane), self.any_operand(lane), self.any_operand(lane)];
        for operand in &mut operands {
            if self.rng.u8(..4) == 0 {
                *operand = self.apply("fneg", &[operand]);
            }
        }
        let [a, b, c] = &operands;
        match self.word("fadd fsub fmul fdiv copysign minnum maxnum minimum maximum fma fma sqrt floor ceil trunc") {
            "fma" => self.apply("fma", &[a, b, c]),
            "sqrt" => {
                let magnitude = self.apply("fabs", &[a]);
                self.apply("sqrt", &[&magnitude])
            }
            name @ ("floor" | "ceil" | "trunc") => self.apply(name, &[a]),
            name => self.apply(name, &[a, b]),
        }
    }

    fn conversions(&mut self) -> Vector {
        let (from, to, is_signed) = (self.lane(), self.lane(), self.rng.bool());
        let name = match (from, to) {
            _ if from == to => return self.conversions(),
            (Int(_), Int(_)) if from.bits() > to.bits() => "trunc",
            (Int(_), Int(_)) => ["zext", "sext"][usize::from(is_signed)],
            (Int(_), _) => ["uitofp", "sitofp"][usize::from(is_signed)],
            (_, Int(_)) => {
                let in_range = |this: &mut Self| from.round(to.number(this.number(to), is_signed) as f64 * 0.99);
                let lanes = (0..self.count).map(|_| in_range(self)).collect();
                let floats = self.loaded(from, lanes);
                return self.cast(["fptoui", "fptosi"][usize::from(is_signed)], &floats, to);
            }
            (Float, _) => "fpext",
            _ => "fptrunc",
        };
        let mut vector = self.variable(from);
        if matches!(from, Int(_)) && self.rng.u8(..3) == 0 {
            let (shift, count) = (self.word("lshr ashr"), self.rng.i128(1..from.bits().into()));
            vector = self.apply(shift, &[&vector, &vector.like(count)]);
        }
        self.cast(name, &vector, to)
    }

    fn masks(&mut self) -> Vector {
        let (mask, lane, integer) = (self.mask(), self.lane(), self.integer());
        match self.rng.u8(..9) {
            0 => {
                let (is_signed, total) = (self.rng.bool(), self.variable(integer));
                let (steps, name) = (self.extend(&mask, is_signed, integer), self.word("add sub"));
                self.apply(name, &[&total, &steps])
            }
            1 => {
                let (name, wide) = (self.word("and or"), Int(8));
                // Few random masks are all set, or all clear.
                let mask = if self.rng.bool() {
                    self.apply(if name == "or" { "xor" } else { "or" }, &[&mask, &mask])
                } else {
                    mask
                };
                let any = self.reduce(name, &mask);
                self.cast("zext", &any, wide)
            }
            2 if self.count < 64 => {
                let (packed, bits) =
                    (Int(self.count as u32), mask.lanes.iter().rfold(0, |bits, lane| bits << 1 | lane));
                let number = self.line(&format!("bitcast {} to {}", mask.typed(), packed.name()));
                if self.rng.bool() {
                    return self.boxed(&format!("zext {} {number} to i64", packed.name()), Int(64), bits);
                }
                let flipped = self.line(&format!("xor {} {number}, 1", packed.name()));
                let lanes = (0..self.count).map(|at| (bits ^ 1) >> at & 1).collect();
                let mask = self.define(&format!("bitcast {} {flipped} to {}", packed.name(), mask.ty()), Int(1), lanes);
                self.cast("sext", &mask, integer)
            }
            3 => {
                let [left, right] = self.comparable(lane);
                let mask = self.compare(&left, &right);
                if self.rng.bool() { self.select(&mask, &left, &right) } else { self.select(&mask, &right, &left) }
            }
            4 => {
                let (old, name) = (self.variable(integer), self.word("add sub or xor"));
                let step = if self.rng.bool() { old.like(1) } else { self.any_operand(integer) };
                let new = self.apply(name, &[&old, &step]);
                if self.rng.bool() { self.select(&mask, &new, &old) } else { self.select(&mask, &old, &new) }
            }
            _ => {
                let [if_true, if_false] = [self.any_operand(lane), self.any_operand(lane)];
                self.select(&mask, &if_true, &if_false)
            }
        }
    }

    fn shuffles(&mut self) -> Vector {
        let (lane, count, factor) = (self.lane(), self.count, self.rng.usize(2..5));
        let (kind, start) = (self.rng.u8(..12), self.rng.usize(..count));
        if kind < 4 {
            let lanes = (0..factor * count).map(|_| self.number(lane)).collect();
            let whole = self.loaded(lane, lanes);
            let picks: Vec<_> = match kind {
                0 | 1 => (0..count).map(|at| at * factor + start % factor).collect(),
                _ => (0..factor * count).map(|at| at % factor * count + at / factor).collect(),
            };
            let shuffled = self.shuffle(&whole, &whole, &picks);
            let is_signed = self.rng.bool();
            return match lane {
                Int(bits @ ..64) if kind == 0 => self.extend(&shuffled, is_signed, Int((bits << (factor / 2)).min(64))),
                _ => shuffled,
            };
        }
        let first = self.variable(lane);
        let second = if self.rng.u8(..4) == 0 { first.like(0) } else { self.any_operand(lane) };
        let (run, per_half) = (self.any(&[1, 1, 2, 4, 8]), (128 / lane.bits() as usize).min(count));
        let random: Vec<_> = (0..2 * count).map(|_| self.rng.usize(..2 * count)).collect();
        let length = if kind > 9 { self.any(&[count.div_ceil(2), count, 2 * count]) } else { count };
        let pick = |at: usize| match kind {
            4 => count - 1 - at,
            5 => at + start,
            6 => at + random[at / run] % 2 * count,
            7 => start * (run % 2),
            8 => random[at / run] / run * run % count + at % run,
            9 => at - at % per_half + random[at % per_half] % per_half + random[at % per_half] / count * count,
            _ => random[at / run] / run * run + at % run,
        };
        let picks: Vec<_> = (0..length).map(|at| pick(at) % (2 * count)).collect();
        self.shuffle(&first, &second, &picks)
    }

    fn lanes(&mut self) -> Vector {
        let (lane, count) = (self.lane(), self.count);
        if matches!(lane, Int(_)) && self.rng.bool() {
            let (vector, name) = (self.variable(lane), self.word("add add mul and or xor umin umax smin smax"));
            return self.reduce(name, &vector);
        }
        let source = self.variable(lane);
        if !matches!(lane, Int(_)) && self.rng.u8(..3) == 0 {
            let total =
                source.lanes.iter().fold(lane.round(1.0), |sum, &next| float_operation("fadd", lane, &[sum, next]));
            let arguments = [(lane.name(), "1.0".to_owned()), (source.ty(), source.name.clone())];
            let text = self.call(&lane.name(), &format!("vector.reduce.fadd.{}", source.suffix()), &arguments);
            return self.boxed(&text, lane, total);
        }
        let mut vector = match self.rng.u8(..3) {
            0 => None,
            1 => Some(source.like(0)),
            _ => Some(self.any_operand(lane)),
        };
        let places: Vec<_> = match vector {
            None => (0..count).collect(),
            Some(_) => {
                (0..self.rng.usize(1..4)).map(|_| self.rng.usize(..count) * self.rng.usize(..3).min(1)).collect()
            }
        };
        for to in places {
            let from = self.rng.usize(..count);
            vector = Some(self.insert(vector.as_ref(), &source, from, to));
        }
        vector.unwrap()
    }

    /// Arithmetic in lanes wider than those of its operands. Small changes make some miss their idiom.
    fn idioms(&mut self) -> Vector {
        let narrow = Int(self.any(&[8, 8, 16, 16, 32]));
        let (wide, is_signed) = (Int((narrow.bits() << self.rng.u32(1..3)).min(64)), self.rng.bool());
        let [a, b] = [self.variable(narrow), self.any_operand(narrow)];
        let is_other_signed = is_signed != (self.rng.u8(..6) == 0);
        let [left, right] = [self.extend(&a, is_signed, wide), self.extend(&b, is_other_signed, wide)];
        let result = match self.rng.u8(..8) {
            0 => {
                let sum = self.apply("add", &[&left, &right]);
                let rounded = self.apply("add", &[&sum, &sum.like(1)]);
                self.apply("lshr", &[&rounded, &sum.like(1)])
            }
            1 => {
                let (product, shift) = (self.apply("mul", &[&left, &right]), self.word("lshr ashr"));
                self.apply(shift, &[&product, &product.like(narrow.bits().into())])
            }
            2 => {
                let ([least, most], name) = (narrow.bounds(self.rng.bool()), self.word("add sub mul"));
                let (mut value, mut steps) =
                    (self.apply(name, &[&left, &right]), [("smax", least), (self.word("smin smin umin"), most)]);
                self.rng.shuffle(&mut steps);
                for (name, bound) in &steps[usize::from(self.rng.u8(..4) == 0)..] {
                    value = self.apply(name, &[&value, &value.like(*bound)]);
                }
                value
            }
            3 => return self.apply("mul", &[&left, &right]),
            4 if self.count.is_multiple_of(2) => {
                let product = self.apply("mul", &[&left, &right]);
                let [even, odd] = [0, 1]
                    .map(|first| self.shuffle(&product, &product, &Vec::from_iter((first..self.count).step_by(2))));
                return self.apply("add", &[&even, &odd]);
            }
            _ => {
                let addend = match self.rng.u8(..5) {
                    4 => {
                        let mask = if self.rng.bool() { self.compare(&a, &b) } else { self.mask() };
                        self.cast("zext", &mask, wide)
                    }
                    0 => self.apply("mul", &[&left, &right]),
                    1 => left,
                    2 => {
                        let difference = self.apply("sub", &[&left, &right]);
                        self.apply("abs", &[&difference])
                    }
                    _ => {
                        let [most, least] = ["umax", "umin"].map(|name| self.apply(name, &[&a, &b]));
                        let distance = self.apply("sub", &[&most, &least]);
                        self.cast("zext", &distance, wide)
                    }
                };
                let start = self.variable(wide);
                let sum = self.apply("add", &[&start, &addend]);
                return self.reduce("add", &sum);
            }
        };
        self.cast("trunc", &result, narrow)
    }

    fn accesses(&mut self) -> Vector {
        let (lane, count) = (self.lane(), self.count);
        let (mask, mut data) = (self.mask(), self.any_operand(lane));
        let memory = Vector::constant(lane, (0..count).map(|_| self.number(lane)).collect());
        let (global, kind) = (self.global(&memory), self.word("load store gather gather scatter"));
        let mut places: Vec<_> = (0..count).collect();
        let (pointer, name) = if matches!(kind, "load" | "store") {
            (("ptr".to_owned(), global.clone()), format!("masked.{kind}.{}.p0", data.suffix()))
        } else {
            self.rng.shuffle(&mut places);
            let index = self.any(&[Int(32), Int(64)]);
            let indices = self.loaded(index, places.iter().map(|&place| place as u64).collect());
            let pointers = self.line(&format!("getelementptr {}, ptr {global}, {}", lane.name(), indices.typed()));
            ((format!("<{count} x ptr>"), pointers), format!("masked.{kind}.{}.v{count}p0", data.suffix()))
        };
        let [mask_argument, data_argument] = [&mask, &data].map(|it| (it.ty(), it.name.clone()));
        let active = places.iter().enumerate().filter(|&(at, _)| mask.lanes[at] != 0);
        if matches!(kind, "load" | "gather") {
            active.for_each(|(at, &place)| data.lanes[at] = memory.lanes[place]);
            let text = self.call(&data.ty(), &name, &[pointer, mask_argument, data_argument]);
            return self.define(&text, lane, data.lanes);
        }
        let (text, mut lanes) = (self.call("void", &name, &[data_argument, pointer, mask_argument]), memory.lanes);
        writeln!(self.body, "  {text}").unwrap();
        active.for_each(|(at, &place)| lanes[place] = data.lanes[at]);
        self.define(&format!("load {}, ptr {global}, align 1", data.ty()), lane, lanes)
    }
}

type Kind = fn(&mut Writer) -> Vector;

/// A module that prints the number of each case that goes wrong, and the text of each case.
fn module_of(seed: u64, kind: Kind, cases: usize, features: &str) -> (String, Vec<String>) {
    let (rng, declarations) = (fastrand::Rng::with_seed(seed), Default::default());
    let mut writer = Writer { rng, globals: String::new(), declarations, body: String::new(), names: 0, count: 0 };
    let (mut functions, mut main) = (Vec::new(), String::new());
    for index in 0..cases {
        writer.count = writer.any(&[2, 3, 4, 4, 8, 8, 8, 12, 16, 16, 16, 32]);
        let result = kind(&mut writer);
        let (body, size) = (std::mem::take(&mut writer.body), result.lanes.len() * result.lane.bits() as usize / 8);
        let [expected, found] = [&result, &result.like(0)].map(|vector| writer.global(vector));
        functions.push(format!(
            "define void @case{index}() noinline \"target-features\"=\"{features}\" {{\n{body}  store {}, ptr {found}, align 1\n  ret void\n}}\n",
            result.typed()
        ));
        writeln!(
            main,
            "  call void @case{index}()\n  call void @check(i32 {index}, ptr {expected}, ptr {found}, i64 {size})"
        )
        .unwrap();
    }
    let Writer { globals, declarations, .. } = writer;
    let text = format!(
        "{globals}{}{}{CHECK}define i32 @main() {{\n{main}  ret i32 0\n}}\n",
        String::from_iter(declarations),
        functions.concat()
    );
    (text, functions)
}

const CHECK: &str = r#"
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
define void @check(i32 %case, ptr %expected, ptr %found, i64 %size) noinline {
  %order = call i32 @memcmp(ptr %expected, ptr %found, i64 %size)
  %is_right = icmp eq i32 %order, 0
  br i1 %is_right, label %done, label %report
report:
  call i32 (ptr, ...) @printf(ptr @format, i32 %case)
  br label %done
done:
  ret void
}
"#;

/// `HEDDLE_TEST_SEED` chooses other cases.
fn agrees_with_scalars(kind: Kind, cases: usize) {
    assert!(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"), "THIS TEST NEEDS AVX2 AND FMA");
    let first: u64 = std::env::var("HEDDLE_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let targets = [
        ("+sse2", "-O0"),
        ("+ssse3", "-O0"),
        ("+sse4.2", "-O0"),
        ("+avx", "-O0"),
        ("+avx2,+fma", "-O0"),
        ("+avx2,+fma", "-O2"),
    ];
    for ((features, level), seed) in targets.into_iter().zip(8 * first..) {
        let (scratch, (text, functions)) = (Scratch::new(), module_of(seed, kind, cases, features));
        let module = scratch.write("module.ll", text);
        let printed = heddle(["run", "--verify-each", level, "-l", "m"]).arg(module).succeed();
        let wrong: String = printed.lines().map(|case| functions[case.parse::<usize>().unwrap()].as_str()).collect();
        assert!(wrong.is_empty(), "with {features} at {level}, seed {seed}:\n{wrong}");
    }
}

macro_rules! kinds {
    ($($kind:ident $cases:literal)*) => {$(
        #[test]
        fn $kind() {
            agrees_with_scalars(Writer::$kind, $cases);
        }
    )*};
}

kinds!(integers 200 floats 50 conversions 120 masks 120 shuffles 200 lanes 60 idioms 120 accesses 40);
