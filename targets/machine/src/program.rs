//! What instruction selection hands to emission.
//!
//! To the register allocator a machine instruction is a list of operands. To the target it is a short [`Sequence`] of
//! *steps* that name those operands by position. Whatever must stay together is one sequence: a comparison and the
//! jump that reads its flags, or a whole `switch`. The steps of [`Control`] are every target's; the others are its own.

use heddle_plugin::code::RelocKind;
use heddle_plugin::{Function, Signature, Symbol, Type, Value};

use crate::attributes::CallOptionsCache;
use crate::code::{Inst, VReg};
use crate::exceptions::{Action, ExceptionTable};
use crate::frame::{Frame, Object};
use crate::landing::Pad;
use crate::reg::Reg;
use crate::{Isa, Run, refill};

/// A position in the machine instruction's list of operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Position(pub u16);

/// An operand of a step.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arg {
    /// A register or, if the operand is foldable, perhaps memory.
    Operand(Position),
    Reg(Reg),
    Imm(i32),
    /// An index into [`Program::addresses`].
    Memory(u32),
}

impl Arg {
    /// Stands in a field that an instruction does not use.
    pub const NONE: Self = Self::Reg(Reg::NONE);

    #[inline]
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Memory(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Base<R> {
    None,
    Reg(R),
    Object(Object),
    /// The first argument on the stack.
    Incoming,
    /// Where calls find their first argument on the stack.
    Outgoing,
    /// The newest dynamic allocation, just above the outgoing arguments.
    Dynamic,
    /// This and those below are relative to the instruction, and so take no index.
    Pool,
    Symbol(Symbol, RelocKind),
    /// The block with that [label](heddle_plugin::Function::label).
    Label(u32),
}

/// `base + index << shift + displacement`, in virtual registers or in positions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address<R> {
    pub base: Base<R>,
    pub index: Option<R>,
    pub shift: u8,
    pub displacement: i32,
}

impl<R> Address<R> {
    #[inline]
    pub fn new(base: Base<R>, displacement: i32) -> Self {
        Self { base, index: None, shift: 0, displacement }
    }

    #[inline]
    pub fn offset(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }

    #[inline]
    pub fn map<T>(self, mut convert: impl FnMut(R) -> T) -> Address<T> {
        let base = match self.base {
            Base::None => Base::None,
            Base::Reg(reg) => Base::Reg(convert(reg)),
            Base::Object(object) => Base::Object(object),
            Base::Incoming => Base::Incoming,
            Base::Outgoing => Base::Outgoing,
            Base::Dynamic => Base::Dynamic,
            Base::Pool => Base::Pool,
            Base::Symbol(symbol, kind) => Base::Symbol(symbol, kind),
            Base::Label(label) => Base::Label(label),
        };
        Address { base, index: self.index.map(convert), shift: self.shift, displacement: self.displacement }
    }

    pub fn is_in_frame(&self) -> bool {
        matches!(self.base, Base::Object(_) | Base::Outgoing | Base::Dynamic)
    }
}

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Goal {
    /// An edge of the flow graph.
    Edge(u32),
    /// A [`Control::Bind`] in the same sequence.
    Local(u32),
    /// The call of [`Program::on_smashed_stack`], which follows all other code.
    SmashedStack,
}

/// The functions that selection itself calls.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Library {
    Memcpy,
    Memmove,
    Memset,
    TlsGetAddr,
    StackCheckFail,
}

impl Library {
    pub const COUNT: usize = Self::StackCheckFail as usize + 1;

    pub fn declare(self, function: &Function<'_>) -> Symbol {
        let (name, result, params): (_, _, &[Type]) = match self {
            Self::Memcpy => ("memcpy", Type::PTR, &[Type::PTR, Type::PTR, Type::I64]),
            Self::Memmove => ("memmove", Type::PTR, &[Type::PTR, Type::PTR, Type::I64]),
            Self::Memset => ("memset", Type::PTR, &[Type::PTR, Type::I32, Type::I64]),
            Self::TlsGetAddr => ("__tls_get_addr", Type::PTR, &[Type::PTR]),
            Self::StackCheckFail => ("__stack_chk_fail", Type::VOID, &[]),
        };
        function.declare(name, Signature::new(result, params))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callee {
    Symbol(Symbol),
    /// By the symbol's slot in the global offset table.
    ThroughGot(Symbol),
    Indirect(Arg),
    /// Likewise, without the processor's check of where it lands.
    Untracked(Arg),
}

/// The steps that transfer control. `Cond` is a condition on the flags.
#[derive(Clone, Copy, Debug)]
pub enum Control<Cond> {
    Bind(u32),
    Jump(Goal),
    JumpIf(Cond, Goal),
    /// A jump to one of two edges.
    Branch {
        cond: Cond,
        if_true: u32,
        if_false: u32,
    },
    /// A jump to a block's address. Where several such jumps lead to one block, it needs a `spare` register.
    IndirectJump {
        address: Arg,
        spare: Arg,
    },
    /// `unwind` is the edge that an exception takes.
    Call {
        callee: Callee,
        unwind: Option<u32>,
    },
    /// Leaves the frame and jumps.
    TailCall(Callee),
    Return,
}

/// A machine instruction's payload.
#[derive(Clone, Copy)]
pub struct Sequence {
    pub steps: Run,
    /// The instruction of the IR that it was selected for.
    pub root: Value,
    /// Whether any of its addresses lies in the frame.
    pub uses_frame: bool,
}

/// How to make a constant. Its addresses hold no registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Recipe {
    /// Any bits will do.
    Undefined,
    Number(u64),
    /// A vector register of ones.
    AllOnes,
    AddressOf(Address<Position>),
    /// So many bytes of memory that never changes.
    Load(u8, Address<Position>),
    /// A symbol's address, from the global offset table if `through_got`, and then an offset added to it.
    Symbol {
        symbol: Symbol,
        through_got: bool,
        offset: i32,
    },
}

/// A table in the pool. Each entry is the distance from the table to the start of an edge.
pub struct JumpTable {
    pub offset: u32,
    /// A run of [`Program::table_edges`].
    pub edges: Run,
}

/// Where a debugger may find a value of the IR.
#[derive(Clone, Copy)]
pub enum Held {
    Nowhere,
    Register(VReg),
    /// It arrives in that register. One that nothing demands has a name that no instruction knows.
    Argument(Reg, VReg),
    /// It is an argument at this offset on the stack.
    OnStack(u32),
    /// It is the address of that.
    StackAddress(u32),
    /// It is the address of an object.
    InFrame(Object),
}

/// All that selection knows and the register allocator does not.
pub struct Program<I: Isa> {
    pub sequences: Vec<Sequence>,
    pub steps: Vec<I::Step>,
    pub addresses: Vec<Address<Position>>,
    pub recipes: Vec<Recipe>,
    /// The function's read-only data.
    pub pool: Vec<u8>,
    pub pool_align: u32,
    pub tables: Vec<JumpTable>,
    pub table_edges: Vec<u32>,
    pub frame: Frame,
    /// By value. Empty without debug information.
    pub held: Vec<Held>,
    pub needs: Needs,
    pub exceptions: ExceptionTable,
    /// By block: what a landing pad catches.
    pub actions: Vec<Option<Action>>,
    /// Where the edges into [some](crate::landing) landing pads leave the exception and its selector.
    pub exception: Option<Object>,
    pub(crate) pads: Vec<Pad>,
    /// What to call when the canary has changed.
    pub on_smashed_stack: Option<Callee>,
    pub call_options: CallOptionsCache,
}

/// What the instructions ask of the function around them.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub calls: bool,
    pub frame_pointer: bool,
    /// Inline assembly uses its register for something else.
    pub claims_frame_pointer: bool,
    /// The stack pointer moves after the prologue.
    pub dynamic_stack: bool,
    /// The strictest alignment of an outgoing argument.
    pub outgoing_align: u32,
    pub returns_twice: bool,
    /// Some call may have only one return address, or some assembly defines a label, so no block is copied.
    pub unique_calls: bool,
}

impl<I: Isa> Default for Program<I> {
    fn default() -> Self {
        Self {
            sequences: Vec::new(),
            steps: Vec::new(),
            addresses: Vec::new(),
            recipes: Vec::new(),
            pool: Vec::new(),
            pool_align: 1,
            tables: Vec::new(),
            table_edges: Vec::new(),
            frame: Frame::default(),
            held: Vec::new(),
            needs: Needs::default(),
            exceptions: ExceptionTable::default(),
            actions: Vec::new(),
            exception: None,
            pads: Vec::new(),
            on_smashed_stack: None,
            call_options: CallOptionsCache::default(),
        }
    }
}

impl<I: Isa> Program<I> {
    pub fn start(&mut self, blocks: usize) {
        self.sequences.clear();
        self.steps.clear();
        self.addresses.clear();
        self.recipes.clear();
        self.pool.clear();
        self.pool_align = 1;
        self.tables.clear();
        self.table_edges.clear();
        self.frame.start();
        self.held.clear();
        self.needs = Needs::default();
        self.exceptions.start();
        refill(&mut self.actions, blocks, None);
        self.exception = None;
        self.pads.clear();
        self.on_smashed_stack = None;
    }

    #[inline]
    pub fn steps_of(&self, inst: &Inst) -> &[I::Step] {
        &self.steps[self.sequences[inst.payload as usize].steps.range()]
    }

    /// Reserves zeroed room in the pool, and returns its offset.
    pub fn reserve(&mut self, size: usize, align: usize) -> usize {
        let offset = self.pool.len().next_multiple_of(align);
        self.pool.resize(offset + size, 0);
        self.pool_align = self.pool_align.max(align as u32);
        offset
    }

    /// The offset in the pool of these bytes, a power of two of them, naturally aligned.
    pub fn intern(&mut self, bytes: &[u8]) -> i32 {
        /// How far back to look for a copy.
        const SEARCHED: usize = 64;
        let size = bytes.len();
        let after_tables = self.tables.last().map_or(0, |table| table.offset as usize + 4 * table.edges.len());
        let mut candidates = (after_tables.div_ceil(size)..self.pool.len() / size).rev().take(SEARCHED);
        let found = candidates.find(|index| self.pool[index * size..][..size] == *bytes);
        self.pool_align = self.pool_align.max(size as u32);
        let offset = found.map_or_else(|| self.reserve(size, size), |index| index * size);
        self.pool[offset..][..size].copy_from_slice(bytes);
        offset as i32
    }
}
