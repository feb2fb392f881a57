//! Scalars that can be combined with operators, so that a builtin reads as its formula.

use std::cell::{Cell, RefCell};
use std::ops;

use heddle_plugin::{Builder, FloatPredicate, Function, Inst, IntPredicate, Math, Opcode, SignatureParts, Type, Value};

/// The place where a builtin's instructions go: just before its call.
pub struct Site<'s> {
    function: RefCell<Function<'s>>,
    before: Cell<Value>,
}

impl<'s> Site<'s> {
    pub fn new(function: Function<'s>, call: Value) -> Self {
        Self { function: RefCell::new(function), before: Cell::new(call) }
    }

    pub fn build<T>(&self, build: impl FnOnce(&mut Builder<'_, 's>) -> T) -> T {
        build(&mut self.function.borrow_mut().before(self.before.get()))
    }
}

#[derive(Clone, Copy)]
pub struct Term<'t, 's> {
    site: &'t Site<'s>,
    pub value: Value,
    pub ty: Type,
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand<'t, 's>: Copy {
    fn like(self, other: Term<'t, 's>) -> Term<'t, 's>;
}

impl<'t, 's> Operand<'t, 's> for Term<'t, 's> {
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<'t, 's> Operand<'t, 's> for i64 {
    fn like(self, other: Term<'t, 's>) -> Term<'t, 's> {
        other.make(|builder| builder.int(other.ty, self))
    }
}

impl<'t, 's> Operand<'t, 's> for f64 {
    fn like(self, other: Term<'t, 's>) -> Term<'t, 's> {
        let bits = if other.ty == Type::F32 { (self as f32).to_bits().into() } else { self.to_bits() };
        other.make(|builder| builder.bits(other.ty, bits))
    }
}

impl<'t, 's> Term<'t, 's> {
    pub fn new(site: &'t Site<'s>, value: Value) -> Self {
        Self { site, value, ty: site.function.borrow().ty(value) }
    }

    /// Another term at the same site.
    pub fn make(self, build: impl FnOnce(&mut Builder<'_, 's>) -> Value) -> Self {
        Self::new(self.site, self.site.build(build))
    }

    /// One lane of a vector; a scalar itself.
    pub fn lane(self, index: u32) -> Self {
        if self.ty.is_vector() { self.make(|builder| builder.extract(self.value, index.into())) } else { self }
    }

    pub fn lanes(self) -> impl Iterator<Item = Self> {
        (0..self.ty.lanes()).map(move |index| self.lane(index))
    }

    /// A value of type `ty`, a vector or a scalar, from its lanes.
    pub fn assemble(ty: Type, lanes: impl IntoIterator<Item = Self>) -> Self {
        let lanes: Vec<Self> = lanes.into_iter().collect();
        let values: Vec<Value> = lanes.iter().map(|lane| lane.value).collect();
        if ty.is_vector() { lanes[0].make(|builder| builder.assemble(ty, &values)) } else { lanes[0] }
    }

    pub fn constant(self, number: impl Operand<'t, 's>) -> Self {
        number.like(self)
    }

    pub fn unary(self, opcode: Opcode) -> Self {
        self.make(|builder| builder.unary(opcode, self.value))
    }

    pub fn binary(self, opcode: Opcode, right: impl Operand<'t, 's>) -> Self {
        let right = right.like(self).value;
        self.make(|builder| builder.binary(opcode, self.value, right))
    }

    pub fn ternary(self, opcode: Opcode, second: Self, third: Self) -> Self {
        self.make(|builder| builder.insert(Inst::new(opcode, self.ty), &[self.value, second.value, third.value]))
    }

    /// A function with one operand.
    pub fn math(self, math: Math) -> Self {
        self.make(|it| it.insert(Inst::new(Opcode::Math, self.ty).with_imm(math.to_raw().into()), &[self.value]))
    }

    /// Calls the function of libm that has this name for `double`.
    pub fn call_library(name: &str, ty: Type, arguments: &[Self]) -> Self {
        use heddle_plugin::Attributes as A;
        let (types, values): (Vec<_>, Vec<_>) = arguments.iter().map(|argument| (argument.ty, argument.value)).unzip();
        let mut signature = SignatureParts::new(ty, &types);
        // A kernel cannot see `errno`.
        signature.attributes = A::NO_READ | A::NO_WRITE | A::NO_UNWIND | A::WILL_RETURN;
        let name = format!("{name}{}", if types[0] == Type::F32 { "f" } else { "" });
        arguments[0].make(|builder| {
            let callee = builder.declare(&name, signature.intern());
            builder.call(callee, &values)
        })
    }

    pub fn cast(self, opcode: Opcode, to: Type) -> Self {
        self.make(|builder| builder.cast(opcode, self.value, to))
    }

    pub fn resize(self, is_signed: bool, to: Type) -> Self {
        self.make(|builder| builder.resize(if is_signed { Opcode::SExt } else { Opcode::ZExt }, self.value, to))
    }

    pub fn to_bits(self) -> Self {
        self.cast(Opcode::Bitcast, Type::int(self.ty.bits()))
    }

    pub fn icmp(self, predicate: IntPredicate, right: impl Operand<'t, 's>) -> Self {
        let right = right.like(self).value;
        self.make(|builder| builder.icmp(predicate, self.value, right))
    }

    pub fn fcmp(self, predicate: FloatPredicate, right: impl Operand<'t, 's>) -> Self {
        let right = right.like(self).value;
        self.make(|builder| builder.fcmp(predicate, self.value, right))
    }

    /// This term, unless `condition` holds.
    pub fn unless(self, condition: Self, instead: impl Operand<'t, 's>) -> Self {
        let instead = instead.like(self).value;
        self.make(|builder| builder.select(condition.value, instead, self.value))
    }

    /// Like [`Self::unless`] for several terms, but `instead` is only computed when it is needed, which is seldom.
    pub fn unless_rarely<const N: usize>(
        usual: [Self; N],
        condition: Self,
        instead: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        let (site, at) = (condition.site, condition.site.before.get());
        let (rest, jump) = site.build(|function| {
            let block = function.block_of(at).expect("an instruction stands in a block");
            let (rest, rare) = (function.split_block(at), function.add_block());
            let branch = Inst::new(Opcode::Branch, Type::VOID).with_probability(Some(0.0));
            function.set_terminator(block, branch, &[condition.value], &[rare, rest]);
            (rest, function.set_jump(rare, rest))
        });
        site.before.set(jump);
        let instead = instead();
        site.before.set(at);
        std::array::from_fn(|index| {
            condition
                .make(|function| function.add_phi(rest, usual[index].ty, &[usual[index].value, instead[index].value]))
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $int:ident $float:ident,)*) => {$(
        impl<'t, 's, R: Operand<'t, 's>> ops::$name<R> for Term<'t, 's> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(if self.ty.is_float() { Opcode::$float } else { Opcode::$int }, right)
            }
        }
    )*};
}

operators! {
    Add add Add FAdd,
    Sub sub Sub FSub,
    Mul mul Mul FMul,
    Div div UDiv FDiv,
    BitAnd bitand And And,
    BitOr bitor Or Or,
    BitXor bitxor Xor Xor,
    Shl shl Shl Shl,
    Shr shr LShr LShr,
}
