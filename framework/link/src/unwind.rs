//! Builds the call-frame table that unwinders, debuggers and profilers walk the stack by.

use gimli::write::{
    CallFrameInstruction, CieId, CommonInformationEntry, DebugFrame, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{DwEhPe, Encoding, Format, Register};
use heddle_plugin::code::{EntryFrame, MachineCode, RelocKind, Unwind, UnwindOp};

use crate::Error;
use crate::dwarf::{self, Writer};
use crate::layout::{Layout, Place, Relocation, Section, SectionId, SectionKind, Target};

pub const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
pub const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

/// What a function with landing pads tells the unwinder.
#[derive(Clone, Copy)]
pub struct Handlers {
    /// A pointer to its personality routine.
    pub personality: Place,
    /// Its language-specific data area.
    pub lsda: Place,
}

/// Where a module's table goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameSection {
    /// Loaded with the program.
    EhFrame,
    /// For debuggers alone.
    DebugFrame,
}

pub struct Frames {
    section: FrameSection,
    entry_frame: EntryFrame,
    table: FrameTable,
    /// The CIE for each personality. A module rarely has more than one.
    cies: Vec<(Option<Place>, CieId)>,
}

impl Frames {
    pub fn new(section: FrameSection, entry_frame: EntryFrame) -> Self {
        Frames { section, entry_frame, table: FrameTable::default(), cies: Vec::new() }
    }

    pub fn add(&mut self, start: Place, function: &MachineCode, handlers: Option<Handlers>) -> Result<(), Error> {
        let mut fde = FrameDescriptionEntry::new(dwarf::address(start), function.code.bytes.len() as u32);
        fde.lsda = handlers.as_ref().map(|handlers| dwarf::address(handlers.lsda));
        for rule in &function.unwind {
            fde.add_instruction(rule.offset, instruction(rule)?);
        }
        let cie = self.cie(handlers.map(|handlers| handlers.personality));
        self.table.add_fde(cie, fde);
        Ok(())
    }

    fn cie(&mut self, personality: Option<Place>) -> CieId {
        if let Some(&(_, id)) = self.cies.iter().find(|(known, _)| *known == personality) {
            return id;
        }
        let EntryFrame { stack_pointer, return_address, pushed, .. } = self.entry_frame;
        let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
        let mut cie = CommonInformationEntry::new(encoding, 1, -8, Register(return_address));
        if self.section == FrameSection::EhFrame {
            cie.fde_address_encoding = RELATIVE;
        }
        cie.personality = personality.map(|pointer| (INDIRECT, dwarf::address(pointer)));
        cie.lsda_encoding = personality.map(|_| RELATIVE);
        cie.add_instruction(CallFrameInstruction::Cfa(Register(stack_pointer), pushed.into()));
        if pushed != 0 {
            cie.add_instruction(CallFrameInstruction::Offset(Register(return_address), -i32::from(pushed)));
        }
        let id = self.table.add_cie(cie);
        self.cies.push((personality, id));
        id
    }

    pub fn finish(self, layout: &mut Layout) -> Result<(), Error> {
        if self.table.fde_count() == 0 {
            return Ok(());
        }
        let (mut writer, written, mut section) = match self.section {
            FrameSection::EhFrame => {
                let mut out = EhFrame(Writer::new());
                let written = self.table.write_eh_frame(&mut out);
                (out.0, written, Section::new(".eh_frame", SectionKind::EhFrame))
            }
            FrameSection::DebugFrame => {
                let mut out = DebugFrame(Writer::new());
                let written = self.table.write_debug_frame(&mut out);
                (out.0, written, Section::new(".debug_frame", SectionKind::Debug))
            }
        };
        written.map_err(|error| Error::new(format!("bad unwind record: {error}")))?;
        section.align = 8;
        let id = layout.add_section(section);
        writer.finish(layout, id, |_| id);
        Ok(())
    }
}

/// Adds `.eh_frame_hdr`, by which an unwinder finds the FDEs of a loaded file.
///
/// `positions` says, by section, how many others come before it in memory.
pub fn add_search_table(layout: &mut Layout, positions: &[usize]) -> Option<SectionId> {
    /// An FDE's length and the distance to its CIE come before its function's address.
    const FUNCTION_FIELD: u64 = 8;
    let eh_frame = layout.section_of_kind(SectionKind::EhFrame)?;
    let mut fdes = Vec::new();
    for relocation in &layout[eh_frame].relocations {
        if let Target::Section(section) = relocation.target
            && layout[section].kind == SectionKind::Code
        {
            let function = Place { section, offset: relocation.addend as u64 };
            fdes.push([function, Place { section: eh_frame, offset: relocation.offset - FUNCTION_FIELD }]);
        }
    }
    fdes.sort_by_key(|[function, _]| (positions[function.section.index()], function.offset));

    let from_table = gimli::DW_EH_PE_datarel.0 | gimli::DW_EH_PE_sdata4.0;
    let header = [[1, RELATIVE.0, gimli::DW_EH_PE_udata4.0, from_table], [0; 4], (fdes.len() as u32).to_le_bytes()];
    let mut table = Section::new(".eh_frame_hdr", SectionKind::ReadOnly);
    table.append(header.concat(), 12, 4);
    table.relocations.push(Relocation::to_place(4, RelocKind::Relative32, Place { section: eh_frame, offset: 0 }, 0));
    for place in fdes.into_iter().flatten() {
        // The addend makes the distance count from the table's start, and not from the field.
        let offset = table.reserve(4, 4);
        table.relocations.push(Relocation::to_place(offset, RelocKind::Relative32, place, offset as i64));
    }
    Some(layout.add_section(table))
}

fn instruction(rule: &Unwind) -> Result<CallFrameInstruction, Error> {
    let register = Register(rule.register);
    Ok(match rule.op {
        UnwindOp::DefineFrame => CallFrameInstruction::Cfa(register, rule.value),
        UnwindOp::FrameOffset => CallFrameInstruction::CfaOffset(rule.value),
        UnwindOp::Saved => CallFrameInstruction::Offset(register, rule.value),
        UnwindOp::Restored => CallFrameInstruction::Restore(register),
        UnwindOp::RememberState => CallFrameInstruction::RememberState,
        UnwindOp::RestoreState => CallFrameInstruction::RestoreState,
        UnwindOp::Undefined => CallFrameInstruction::Undefined(register),
        UnwindOp::SameValue => CallFrameInstruction::SameValue(register),
        UnwindOp::InRegister => CallFrameInstruction::Register(register, Register(rule.value as u16)),
        UnwindOp::ToggleSigning => CallFrameInstruction::NegateRaState,
        other => return Err(Error::new(format!("the back end used unknown unwind rule {}", other.to_raw()))),
    })
}
