//! Random operations, each guarded so that it has exactly one right result.

use super::types::{BOOL, Float, I32, Type};
use super::writer::{Value, Writer, listed};

const ORDERS: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_ORDERS: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];

impl Writer {
    /// Computes something from a value, and perhaps from others.
    pub fn operate(&mut self, value: &Value) -> Value {
        let is_aggregate = value.ty.bits() == 0;
        match self.rng.u32(..16) {
            0 if !is_aggregate && self.rng.bool() => {
                // Often a minimum or a maximum.
                let other = self.operand(&value.ty);
                let condition = self.compare_somehow(value, &other);
                if self.rng.bool() {
                    self.select(&condition, value, &other)
                } else {
                    self.select(&condition, &other, value)
                }
            }
            0 => {
                let shape = if self.rng.bool() { value.ty.with_lane(BOOL) } else { BOOL };
                let (condition, other) = (self.condition(&shape), self.operand(&value.ty));
                self.select(&condition, value, &other)
            }
            1 if self.one_in(4) => self.define(&value.ty, format_args!("freeze {value}")),
            _ if is_aggregate => self.rearrange_aggregate(value),
            1 | 2 => self.comparison(value),
            3..6 => self.convert(value),
            6..9 if value.ty.lanes().is_some() => self.rearrange_vector(value),
            _ if value.ty.float().is_some() => self.float_operation(value),
            6..13 => self.integer_arithmetic(value),
            _ => self.integer_intrinsic(value),
        }
    }

    /// An `i1`, or a vector of them.
    pub fn condition(&mut self, ty: &Type) -> Value {
        let compared: Vec<_> =
            self.scope.iter().filter(|value| value.ty.bits() > 0 && value.ty.lanes() == ty.lanes()).cloned().collect();
        if compared.is_empty() || self.one_in(6) {
            return self.operand(ty);
        }
        let value = self.choose(&compared);
        self.comparison(&value)
    }

    fn comparison(&mut self, value: &Value) -> Value {
        let other = self.operand(&value.ty);
        self.compare_somehow(value, &other)
    }

    fn compare_somehow(&mut self, value: &Value, other: &Value) -> Value {
        let comparison = match value.ty.float() {
            Some(_) => format!("fcmp {}", self.choose(&FLOAT_ORDERS)),
            None => format!("icmp {}", self.choose(&ORDERS)),
        };
        self.compare(&comparison, value, other)
    }

    /// A value of type `ty` below `limit`, unless the type cannot hold that.
    pub fn below(&mut self, ty: &Type, limit: u32) -> Value {
        if ty.bits() == 1 {
            return Value::zero(ty);
        }
        if self.rng.bool() {
            return Value::uniform(ty, self.rng.u32(..limit));
        }
        let any = self.operand(ty);
        if limit.is_power_of_two() {
            self.binary_with("and", &any, limit - 1)
        } else {
            self.binary_with("urem", &any, limit)
        }
    }

    fn integer_arithmetic(&mut self, value: &Value) -> Value {
        let ty = &value.ty;
        match self.rng.u32(..12) {
            0..3 => {
                let (operation, amount) = (self.choose(&["shl", "lshr", "ashr"]), self.below(ty, ty.bits()));
                self.binary(operation, value, &amount)
            }
            3 if ty.bits() > 1 => {
                // Neither zero nor minus one.
                let (operation, divisor) = (self.choose(&["udiv", "urem", "sdiv", "srem"]), self.operand(ty));
                if ty.bits() >= 8 && self.one_in(3) {
                    let divisor = self.choose(&[2, 3, 7, 10, 16, 64, 100, 127, -3, -8, -128]);
                    return self.binary_with(operation, value, divisor);
                }
                let (next, one) = (self.binary_with("add", &divisor, 1), Value::uniform(ty, 1));
                let is_safe = self.compare("icmp ugt", &next, &one);
                let divisor = self.select(&is_safe, &divisor, &one);
                self.binary(operation, value, &divisor)
            }
            5 if self.rng.bool() => {
                let truth = self.condition(&ty.with_lane(BOOL));
                let (carry, operation) = (self.cast("zext", &truth, ty), self.choose(&["add", "sub"]));
                self.binary(operation, value, &carry)
            }
            4 if ty.bits() <= 64 => {
                // In twice the width nothing wraps, and the flag may say so.
                let (extension, operation) = self.choose(&[
                    ("sext", "add nsw"),
                    ("sext", "sub nsw"),
                    ("sext", "mul nsw"),
                    ("zext", "add nuw"),
                    ("zext", "mul nuw"),
                ]);
                let (wide, other) = (ty.with_lane(Type::Int(2 * ty.bits())), self.operand(ty));
                let [left, right] = [value, &other].map(|operand| self.cast(extension, operand, &wide));
                self.binary(operation, &left, &right)
            }
            _ => {
                let (operation, other) = (self.choose(&["add", "sub", "mul", "and", "or", "xor"]), self.operand(ty));
                if self.one_in(4) {
                    self.binary(operation, &other, value)
                } else {
                    self.binary(operation, value, &other)
                }
            }
        }
    }

    fn integer_intrinsic(&mut self, value: &Value) -> Value {
        let (ty, other) = (&value.ty, &self.operand(&value.ty));
        let sign = self.choose(&["s", "u"]);
        let (name, arguments) = match self.rng.u32(..10) {
            0 => (self.choose(&["abs", "ctlz", "cttz"]).to_owned(), vec![Value::zero(&BOOL)]),
            1 if ty.bits().is_multiple_of(16) => ("bswap".to_owned(), vec![]),
            1 | 2 => (self.choose(&["ctpop", "bitreverse"]).to_owned(), vec![]),
            3 => {
                let low = if self.rng.bool() { value } else { other };
                (self.choose(&["fshl", "fshr"]).to_owned(), vec![low.clone(), self.operand(ty)])
            }
            4 if self.one_in(3) => (format!("{sign}shl.sat"), vec![self.below(ty, ty.bits())]),
            4 => {
                let result = ty.with_lane(Type::Int(self.choose(&[2, 8, 32, 64])));
                return self.intrinsic(&format!("{sign}cmp"), &[&result, ty], &result, &[value, other]);
            }
            5 | 6 => {
                let name = format!("{sign}{}.with.overflow", self.choose(&["add", "sub", "mul"]));
                let result = Type::Struct(vec![ty.clone(), ty.with_lane(BOOL)]);
                let pair = self.intrinsic(&name, &[ty], &result, &[value, other]);
                let overflowed = self.member(&pair, 1);
                self.scope.push(overflowed);
                return if self.one_in(4) { pair } else { self.member(&pair, 0) };
            }
            _ => (format!("{sign}{}", self.choose(&["min", "max", "add.sat", "sub.sat"])), vec![other.clone()]),
        };
        self.apply(&name, &[value].into_iter().chain(&arguments).collect::<Vec<_>>())
    }

    fn float_operation(&mut self, value: &Value) -> Value {
        let (ty, other) = (&value.ty, &self.operand(&value.ty));
        match self.rng.u32(..16) {
            0 => self.define(ty, format_args!("fneg {value}")),
            1 | 2 => {
                let name = self.choose(&["fabs", "fabs", "sqrt", "sqrt", "floor", "ceil", "trunc", "round", "rint"]);
                self.apply(name, &[value])
            }
            3 => {
                let sign = self.settle(other);
                self.apply("copysign", &[value, &sign])
            }
            4 => {
                // Either zero may be the lesser, so the sum drops the sign.
                let name = self.choose(&["minnum", "maxnum"]);
                let [left, right] = [value, other].map(|operand| self.settle(operand));
                let extreme = self.apply(name, &[&left, &right]);
                self.binary("fadd", &extreme, &Value::zero(ty))
            }
            // LLVM cannot compile these for the wider floats.
            5 if matches!(ty.float(), Some(Float::Single | Float::Double)) => {
                let name = self.choose(&["minimum", "maximum"]);
                self.apply(name, &[value, other])
            }
            6 => {
                let (settled, classes) = (self.settle(value), Value::uniform(&I32, self.rng.u32(..1024)));
                self.intrinsic("is.fpclass", &[ty], &ty.with_lane(BOOL), &[&settled, &classes])
            }
            7 => {
                // A product of small integers is exact, so fusing it changes nothing.
                let small = ty.with_lane(Type::Int(5));
                let [left, right] = [(); 2].map(|()| {
                    let integer = self.operand(&small);
                    self.cast("sitofp", &integer, ty)
                });
                self.apply("fmuladd", &[&left, &right, value])
            }
            8 if self.rng.bool() => self.binary("frem", value, other),
            8 if ty.bits() > 16 => {
                let addend = self.operand(ty);
                self.apply("fma", &[value, other, &addend])
            }
            _ => {
                let operation = self.choose(&["fadd", "fsub", "fmul", "fdiv"]);
                self.binary(operation, value, other)
            }
        }
    }

    fn convert(&mut self, value: &Value) -> Value {
        let (from, taste) = (&value.ty, self.taste);
        if self.one_in(5) {
            return self.reinterpret(value);
        }
        let to =
            &from.with_lane(if self.one_in(3) { taste.float(&mut self.rng) } else { taste.integer(&mut self.rng) });
        let signed = self.rng.bool();
        match (from.float(), to.float()) {
            (None, None) => self.resize(if signed { "sext" } else { "zext" }, value, to),
            (Some(_), Some(_)) => self.cast(if from.bits() > to.bits() { "fptrunc" } else { "fpext" }, value, to),
            // LLVM gets conversions of integers beyond 128 bits wrong at the edges.
            _ if from.bits().max(to.bits()) > 128 => value.clone(),
            (None, Some(_)) => self.cast(if signed { "sitofp" } else { "uitofp" }, value, to),
            (Some(_), None) if self.one_in(3) => {
                self.intrinsic(if signed { "fptosi.sat" } else { "fptoui.sat" }, &[to, from], to, &[value])
            }
            (Some(float), None) => {
                let magnitude = self.apply("fabs", &[value]);
                let limit = Value::uniform(from, float.power_of_two(to.bits() - u32::from(signed)));
                let fits = self.compare("fcmp olt", &magnitude, &limit);
                let safe = self.select(&fits, if signed { value } else { &magnitude }, &Value::zero(from));
                self.cast(if signed { "fptosi" } else { "fptoui" }, &safe, to)
            }
        }
    }

    fn reinterpret(&mut self, value: &Value) -> Value {
        let total = value.ty.total_bits();
        let mut lanes = [1, 8, 16, 32, 64, total].map(Type::Int).to_vec();
        lanes.extend([Float::Half, Float::Single, Float::Double, Float::Quad].map(Type::Float));
        lanes.retain(|lane| total.is_multiple_of(lane.bits()) && total / lane.bits() <= 32 && lane.bits() <= 256);
        if lanes.is_empty() {
            return value.clone();
        }
        let (lane, settled) = (self.choose(&lanes), self.settle(value));
        // LLVM 22 folds a constant wrongly when its lanes straddle the new ones.
        let (old, new) = (value.ty.lane().bits(), lane.bits());
        if !settled.is_computed() && !old.max(new).is_multiple_of(old.min(new)) {
            return settled;
        }
        let to = if lane.bits() == total { lane } else { lane.vector(total / lane.bits()) };
        let cast = self.cast("bitcast", &settled, &to);
        // The bits may be those of a signalling NaN.
        self.settle(&cast)
    }

    fn rearrange_aggregate(&mut self, value: &Value) -> Value {
        let members = value.ty.members();
        let index = self.rng.usize(..members.len());
        if self.rng.bool() {
            return self.member(value, index);
        }
        let member = self.operand(&members[index]);
        self.define(&value.ty, format_args!("insertvalue {value}, {member}, {index}"))
    }

    fn rearrange_vector(&mut self, value: &Value) -> Value {
        let (ty, lane, count) = (&value.ty, value.ty.lane(), value.ty.lanes().unwrap_or(1));
        match self.rng.u32(..7) {
            0 => {
                let index = self.below(&I32, count);
                self.define(lane, format_args!("extractelement {value}, {index}"))
            }
            1 | 2 => {
                let (index, scalar) = (self.below(&I32, count), self.operand(lane));
                self.define(ty, format_args!("insertelement {value}, {scalar}, {index}"))
            }
            3 if ty.float().is_some() => {
                let (name, start) = (self.choose(&["vector.reduce.fadd", "vector.reduce.fmul"]), self.operand(lane));
                self.intrinsic(name, &[ty], lane, &[&start, value])
            }
            3 => {
                let operation = self.choose(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
                self.intrinsic(&format!("vector.reduce.{operation}"), &[ty], lane, &[value])
            }
            _ => {
                let (other, length) = (self.operand(ty), self.choose(&[count, count, count, count.div_ceil(2), 4, 8]));
                let (pattern, start, bits) = (self.rng.u32(..8), self.rng.u32(..2 * count), self.rng.u32(..));
                let picks = listed((0..length).map(|at| {
                    let pick = match pattern {
                        0 => start,
                        1 => start + at,
                        2 => start % 2 + 2 * at,
                        3 => start % 2 * (count / 2) + at / 2 + at % 2 * count,
                        4 => at + (bits >> (at % 32) & 1) * count,
                        5 => length - 1 - at,
                        6 => self.rng.u32(..count),
                        _ => self.rng.u32(..),
                    };
                    format!("i32 {}", pick % (2 * count))
                }));
                self.define(
                    &lane.vector(length),
                    format_args!("shufflevector {value}, {other}, <{length} x i32> <{picks}>"),
                )
            }
        }
    }
}
