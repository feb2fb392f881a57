//! The assembler's output, as an independent decoder reads it.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::*;
use crate::registers::{RSP, xmm};

const SIZES: [Size; 4] = [Size::Byte, Size::Word, Size::Dword, Size::Qword];

fn decode(write: impl FnOnce(&mut Assembler)) -> (Vec<Instruction>, Part) {
    let (mut assembler, mut part) = (Assembler::default(), Part::default());
    write(&mut assembler);
    assembler.finish(&mut part);
    let instructions: Vec<_> = Decoder::new(64, &part.bytes, DecoderOptions::NONE).into_iter().collect();
    assert!(instructions.iter().all(|instruction| !instruction.is_invalid()), "{:02x?}", part.bytes);
    (instructions, part)
}

fn register(reg: Reg, size: Size) -> Register {
    let number = u32::from(reg.0 & 15);
    match size {
        _ if reg.is_none() => Register::None,
        Size::Ymm => Register::YMM0 + number,
        _ if is_xmm(reg) => Register::XMM0 + number,
        // The decoder's numbering has `ah` to `bh` in between.
        Size::Byte => Register::AL + number + if number < 4 { 0 } else { 4 },
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword | Size::Xmm => Register::RAX + number,
    }
}

/// Checks that `write` makes one instruction, with these operands.
#[track_caller]
fn expect(mnemonic: Mnemonic, operands: &[(Loc, Size)], write: impl FnOnce(&mut Assembler)) {
    let (instructions, _) = decode(write);
    let [decoded] = instructions[..] else { panic!("{instructions:?} for {mnemonic:?} {operands:?}") };
    assert_eq!((decoded.mnemonic(), decoded.op_count() as usize), (mnemonic, operands.len()), "{operands:?}");
    for (index, &(loc, size)) in (0..).zip(operands) {
        let mask = u64::MAX >> 64u32.saturating_sub(size.bits());
        match loc {
            Loc::Reg(reg) => assert_eq!(decoded.op_register(index), register(reg, size), "{decoded}"),
            Loc::Imm(number) => {
                assert_eq!(decoded.immediate(index) & mask, i64::from(number) as u64 & mask, "{decoded}")
            }
            Loc::Memory(Memory { base, index: scaled, shift, displacement }) => {
                assert_eq!(decoded.op_kind(index), OpKind::Memory);
                assert_eq!(decoded.memory_size().size(), usize::from(size.bytes()), "{decoded}");
                assert_eq!(
                    [decoded.memory_base(), decoded.memory_index()],
                    [base, scaled].map(|reg| register(reg, Size::Qword))
                );
                assert_eq!(
                    (decoded.memory_index_scale(), decoded.memory_displacement64() as i32),
                    (1 << shift, displacement)
                );
            }
            Loc::Relative(..) => assert!(decoded.is_ip_rel_memory_operand()),
        }
    }
}

fn random_number(rng: &mut fastrand::Rng, size: Size) -> i32 {
    let number = [0, 1, -1, 127, 128, -128, -129, rng.i32(..)][rng.usize(..8)];
    let unused = 32u32.saturating_sub(size.bits());
    number << unused >> unused
}

fn random_memory(rng: &mut fastrand::Rng) -> Loc {
    let index = Some(Reg(rng.u8(..16))).filter(|&reg| reg != RSP && rng.bool()).unwrap_or(Reg::NONE);
    let base = if rng.u8(..8) == 0 { Reg::NONE } else { Reg(rng.u8(..16)) };
    let shift = if index.is_some() { rng.u8(..4) } else { 0 };
    Loc::Memory(Memory { base, index, shift, displacement: random_number(rng, Size::Dword) })
}

#[test]
fn integer_instructions_decode_as_written() {
    use Mnemonic as M;
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let (size, reg, memory) = (SIZES[rng.usize(..4)], Reg(rng.u8(..16)), random_memory(&mut rng));
        let rm = if rng.bool() { memory } else { Loc::Reg(Reg(rng.u8(..16))) };
        let (direct, imm) = (Loc::Reg(reg), Loc::Imm(random_number(&mut rng, size)));
        let alus = [
            (Alu::Add, M::Add),
            (Alu::Or, M::Or),
            (Alu::AddWithCarry, M::Adc),
            (Alu::SubWithBorrow, M::Sbb),
            (Alu::And, M::And),
            (Alu::Sub, M::Sub),
            (Alu::Xor, M::Xor),
            (Alu::Cmp, M::Cmp),
        ];
        for (alu, mnemonic) in alus {
            for (to, from) in [(direct, rm), (rm, direct), (rm, imm)] {
                expect(mnemonic, &[(to, size), (from, size)], |it| it.alu(alu, size, to, from));
            }
        }
        for other in [direct, imm] {
            expect(M::Test, &[(rm, size), (other, size)], |it| it.test(size, rm, other));
            expect(M::Mov, &[(memory, size), (other, size)], |it| it.copy(size, memory, other));
        }
        let load = if size < Size::Dword { M::Movzx } else { M::Mov };
        expect(load, &[(direct, size.full()), (memory, size)], |it| it.copy(size, direct, memory));
        expect(M::Neg, &[(rm, size)], |it| it.op(op!("neg rV/mV", size), &[rm]));
        expect(M::Xadd, &[(memory, size), (direct, size)], |it| it.op(op!("xadd rV/mV,rV", size), &[memory, direct]));
        for (shift, mnemonic) in [(Shift::Left, M::Shl), (Shift::RightSigned, M::Sar), (Shift::RotateRight, M::Ror)] {
            let count = rng.u8(1..8);
            expect(mnemonic, &[(rm, size), (Loc::Imm(count.into()), Size::Byte)], |it| {
                it.shift(shift, size, rm, Some(count))
            });
            expect(mnemonic, &[(rm, size), (Loc::Reg(Reg(1)), Size::Byte)], |it| it.shift(shift, size, rm, None));
        }
        if size != Size::Qword {
            let mnemonic = if size == Size::Dword { M::Movsxd } else { M::Movsx };
            expect(mnemonic, &[(direct, Size::Qword), (rm, size)], |it| {
                it.op(extension(size, Size::Qword, true), &[direct, rm])
            });
        }
        expect(M::Setl, &[(rm, Size::Byte)], |it| it.op(Cond::LESS.set(), &[rm]));
        expect(M::Bswap, &[(direct, size.full())], |it| it.op(op!("bswap +rV", size.full()), &[direct]));
        expect(M::Push, &[(direct, Size::Qword)], |it| it.push(reg));
    }
}

#[test]
fn vector_copies_decode_as_written() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let (vector, general, memory) =
            (Loc::Reg(xmm(rng.u8(..16))), Loc::Reg(Reg(rng.u8(..16))), random_memory(&mut rng));
        let forms = [
            (Mnemonic::Movss, Size::Dword, memory),
            (Mnemonic::Movsd, Size::Qword, memory),
            (Mnemonic::Movups, Size::Xmm, memory),
            (Mnemonic::Movd, Size::Dword, general),
            (Mnemonic::Movq, Size::Qword, general),
        ];
        for (mnemonic, size, other) in forms {
            for (to, from) in [(vector, other), (other, vector)] {
                expect(mnemonic, &[(to, size), (from, size)], |it| it.copy(size, to, from));
            }
        }
    }
}

#[test]
fn numbers_take_their_shortest_form() {
    for (number, bytes) in [(7, 5), (u64::from(u32::MAX), 5), (u64::MAX, 7), (1 << 32, 10)] {
        let (instructions, part) = decode(|it| it.load_number(RAX, number));
        assert_eq!((instructions[0].immediate(1), part.bytes.len()), (number, bytes));
    }
}

#[test]
fn a_relocation_allows_for_the_immediate_after_it() {
    let (instructions, part) = decode(|it| it.copy(Size::Word, Loc::Relative(Target::ReadOnly, 40), Loc::Imm(1)));
    let [reloc] = part.relocs[..] else { panic!("{:?}", part.relocs) };
    assert_eq!(reloc.addend + (instructions[0].len() as u32 - reloc.offset) as i32, 40);
}

#[test]
fn branches_and_label_addresses_reach_across_padding() {
    for filling in [0, 100, 120, 127, 128, 400] {
        let (instructions, _) = decode(|it| {
            let label = it.buffer.new_label();
            it.jump_if(Cond::ABOVE, label);
            it.lea(Size::Qword, RAX, Loc::Relative(Target::Label(label), 0));
            it.bytes(&vec![0x90; filling]);
            it.buffer.align(16, 15);
            it.buffer.bind(label);
            it.jump(label);
        });
        let last = instructions[instructions.len() - 1];
        let targets =
            [instructions[0].near_branch_target(), instructions[1].ip_rel_memory_address(), last.near_branch_target()];
        assert_eq!((targets, last.ip() % 16), ([last.ip(); 3], 0));
        assert!(instructions[2..instructions.len() - 1].iter().all(|it| it.mnemonic() == Mnemonic::Nop));
    }
}

#[test]
fn among_avx_instructions_sse_ones_take_their_vex_forms() {
    let memory = Loc::Memory(Memory { base: Reg(13), index: Reg(9), shift: 2, displacement: 300 });
    let (decoded, _) = decode(|assembler| {
        (assembler.features, assembler.has_ymm) = (Features::V3, true);
        assembler.op(op!("addss x,x/m32"), &[Loc::Reg(xmm(9)), Loc::Reg(xmm(2))]);
        assembler.copy(Size::Qword, Loc::Reg(xmm(12)), Loc::Reg(Reg(10)));
        assembler.copy(Size::Ymm, memory, Loc::Reg(xmm(3)));
        assembler.leave_avx();
    });
    let mnemonics: Vec<Mnemonic> = decoded.iter().map(Instruction::mnemonic).collect();
    assert_eq!(mnemonics, [Mnemonic::Vaddss, Mnemonic::Vmovq, Mnemonic::Vmovups, Mnemonic::Vzeroupper]);
    assert_eq!([0, 1, 2].map(|at| decoded[0].op_register(at)), [Register::XMM9, Register::XMM9, Register::XMM2]);
    assert_eq!([0, 1].map(|at| decoded[1].op_register(at)), [Register::XMM12, Register::R10]);
    let store = decoded[2];
    assert_eq!(
        [store.memory_base(), store.memory_index(), store.op1_register()],
        [Register::R13, Register::R9, Register::YMM3]
    );
}
