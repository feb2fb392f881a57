//! Components that last: facts on values, blocks, edges and symbols that the host carries through every edit.
//!
//! A pass [declares](crate::Pass::lasting) a [`Lasting`] component with the rule that it follows. From then on it does
//! not matter which pass copies, replaces or merges what holds an item, or whether that pass knows of the component.
//! Items survive inlining, the cache and saved IR, and are metadata in LLVM's text and bitcode.
//!
//! ```
//! use heddle_plugin::lasting::{Lasting, Merge};
//! use heddle_plugin::{Function, Opcode, Pass, Stage, Value};
//!
//! const SOURCES: Lasting<Value, u32> = Lasting::on_values("sources").merged_by(Merge::Union);
//!
//! fn mark_loads(function: &mut Function) {
//!     for value in function.instruction_list() {
//!         if function.opcode(value) == Opcode::Load {
//!             function.set_item(&SOURCES, value, 1);
//!         }
//!     }
//! }
//!
//! heddle_plugin::export!([Pass::new("mark-loads", mark_loads).lasting(&SOURCES).stage(Stage::Start)]);
//! ```
//!
//! An item that is all zero is *no item*, and that is what every new entity has. A constant never has one.
//!
//! | Event | Values | Blocks | Edges | Rule |
//! |---|---|---|---|---|
//! | Copy | Inlined, or given the [source](Function::copy_source) of one with its opcode | Inlined or split, or its terminator copied | Likewise | Both have the item, unless [`Lasting::dropped_by_copies`] |
//! | Replacement | A new value takes its uses, or it changes opcode in place | | Sent to another block | The successor has the item, unless [`Lasting::dropped_by_replacement`] |
//! | Merge | A value that was already there takes its uses | Appended to its predecessor | Removed, while another stays between the same blocks | The [`Merge`] |
//! | Move | To another block | | | It stays, unless [`Lasting::dropped_by_moves`] |

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::abi::{Field, LASTING_WORD, LastingRecord, Loss, PropertyKey, Record, Slice, Str};
use crate::calls::host_call;
use crate::record::{as_text, join_u64, push_text, split_u64};
use crate::{Block, Function, Id, Module, Pass, Symbol, Value};

/// An instruction that no sanitiser may check. It is LLVM's `!nosanitize`.
pub const NO_SANITIZE: Lasting<Value, Flag> =
    Lasting::on_values("heddle.nosanitize").metadata("nosanitize").merged_by(Merge::Intersection);

/// How often each edge out of a block is taken, relative to the others. In a function with a [`PROFILE`] they are the
/// counts of that run, plus one. It is LLVM's `!prof`. [`toolkit::branches`](crate::toolkit::branches) reads and sets it.
pub const WEIGHTS: Lasting<Edge, u64> = Lasting::on_edges("heddle.weights").metadata("prof").merged_by(Merge::Sum);

/// What a run of the program has found of a function.
pub const PROFILE: Lasting<Symbol, Profile> = Lasting::on_symbols("heddle.profile");

/// How a loop is to be transformed, on the terminator of its latch. [`LoopHints`](crate::toolkit::LoopHints) reads and
/// sets it. It is part of LLVM's `!llvm.loop`.
pub const LOOP_HINTS: Lasting<Value, Directives> = Lasting::on_values("heddle.loop-hints");

/// The components that every compilation has, without a declaration.
#[doc(hidden)]
pub const BUILT_IN: [&LastingRecord; 4] = [&NO_SANITIZE.record, &WEIGHTS.record, &PROFILE.record, &LOOP_HINTS.record];

crate::item! {
    /// See [`PROFILE`].
    pub struct Profile {
        /// How often the function was called.
        pub calls: u64,
        /// The count from which code is hot in this program. It is 0 only if there is no profile.
        pub hot: u64,
    }
}

crate::item! {
    /// See [`LOOP_HINTS`].
    pub struct Directives {
        pub(crate) unroll_count: u16,
        pub(crate) unroll_kind: u8,
        pub(crate) vector_lanes: u8,
        pub(crate) interleave: u8,
        pub(crate) must_vectorize: u8,
        pub(crate) is_vectorized: u8,
        pub(crate) is_parallel: u8,
    }
}

open_enum! {
    /// What has the items of a component.
    Holder(u8) {
        Value = 0 "values",
        Block = 1 "blocks",
        Edge = 2 "edges",
        Symbol = 3 "symbols",
    }
}

open_enum! {
    /// What the survivor of two entities is left with. Each field of an item is merged on its own.
    ///
    /// A value that has no item changes nothing in one with another opcode, since those two were never twins.
    /// Nor does a load from a stack slot.
    Merge(u8) {
        /// Its own item. This suits facts about a result, which hold whoever else uses it.
        Survivor = 0 "survivor",
        /// The item if both have the same, or else none.
        Agreement = 1 "agreement",
        /// The bits of either; for a [`Tag`], the operands of either.
        Union = 2 "union",
        /// The bits of both; for a [`Tag`], the operands of both.
        Intersection = 3 "intersection",
        /// The larger numbers, or the only item.
        Max = 4 "max",
        /// The smaller numbers, or none unless both have an item.
        Min = 5 "min",
        /// The sums, which saturate.
        Sum = 6 "sum",
    }
}

open_enum! {
    /// What a field of an item holds.
    Scalar(u8) {
        U8 = 0 "u8",
        U16 = 1 "u16",
        U32 = 2 "u32",
        U64 = 3 "u64",
        I8 = 4 "i8",
        I16 = 5 "i16",
        I32 = 6 "i32",
        I64 = 7 "i64",
        F32 = 8 "f32",
        F64 = 9 "f64",
        /// These two are only ever a whole item.
        Flag = 10 "flag",
        Tag = 11 "tag",
    }
}

impl Scalar {
    /// In bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Flag => 1,
            Self::U16 | Self::I16 => 2,
            Self::U64 | Self::I64 | Self::F64 => 8,
            _ => 4,
        }
    }
}

/// Stands for edges in the type of a [`Lasting`] component. An edge goes by its source, and its index there.
pub enum Edge {}

/// A named component of the entities `H`, whose items are `T`s.
///
/// Plugins share one by declaring it alike: the name, the rule, and the name and type of every field must agree.
pub struct Lasting<H, T> {
    record: LastingRecord,
    types: PhantomData<fn() -> (H, T)>,
}

macro_rules! holders {
    ($($(#[$meta:meta])* $constructor:ident $holder:ident;)*) => {$(
        impl<T: Item> Lasting<$holder, T> {
            $(#[$meta])*
            pub const fn $constructor(name: &'static str) -> Self {
                Self::new(name, Holder::$holder)
            }
        }
    )*};
}

holders! {
    /// A component of instructions and arguments.
    on_values Value;
    /// A component of blocks.
    on_blocks Block;
    /// A component of edges.
    on_edges Edge;
    /// A component of functions and variables.
    on_symbols Symbol;
}

impl<H, T: Item> Lasting<H, T> {
    const fn new(name: &'static str, holder: Holder) -> Self {
        let (mut size, mut index) = (0, 0);
        while index < T::FIELDS.len() {
            size += T::FIELDS[index].scalar.size() * T::FIELDS[index].count as usize;
            index += 1;
        }
        assert!(size == size_of::<T>() && align_of::<T>() <= 8, "the fields are not those of the item");
        let (name, fields) = (Str::new(name), Slice::new(T::FIELDS));
        let record = LastingRecord { name, metadata: name, fields, holder, merge: Merge::Survivor, losses: Loss::NONE };
        Self { record, types: PhantomData }
    }

    /// Is metadata of this kind in LLVM IR. Otherwise the kind is its name.
    pub const fn metadata(mut self, kind: &'static str) -> Self {
        self.record.metadata = Str::new(kind);
        self
    }

    /// Merges so. Otherwise the survivor keeps its own item.
    pub const fn merged_by(mut self, merge: Merge) -> Self {
        self.record.merge = merge;
        self
    }

    /// A copy has no item, and so each item stays in one place.
    pub const fn dropped_by_copies(self) -> Self {
        self.lost_by(Loss::COPY)
    }

    /// What replaces the holder has no item. This suits facts about a result, since what stands for it may be a piece
    /// of it, or wider.
    pub const fn dropped_by_replacement(self) -> Self {
        self.lost_by(Loss::REPLACEMENT)
    }

    /// An instruction loses its item when it moves to another block. This suits facts that rest on earlier branches.
    pub const fn dropped_by_moves(self) -> Self {
        self.lost_by(Loss::MOVE)
    }

    const fn lost_by(mut self, loss: Loss) -> Self {
        self.record.losses = self.record.losses.with(loss);
        self
    }
}

impl Pass {
    /// Reads or writes this component. That also makes the readers of LLVM IR take its metadata.
    pub fn lasting<H, T>(self, component: &'static Lasting<H, T>) -> Self {
        self.with(PropertyKey::Lasting, "", std::ptr::from_ref(&component.record).expose_provenance() as u64)
    }
}

/// Components of values and of blocks.
impl Function<'_> {
    /// Whether any lasting component has been set in this function.
    #[inline]
    pub fn has_items(&self) -> bool {
        self.view().reserved[LASTING_WORD] != 0
    }

    /// Every entity's item, by its index; or nothing at all, if none has been set in this function.
    #[inline]
    pub fn items<H: Id, T: Item>(&self, component: &Lasting<H, T>) -> &[T] {
        cast(self.lasting_bytes(&component.record))
    }

    /// Every entity's item, by its index, to change in place.
    pub fn items_mut<H: Id, T: Item>(&mut self, component: &Lasting<H, T>) -> &mut [T] {
        cast_mut(self.lasting_bytes_mut(&component.record))
    }

    /// The item of a value or of a block, which is zero if it has none.
    #[inline]
    pub fn item<H: Id, T: Item>(&self, component: &Lasting<H, T>, holder: H) -> T {
        self.items(component).get(holder.row()).copied().unwrap_or_else(T::zeroed)
    }

    /// Sets the item of a value or of a block.
    pub fn set_item<H: Id, T: Item>(&mut self, component: &Lasting<H, T>, holder: H, item: T) {
        self.items_mut(component)[holder.row()] = item;
    }
}

/// For passes that make several instructions of one, or one of several.
impl Function<'_> {
    /// Gives a new instruction the items of those that it stands for: it replaces the first, and the others merge
    /// into it. [`Self::replace_uses`] and [`Self::copy_source`] do that by themselves.
    #[inline]
    pub fn inherit_items(&mut self, heir: Value, originals: &[Value]) {
        if self.has_items() {
            let originals = Slice::new(originals);
            host_call!(host2: self.inherit_items(heir, originals))
        }
    }
}

/// Components of edges.
impl Function<'_> {
    /// An item for each of the block's [successors](Self::successors); or nothing at all, if none has been set in this
    /// function.
    #[inline]
    pub fn edge_items<T: Item>(&self, component: &Lasting<Edge, T>, block: Block) -> &[T] {
        cast(self.lasting_bytes(&component.record)).get(self.successor_slots(block)).unwrap_or_default()
    }

    /// An item for each of the block's [successors](Self::successors), to change in place.
    pub fn edge_items_mut<T: Item>(&mut self, component: &Lasting<Edge, T>, block: Block) -> &mut [T] {
        let slots = self.successor_slots(block);
        &mut cast_mut(self.lasting_bytes_mut(&component.record))[slots]
    }
}

/// Components of symbols.
impl Module<'_> {
    /// A symbol's item, which is zero if it has none.
    ///
    /// A function sees what it has set itself, what its [callees](Function::callee) have, and what the input or an
    /// earlier phase has. A cached caller is compiled again when a callee's item changes.
    pub fn symbol_item<T: Item>(&self, component: &Lasting<Symbol, T>, symbol: Symbol) -> T {
        let mut item = T::zeroed();
        self.read_symbol_item(&component.record, symbol, bytemuck::bytes_of_mut(&mut item));
        item
    }

    /// Sets a symbol's item. A function pass may set only its own function's. A module pass may set any, from when it
    /// ends.
    pub fn set_symbol_item<T: Item>(&self, component: &Lasting<Symbol, T>, symbol: Symbol, item: T) {
        self.write_symbol_item(&component.record, symbol, bytemuck::bytes_of(&item));
    }
}

/// An empty slice of bytes need not be aligned.
#[inline]
fn cast<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

fn cast_mut<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}

/// What a lasting component can hold: a number, an array of numbers, a struct of those from [`item!`](crate::item), a
/// [`Flag`] or a [`Tag`]. The host knows the fields, and so can check, merge, show and write an item.
pub trait Item: Pod {
    #[doc(hidden)]
    const FIELDS: &'static [Field];
}

/// What a field of an [`item!`](crate::item) can be: a number, or an array of them.
pub trait Numbers: Pod {
    #[doc(hidden)]
    const SCALAR: Scalar;
    #[doc(hidden)]
    const COUNT: u32;
}

macro_rules! numbers {
    ($($ty:ident $scalar:ident)*) => {$(
        impl Numbers for $ty {
            const SCALAR: Scalar = Scalar::$scalar;
            const COUNT: u32 = 1;
        }
    )*};
}
numbers!(u8 U8 u16 U16 u32 U32 u64 U64 i8 I8 i16 I16 i32 I32 i64 I64 f32 F32 f64 F64);

impl<T: Numbers, const N: usize> Numbers for [T; N]
where
    [T; N]: Pod,
{
    const SCALAR: Scalar = T::SCALAR;
    const COUNT: u32 = T::COUNT * N as u32;
}

impl<T: Numbers> Item for T {
    const FIELDS: &'static [Field] = &[Field::new("", T::SCALAR, T::COUNT)];
}

/// Declares a struct that a [`Lasting`] component can hold. Its fields are [`Numbers`], with no padding between them.
///
/// ```
/// heddle_plugin::item! {
///     pub struct Bounds {
///         pub low: i64,
///         pub high: i64,
///     }
/// }
/// ```
#[macro_export]
macro_rules! item {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $ty:ty),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Debug, $crate::Pod, $crate::Zeroable)]
        #[bytemuck(crate = "::heddle_plugin::bytemuck")]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $ty),+
        }

        impl $crate::lasting::Item for $name {
            const FIELDS: &'static [$crate::abi::Field] = &[$($crate::abi::Field::new(
                stringify!($field),
                <$ty as $crate::lasting::Numbers>::SCALAR,
                <$ty as $crate::lasting::Numbers>::COUNT,
            )),+];
        }
    };
}

/// An item that says nothing but that it is there. As metadata it is `!{}`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Flag(u8);

impl Flag {
    /// No item.
    pub const CLEAR: Self = Self(0);
    /// The item.
    pub const SET: Self = Self(1);

    /// Whether it is there.
    #[inline]
    pub const fn is_set(self) -> bool {
        self.0 != 0
    }
}

impl Item for Flag {
    const FIELDS: &'static [Field] = &[Field::new("", Scalar::Flag, 1)];
}

newtype! {
    /// An item of any length: an interned list of numbers and texts, as in a front end's `!{!"secret", i32 3}`.
    ///
    /// Equal lists are the same tag. Its number differs from run to run, so only a component of tags can keep one.
    #[derive(Debug, Default)]
    Tag(u32)
}

impl Item for Tag {
    const FIELDS: &'static [Field] = &[Field::new("", Scalar::Tag, 1)];
}

/// One member of a [`Tag`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand<'a> {
    /// An integer.
    Number(i64),
    /// A string.
    Text(&'a str),
}

/// A tag's record starts with this word, so that an empty list is still an item.
const TAG_HEAD: u32 = 0;
/// Stands before a number, where a text has its length.
const NUMBER: u32 = u32::MAX;

impl Tag {
    /// No item.
    pub const NONE: Self = Self(0);

    /// Interns a list.
    pub fn new<'a>(operands: impl IntoIterator<Item = Operand<'a>>) -> Self {
        let mut words = vec![TAG_HEAD];
        for operand in operands {
            match operand {
                Operand::Number(number) => words.extend([NUMBER].into_iter().chain(split_u64(number as u64))),
                Operand::Text(text) => push_text(&mut words, text),
            }
        }
        Self(Record::new(&[], &words).to_raw())
    }

    /// The list.
    pub fn operands(self) -> impl Iterator<Item = Operand<'static>> + Clone {
        let mut words = Record::from_raw(self.0).data().get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (&head, rest) = words.split_first()?;
            let own;
            (own, words) = rest.split_at_checked(if head == NUMBER { 2 } else { head.div_ceil(4) as usize })?;
            Some(match head {
                NUMBER => Operand::Number(join_u64(own) as i64),
                len => Operand::Text(as_text(&bytemuck::cast_slice(own)[..len as usize])),
            })
        })
    }
}
