//! Each row is encoded with several sets of operands, and must decode as the same instruction.

use std::path::Path;
use std::process::Command;

use heddle_x86_isa::disassembler::disassemble;
use heddle_x86_isa::table::{Op, Operand, ROWS, Row, Slot, row};
use heddle_x86_isa::{Address, Class, Encoding, Feature, Fields, Register, Rm};
use iced_x86::{
    CpuidFeature, Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, OpKind,
};

use crate::fragment;

/// The bytes of a row, and the registers among its operands.
fn sample(row: &Row, is_high: bool, in_memory: bool) -> (Vec<u8>, Vec<Register>) {
    let (mut fields, mut tail, mut registers) = (Fields::default(), Vec::new(), Vec::new());
    let memory = |index| {
        let base = Some(if is_high { 13 } else { 6 });
        Rm::Memory(Address { base, index: Some(index), shift: 2, displacement: 0x18, is_patched: false })
    };
    for (position, &operand) in (0..).zip(row.operands()) {
        let (class, slot) = match operand {
            Operand::Register(class, slot) => (class, slot),
            Operand::Either(class, _) if !in_memory => (class, Slot::Rm),
            Operand::Either(..) | Operand::Memory(_) | Operand::Gather(_) => {
                fields.rm = memory(if is_high { 15 } else { 7 });
                continue;
            }
            Operand::Immediate(bytes) | Operand::SignExtended(bytes) | Operand::Relative(bytes) => {
                tail.extend(&[0x42, 0x13, 0x24, 0x35, 0x46, 0x57, 0x68, 0x79][..bytes.into()]);
                continue;
            }
            Operand::Absolute(_) => {
                tail.extend([1; 8]);
                continue;
            }
            Operand::Fixed(_) | Operand::One => continue,
        };
        let number = match class {
            Class::Segment | Class::Control => 4,
            Class::Mmx | Class::Stack | Class::Debug => 2 + position,
            _ => 1 + position + 8 * u8::from(is_high),
        };
        registers.push(Register::new(class, number));
        match slot {
            Slot::Reg => fields.reg = Some(number),
            Slot::Rm => fields.rm = Rm::Register(number),
            Slot::Vex => fields.vex = number,
            Slot::Opcode => fields.rm = Rm::InOpcode(number),
            Slot::LastByte => tail.push(number << 4),
        }
    }
    let mut bytes = Vec::new();
    row.encoding.write(&fields, &mut bytes);
    bytes.extend(tail);
    (bytes, registers)
}

fn decode(bytes: &[u8]) -> Instruction {
    Decoder::new(64, bytes, DecoderOptions::NONE).decode()
}

fn text_of(instruction: &Instruction) -> String {
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    formatter.options_mut().set_memory_size_options(MemorySizeOptions::Always);
    formatter.format(instruction, &mut text);
    text
}

/// The decoder's name for a mnemonic.
fn canonical(row: &Row) -> String {
    const CONDITIONS: [&str; 16] =
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];
    let (mnemonic, opcode) = (row.mnemonic(), row.encoding.opcode);
    let is_wide = row.encoding.has(Encoding::WIDE);
    match (mnemonic, row.encoding.map, opcode) {
        (_, 0, 0x70..0x80) | (_, 1, 0x80..0x90) => format!("j{}", CONDITIONS[usize::from(opcode & 15)]),
        (_, 1, 0x40..0x50) => format!("cmov{}", CONDITIONS[usize::from(opcode & 15)]),
        (_, 1, 0x90..0xa0) => format!("set{}", CONDITIONS[usize::from(opcode & 15)]),
        ("movabs", ..) => "mov".into(),
        ("movd" | "vmovd", ..) if is_wide => mnemonic.replace('d', "q"),
        ("pushfw" | "popfw" | "iretw", ..) => mnemonic.replace('w', ""),
        ("retfq", ..) => "retf".into(),
        _ => mnemonic.into(),
    }
}

/// The feature of the decoder's that a row's own implies.
fn is_enough(feature: Feature, needed: CpuidFeature) -> bool {
    let needed = format!("{needed:?}").to_lowercase();
    let ours = feature.name().replace('.', "_");
    let is_baseline = ["intel", "fpu"].iter().any(|family| needed.starts_with(family));
    let implied: &[&str] = match feature {
        Feature::Base => &[
            "x64",
            "cmov",
            "cx8",
            "cpuid",
            "tsc",
            "rdtscp",
            "rdpmc",
            "msr",
            "syscall",
            "sep",
            "smm",
            "pause",
            "multibytenop",
            "cet_ibt",
            "smap",
            "vmx",
            "svm",
        ],
        Feature::X87 => &["cmov"],
        Feature::Sse2 => &["clfsh", "mmx"],
        Feature::Sse3 => &["monitor", "fpu"],
        Feature::Sahf => &["intel8086"],
        Feature::Crc32 => &["sse4_2"],
        Feature::Cx16 => &["cmpxchg16b"],
        Feature::Bmi => &["bmi1"],
        Feature::Aes | Feature::Gfni => &["avx"],
        Feature::Pclmul => &["pclmulqdq", "avx"],
        Feature::Rdrnd => &["rdrand"],
        Feature::Prfchw => &["prefetchw"],
        Feature::Mwaitx => &["monitorx"],
        Feature::Rtm => &["hle_or_rtm"],
        Feature::Shstk => &["cet_ss"],
        _ => &[],
    };
    needed == ours || implied.contains(&&*needed) || is_baseline && matches!(feature, Feature::Base | Feature::X87)
}

fn check(row: &Row, is_high: bool, in_memory: bool) -> Result<(), String> {
    let (bytes, registers) = sample(row, is_high, in_memory);
    let decoded = decode(&bytes);
    let text = text_of(&decoded);
    let require =
        |holds: bool, what: &str| holds.then_some(()).ok_or_else(|| format!("{what}: {bytes:02x?} is `{text}`"));
    require(decoded.len() == bytes.len() && !decoded.is_invalid(), "length")?;
    require(format!("{:?}", decoded.mnemonic()).to_lowercase() == canonical(row), "mnemonic")?;
    require(decoded.cpuid_features().iter().all(|&needed| is_enough(row.feature, needed)), "feature")?;
    require(!row.encoding.has(Encoding::KEEPS_FLAGS) || decoded.rflags_modified() == 0, "flags")?;

    // The registers come in the same order. One of 64 bits may be encoded as its low half.
    let mut found =
        (0..decoded.op_count()).filter(|&it| decoded.op_kind(it) == OpKind::Register).map(|it| decoded.op_register(it));
    for register in registers {
        let is_same = |found: iced_x86::Register| {
            let name = format!("{found:?}").to_lowercase();
            let is_same_general = found.is_gpr() && found.full_register().number() == register.number.into();
            match register.class {
                Class::Qword | Class::Word if !row.encoding.has(Encoding::WIDE) => is_same_general,
                _ if matches!(row.mnemonic(), "lar" | "lsl") => is_same_general,
                Class::Byte => is_same_general && found.size() == 1,
                _ => name == register.to_string().replace(['(', ')'], ""),
            }
        };
        require(found.any(is_same), "registers")?;
    }
    for &operand in row.operands() {
        if let (Operand::Memory(bytes @ 1..) | Operand::Absolute(bytes), _) | (Operand::Either(_, bytes), true) =
            (operand, in_memory)
        {
            require(decoded.memory_size().size() == bytes.into(), "size of memory")?;
        }
    }

    // The assembler takes the decoder's text back to the same instruction.
    let has_own_spelling = row.operands().iter().any(|it| matches!(it, Operand::Relative(_) | Operand::Absolute(_)))
        || row.operands().is_empty()
        || matches!(
            row.mnemonic(),
            "sgdt" | "sidt" | "lgdt" | "lidt" | "xchg" | "test" | "prefetch" | "retf" | "retfq"
        );
    if !has_own_spelling {
        // The decoder writes the top of the x87 stack even where no assembler takes it.
        let is_implied = text.contains("ptr") || text.starts_with("fld") || text.starts_with("fst");
        let spelled = if is_implied { text.replace(" st,", " ").replace(",st", "") } else { text.clone() };
        let again = fragment(&format!(".intel_syntax\n{spelled}")).map_err(|error| error.to_string())?;
        let again = text_of(&decode(&again.sections[0].bytes));
        require(again == text, &again)?;
    }
    Ok(())
}

#[test]
fn every_row_decodes_as_itself() {
    let mut faults = Vec::new();
    for row in ROWS {
        let outcomes =
            [(false, false), (true, false), (false, true), (true, true)].map(|(high, memory)| check(row, high, memory));
        faults.extend(outcomes.into_iter().find_map(Result::err).map(|fault| format!("{}: {fault}", row.mnemonic())));
    }
    assert!(ROWS.len() > 2000 && faults.is_empty(), "{} rows:\n{}", ROWS.len(), faults.join("\n"));
}

#[test]
fn a_row_can_be_named_in_a_constant() {
    const VADDPS: Row = row("vaddps y,~y,y/m256");
    let mut bytes = Vec::new();
    VADDPS.encoding.write(&Fields { reg: Some(1), vex: 2, rm: Rm::Register(3), needs_rex: false }, &mut bytes);
    assert_eq!((text_of(&decode(&bytes)).as_str(), VADDPS.feature), ("vaddps ymm1,ymm2,ymm3", Feature::Avx));
}

#[test]
fn every_sse_row_knows_its_vex_form() {
    let names_class = |row: &Row, class| {
        row.operands()
            .iter()
            .any(|it| matches!(it, Operand::Register(own, _) | Operand::Either(own, _) if *own == class))
    };
    let is_sse = |row: &&Row| names_class(row, Class::Xmm) && !names_class(row, Class::Mmx);
    for row in ROWS.iter().filter(is_sse).filter(|row| row.feature != Feature::Sha) {
        let vex = Op::of(row).vex().row();
        assert!(vex.encoding.has(Encoding::VEX), "{row:?}");
        assert!([row.mnemonic(), &format!("v{}", row.mnemonic())].contains(&vex.mnemonic()), "{row:?}");
    }
    assert_eq!(Op::named("psrld x/,i8").long(), Op::named("vpsrld ~y,y/,i8"));
    assert_eq!(Op::named("movups x/m128,x").long(), Op::named("vmovups y/m256,y"));
    assert_eq!(Op::named("movss x,x/").vex(), Op::named("vmovss x,~x,x/"));
    assert_eq!(Op::named("addss x,x/m32").long(), Op::NONE);
}

#[test]
fn the_disassembler_writes_what_gnu_as_takes_back() {
    const ROOM: usize = 16;
    let is_plain = |operand: &Operand| match operand {
        Operand::Register(class, _) | Operand::Fixed(Register { class, .. }) => {
            !matches!(class, Class::Segment | Class::Control | Class::Debug)
        }
        operand => !matches!(operand, Operand::Relative(_) | Operand::Absolute(_)),
    };
    let (mut text, mut lines) = (String::new(), Vec::new());
    // `enter` has two immediates, and `as` drops the needless prefix of the other two.
    let rows = ROWS.iter().filter(|row| !matches!(row.mnemonic(), "enter" | "sldt" | "str"));
    for row in rows.filter(|row| row.operands().iter().all(is_plain)) {
        for (bytes, _) in [sample(row, false, false), sample(row, true, true)] {
            let line = disassemble(&bytes, None, false).filter(|line| line.len == bytes.len());
            let line = line.unwrap_or_else(|| panic!("{bytes:02x?} is not read as `{}`", row.mnemonic()));
            text += &format!("{}\n.balign {ROOM}\n", line.text);
            lines.push((line.text, text_of(&decode(&bytes))));
        }
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join("rows.s"), text).unwrap();
    let script = "as rows.s -o rows.o && objcopy -O binary -j .text rows.o rows.bin";
    let ended = Command::new("sh").args(["-c", script]).current_dir(folder).output().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    let bytes = std::fs::read(folder.join("rows.bin")).unwrap();
    let again = bytes.chunks(ROOM).map(|bytes| text_of(&decode(bytes)));
    let faults: Vec<_> = lines.iter().zip(again).filter(|((_, wanted), found)| wanted != found).collect();
    assert!(bytes.len() == ROOM * lines.len() && faults.is_empty(), "{faults:#?}");
}
