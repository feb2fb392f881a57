//! The language that the [table](super::table) is written in.
//!
//! A rule is `name: PATTERN if GUARD, let BINDING = EXPRESSION => RESULT;`, where the guard and any number of bindings
//! are optional and are ordinary Rust. The table expands to one `match` on the opcode; the first rule that fits wins.
//!
//! | In a pattern | Matches |
//! |---|---|
//! | `x`, `_` | Any [`Term`]. A name used twice matches the same one |
//! | `#c` | A constant, as an [`Int`] |
//! | `0`, `-1` | That constant |
//! | `(Add x y)`, `({op @ (And \| Or)} x y)` | An instruction; a commutative one either way round |
//! | `(Add[NSW] x y)`, `(ICmp[p @ (Eq \| Ne)] x y)` | One with that flag, or such a predicate |
//! | `^(..)`, `name @ (..)` | One with no other use; one with a name |
//!
//! A result is a name, a number, `{any expression}` or an instruction to build. There, brackets give its flags, its
//! predicate, its [`Scale`] or the type that it converts to, which is otherwise the root's. A number takes the type of
//! its neighbour, and an extension to a type that is not wider is a truncation or nothing.
//!
//! Rules see only integers and pointers of at most 64 bits, `float` and `double`. They reach the IR through [`Graph`],
//! so that a test can run them on expressions that it evaluates.

use heddle_plugin::toolkit::KnownBits;
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::{Flags, FloatPredicate, Inst, IntPredicate, Opcode, TargetInfo, Type, Value};

/// A value, with its head at hand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub value: Value,
    pub inst: Inst,
}

impl std::ops::Deref for Term {
    type Target = Inst;

    #[inline]
    fn deref(&self) -> &Inst {
        &self.inst
    }
}

impl PartialEq for Term {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Term {
    #[inline]
    pub fn int(self) -> Option<Int> {
        (self.opcode == Opcode::Const).then_some(Int { bits: self.imm, ty: self.ty })
    }

    #[inline]
    pub fn is(self, number: i64) -> bool {
        self.opcode == Opcode::Const
            && self.imm == if number > -1 { number as u64 } else { number as u64 & self.ty.mask() }
    }

    #[inline]
    pub fn width(self) -> u64 {
        self.ty.bits().into()
    }

    #[inline]
    pub fn is_bool(self) -> bool {
        self.ty == Type::I1
    }

    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }
}

/// Whether rules see values of this type.
#[inline]
pub(crate) fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64 || matches!(ty, Type::PTR | Type::F32 | Type::F64)
}

/// Expressions, as rules read and extend them.
pub(crate) trait Graph {
    fn operand(&self, term: Term, index: usize) -> Term;
    fn has_one_use(&self, term: Term) -> bool;
    /// Whether `next` is what a phi becomes on the next trip, and stands in another block than the root. Going back
    /// from it to the phi would keep both in registers.
    fn is_next_value(&self, next: Term, phi: Term) -> bool;
    /// What is known of a term that [is a word](is_word).
    fn known(&self, term: Term) -> KnownBits;
    /// Whether to favour the machine's form over the one that other passes understand best.
    fn is_late(&self) -> bool;
    /// Whether to favour the smallest code, however slow.
    fn is_tiny(&self) -> bool {
        false
    }
    fn machine(&self) -> &TargetInfo;
    fn constant(&mut self, number: Int) -> Term;
    /// Adds an instruction before the one being rewritten.
    fn emit(&mut self, inst: Inst, operands: &[Term]) -> Term;

    /// What follows for an instruction from what is known of its operands.
    #[inline]
    fn derive_bits(&self, term: Term) -> KnownBits {
        KnownBits::of(term.inst, |index| self.known(self.operand(term, index)))
    }

    /// The bits that may be set.
    #[inline]
    fn possible(&self, term: Term) -> Int {
        self.known(term).possible
    }

    #[inline]
    fn is_non_negative(&self, term: Term) -> bool {
        !self.possible(term).is_negative()
    }

    #[inline]
    fn pair(&self, term: Term) -> (Term, Term) {
        (self.operand(term, 0), self.operand(term, 1))
    }
}

/// An operand in a rule's result.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Term(Term),
    Int(Int),
    Number(i64),
}

macro_rules! parts {
    ($($from:ty => $make:expr;)*) => {$(
        impl From<$from> for Part {
            #[inline]
            fn from(part: $from) -> Self {
                $make(part)
            }
        }
    )*};
}

parts! {
    Term => Part::Term;
    Int => Part::Int;
    i32 => |number: i32| Part::Number(number.into());
    u64 => |number: u64| Part::Number(number as i64);
    bool => |truth: bool| Part::Int(Int::new(Type::I1, truth.into()));
}

impl Part {
    fn ty(self) -> Option<Type> {
        match self {
            Part::Term(term) => Some(term.ty),
            Part::Int(int) => Some(int.ty),
            Part::Number(_) => None,
        }
    }

    pub fn into_term(self, graph: &mut impl Graph, ty: Type) -> Term {
        match self {
            Part::Term(term) => term,
            Part::Int(int) => graph.constant(int),
            Part::Number(number) => graph.constant(Int::new(ty, number as u64)),
        }
    }
}

/// What stands in brackets after an opcode in a result.
pub(crate) trait Detail {
    fn refine(self, inst: Inst) -> Inst;
}

/// What a `PtrAdd` multiplies its index by.
pub(crate) struct Scale(pub u64);

macro_rules! details {
    ($($detail:ty => $refine:expr;)*) => {$(
        impl Detail for $detail {
            #[inline]
            fn refine(self, inst: Inst) -> Inst {
                $refine(inst, self)
            }
        }
    )*};
}

details! {
    Flags => Inst::with_flags;
    Type => |inst, ty| Inst { ty, ..inst };
    IntPredicate => |inst: Inst, predicate: Self| inst.with_imm(predicate.to_raw().into());
    FloatPredicate => |inst: Inst, predicate: Self| inst.with_imm(predicate.to_raw().into());
    Scale => |inst: Inst, scale: Self| inst.with_imm(scale.0);
}

/// Builds one instruction of a result. Its type so far is the root's, or the one that a conversion asks for.
#[inline(never)]
pub(crate) fn build(graph: &mut impl Graph, mut inst: Inst, parts: &[Part]) -> Term {
    let data = &parts[usize::from(inst.opcode == Opcode::Select)..];
    let operand_type = data.iter().find_map(|part| part.ty()).unwrap_or(inst.ty);
    let mut operands = [parts[0].into_term(graph, operand_type); 3];
    for (operand, part) in operands.iter_mut().zip(parts).skip(1) {
        *operand = part.into_term(graph, operand_type);
    }
    match inst.opcode {
        Opcode::ICmp | Opcode::FCmp => inst.ty = Type::I1,
        opcode if opcode.is_cast() && inst.ty == operand_type => return operands[0],
        Opcode::ZExt | Opcode::SExt if inst.ty.bits() < operand_type.bits() => inst = Inst::new(Opcode::Trunc, inst.ty),
        opcode if opcode.is_cast() => {}
        _ => inst.ty = operand_type,
    }
    if let (Opcode::PtrAdd, Some(index)) = (inst.opcode, operands[1].int()) {
        (operands[1], inst.imm) = (graph.constant(index * inst.imm), 1);
    }
    graph.emit(inst, &operands[..parts.len()])
}

/// Builds a result as a [`Term`]: `term!(graph, root_type; (Add x 1))`.
macro_rules! term {
    ($graph:ident, $ty:expr; ($opcode:ident [$($detail:tt)*] $($operand:tt)*)) => {
        term!(@build $graph, $ty, $opcode [$($detail)*]; $($operand)*)
    };
    ($graph:ident, $ty:expr; ($opcode:ident $($operand:tt)*)) => {
        term!(@build $graph, $ty, $opcode; $($operand)*)
    };
    ($graph:ident, $ty:expr; $leaf:tt) => {
        term!(@part $graph, $ty, $leaf).into_term($graph, $ty)
    };
    (@build $graph:ident, $ty:expr, $opcode:ident $([$($detail:expr),*])?; $($operand:tt)*) => {{
        let parts = [$(term!(@part $graph, $ty, $operand)),*];
        let inst = heddle_plugin::Inst::new($opcode, $ty);
        $($(let inst = Detail::refine($detail, inst);)*)?
        build($graph, inst, &parts)
    }};
    (@part $graph:ident, $ty:expr, ($($instruction:tt)*)) => { Part::Term(term!($graph, $ty; ($($instruction)*))) };
    (@part $graph:ident, $ty:expr, {$expression:expr}) => { Part::from($expression) };
    (@part $graph:ident, $ty:expr, $leaf:tt) => { Part::from($leaf) };
}
pub(crate) use term;

/// A name that a pattern has not matched yet. Matching it shadows it with a [`Term`] or an [`Int`], whose own `bind`
/// then demands the same one.
#[derive(Clone, Copy)]
pub(crate) struct Unbound;

pub(crate) trait Bind<T>: Copy {
    fn bind(self, found: T) -> Option<T>;
}

impl<T> Bind<T> for Unbound {
    #[inline(always)]
    fn bind(self, found: T) -> Option<T> {
        Some(found)
    }
}

impl Bind<Term> for Term {
    #[inline(always)]
    fn bind(self, found: Term) -> Option<Term> {
        (self == found).then_some(self)
    }
}

impl Bind<Int> for Int {
    #[inline(always)]
    fn bind(self, found: Int) -> Option<Int> {
        (self == found).then_some(self)
    }
}

/// The operands of the root, which every rule looks at and so are read once.
#[derive(Clone, Copy)]
pub(crate) struct Loaded<'t>(pub &'t [Term; 3]);

impl Loaded<'_> {
    #[inline(always)]
    pub fn get(self, _: &impl Graph, index: usize) -> Term {
        self.0[index]
    }
}

/// The operands of an inner term, in one of the orders that they may be matched in.
#[derive(Clone, Copy)]
pub(crate) struct Inner {
    term: Term,
    swapped: bool,
}

impl Inner {
    #[inline(always)]
    pub fn orders<G: Graph>(graph: &G, term: Term) -> impl Iterator<Item = Self> + use<G> {
        let changes_type = term.opcode.is_cast() || matches!(term.opcode, Opcode::ICmp | Opcode::FCmp);
        let is_hidden = changes_type && !is_word(graph.operand(term, 0).ty);
        let count = if is_hidden { 0 } else { 1 + u8::from(term.opcode.is_commutative()) };
        (0..count).map(move |order| Self { term, swapped: order == 1 })
    }

    #[inline(always)]
    pub fn get(self, graph: &impl Graph, index: usize) -> Term {
        graph.operand(self.term, index ^ usize::from(self.swapped))
    }
}

/// Declares each name in a list of patterns as [`Unbound`].
macro_rules! declare {
    (($opcode:tt $($inner:tt)*)) => { $(declare!($inner);)* };
    (_) => {};
    ($name:ident) => { #[allow(unused_variables)] let $name = Unbound; };
    ($other:tt) => {};
}
pub(crate) use declare;

macro_rules! opcode_pattern {
    ({$pattern:pat}) => {
        $pattern
    };
    ($opcode:ident) => {
        $opcode
    };
}
pub(crate) use opcode_pattern;

/// Runs `$then` for each way that a stack of unfinished operand lists matches. A list is `[operands index; patterns]`,
/// and `{opcode term [detail]}` checks a head.
macro_rules! each_match {
    ($g:ident $then:block) => { $then };
    ($g:ident $then:block [$of:ident $i:expr;] $($stack:tt)*) => { each_match!($g $then $($stack)*) };

    ($g:ident $then:block {ICmp $term:ident [$predicate:pat]} $($stack:tt)*) => {
        if let $predicate = $term.int_predicate() { each_match!($g $then $($stack)*) }
    };
    ($g:ident $then:block {FCmp $term:ident [$predicate:pat]} $($stack:tt)*) => {
        if let $predicate = $term.float_predicate() { each_match!($g $then $($stack)*) }
    };
    ($g:ident $then:block {$opcode:tt $term:ident [$flags:expr]} $($stack:tt)*) => {
        if $term.has($flags) { each_match!($g $then $($stack)*) }
    };
    ($g:ident $then:block {$opcode:tt $term:ident $of:ident; [$($detail:tt)*] $($rest:tt)*} $($stack:tt)*) => {
        each_match!($g $then {$opcode $term [$($detail)*]} [$of 0; $($rest)*] $($stack)*)
    };
    ($g:ident $then:block {$opcode:tt $term:ident $of:ident; $($rest:tt)*} $($stack:tt)*) => {
        each_match!($g $then [$of 0; $($rest)*] $($stack)*)
    };

    ($g:ident $then:block [$of:ident $i:expr; ($opcode:tt $($inner:tt)*) $($rest:tt)*] $($stack:tt)*) => {
        if let term = $of.get($g, $i) && let opcode_pattern!($opcode) = term.opcode {
            for inner in Inner::orders($g, term) {
                each_match!($g $then {$opcode term inner; $($inner)*} [$of $i + 1; $($rest)*] $($stack)*)
            }
        }
    };
    ($g:ident $then:block [$of:ident $i:expr; ^ $pattern:tt $($rest:tt)*] $($stack:tt)*) => {
        each_match!($g $then [$of $i; $pattern] [$of $i; @once $($rest)*] $($stack)*)
    };
    ($g:ident $then:block [$of:ident $i:expr; @once $($rest:tt)*] $($stack:tt)*) => {
        if $g.has_one_use($of.get($g, $i)) { each_match!($g $then [$of $i + 1; $($rest)*] $($stack)*) }
    };
    ($g:ident $then:block [$of:ident $i:expr; _ $($rest:tt)*] $($stack:tt)*) => {
        each_match!($g $then [$of $i + 1; $($rest)*] $($stack)*)
    };
    ($g:ident $then:block [$of:ident $i:expr; $name:ident @ $($rest:tt)*] $($stack:tt)*) => {
        each_match!($g $then [$of $i; $name] [$of $i; $($rest)*] $($stack)*)
    };
    ($g:ident $then:block [$of:ident $i:expr; $name:ident $($rest:tt)*] $($stack:tt)*) => {
        if let Some($name) = $name.bind($of.get($g, $i)) { each_match!($g $then [$of $i + 1; $($rest)*] $($stack)*) }
    };
    ($g:ident $then:block [$of:ident $i:expr; # $name:ident $($rest:tt)*] $($stack:tt)*) => {
        if let Some($name) = $of.get($g, $i).int().and_then(|found| $name.bind(found)) {
            each_match!($g $then [$of $i + 1; $($rest)*] $($stack)*)
        }
    };
    ($g:ident $then:block [$of:ident $i:expr; $number:literal $($rest:tt)*] $($stack:tt)*) => {
        if $of.get($g, $i).is($number) { each_match!($g $then [$of $i + 1; $($rest)*] $($stack)*) }
    };
}
pub(crate) use each_match;

/// A rule's name, and what it puts in the root's place.
pub(crate) type Match = (&'static str, Term);

/// Defines `first_match` from a table. Guards and results know the [`Graph`] and the root by the two names given first.
macro_rules! rules {
    (|$g:ident, $root:ident| $(
        $name:ident: ($opcode:tt $($pattern:tt)*) $(if $guard:expr)? $(, let $binding:pat = $bound:expr)* => $result:tt;
    )*) => {
        /// Each rule's name and pattern.
        #[cfg(test)]
        pub(super) const PATTERNS: &[(&str, &str)] = &[$((stringify!($name), stringify!(($opcode $($pattern)*)))),*];

        /// Applies the first rule that fits.
        #[allow(irrefutable_let_patterns, unused_variables, unused_parens)]
        pub(super) fn first_match(graph: &mut impl Graph, root: Term, operands: Loaded) -> Option<Match> {
            $(
                #[inline(always)]
                fn $name<G: Graph>($g: &mut G, $root: Term, operands: Loaded) -> Option<Term> {
                    $(declare!($pattern);)*
                    if let opcode_pattern!($opcode) = $root.opcode {
                        each_match!($g {
                            if true $(&& ($guard))? $(&& let $binding = $bound)* {
                                return Some(term!($g, $root.ty; $result));
                            }
                        } {$opcode $root operands; $($pattern)*})
                    }
                    None
                }
            )*
            match root.opcode {
                $(opcode_pattern!($opcode) if let Some(result) = $name(graph, root, operands) => {
                    Some((stringify!($name), result))
                })*
                _ => None,
            }
        }
    };
}
pub(crate) use rules;

/// Lets associated constants go by their bare names.
macro_rules! bare_names {
    ($($owner:ident: $($name:ident)*;)*) => {$($(
        pub(crate) const $name: $owner = $owner::$name;
    )*)*};
}

bare_names! {
    Opcode: Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor SMin SMax UMin UMax MulHiS MulHiU FunnelShl
        FunnelShr Abs ByteSwap Trunc ZExt SExt PtrToInt IntToPtr Bitcast PtrAdd ICmp FCmp Select FAdd FSub FMul FDiv
        FNeg FAbs MinNum MaxNum FpExt SiToFp UiToFp;
    IntPredicate: Eq Ne Ult Ugt Ule Uge Slt Sgt Sle Sge;
    Flags: NSW NUW EXACT DISJOINT NON_NEGATIVE IN_BOUNDS;
}
