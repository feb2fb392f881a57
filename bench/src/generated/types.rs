//! The types that generated programs use, and constants of them.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Float {
    Half,
    Single,
    Double,
    Extended,
    Quad,
}

impl Float {
    /// Its width, its exponent's bias, and how many bits of fraction it has.
    pub fn format(self) -> (u32, i32, u32) {
        match self {
            Float::Half => (16, 15, 10),
            Float::Single => (32, 127, 23),
            Float::Double => (64, 1023, 52),
            Float::Extended => (80, 16383, 63),
            Float::Quad => (128, 16383, 112),
        }
    }

    /// The constant with this biased exponent, and the top bits of `fraction`.
    fn spell(self, negative: bool, exponent: i32, fraction: u128) -> String {
        let (width, _, digits) = self.format();
        let stored_one = u128::from(self == Float::Extended && exponent != 0) << 63;
        let exponent = (exponent as u128) << if self == Float::Extended { 64 } else { digits };
        let bits = u128::from(negative) << (width - 1) | exponent | stored_one | fraction >> (128 - digits);
        match self {
            Float::Half => format!("0xH{bits:04X}"),
            Float::Single => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            Float::Double => format!("0x{bits:016X}"),
            Float::Extended => format!("0xK{bits:020X}"),
            Float::Quad => format!("0xL{:032X}", bits.rotate_left(64)),
        }
    }

    /// 2<sup>`exponent`</sup>, or infinity if that is too large.
    pub fn power_of_two(self, exponent: u32) -> String {
        let bias = self.format().1;
        self.spell(false, bias + (exponent as i32).min(bias + 1), 0)
    }

    pub fn nan(self) -> String {
        self.spell(false, 2 * self.format().1 + 1, 1 << 127)
    }

    fn constant(self, rng: &mut Rng) -> String {
        let bias = self.format().1;
        let (exponent, fraction) = match rng.u32(..16) {
            0 => return self.nan(),
            1 => (2 * bias + 1, 0),
            2 | 3 => (0, 0),
            4 => (0, rng.u128(..)),
            5 => (rng.i32(1..=2 * bias), rng.u128(..)),
            6 => (bias + [7, 15, 31, 32, 63, 64, 127][rng.usize(..7)].min(bias), 0),
            7..10 => (bias + rng.i32(-2..140).min(bias), rng.u128(..)),
            _ => (bias + rng.i32(-2..8), rng.u128(..) << rng.u32(..128) & u128::MAX << rng.u32(..128)),
        };
        self.spell(rng.bool(), exponent, fraction)
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Type {
    Int(u32),
    Float(Float),
    Vector(u32, Box<Type>),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

/// How often a program leaves the types that C mostly uses, in sixteenths.
#[derive(Clone, Copy)]
pub struct Taste {
    odd_scalars: u32,
    vectors: u32,
    aggregates: u32,
    has_x87: bool,
}

impl Taste {
    /// Only what C has.
    pub const PLAIN: Self = Self { odd_scalars: 0, vectors: 0, aggregates: 0, has_x87: false };

    pub fn new(rng: &mut Rng, has_x87: bool) -> Self {
        let mut share = |most| if rng.u32(..3) == 0 { 0 } else { rng.u32(1..=most) };
        Self { odd_scalars: share(8), vectors: share(10), aggregates: share(3), has_x87 }
    }

    pub fn integer(self, rng: &mut Rng) -> Type {
        const ODD: [u32; 16] = [1, 1, 2, 3, 7, 13, 24, 33, 48, 63, 65, 96, 128, 128, 129, 256];
        let is_odd = rng.u32(..16) < self.odd_scalars;
        Type::Int(if is_odd { ODD[rng.usize(..16)] } else { [8, 16, 32, 32, 64, 64][rng.usize(..6)] })
    }

    pub fn float(self, rng: &mut Rng) -> Type {
        use Float::*;
        let is_odd = rng.u32(..16) < self.odd_scalars;
        Type::Float(if is_odd {
            [Half, if self.has_x87 { Extended } else { Quad }, Quad][rng.usize(..3)]
        } else {
            [Single, Double][rng.usize(..2)]
        })
    }

    /// A scalar or a vector.
    pub fn simple(self, rng: &mut Rng) -> Type {
        let lane = if rng.u32(..4) == 0 { self.float(rng) } else { self.integer(rng) };
        if rng.u32(..16) >= self.vectors {
            return lane;
        }
        match rng.u32(..8) {
            _ if lane.bits() > 64 => lane.vector(rng.u32(1..4)),
            0 => BOOL.vector([2, 3, 4, 8, 16, 19][rng.usize(..6)]),
            1..4 if lane.bits() >= 8 => lane.vector(128 / lane.bits()),
            _ => lane.vector([1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16][rng.usize(..11)]),
        }
    }

    pub fn any(self, rng: &mut Rng) -> Type {
        let inner = Self { aggregates: self.aggregates / 2, ..self };
        match rng.u32(..16) < self.aggregates {
            true if rng.u32(..3) == 0 => Type::Array(rng.u32(1..4), inner.any(rng).into()),
            true => Type::Struct((0..rng.u32(1..5)).map(|_| inner.any(rng)).collect()),
            false => self.simple(rng),
        }
    }
}

impl Type {
    pub fn vector(&self, lanes: u32) -> Type {
        Type::Vector(lanes, self.clone().into())
    }

    pub fn lane(&self) -> &Type {
        if let Type::Vector(_, lane) = self { lane } else { self }
    }

    pub fn lanes(&self) -> Option<u32> {
        if let Type::Vector(lanes, _) = self { Some(*lanes) } else { None }
    }

    /// `lane` in the shape of this type.
    pub fn with_lane(&self, lane: Type) -> Type {
        self.lanes().map_or(lane.clone(), |lanes| lane.vector(lanes))
    }

    /// The width of a scalar or a lane; 0 for an aggregate.
    pub fn bits(&self) -> u32 {
        match self.lane() {
            Type::Int(bits) => *bits,
            Type::Float(float) => float.format().0,
            _ => 0,
        }
    }

    pub fn total_bits(&self) -> u32 {
        self.bits() * self.lanes().unwrap_or(1)
    }

    pub fn float(&self) -> Option<Float> {
        if let Type::Float(float) = self.lane() { Some(*float) } else { None }
    }

    /// The types of its fields, elements or lanes.
    pub fn members(&self) -> Vec<Type> {
        match self {
            Type::Vector(count, member) | Type::Array(count, member) => vec![(**member).clone(); *count as usize],
            Type::Struct(fields) => fields.clone(),
            _ => Vec::new(),
        }
    }

    /// How the name of an intrinsic spells a scalar or a vector.
    pub fn mangled(&self) -> String {
        let lane = format!("{}{}", if self.float().is_some() { 'f' } else { 'i' }, self.bits());
        self.lanes().map_or(lane.clone(), |lanes| format!("v{lanes}{lane}"))
    }

    /// A scalar constant, or the vector with it in every lane.
    pub fn uniform(&self, scalar: impl fmt::Display) -> String {
        self.lanes().map_or(scalar.to_string(), |_| format!("splat ({} {scalar})", self.lane()))
    }

    /// A constant that is often at an edge of its type.
    pub fn constant(&self, rng: &mut Rng) -> String {
        let (open, close) = match self {
            Type::Int(bits) => return integer_constant(*bits, rng),
            Type::Float(float) => return float.constant(rng),
            _ if rng.u32(..12) == 0 => return "zeroinitializer".into(),
            Type::Vector(_, lane) if rng.u32(..3) == 0 => return self.uniform(lane.constant(rng)),
            Type::Vector(..) => ('<', '>'),
            Type::Array(..) => ('[', ']'),
            Type::Struct(_) => ('{', '}'),
        };
        let members: Vec<_> = self.members().iter().map(|ty| format!("{ty} {}", ty.constant(rng))).collect();
        format!("{open}{}{close}", members.join(", "))
    }
}

fn integer_constant(bits: u32, rng: &mut Rng) -> String {
    let width = bits.min(128);
    let edge = 1u128 << if rng.bool() { width - 1 } else { rng.u32(..width) };
    let number = match rng.u32(..8) {
        0..3 => rng.i128(-2..10),
        3 => edge as i128,
        4 => (edge - 1) as i128,
        // Digits beyond those of an `i128` fill the upper limbs.
        5 if bits >= 256 => return format!("{}{}", rng.i128(..), rng.u64(..)),
        _ => rng.i128(..),
    };
    let number = number << (128 - width) >> (128 - width);
    if bits == 1 { (number != 0).to_string() } else { number.to_string() }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Float(float) => out.write_str(["half", "float", "double", "x86_fp80", "fp128"][*float as usize]),
            Type::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Type::Array(count, element) => write!(out, "[{count} x {element}]"),
            Type::Struct(fields) => {
                write!(out, "{{ {} }}", fields.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
