//! The intrinsics of Advanced SIMD, cryptography and CRC.
//!
//! Nearly all are named after their instruction. The types of the arguments say how its operands might be spelled, and
//! the assembler finds the row that takes one of those spellings.

use heddle_aarch64_isa::Writeback;
use heddle_aarch64_isa::assembler::{Arrangement, General, Offset, Operand, encode};
use heddle_legalize::Term;
use heddle_plugin::Type;
use heddle_plugin::expression::Expression;
use smallvec::{SmallVec, smallvec};

use super::machine::{Machine, Shape};
use super::register_of;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    /// The first argument is what the result's register starts as.
    Accumulate,
    /// The lanes mean nothing.
    Bitwise,
    /// The result is a lane, or twice as wide as one, and is extended as its name's first letter says.
    Across,
    LongAcross,
}

/// An intrinsic's name, and after `=` the mnemonic where that differs.
#[rustfmt::skip]
const INTRINSICS: &[(Kind, &str)] = &[
    (Kind::Plain,
        "abs addp cls fabd facge facgt faddp fcvtas fcvtau fcvtms fcvtmu fcvtns fcvtnu fcvtps fcvtpu fcvtzs fcvtzu fmax
         fmaxnm fmaxnmp fmaxp fmin fminnm fminnmp fminp fmulx frecpe frecps frsqrte frsqrts pmul pmull pmull64=pmull raddhn
         rshrn rsubhn sabd saddlp shadd shsub smax smaxp smin sminp smull sqabs sqadd sqdmulh sqdmull sqneg sqrdmulh sqrshl
         sqrshrn sqrshrun sqshl sqshlu sqshrn sqshrun sqsub sqxtn sqxtun srhadd srshl sshl uabd uaddlp uhadd uhsub umax
         umaxp umin uminp umull uqadd uqrshl uqrshrn uqshl uqshrn uqsub uqxtn urecpe urhadd urshl ursqrte ushl
         vcvtfp2hf=fcvtn vcvthf2fp=fcvtl aesmc aesimc sha1h rax1 xar crc32b crc32h crc32w crc32x crc32cb crc32ch crc32cw
         crc32cx"),
    (Kind::Accumulate,
        "sdot udot sqrdmlah sqrdmlsh suqadd usqadd vsli=sli vsri=sri aese aesd sha1c sha1m sha1p sha1su0 sha1su1 sha256h
         sha256h2 sha256su0 sha256su1 sha512h sha512h2 sha512su0 sha512su1"),
    (Kind::Bitwise, "eor3s=eor3 eor3u=eor3 bcaxs=bcax bcaxu=bcax"),
    (Kind::Across, "saddv=addv uaddv=addv smaxv sminv umaxv uminv faddv fmaxv fminv fmaxnmv fminnmv"),
    (Kind::LongAcross, "saddlv uaddlv"),
];

fn size_of(ty: Type) -> u32 {
    ty.bits().max(8).ilog2() - 3
}

fn arrangement(ty: Type) -> Option<Arrangement> {
    let fits = ty.is_vector() && matches!(ty.total_bits(), 64 | 128) && matches!(ty.bits(), 8 | 16 | 32 | 64);
    fits.then(|| Arrangement { size: size_of(ty), is_whole: ty.total_bits() == 128 })
}

/// The vector register in whose low bits a value is.
fn in_register(value: Term<'_>) -> Term<'_> {
    match value.ty {
        Type::F32 | Type::F64 => value,
        ty if !ty.is_vector() => value.into_chunk(register_of(ty)),
        ty if value.types().chunk_type(ty).is_some() => value.parts()[0],
        ty => value.bitcast(Type::I8.vector(ty.total_bits() / 8)).parts()[0],
    }
}

/// The type of that register.
fn register_for(like: Term<'_>, ty: Type) -> Type {
    match ty {
        Type::F32 | Type::F64 => ty,
        _ if !ty.is_vector() => register_of(ty),
        _ => like.types().chunk_type(ty).unwrap_or(register_of(Type::I8)),
    }
}

/// The inverse of [`in_register`].
fn from_register(register: Term<'_>, ty: Type) -> Term<'_> {
    match ty {
        Type::F32 | Type::F64 => register,
        _ if !ty.is_vector() => register.lane(0),
        _ if register.types().chunk_type(ty).is_some() => register.legalizer.whole(ty, [register]),
        _ => register.legalizer.whole(Type::I8.vector(ty.total_bits() / 8), [register]).bitcast(ty),
    }
}

/// How an operand of this type might be written, best first.
fn spellings(ty: Type, constant: Option<u64>, kind: Kind) -> SmallVec<[Operand<'static>; 4]> {
    let (scalar, vector) = (
        |size| Operand::Scalar { number: 0, size },
        |size, is_whole| Operand::Vector(0, Arrangement { size, is_whole }),
    );
    let mut spellings = match (ty, arrangement(ty)) {
        (Type::I32, _) => smallvec![Operand::General(General { number: 0, is_wide: false, is_sp: false }), scalar(2)],
        (Type::I64, _) => {
            smallvec![Operand::General(General { number: 0, is_wide: true, is_sp: false }), scalar(3), vector(3, false)]
        }
        (Type::F32 | Type::F64, _) => smallvec![scalar(size_of(ty))],
        (_, Some(Arrangement { is_whole: true, .. })) if kind == Kind::Bitwise => smallvec![vector(0, true)],
        (_, Some(Arrangement { size: 3, is_whole: false })) => smallvec![scalar(3), vector(3, false)],
        // The hashes take some vectors as one number, and a product of polynomials gives one.
        (_, Some(Arrangement { size, is_whole: true })) => smallvec![vector(size, true), scalar(4), vector(4, true)],
        (_, Some(Arrangement { size, .. })) => smallvec![vector(size, false)],
        _ => smallvec![],
    };
    spellings.extend(constant.map(|number| Operand::Number(number as i64)));
    spellings
}

/// `name` lacks its `llvm.aarch64.`.
pub fn lower<'l>(name: &str, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
    let stem = name.split('.').find(|part| !matches!(*part, "neon" | "sisd" | "crypto"))?;
    let named =
        INTRINSICS.iter().flat_map(|&(kind, names)| names.split_ascii_whitespace().map(move |name| (kind, name)));
    let mut entries = named.map(|(kind, name)| (kind, name.split_once('=').unwrap_or((name, name))));
    match (entries.find(|entry| entry.1.0 == stem), arguments) {
        (_, []) => None,
        (Some((kind @ (Kind::Across | Kind::LongAcross), (_, mnemonic))), &[vector]) => {
            across(mnemonic, kind == Kind::LongAcross, stem.starts_with('s'), ty, vector)
        }
        (Some((kind, (_, mnemonic))), _) => compute(mnemonic, kind, ty, arguments),
        (None, _) if stem.starts_with("tb") => look_up(stem, ty, arguments),
        (None, _) => access_list(stem, ty, arguments),
    }
}

fn compute<'l>(mnemonic: &str, kind: Kind, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
    let sources = &arguments[usize::from(kind == Kind::Accumulate)..];
    let mut choices = vec![spellings(ty, None, kind)];
    choices.extend(sources.iter().take(4).map(|source| spellings(source.ty, source.constant(), kind)));
    let combination = |mut number: usize| {
        let pick = |choices: &SmallVec<[Operand<'static>; 4]>| {
            let picked = choices[number % choices.len()];
            number /= choices.len();
            picked
        };
        choices.iter().map(pick).collect::<SmallVec<[_; 5]>>()
    };
    let mut combinations = (0..choices.iter().map(SmallVec::len).product()).map(combination);
    let (word, operands) = combinations.find_map(|operands| Some((encode(mnemonic, &operands)?.word, operands)))?;

    let mut registers: SmallVec<[_; 4]> =
        arguments[..arguments.len() - sources.len()].iter().map(|&it| in_register(it)).collect();
    for (&source, operand) in sources.iter().zip(&operands[1..]) {
        match operand {
            Operand::Number(_) => {}
            Operand::General(_) => registers.push(source),
            _ => registers.push(in_register(source)),
        }
    }
    let machine = if kind == Kind::Accumulate { Machine::accumulating(word) } else { Machine::plain(word) };
    Some(match operands[0] {
        Operand::General(_) => machine.apply(ty, &registers),
        _ => from_register(machine.apply(register_for(arguments[0], ty), &registers), ty),
    })
}

fn across<'l>(mnemonic: &str, is_long: bool, is_signed: bool, ty: Type, vector: Term<'l>) -> Option<Term<'l>> {
    let (lanes, mut register) = (arrangement(vector.ty)?, in_register(vector));
    let (operand, size) = (Operand::Vector(0, lanes), lanes.size + u32::from(is_long));
    let lane = if ty.is_float() { ty } else { Type::int(8 << size) };
    let result = register_of(Some(lane).filter(|lane| {
        size <= 3 && matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64) && lane.bits() == 8 << size
    })?);
    if let Some(encoded) = encode(mnemonic, &[Operand::Scalar { number: 0, size }, operand]) {
        register = Machine::plain(encoded.word).apply(result, &[register]);
    } else {
        // What has no instruction across its lanes goes by pairs.
        let pairwise = format!("{}p", mnemonic.strip_suffix('v')?);
        let operands = [Operand::Vector(0, Arrangement { size, ..lanes }), operand, operand];
        let word = encode(&pairwise, &operands[..3 - usize::from(is_long)])?.word;
        for _ in 0..vector.ty.lanes().ilog2() {
            register = Machine::plain(word).apply(result, &[register; 2][usize::from(is_long)..]);
        }
    }
    let total = register.lane(0);
    Some(if ty.is_float() {
        total
    } else if is_signed {
        total.signed(ty)
    } else {
        total.unsigned(ty)
    })
}

/// `tbl1` to `tbx4`.
fn look_up<'l>(stem: &str, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
    let (mnemonic, count) = stem.split_at_checked(3).and_then(|(start, count)| Some((start, count.parse().ok()?)))?;
    let (keeps, lanes) = (mnemonic == "tbx", Operand::Vector(0, arrangement(ty)?));
    let table = Operand::List { first: 0, count, arrangement: Arrangement { size: 0, is_whole: true }, index: None };
    let word = encode(mnemonic, &[lanes, table, lanes])?.word;
    let shape = match (count, keeps) {
        _ if arguments.len() != count as usize + 1 + usize::from(keeps) => return None,
        _ if arguments.iter().any(|argument| arrangement(argument.ty).is_none()) => return None,
        (1, false) => Shape::Plain,
        (1, true) => Shape::Accumulate,
        (_, false) => Shape::Table,
        (_, true) => Shape::TableOrKept,
    };
    let registers: SmallVec<[_; 6]> = arguments.iter().map(|&argument| in_register(argument)).collect();
    Some(from_register(Machine { word, shape }.apply(register_for(arguments[0], ty), &registers), ty))
}

/// `ld2`, `st1x4`, `ld3r`, `st2lane` and the like.
fn access_list<'l>(stem: &str, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
    let (&pointer, rest) = arguments.split_last().filter(|(pointer, _)| pointer.ty.is_ptr())?;
    let (members, index) = match rest.split_last() {
        Some((index, members)) if stem.ends_with("lane") => (members, Some(u32::try_from(index.constant()?).ok()?)),
        _ => (rest, None),
    };
    let (member, count) =
        (members.first().map(|it| it.ty).or(ty.fields().first().copied())?, members.len().max(ty.fields().len()));
    let (lanes, is_load) = (arrangement(member)?, stem.starts_with("ld"));
    let is_regular = members.iter().map(|it| it.ty).chain(ty.fields().iter().copied()).all(|it| it == member);
    if !is_regular || is_load == ty.is_void() || is_load && members.is_empty() == index.is_some() {
        return None;
    }
    let mnemonic = match stem.split_at_checked(3)? {
        // Vectors of one lane have nothing to interleave.
        (start, "") if member.lanes() == 1 => &format!("{}1", &start[..2]),
        (start, "" | "x2" | "x3" | "x4" | "lane") => start,
        _ => stem,
    };
    let list = Operand::List { first: 0, count: count as u32, arrangement: lanes, index };
    let word =
        encode(mnemonic, &[list, Operand::Memory { base: 0, offset: Offset::Number(0), writeback: Writeback::Never }])?
            .word;

    let (legalizer, register) = (pointer.legalizer, register_for(pointer, member));
    let operands: SmallVec<[_; 5]> = members.iter().map(|&it| in_register(it)).chain([pointer]).collect();
    let result = if is_load { Type::structure(&vec![register; count], false) } else { Type::VOID };
    let access = Machine { word, shape: Shape::List }.apply(result, &operands);
    if !is_load {
        return Some(legalizer.nothing());
    }
    let loaded: SmallVec<[_; 4]> =
        legalizer.unpack(access).parts().iter().map(|&it| from_register(it, member)).collect();
    Some(legalizer.whole(ty, loaded))
}
