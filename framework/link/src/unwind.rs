//! Builds `.eh_frame`, which unwinders, debuggers and profilers walk the stack by.

use gimli::write::{CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable};
use gimli::{DwEhPe, Encoding, Format, Register, X86_64};
use heddle_plugin::code::{MachineCode, Unwind, UnwindOp};

use crate::Error;
use crate::dwarf::{self, Writer};
use crate::layout::{Layout, Place, Section, SectionKind};

const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

/// What a function with landing pads tells the unwinder.
pub struct Handlers {
    /// A pointer to its personality routine.
    pub personality: Place,
    pub table: Place,
}

#[derive(Default)]
pub struct Frames {
    table: FrameTable,
    /// The common entry for each personality. A module rarely has more than one.
    common: Vec<(Option<Place>, CieId)>,
}

impl Frames {
    pub fn add(&mut self, start: Place, function: &MachineCode, handlers: Option<Handlers>) -> Result<(), Error> {
        let mut entry = FrameDescriptionEntry::new(dwarf::address(start), function.code.bytes.len() as u32);
        entry.lsda = handlers.as_ref().map(|handlers| dwarf::address(handlers.table));
        for rule in &function.unwind {
            entry.add_instruction(rule.offset, instruction(rule)?);
        }
        let common = self.common_entry(handlers.map(|handlers| handlers.personality));
        self.table.add_fde(common, entry);
        Ok(())
    }

    fn common_entry(&mut self, personality: Option<Place>) -> CieId {
        if let Some(&(_, id)) = self.common.iter().find(|(known, _)| *known == personality) {
            return id;
        }
        let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
        let mut entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
        entry.fde_address_encoding = RELATIVE;
        entry.personality = personality.map(|pointer| (INDIRECT, dwarf::address(pointer)));
        entry.lsda_encoding = personality.map(|_| RELATIVE);
        // Just after the call, the stack holds the return address alone.
        entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
        entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
        let id = self.table.add_cie(entry);
        self.common.push((personality, id));
        id
    }

    pub fn finish(self, layout: &mut Layout) -> Result<(), Error> {
        if self.table.fde_count() > 0 {
            let mut writer = EhFrame(Writer::new());
            self.table
                .write_eh_frame(&mut writer)
                .map_err(|error| Error::new(format!("bad unwind record: {error}")))?;
            let id = layout.add_section(Section::new(".eh_frame", SectionKind::Unwind));
            writer.0.finish(layout, id, |_| id);
        }
        Ok(())
    }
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
        other => return Err(Error::new(format!("the back end used unknown unwind rule {}", other.to_raw()))),
    })
}
