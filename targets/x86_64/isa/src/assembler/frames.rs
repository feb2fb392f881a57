//! The `.cfi_` directives, and the `.eh_frame` section that they describe.

use super::cursor::Cursor;
use super::expression::{Expr, Operator};
use super::layout::write_leb128;
use super::relocate::Field;
use super::sections::Mark;
use super::{Assembler, Result, intel};

/// The units of an offset in the frame, as the common entry states them.
const DATA_ALIGN: i64 = -8;
const STACK_POINTER: u16 = 7;
const RETURN_ADDRESS: u16 = 16;
/// `DW_EH_PE_` encodings of a pointer.
const OMITTED: u8 = 0xff;
const PC_RELATIVE: u8 = 0x10;
const RELATIVE_32: u8 = PC_RELATIVE | 0x0b;

/// A change in how to unwind the frame. Registers have their DWARF numbers.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Rule {
    /// The frame address is a register plus an offset.
    Frame(u16, i32),
    FrameRegister(u16),
    FrameOffset(i32),
    AdjustFrameOffset(i32),
    /// At an offset from the frame address.
    Saved(u16, i32),
    /// At an offset from the frame's register.
    SavedAtRegister(u16, i32),
    /// The first is saved in the second.
    InRegister(u16, u16),
    Restored(u16),
    Undefined(u16),
    SameValue(u16),
    RememberState,
    RestoreState,
    /// Bytes of a DWARF program.
    Escape(Vec<u8>),
}

/// What functions can share in a common entry.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Common {
    /// Whether it starts with no rules at all.
    is_simple: bool,
    is_signal_frame: bool,
    return_address: u16,
}

struct Frame {
    start: Mark,
    end: Option<Mark>,
    common: Common,
    /// Each with its encoding.
    personality: Option<(u8, Expr)>,
    handlers: Option<(u8, Expr)>,
    rules: Vec<(Mark, Rule)>,
    line: u32,
}

#[derive(Default)]
pub struct Frames {
    all: Vec<Frame>,
    /// The rules that inline assembly gives for the function that it stands in.
    pub loose: Vec<(Mark, Rule)>,
}

impl Frames {
    pub fn is_open(&self) -> bool {
        self.all.last().is_some_and(|frame| frame.end.is_none())
    }

    fn open(&mut self, at: Mark) -> Result<&mut Frame> {
        let frame = self.all.last_mut().filter(|frame| frame.end.is_none() && frame.start.section == at.section);
        frame.ok_or_else(|| "there is no `.cfi_startproc` before this in its section".into())
    }
}

impl Assembler<'_> {
    /// The keyword is without its `.cfi_`.
    pub(super) fn frame_directive(&mut self, keyword: &str, cursor: &mut Cursor<'_>) -> Result {
        let at = self.sections.mark();
        match keyword {
            // Whoever reads `.debug_frame` reads `.eh_frame` too.
            "sections" => drop(cursor.take_rest()),
            "startproc" if self.frames.is_open() => return Err("the frame before this has no `.cfi_endproc`".into()),
            "startproc" => {
                let is_simple = cursor.eat_word("simple");
                let common = Common { is_simple, is_signal_frame: false, return_address: RETURN_ADDRESS };
                let (personality, handlers, rules) = Default::default();
                self.frames.all.push(Frame {
                    start: at,
                    end: None,
                    common,
                    personality,
                    handlers,
                    rules,
                    line: self.line,
                });
            }
            "endproc" => self.frames.open(at)?.end = Some(at),
            "signal_frame" => self.frames.open(at)?.common.is_signal_frame = true,
            "return_column" => self.frames.open(at)?.common.return_address = self.frame_register(cursor)?,
            "personality" => self.frames.open(at)?.personality = self.encoded_pointer(cursor)?,
            "lsda" => self.frames.open(at)?.handlers = self.encoded_pointer(cursor)?,
            _ => {
                let rule = self.rule(keyword, cursor)?;
                let is_loose = self.sections.is_in_inline() && !self.frames.is_open();
                if is_loose { &mut self.frames.loose } else { &mut self.frames.open(at)?.rules }.push((at, rule));
            }
        }
        Ok(())
    }

    fn rule(&mut self, keyword: &str, cursor: &mut Cursor<'_>) -> Result<Rule> {
        Ok(match keyword {
            "def_cfa" => Rule::Frame(self.frame_register(cursor)?, self.frame_offset(cursor)?),
            "def_cfa_register" => Rule::FrameRegister(self.frame_register(cursor)?),
            "def_cfa_offset" => Rule::FrameOffset(self.frame_offset(cursor)?),
            "adjust_cfa_offset" => Rule::AdjustFrameOffset(self.frame_offset(cursor)?),
            "offset" => Rule::Saved(self.frame_register(cursor)?, self.frame_offset(cursor)?),
            "rel_offset" => Rule::SavedAtRegister(self.frame_register(cursor)?, self.frame_offset(cursor)?),
            "register" => Rule::InRegister(self.frame_register(cursor)?, self.frame_register(cursor)?),
            "restore" => Rule::Restored(self.frame_register(cursor)?),
            "undefined" => Rule::Undefined(self.frame_register(cursor)?),
            "same_value" => Rule::SameValue(self.frame_register(cursor)?),
            "remember_state" => Rule::RememberState,
            "restore_state" => Rule::RestoreState,
            "escape" => {
                let mut bytes = Vec::new();
                self.list(cursor, |this, cursor| this.number(cursor).map(|byte| bytes.push(byte as u8)))?;
                Rule::Escape(bytes)
            }
            _ => return Err(format!("the directive `.cfi_{keyword}` is not supported")),
        })
    }

    /// Takes a name or a number, and the comma after it.
    fn frame_register(&mut self, cursor: &mut Cursor<'_>) -> Result<u16> {
        let number = match intel::register(cursor)? {
            Some(register) => register.dwarf_number(),
            None => self.number(cursor)?.try_into().ok(),
        };
        cursor.eat(",");
        number.ok_or_else(|| "call-frame records have no such register".into())
    }

    fn frame_offset(&mut self, cursor: &mut Cursor<'_>) -> Result<i32> {
        self.number(cursor)?.try_into().map_err(|_| "the offset does not fit 32 bits".into())
    }

    fn encoded_pointer(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<(u8, Expr)>> {
        let encoding = self.number(cursor)? as u8;
        if encoding == OMITTED {
            return Ok(None);
        }
        pointer_bytes(encoding)?;
        cursor.expect(",")?;
        Ok(Some((encoding, self.expression(cursor)?)))
    }

    /// Writes `.eh_frame`, once the other sections are laid out.
    pub(super) fn write_frames(&mut self) -> Result {
        let mut shared: Option<(Common, Mark)> = None;
        for frame in std::mem::take(&mut self.frames.all) {
            self.line = frame.line;
            self.sections.enter_usual(".eh_frame", u64::MAX);
            let section = self.sections.current();
            section.align = 4;
            section.growth.resize(section.items.len() + 1, 0);
            let is_plain = frame.personality.is_none() && frame.handlers.is_none();
            let common = match shared {
                Some((common, mark)) if is_plain && common == frame.common => mark,
                _ => self.write_entry(|this| this.write_common(&frame))?,
            };
            shared = if is_plain { Some((frame.common, common)) } else { shared };
            self.write_entry(|this| this.write_description(&frame, common))?;
        }
        Ok(())
    }

    /// Gives what `write` writes its length and its padding, and returns its start.
    fn write_entry(&mut self, write: impl FnOnce(&mut Self) -> Result) -> Result<Mark> {
        let start = self.sections.mark();
        self.write(&[0; 4]);
        write(self)?;
        let bytes = &mut self.sections.current().bytes;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let len = (bytes.len() - start.bytes - 4) as u32;
        bytes[start.bytes..][..4].copy_from_slice(&len.to_le_bytes());
        Ok(start)
    }

    fn write_common(&mut self, Frame { common, personality, handlers, .. }: &Frame) -> Result {
        let letters =
            [(b'P', personality.is_some()), (b'L', handlers.is_some()), (b'R', true), (b'S', common.is_signal_frame)];
        self.write(&[0, 0, 0, 0, 1, b'z']);
        self.sections.current().bytes.extend(letters.iter().filter(|it| it.1).map(|it| it.0));
        let personality_len = personality.as_ref().map_or(Ok(0), |it| pointer_bytes(it.0).map(|bytes| 1 + bytes))?;
        let return_address = common.return_address.try_into().map_err(|_| "the return column is too high")?;
        self.write(&[
            0,
            1,
            DATA_ALIGN as u8 & 0x7f,
            return_address,
            personality_len + u8::from(handlers.is_some()) + 1,
        ]);
        if let Some((encoding, routine)) = personality {
            self.write(&[*encoding]);
            self.write_pointer(*encoding, routine.clone())?;
        }
        self.write(handlers.as_ref().map(|it| it.0).as_slice());
        self.write(&[RELATIVE_32]);
        if !common.is_simple {
            // Just after the call, the stack holds the return address alone.
            let (mut state, out) = (FrameState::default(), &mut self.sections.current().bytes);
            state.write(&Rule::Frame(STACK_POINTER, 8), out)?;
            state.write(&Rule::Saved(RETURN_ADDRESS, -8), out)?;
        }
        Ok(())
    }

    fn write_description(&mut self, frame: &Frame, common: Mark) -> Result {
        let mut offset = self.sections.offset(frame.start);
        let len = frame.end.map_or(0, |end| self.sections.offset(end) - offset);
        self.write(&((self.sections.mark().bytes - common.bytes) as u32).to_le_bytes());
        let start = self.label_at(frame.start);
        self.write_pointer(RELATIVE_32, Expr::Symbol(start, None))?;
        self.write(&(len as u32).to_le_bytes());
        self.write(&[frame.handlers.as_ref().map_or(Ok(0), |it| pointer_bytes(it.0))?]);
        if let Some((encoding, table)) = &frame.handlers {
            self.write_pointer(*encoding, table.clone())?;
        }
        let mut state = FrameState { offset: if frame.common.is_simple { 0 } else { 8 }, remembered: Vec::new() };
        for (mark, rule) in &frame.rules {
            let advance = self.sections.offset(*mark) - offset;
            let (bytes, out) = (advance.to_le_bytes(), &mut self.sections.current().bytes);
            match advance {
                0 => {}
                1..0x40 => out.push(0x40 | bytes[0]),
                0x40..0x100 => out.extend([2, bytes[0]]),
                0x100..0x1_0000 => out.extend([3, bytes[0], bytes[1]]),
                _ => out.extend([4].iter().chain(&bytes[..4])),
            }
            offset += advance;
            state.write(rule, out)?;
        }
        Ok(())
    }

    fn write_pointer(&mut self, encoding: u8, mut value: Expr) -> Result {
        if encoding & PC_RELATIVE != 0 {
            value = Expr::binary(Operator::Sub, value, Expr::Symbol(self.here(), None))?;
        }
        self.write_field(value, Field::data(pointer_bytes(encoding)?))
    }
}

fn pointer_bytes(encoding: u8) -> Result<u8> {
    const INDIRECT: u8 = 0x80;
    match encoding & !(INDIRECT | PC_RELATIVE) {
        0x03 | 0x0b => Ok(4),
        0x00 | 0x04 | 0x0c => Ok(8),
        _ => Err(format!("the pointer encoding {encoding:#x} is not supported")),
    }
}

/// The offset of the frame address from its register, which some rules are relative to.
#[derive(Default)]
struct FrameState {
    offset: i64,
    remembered: Vec<i64>,
}

impl FrameState {
    fn write(&mut self, rule: &Rule, out: &mut Vec<u8>) -> Result {
        let factored = |offset: i64| match offset % DATA_ALIGN {
            0 => Ok(offset / DATA_ALIGN),
            _ => Err(format!("the offset {offset} in the frame is no multiple of 8")),
        };
        // An opcode, its unsigned operands, and then a signed one.
        let mut emit = |opcode: u8, unsigned: &[i64], signed: Option<i64>| {
            out.push(opcode);
            unsigned.iter().for_each(|&number| write_leb128(number, false, 0, out));
            signed.into_iter().for_each(|number| write_leb128(number, true, 0, out));
        };
        match *rule {
            Rule::Frame(_, offset) | Rule::FrameOffset(offset) => self.offset = offset.into(),
            Rule::AdjustFrameOffset(change) => self.offset += i64::from(change),
            Rule::RememberState => self.remembered.push(self.offset),
            Rule::RestoreState => self.offset = self.remembered.pop().ok_or("no state of the frame is remembered")?,
            _ => {}
        }
        match *rule {
            Rule::Frame(register, 0..) => emit(0x0c, &[register.into(), self.offset], None),
            Rule::Frame(register, _) => emit(0x12, &[register.into()], Some(factored(self.offset)?)),
            Rule::FrameRegister(register) => emit(0x0d, &[register.into()], None),
            Rule::FrameOffset(_) | Rule::AdjustFrameOffset(_) if self.offset >= 0 => emit(0x0e, &[self.offset], None),
            Rule::FrameOffset(_) | Rule::AdjustFrameOffset(_) => emit(0x13, &[], Some(factored(self.offset)?)),
            Rule::Saved(register, offset) | Rule::SavedAtRegister(register, offset) => {
                let base = if let Rule::Saved(..) = rule { 0 } else { self.offset };
                match (register, factored(i64::from(offset) - base)?) {
                    (0..0x40, slots @ 0..) => emit(0x80 | register as u8, &[slots], None),
                    (_, slots) => emit(0x11, &[register.into()], Some(slots)),
                }
            }
            Rule::InRegister(register, holder) => emit(0x09, &[register.into(), holder.into()], None),
            Rule::Restored(register @ 0..0x40) => emit(0xc0 | register as u8, &[], None),
            Rule::Restored(register) => emit(0x06, &[register.into()], None),
            Rule::Undefined(register) => emit(0x07, &[register.into()], None),
            Rule::SameValue(register) => emit(0x08, &[register.into()], None),
            Rule::RememberState => emit(0x0a, &[], None),
            Rule::RestoreState => emit(0x0b, &[], None),
            Rule::Escape(ref bytes) => out.extend_from_slice(bytes),
        }
        Ok(())
    }
}
