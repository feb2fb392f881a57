//! Encodes what the machine layer's [walk](heddle_machine::emit) over the allocated code asks for.

mod assembly;
mod branches;
mod frame;
mod memory;
mod steps;

use heddle_aarch64_isa::{Cond, Word, op, relocation};
use heddle_machine::buffer::{Label, Mark};
use heddle_machine::code::Operand;
use heddle_machine::emit::{Encoder, Hooks, Labels, Plan};
use heddle_machine::frame::Object;
use heddle_machine::reg::{Reg, RegSet};
use heddle_machine::regalloc::Move;
use heddle_machine::{Buffer, Isa, Layout};
use heddle_plugin::code::{PartKind, Reloc, RelocKind};
use heddle_plugin::{Error, Function, MachineCode, Result, Symbol};

use self::branches::Branches;
use self::memory::Written;
use crate::features::Features;
use crate::frame::{Shape, unsupported};
use crate::isa::{Address, Arg, Arm, Assembly, Base, Callee, Field, Step, Test};
use crate::registers::{SCRATCH, number};

type Allocated<'a> = heddle_machine::emit::Allocated<'a, Arm>;

/// How far `b` reaches.
const MAX_CODE_BYTES: usize = 1 << 27;

/// The code of a function, while its branches have no size yet.
#[derive(Default)]
pub struct Output {
    buffer: Buffer,
    relocations: Vec<(Mark, Reloc)>,
}

/// A symbol, or else the function's pool, and an offset from it.
type Target = (Symbol, i32);

/// What the code so far is known to have left behind.
#[derive(Clone, Copy, Default)]
struct Known {
    /// The comparison whose outcome the flags hold, and the registers that it read.
    flags: Option<(Word, RegSet)>,
    /// Whose page the scratch register holds.
    page: Option<Target>,
    /// The latest access, if the next may join it.
    access: Option<Written>,
}

pub struct Emitter<'a> {
    output: &'a mut Output,
    assemblies: &'a [Assembly],
    input: Allocated<'a>,
    labels: &'a Labels,
    layout: &'a Layout,
    shape: Shape,
    /// The registers to clear on the way out, unless they hold a result or an argument.
    cleared: RegSet,
    /// With the assembly for the entry and for the exits.
    hooks: Option<Box<(Hooks, [Assembly; 2])>>,
    /// Those of the current instruction.
    operands: &'a [Operand],
    known: Known,
    /// Whether the frame exists, as the unwind records say too.
    is_framed: bool,
    /// The strictest alignment that assembly has asked for.
    align: u8,
    failure: Option<Error>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: &Function<'_>,
        plan: &Plan<'a, Arm>,
        shape: Shape,
        features: Features,
        output: &'a mut Output,
        assemblies: &'a [Assembly],
    ) -> Result<Self> {
        let read_hooks = || {
            let hooks = Hooks::of(function)?;
            let [entry, exit] =
                [hooks.entry, hooks.exit].map(|text| Assembly::of_text(function, text).map_err(unsupported));
            Ok::<_, Error>(Box::new((hooks, [entry?, exit?])))
        };
        Ok(Self {
            output,
            assemblies,
            input: plan.input,
            labels: plan.labels,
            layout: plan.layout,
            shape,
            cleared: plan.options.zeroing.map_or(RegSet::EMPTY, |it| frame::cleared(it, features, plan.input)),
            hooks: plan.options.has_hooks.then(read_hooks).transpose()?,
            operands: &[],
            known: Known::default(),
            is_framed: false,
            align: 0,
            failure: None,
        })
    }

    #[inline]
    fn put(&mut self, word: Word) {
        self.output.buffer.bytes.extend_from_slice(&word.0.to_le_bytes());
    }

    /// An instruction that writes this register, and changes nothing else that is remembered.
    #[inline]
    fn put_result(&mut self, word: Word, to: Reg) {
        self.overwrite(to);
        self.put(word.d(number(to)));
    }

    #[inline]
    fn overwrite(&mut self, reg: Reg) {
        self.known.flags.take_if(|flags| flags.1.contains(reg));
        self.known.page.take_if(|_| reg == SCRATCH);
    }

    /// For the instruction that comes next.
    fn relocate(&mut self, kind: RelocKind, (symbol, addend): Target) {
        let part = if symbol == Symbol::NONE { PartKind::ReadOnly } else { PartKind::Code };
        self.output.relocations.push((self.output.buffer.mark(), Reloc { offset: 0, symbol, addend, kind, part }));
    }

    #[inline]
    fn reg(&self, field: impl Into<Field>) -> Reg {
        match field.into() {
            Field::Operand(position) => self.operands[usize::from(position.0)].reg,
            Field::Reg(reg) => reg,
        }
    }

    fn transfer(&mut self, callee: Callee, is_jump: bool) {
        let pointer = match callee {
            Callee::Symbol(symbol) => {
                self.relocate(if is_jump { relocation::JUMP } else { relocation::CALL }, (symbol, 0));
                None
            }
            Callee::ThroughGot(symbol) => {
                self.load_from_got(SCRATCH, symbol);
                Some(SCRATCH)
            }
            Callee::Indirect(pointer) | Callee::Untracked(pointer) => Some(self.reg(pointer)),
        };
        let (direct, indirect) = if is_jump { (op::B, op::BR) } else { (op::BL, op::BLR) };
        self.put(pointer.map_or(direct, |pointer| indirect.n(pointer.0)));
        self.forget_flags();
    }

    /// Runs the assembly for the entry, or for an exit.
    fn run_hook(&mut self, is_exit: bool) {
        if let Some(hooks) = self.hooks.take() {
            self.write_assembly(&hooks.1[usize::from(is_exit)]);
            self.hooks = Some(hooks);
        }
    }
}

impl<'a> Encoder<'a, Arm> for Emitter<'a> {
    /// Padding would cost instructions on the way into a loop.
    const CODE_ALIGN: u8 = 4;
    const TRACKS_TABLES: bool = true;

    fn start(&mut self, labels: usize) {
        self.output.buffer.start(labels);
        self.output.relocations.clear();
    }

    #[inline]
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.output.buffer
    }

    fn finish(&mut self, result: &mut MachineCode) -> Result {
        let Output { buffer, relocations } = self.output;
        buffer.finish::<Branches>(&mut result.code.bytes);
        result.code.align = result.code.align.max(self.align.into());
        let placed = |&(mark, reloc): &(Mark, Reloc)| Reloc { offset: buffer.offset(mark), ..reloc };
        result.code.relocs.extend(relocations.iter().map(placed));
        if let Some(hooks) = &self.hooks {
            hooks.0.finish(buffer, &op::NOP.0.to_le_bytes(), result);
        }
        if result.code.bytes.len() >= MAX_CODE_BYTES {
            return Err(unsupported(format_args!("a function of {} bytes", result.code.bytes.len())));
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    #[inline]
    fn start_instruction(&mut self, _: usize, operands: &'a [Operand]) {
        self.operands = operands;
    }

    #[inline]
    fn step(&mut self, step: &Step, _: bool) {
        self.encode_step(step);
    }

    #[inline]
    fn moves(&mut self, moves: &[Move]) {
        moves.iter().for_each(|&step| self.emit_move(step));
    }

    #[inline]
    fn jump(&mut self, label: Label) {
        self.output.buffer.branch(op::B.0, label);
    }

    #[inline]
    fn jump_if(&mut self, test: Test, label: Label) {
        self.output.buffer.branch(test.word.d(self.reg(test.register).0).0, label);
    }

    fn jump_indirect(&mut self, address: Arg) {
        self.put(op::BR.n(self.reg(address).0));
    }

    fn test_address(&mut self, address: Arg, label: Label, spare: Arg) -> Test {
        self.load_label(self.reg(spare), label);
        self.put(op::CMP.wide(true).n(self.reg(address).0).m(self.reg(spare).0));
        self.forget_flags();
        Cond::EQ.into()
    }

    fn call(&mut self, callee: Callee) {
        self.transfer(callee, false);
    }

    fn leave(&mut self, tail_callee: Option<Callee>) {
        if self.is_framed {
            self.epilogue();
        }
        self.clear_registers();
        self.run_hook(true);
        match tail_callee {
            Some(callee) => self.transfer(callee, true),
            None => self.put(op::RET),
        }
        self.forget_flags();
    }

    /// Calls land at the entry, and jumps everywhere else.
    fn mark_branch_target(&mut self) {
        self.put(if self.output.buffer.mark() == Mark::default() { op::BTI_C } else { op::BTI_J });
    }

    fn save_exception(&mut self, object: Object) {
        self.pair(op::STR_X, Arm::EXCEPTION_REGISTERS, Address::new(Base::Object(object), 0));
    }

    fn enter(&mut self) {
        let Some(hooks) = &mut self.hooks else { return };
        hooks.0.patch_mark = self.output.buffer.mark();
        (0..hooks.0.patchable_after).for_each(|_| self.put(op::NOP));
        self.run_hook(false);
    }

    fn prologue(&mut self) {
        self.set_up_frame();
    }

    #[inline]
    fn assume_frame(&mut self, is_framed: bool) {
        if self.is_framed != is_framed {
            self.describe(is_framed);
        }
    }

    fn exit_weight(&self, is_framed: bool) -> usize {
        self.cleared.size() as usize + if is_framed { self.shape.epilogue_weight() } else { 0 }
    }

    fn frame_start(&self) -> (u16, i32) {
        (Arm::dwarf_number(self.shape.objects.0), self.shape.objects.1)
    }

    #[inline]
    fn knows_flags(&self) -> bool {
        self.known.flags.is_some()
    }

    #[inline]
    fn forget_flags(&mut self) {
        self.known = Known::default();
    }
}
