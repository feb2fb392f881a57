//! C expressions that have one right result. Each knows a bound on its size, so signed arithmetic is used where it
//! cannot overflow, as it is in real code.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Signed(u32),
    Unsigned(u32),
    Float,
    Double,
}

pub const INT: Type = Type::Signed(32);

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Signed(bits) | Type::Unsigned(bits) => bits,
            Type::Float => 32,
            Type::Double => 64,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    fn magnitude(self) -> u32 {
        self.bits() - u32::from(matches!(self, Type::Signed(_)))
    }

    pub fn promoted(self) -> Type {
        if self.bits() < 32 { INT } else { self }
    }

    /// C's usual arithmetic conversions, of promoted types.
    fn common(self, other: Type) -> Type {
        let rank = |ty: Type| (ty.is_real(), ty.bits(), matches!(ty, Type::Unsigned(_)));
        if rank(self) >= rank(other) { self } else { other }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Signed(bits) => write!(out, "int{bits}_t"),
            Type::Unsigned(bits) => write!(out, "uint{bits}_t"),
            Type::Float => out.write_str("float"),
            Type::Double => out.write_str("double"),
        }
    }
}

#[derive(Clone)]
pub struct Value {
    text: String,
    /// Its type, after promotion.
    pub ty: Type,
    /// An integer is at most 2 to this power away from zero.
    magnitude: u32,
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Value {
    /// Any value of the type.
    pub fn new(text: impl Into<String>, ty: Type) -> Value {
        Value { text: text.into(), ty: ty.promoted(), magnitude: ty.magnitude() }
    }

    /// An `int` that is at most 2 to the power `magnitude` away from zero.
    pub fn small(text: impl Into<String>, magnitude: u32) -> Value {
        Value { text: text.into(), ty: INT, magnitude }
    }

    pub fn constant(number: i32) -> Value {
        Value::small(format!("({number})"), 32 - number.unsigned_abs().leading_zeros())
    }

    pub fn cast(&self, ty: Type) -> Value {
        if self.ty.is_real() && !ty.is_real() {
            return Value::small(format!("whole_{}({self})", self.ty), 20).cast(ty);
        }
        let mut cast = Value::new(format!("({ty}){self}"), ty);
        if matches!(ty, Type::Signed(_)) {
            cast.magnitude = cast.magnitude.min(self.magnitude);
        }
        cast
    }

    pub fn integer(&self) -> Value {
        if self.ty.is_real() { self.cast(INT) } else { self.clone() }
    }

    /// The same bits, in the unsigned type of its promoted width.
    pub fn unsigned(&self) -> Value {
        self.cast(Type::Unsigned(self.ty.bits()))
    }

    fn of(text: String, ty: Type, magnitude: u32) -> Value {
        let magnitude = if matches!(ty, Type::Signed(_)) { magnitude.min(ty.magnitude()) } else { ty.magnitude() };
        Value { text, ty, magnitude }
    }

    /// `+`, `-` or `*`. It wraps where it might overflow.
    pub fn arithmetic(&self, operator: char, other: &Value) -> Value {
        let ty = self.ty.common(other.ty);
        let magnitude = match operator {
            '*' => self.magnitude + other.magnitude,
            _ => self.magnitude.max(other.magnitude) + 1,
        };
        if matches!(ty, Type::Signed(_)) && magnitude >= ty.magnitude() {
            return self.cast(Type::Unsigned(ty.bits())).arithmetic(operator, other).cast(ty);
        }
        Value::of(format!("({self} {operator} {other})"), ty, magnitude)
    }

    /// `&`, `|` or `^`, of integers.
    pub fn logic(&self, operator: char, other: &Value) -> Value {
        let magnitude = self.magnitude.max(other.magnitude) + 1;
        Value::of(format!("({self} {operator} {other})"), self.ty.common(other.ty), magnitude)
    }

    /// The low bits of an integer.
    pub fn low_bits(&self, bits: u32) -> Value {
        Value::small(format!("(int)({self} & {})", (1 << bits) - 1), bits)
    }

    /// An operation that gives no more than it is given, such as `>> 3` or `/ 7`.
    pub fn reduced(&self, operation: impl fmt::Display) -> Value {
        Value { text: format!("({self} {operation})"), ..*self }
    }

    pub fn choice(condition: &str, yes: &Value, no: &Value) -> Value {
        Value::of(format!("({condition} ? {yes} : {no})"), yes.ty.common(no.ty), yes.magnitude.max(no.magnitude))
    }

    /// The least of the two with `<`, and the greatest with `>`.
    pub fn extreme(&self, relation: &str, other: &Value) -> Value {
        Value::choice(&format!("{self} {relation} {other}"), self, other)
    }
}
