//! A third party's back ends. `riscv64` compiles functions that make calls without arguments, and return a small number.
//! `kernel-calls` and `calls` list the calls that reach them, with and without asking for the kernel passes.

#![forbid(unsafe_code)]

use heddle_plugin::code::{EntryFrame, PartKind, Reloc, RelocKind, Unwind, UnwindOp};
use heddle_plugin::target::KERNELS;
use heddle_plugin::{Block, Error, Function, MachineCode, Opcode, Pass, Result};

/// `R_RISCV_CALL_PLT`, which fills an `auipc` and the `jalr` after it.
const CALL: RelocKind = RelocKind::own(0);
const RA: u16 = 1;
const SP: u16 = 2;

heddle_plugin::export!([
    Pass::target("riscv64", compile)
        .triple("riscv64")
        .machine(243)
        .machine_flags(4)
        .relocation(RelocKind::Absolute64, 2)
        .relocation(RelocKind::Relative32, 57)
        .relocation(CALL, 19)
        .entry_frame(EntryFrame::new(SP, RA, 0)),
    Pass::text_target("kernel-calls", list_calls).capability(KERNELS),
    Pass::text_target("calls", list_calls),
]);

fn compile(function: &mut Function) -> Result {
    let mut out = MachineCode::default();
    out.code.align = 4;
    // addi sp, sp, -16; sd ra, 8(sp)
    let mut words: Vec<u32> = vec![0xff01_0113, 0x0011_3423];
    out.unwind.push(Unwind { offset: 4, value: 16, register: SP, op: UnwindOp::FrameOffset });
    out.unwind.push(Unwind { offset: 8, value: -8, register: RA, op: UnwindOp::Saved });
    for value in function.instructions(Block::ENTRY) {
        match (function.opcode(value), function.operands(value)) {
            (Opcode::Call, [_]) if let Some(symbol) = function.direct_callee(value) => {
                let offset = 4 * words.len() as u32;
                out.code.relocs.push(Reloc { offset, symbol, addend: 0, kind: CALL, part: PartKind::Code });
                // auipc ra, 0; jalr ra
                words.extend([0x0000_0097, 0x0000_80e7]);
            }
            (Opcode::Ret, &[result]) if let Some(number @ 0..2048) = function.const_bits(result) => {
                // li a0, NUMBER; ld ra, 8(sp); addi sp, sp, 16; ret
                words.extend([0x0000_0513 | (number as u32) << 20, 0x0081_3083, 0x0101_0113, 0x0000_8067]);
            }
            (opcode, _) => return Err(Error::new(format!("`{}` is beyond this back end", opcode.name()))),
        }
    }
    out.code.bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
    function.emit_code(&out);
    Ok(())
}

fn list_calls(function: &mut Function) {
    let mut line = format!("{}:", function.name());
    for value in function.blocks().flat_map(|block| function.instructions(block)) {
        if function.opcode(value).is_call()
            && let Some(callee) = function.direct_callee(value)
        {
            line = format!("{line} {}", function.symbol_name(callee));
        }
    }
    function.emit_text(&(line + "\n"));
}
