//! Building expressions with operators, so that code which makes IR reads as its formula.
//!
//! A [`Builder`] borrows its function, so its calls cannot nest. A [`Cursor`] can be shared, and each [`Term`] carries
//! one.
//!
//! ```
//! use heddle_plugin::expression::{Cursor, Expression};
//! use heddle_plugin::{Function, Value};
//!
//! /// Replaces an instruction by the mean of its operands, computed without overflow.
//! fn expand_mean(function: &mut Function<'_>, mean: Value) {
//!     let cursor = Cursor::before(function, mean);
//!     let [a, b] = cursor.operands(mean);
//!     let result = ((a & b) + (a ^ b).ashr(1)).value;
//!     function.replace(mean, result);
//! }
//! ```

use std::cell::{Cell, Ref, RefCell};

use crate::{Access, Block, Builder, FloatPredicate, Function, Inst, IntPredicate, Math, Opcode, Type, Value};

/// The place where new instructions go: just before an instruction. Copies of a cursor move together.
#[derive(Clone, Copy)]
pub struct Cursor<'s>(&'s Place<'s>);

struct Place<'s> {
    function: RefCell<Function<'s>>,
    point: Cell<Value>,
}

impl<'s> Cursor<'s> {
    /// Borrows a function, to build before this instruction. What is built inherits its source location.
    #[inline]
    pub fn before(function: &'s mut Function<'_>, point: Value) -> Self {
        let function = function.reborrow();
        Self(function.scratch().alloc(Place { function: RefCell::new(function), point: Cell::new(point) }))
    }

    /// The instruction before which new ones go.
    #[inline]
    pub fn point(self) -> Value {
        self.0.point.get()
    }

    /// Builds before another instruction from now on.
    #[inline]
    pub fn set_point(self, point: Value) {
        self.0.point.set(point);
    }

    /// The function, to read. Building while the result is held panics.
    #[inline]
    pub fn function(self) -> Ref<'s, Function<'s>> {
        self.0.function.borrow()
    }

    /// Builds here, or edits the function. Using the cursor or a term inside `build` panics.
    #[inline]
    pub fn build<T>(self, build: impl FnOnce(&mut Builder<'_, 's>) -> T) -> T {
        build(&mut self.0.function.borrow_mut().before(self.point()))
    }

    /// A value, as a term.
    #[inline]
    pub fn term(self, value: Value) -> Term<'s> {
        Term { cursor: self, value, ty: self.function().ty(value) }
    }

    /// The value that [`Self::build`] gives, as a term.
    #[inline]
    pub fn make(self, build: impl FnOnce(&mut Builder<'_, 's>) -> Value) -> Term<'s> {
        self.term(self.build(build))
    }

    /// An integer constant.
    #[inline]
    pub fn int(self, ty: Type, number: i64) -> Term<'s> {
        self.make(|function| function.int(ty, number))
    }

    /// The first operands of an instruction.
    pub fn operands<const N: usize>(self, value: Value) -> [Term<'s>; N] {
        let operands = self.function().operand_array(value);
        operands.map(|operand| self.term(operand))
    }

    /// A vector of type `ty` with these lanes. If `ty` is a scalar type, the only lane.
    pub fn assemble(self, ty: Type, lanes: impl IntoIterator<Item = Term<'s>>) -> Term<'s> {
        let lanes: Vec<Value> = lanes.into_iter().map(|lane| lane.value).collect();
        self.make(|builder| if ty.is_vector() { builder.assemble(ty, &lanes) } else { lanes[0] })
    }
}

/// Control flow. Each of these splits the cursor's block, and leaves the cursor before the same instruction.
impl<'s> Cursor<'s> {
    /// Gives the block that now ends here in a jump, and the new block that it jumps to.
    pub fn split(self) -> (Block, Block) {
        let point = self.point();
        self.build(|function| {
            let block = function.block_of(point).expect("an instruction stands in a block");
            if block == Block::ENTRY {
                // A slot that left the entry block would no longer be part of the frame.
                let following = std::iter::successors(function.next(point), |&value| function.next(value));
                for slot in function.collect(following.filter(|&value| function.is_static_slot(value))) {
                    function.move_before(slot, point);
                }
            }
            (block, function.split_block(point))
        })
    }

    /// Branches on an `i1` to two empty arms, which meet again here. Gives the jumps that end the arms, the one for
    /// true first, and the block where they meet, whose phis take their operands in that order.
    pub fn branch(self, condition: Value, probability: Option<f32>) -> ([Value; 2], Block) {
        let (block, join) = self.split();
        self.build(|function| {
            let arms = [function.add_block(), function.add_block()];
            let branch = Inst::new(Opcode::Branch, Type::VOID).with_probability(probability);
            function.set_terminator(block, branch, &[condition], &arms);
            (arms.map(|arm| function.set_jump(arm, join)), join)
        })
    }

    /// A loop that runs at least once. `body` takes the variables, and gives their next values and whether to go round
    /// again. The result is their values after the last trip.
    pub fn repeat<const N: usize>(
        self,
        start: [Term<'s>; N],
        body: impl FnOnce([Term<'s>; N]) -> ([Term<'s>; N], Term<'s>),
    ) -> [Term<'s>; N] {
        let (point, (preheader, exit)) = (self.point(), self.split());
        let header = self.build(|function| function.split_edge(preheader, 0));
        let variables = start.map(|start| self.make(|function| function.add_phi(header, start.ty, &[start.value])));
        let jump = self.function().terminator(header);
        self.set_point(jump);
        let (next, again) = body(variables);
        self.set_point(point);
        self.build(|function| {
            let latch = function.block_of(jump).expect("an instruction stands in a block");
            function.set_branch(latch, again.value, header, exit);
            for (variable, next) in variables.iter().zip(next) {
                function.set_operand(variable.value, 1, next.value);
            }
        });
        next
    }
}

/// A value at a [`Cursor`]. Its operators and its [`Expression`] methods insert instructions there.
#[derive(Clone, Copy)]
pub struct Term<'s> {
    /// Where operations on it go.
    pub cursor: Cursor<'s>,
    /// What it stands for.
    pub value: Value,
    /// The value's type.
    pub ty: Type,
}

impl Term<'_> {
    /// Loads from this address.
    pub fn load(self, ty: Type, access: Access) -> Self {
        self.emit(Inst::new(Opcode::Load, ty).with_access(access), &[self])
    }

    /// Stores to this address.
    pub fn store(self, stored: Self, access: Access) -> Self {
        self.emit(Inst::new(Opcode::Store, Type::VOID).with_access(access), &[self, stored])
    }
}

impl Expression for Term<'_> {
    fn ty(self) -> Type {
        self.ty
    }

    fn emit(self, inst: Inst, operands: &[Self]) -> Self {
        self.cursor.make(|builder| {
            let operands = builder.collect(operands.iter().map(|operand| operand.value));
            builder.insert(inst, &operands)
        })
    }

    fn intern(self, constant: impl FnOnce(&mut Function<'_>) -> Value) -> Self {
        self.cursor.make(|function| constant(function))
    }
}

/// The operations of formulas. [`Term`] inserts each as it is; another implementation may fold or lower it instead.
///
/// [`expression_operators!`](crate::expression_operators) gives an implementation its operators.
pub trait Expression: Copy {
    /// The type of the value.
    fn ty(self) -> Type;

    /// Computes any operation, in the same place as operations on this expression.
    fn emit(self, inst: Inst, operands: &[Self]) -> Self;

    /// Any constant of the same function.
    fn intern(self, constant: impl FnOnce(&mut Function<'_>) -> Value) -> Self;

    /// The width of a scalar, or of each lane.
    #[inline]
    fn bits(self) -> u32 {
        self.ty().bits()
    }

    /// A number, as a constant of the same type.
    #[inline]
    fn like(self, number: impl Operand<Self>) -> Self {
        number.beside(self)
    }

    /// An operation whose result has the type of its one operand.
    fn unary(self, opcode: Opcode) -> Self {
        self.emit(Inst::new(opcode, self.ty()), &[self])
    }

    /// An operation whose result has the type of its two operands.
    fn binary(self, opcode: Opcode, right: impl Operand<Self>) -> Self {
        self.emit(Inst::new(opcode, self.ty()), &[self, self.like(right)])
    }

    /// An operation whose result has the type of its three operands.
    fn ternary(self, opcode: Opcode, second: Self, third: Self) -> Self {
        self.emit(Inst::new(opcode, self.ty()), &[self, second, third])
    }

    /// A mathematical function of one operand.
    fn math(self, math: Math) -> Self {
        self.emit(Inst::new(Opcode::Math, self.ty()).with_imm(math.to_raw().into()), &[self])
    }

    /// A shift to the right that copies the sign.
    fn ashr(self, amount: impl Operand<Self>) -> Self {
        self.binary(Opcode::AShr, amount)
    }

    /// A comparison of integers or pointers.
    fn icmp(self, predicate: IntPredicate, right: impl Operand<Self>) -> Self {
        self.emit(Inst::icmp(predicate, self.ty()), &[self, self.like(right)])
    }

    /// Whether an integer's top bit is set.
    fn is_negative(self) -> Self {
        self.icmp(IntPredicate::Slt, 0)
    }

    /// A comparison of floats.
    fn fcmp(self, predicate: FloatPredicate, right: impl Operand<Self>) -> Self {
        self.emit(Inst::fcmp(predicate, self.ty()), &[self, self.like(right)])
    }

    /// `if self { if_true } else { if_false }`.
    fn select(self, if_true: Self, if_false: impl Operand<Self>) -> Self {
        self.emit(Inst::new(Opcode::Select, if_true.ty()), &[self, if_true, if_true.like(if_false)])
    }

    /// `if condition { instead } else { self }`.
    fn unless(self, condition: Self, instead: impl Operand<Self>) -> Self {
        condition.select(self.like(instead), self)
    }

    /// Converts a scalar, or each lane, to the lane type of `to`, unless it has that type already.
    fn cast(self, opcode: Opcode, to: Type) -> Self {
        let to = self.ty().with_lane(to.lane());
        if to == self.ty() { self } else { self.emit(Inst::new(opcode, to), &[self]) }
    }

    /// Truncates, or extends with `ZExt` or `SExt`.
    fn resize(self, extension: Opcode, to: Type) -> Self {
        self.cast(if self.bits() > to.bits() { Opcode::Trunc } else { extension }, to)
    }

    /// Truncates, or extends with zeros.
    fn unsigned(self, to: Type) -> Self {
        self.resize(Opcode::ZExt, to)
    }

    /// Truncates, or extends with the sign.
    fn signed(self, to: Type) -> Self {
        self.resize(Opcode::SExt, to)
    }

    /// The same bits as another type of the same size, with any number of lanes.
    fn bitcast(self, to: Type) -> Self {
        if to == self.ty() { self } else { self.emit(Inst::new(Opcode::Bitcast, to), &[self]) }
    }

    /// A scalar, or each lane, as an integer of the same width.
    fn to_int(self) -> Self {
        let opcode = if self.ty().lane().is_ptr() { Opcode::PtrToInt } else { Opcode::Bitcast };
        self.cast(opcode, Type::int(self.bits()))
    }

    /// The inverse of [`Self::to_int`].
    fn reinterpret(self, to: Type) -> Self {
        self.cast(if to.lane().is_ptr() { Opcode::IntToPtr } else { Opcode::Bitcast }, to)
    }

    /// An address so many bytes further on. They are an `i64`.
    fn offset(self, bytes: impl Operand<Self>) -> Self {
        let bytes = self.intern(|function| function.zero(Type::I64)).like(bytes);
        self.emit(Inst::new(Opcode::PtrAdd, self.ty()).with_imm(1), &[self, bytes])
    }

    /// One lane of a vector. A scalar stands for each lane.
    fn lane(self, index: u32) -> Self {
        if !self.ty().is_vector() {
            return self;
        }
        let index = self.intern(|function| function.int(Type::I32, index.into()));
        self.emit(Inst::new(Opcode::ExtractElement, self.ty().lane()), &[self, index])
    }

    /// Each lane. A scalar has one.
    fn lanes(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..self.ty().lanes()).map(move |index| self.lane(index))
    }

    /// A vector with one lane changed.
    fn with_lane(self, index: u32, lane: Self) -> Self {
        let index = self.intern(|function| function.int(Type::I32, index.into()));
        self.emit(Inst::new(Opcode::InsertElement, self.ty()), &[self, lane, index])
    }
}

/// The right side of an operation: an expression, or a number that takes the type of the left side.
///
/// An integer goes beside integers, and an `f64` beside a `float` or a `double`.
pub trait Operand<E> {
    /// As an expression.
    fn beside(self, left: E) -> E;
}

impl<E: Expression> Operand<E> for E {
    #[inline]
    fn beside(self, _: E) -> E {
        self
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl<E: Expression> Operand<E> for $integer {
            #[inline]
            fn beside(self, left: E) -> E {
                left.intern(|function| function.int(left.ty(), self as i64))
            }
        }
    )*};
}
integers!(i32, i64, u32, u64, usize);

impl<E: Expression> Operand<E> for f64 {
    fn beside(self, left: E) -> E {
        let bits = match left.ty().lane() {
            Type::F32 => (self as f32).to_bits().into(),
            Type::F64 => self.to_bits(),
            other => panic!("an `f64` cannot stand beside a value of type `{other}`"),
        };
        left.intern(|function| function.bits(left.ty(), bits))
    }
}

/// Implements Rust's operators for an [`Expression`](crate::expression::Expression), such as `Term<'_>`.
///
/// Each is the operation for the type of its left side. On integers, `/`, `%` and `>>` are unsigned.
#[macro_export]
macro_rules! expression_operators {
    ($expression:ty) => {
        $crate::expression_operators! {
            $expression:
            Add add Add FAdd, Sub sub Sub FSub, Mul mul Mul FMul, Div div UDiv FDiv, Rem rem URem FRem,
            BitAnd bitand And And, BitOr bitor Or Or, BitXor bitxor Xor Xor, Shl shl Shl Shl, Shr shr LShr LShr
        }

        impl ::std::ops::Not for $expression {
            type Output = Self;

            fn not(self) -> Self {
                self ^ -1
            }
        }

        impl ::std::ops::Neg for $expression {
            type Output = Self;

            fn neg(self) -> Self {
                use $crate::expression::Expression;
                if self.ty().lane().is_float() { self.unary($crate::Opcode::FNeg) } else { self.like(0) - self }
            }
        }
    };
    ($expression:ty: $($operator:ident $method:ident $int:ident $float:ident),*) => {$(
        impl<Right: $crate::expression::Operand<Self>> ::std::ops::$operator<Right> for $expression {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                use $crate::expression::Expression;
                let opcode = if self.ty().lane().is_float() { $crate::Opcode::$float } else { $crate::Opcode::$int };
                self.binary(opcode, right)
            }
        }
    )*};
}

expression_operators!(Term<'_>);
