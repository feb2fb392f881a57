//! Finds the row of the table that takes some operands, and fills its fields.

use std::sync::LazyLock;

use heddle_plugin::code::RelocKind;
use rustc_hash::FxHashMap;

use super::names;
use super::operand::{Arrangement, General, Offset, Operand, Reference};
use crate::{Cond, Extend, Shift, Word, Writeback, immediate, op, relocation, table};

/// An instruction, and what it refers to. Without a kind of relocation, that is where it branches.
#[derive(Clone, Copy, Debug)]
pub struct Encoded<'a> {
    pub word: Word,
    pub reference: Option<(Reference<'a>, Option<RelocKind>)>,
    /// The pattern of its row.
    pub pattern: &'static str,
}

/// A row as far as it has been matched.
#[derive(Clone, Copy)]
struct State<'a> {
    encoded: Encoded<'a>,
    /// What the operands so far have settled: the width of general registers, the size of lanes, and of vectors.
    is_wide: Option<bool>,
    size: Option<u32>,
    is_whole: Option<bool>,
    /// The mnemonic asks for an unscaled offset.
    is_unscaled: bool,
    /// The number of the latest general register, and the length of the latest list and whether it names a lane.
    previous: u8,
    list: (u32, bool),
}

/// By mnemonic, each row with what the mnemonic has settled.
static ROWS: LazyLock<FxHashMap<String, Vec<State<'static>>>> = LazyLock::new(|| {
    let mut index = FxHashMap::<String, Vec<_>>::default();
    for (bits, pattern) in table::rows() {
        let encoded = Encoded { word: Word(bits), reference: None, pattern };
        let state = State {
            encoded,
            is_wide: None,
            size: None,
            is_whole: None,
            is_unscaled: false,
            previous: 0,
            list: (0, false),
        };
        let mut spellings = vec![(String::new(), state)];
        for letter in pattern.chars().take_while(|&letter| letter != ' ') {
            let extend = |(start, state): &(String, State<'static>)| {
                state.spell(letter).into_iter().map(|(end, state)| (format!("{start}{end}"), state)).collect::<Vec<_>>()
            };
            spellings = spellings.iter().flat_map(extend).collect();
        }
        spellings.into_iter().for_each(|(mnemonic, state)| index.entry(mnemonic).or_default().push(state));
    }
    index
});

/// `mnemonic` is in lower case.
pub fn encode<'a>(mnemonic: &str, operands: &[Operand<'a>]) -> Option<Encoded<'a>> {
    ROWS.get(mnemonic)?.iter().find_map(|&(mut state)| {
        let pattern = state.encoded.pattern.split_once(' ').map_or("", |(_, rest)| rest);
        let sizes = pattern.rsplit_once(' ').filter(|(_, last)| last.starts_with(['@', '%', '=', '^']));
        let mut rest = operands;
        for token in sizes.map_or(pattern, |(tokens, _)| tokens).split_terminator(", ") {
            state.take(token, &mut rest)?;
        }
        sizes.map_or(Some(()), |(_, sizes)| state.place_size(sizes))?;
        rest.is_empty().then_some(state.encoded)
    })
}

pub fn is_mnemonic(mnemonic: &str) -> bool {
    ROWS.contains_key(mnemonic)
}

fn agree<T: PartialEq>(settled: &mut Option<T>, with: T) -> Option<()> {
    let agrees = settled.as_ref().is_none_or(|settled| *settled == with);
    *settled = Some(with);
    agrees.then_some(())
}

fn number(rest: &mut &[Operand<'_>]) -> Option<i64> {
    if let Operand::Number(number) = *rest.split_off_first()? { Some(number) } else { None }
}

fn below(limit: u32, rest: &mut &[Operand<'_>]) -> Option<u32> {
    u32::try_from(number(rest)?).ok().filter(|&number| number < limit)
}

fn word(rest: &mut &[Operand<'_>]) -> Option<String> {
    let Operand::Name(Reference { specifier: "", name, addend: 0 }) = *rest.split_off_first()? else { return None };
    Some(name.to_ascii_lowercase())
}

/// The count of an optional `lsl`.
fn left_shift(rest: &mut &[Operand<'_>]) -> u32 {
    let [Operand::Shift(Shift::Left, count), after @ ..] = *rest else { return 0 };
    *rest = after;
    *count
}

impl<'a> State<'a> {
    /// What a character of a row's mnemonic may be written as.
    fn spell(self, letter: char) -> Vec<(String, Self)> {
        let with = |position, field| Self {
            encoded: Encoded { word: self.word().at(position, field), ..self.encoded },
            ..self
        };
        let ordered = |acquire: u32, release: u32| {
            vec![
                ("", self),
                ("a", with(acquire, 1)),
                ("l", with(release, 1)),
                ("al", with(0, 1 << acquire | 1 << release)),
            ]
        };
        let choices = match letter {
            '?' => vec![("", self), ("u", Self { is_unscaled: true, ..self })],
            '<' => vec![("", Self { is_whole: Some(false), ..self }), ("2", Self { is_whole: Some(true), ..self })],
            '#' => vec![("", self), ("b", Self { size: Some(0), ..self }), ("h", Self { size: Some(1), ..self })],
            '~' => ordered(23, 22),
            '+' => ordered(22, 15),
            '.' => {
                let names = "eq ne hs cs lo cc mi pl vs vc hi ls ge lt gt le al nv".split(' ');
                let conditions = names.filter_map(|name| Some((name, with(0, Cond::from_name(name)?.0.into()))));
                return conditions
                    .flat_map(|(name, state)| [(format!(".{name}"), state), (name.into(), state)])
                    .collect();
            }
            _ => return vec![(letter.into(), self)],
        };
        choices.into_iter().map(|(text, state)| (text.into(), state)).collect()
    }

    fn word(&self) -> Word {
        self.encoded.word
    }

    fn put(&mut self, position: u32, field: u32) {
        self.encoded.word = self.word().at(position, field);
    }

    fn bits(&self) -> u32 {
        if self.is_wide == Some(true) { 64 } else { 32 }
    }

    /// After the operands stand the sizes of lane that a row takes. `S` is `s` in a whole vector only, and `1` allows a
    /// vector of one lane. Before them, `@` and `^` put the size at bit 22 or 10, `%` puts which of the two it is at
    /// bit 22, and `=` puts it nowhere.
    fn place_size(&mut self, sizes: &str) -> Option<()> {
        let (size, is_half) = (self.size?, self.is_whole == Some(false));
        let letter = char::from(*b"bhsd".get(size as usize)?);
        let position = sizes[1..].find(|known| known == letter || known == 'S' && letter == 's' && !is_half)?;
        match sizes.as_bytes()[0] {
            b'@' => self.put(22, size),
            b'^' => self.put(10, size),
            b'%' => self.put(22, position as u32),
            _ => {}
        }
        self.put(30, (self.is_whole == Some(true)).into());
        (size < 3 || !is_half || sizes.ends_with('1')).then_some(())
    }

    /// Matches one part of a pattern with the next operands.
    fn take(&mut self, token: &str, rest: &mut &[Operand<'a>]) -> Option<()> {
        let (word_so_far, is_wide, bits) = (self.word(), self.is_wide == Some(true), self.bits());
        let lane_bits = 8 << self.size.unwrap_or(0);
        self.encoded.word = match token {
            _ if token.starts_with(|letter: char| letter.is_ascii_uppercase()) => {
                return self.register(token, *rest.split_off_first()?);
            }
            // A vector of just this arrangement, such as `n.4s`.
            _ if let Some((fields, lanes)) = token.split_once('.') => {
                let Operand::Vector(number, Arrangement { size, is_whole }) = *rest.split_off_first()? else {
                    return None;
                };
                let spelled = format!("{}{}", (8 << u32::from(is_whole)) >> size, char::from(b"bhsdq"[size as usize]));
                return (spelled == lanes).then(|| self.put_register(fields, number));
            }
            _ if let Some(literal) = token.strip_prefix('\'') => return (word(rest)? == literal).then_some(()),
            _ if token.starts_with('{') => return self.list(token, *rest.split_off_first()?),
            // The number of a bit of the register, or any number of so many bits, and then its position.
            _ if let Some(position) = token.strip_prefix("bit@") => {
                word_so_far.at(22, is_wide.into()).at(position.parse().ok()?, below(bits, rest)?)
            }
            _ if let Some((width, position)) = token.split_once('@') => {
                word_so_far.at(position.parse().ok()?, below(1 << width[1..].parse::<u32>().ok()?, rest)?)
            }
            "addend" => match **rest {
                [Operand::Name(symbol @ Reference { specifier: "lo12", .. })] if word_so_far.field(29, 2) == 0 => {
                    *rest = &[];
                    self.refer(symbol, Some(relocation::LOW), word_so_far)
                }
                _ => {
                    let (number, shift) = (number(rest)?, left_shift(rest));
                    let word = word_so_far.with_addend(number.checked_mul(1 << shift.min(12))?)?;
                    matches!(shift, 0 | 12).then(|| word.at(22, shift / 12))?
                }
            },
            "mask" | "!mask" => {
                let mask = number(rest).filter(|&mask| is_wide || matches!(mask >> 32, 0 | -1))?;
                word_so_far.with_mask(is_wide, if token == "mask" { mask } else { !mask } as u64)?
            }
            // Whatever one instruction can make.
            "number" => {
                let number = number(rest).filter(|&number| is_wide || matches!(number >> 32, 0 | -1))? as u64;
                let mut moves = immediate::moves(number & u64::MAX >> (64 - bits));
                match (moves.next()?, moves.next()) {
                    (only, None) if only.field(23, 8) == op::MOVZ.field(23, 8) => only.at(0, word_so_far.0),
                    (only, None) => only.d(word_so_far.field(0, 5) as u8),
                    _ => op::ORR_IMM.n(31).at(0, word_so_far.0).with_mask(is_wide, number)?,
                }
            }
            "quarter" => word_so_far.at(21, Some(left_shift(rest)).filter(|&by| by % 16 == 0 && by < bits)? / 16),
            "shift" | "rotate" => match rest.split_off_first() {
                None => word_so_far,
                Some(&Operand::Shift(shift, count))
                    if count < bits && (shift != Shift::Rotate || token == "rotate") =>
                {
                    word_so_far.shifted(shift, count)
                }
                _ => return None,
            },
            "extended" => self.extended(std::mem::take(rest))?,
            "extract" | "insert" => {
                let low = below(bits, rest)?;
                let width = below(bits - low + 1, rest).filter(|&width| width != 0)?;
                if token == "extract" {
                    word_so_far.extracting(is_wide, low, width)
                } else {
                    word_so_far.inserting(is_wide, low, width)
                }
            }
            "up" => below(bits, rest).map(|count| word_so_far.inserting(is_wide, count, bits - count))?,
            "down" => below(bits, rest).map(|count| word_so_far.extracting(is_wide, count, bits - count))?,
            "cond" => word_so_far.cond(Cond::from_name(&word(rest)?)?),
            "!cond" => word_so_far.cond(Cond::from_name(&word(rest)?)?.inverse()),
            "tested" => {
                let Operand::General(General { number, is_wide, is_sp: false }) = *rest.split_off_first()? else {
                    return None;
                };
                word_so_far.d(number).testing(below(32 << u32::from(is_wide), rest)?)
            }
            "target" | "page" => match (*rest.split_off_first()?, token) {
                (Operand::Number(distance), "target") => word_so_far.with_distance(distance)?,
                (Operand::Name(name @ Reference { specifier: "", .. }), "target") => {
                    self.refer(name, None, word_so_far)
                }
                (Operand::Name(name @ Reference { specifier: "" | "got", .. }), "page") => {
                    let kind = if name.specifier.is_empty() { relocation::PAGE } else { relocation::GOT_PAGE };
                    self.refer(name, Some(kind), word_so_far)
                }
                _ => return None,
            },
            "barrier" if matches!(rest, [Operand::Number(_)]) => word_so_far.at(8, below(16, rest)?),
            "barrier" => word_so_far.at(8, names::barrier(&word(rest)?)?),
            "prefetch" if matches!(rest, [Operand::Number(_), ..]) => word_so_far.at(0, below(24, rest)?),
            "prefetch" => word_so_far.at(0, names::prefetch(&word(rest)?)?),
            "system" => word_so_far.at(5, names::system_register(&word(rest)?)?),
            // The second of an even pair of registers.
            "next" => {
                let next = Operand::General(General { number: self.previous + 1, is_wide: true, is_sp: false });
                (*rest.split_off_first()? == next && self.previous.is_multiple_of(2)).then_some(word_so_far)?
            }
            "zero" => {
                matches!(rest.split_off_first()?, Operand::Number(0) | Operand::Float(0.0)).then_some(word_so_far)?
            }
            "float" => {
                let Operand::Float(float) = *rest.split_off_first()? else { return None };
                word_so_far.at(13, immediate::float(float.to_bits(), true)?)
            }
            "left" => word_so_far.lanes_left(lane_bits, below(lane_bits, rest)?),
            "unshifted" => word_so_far.lanes_left(lane_bits, 0),
            "right" => word_so_far.lanes_right(lane_bits, below(lane_bits + 1, rest).filter(|&count| count != 0)?),
            "fill" | "!fill" => {
                let (number, shift) = (number(rest)? as u64, left_shift(rest));
                let ones = u64::MAX.checked_shr(64u32.checked_sub(lane_bits)?)?;
                let lane =
                    number.checked_shl(shift).filter(|_| shift < lane_bits && (number < 256 || lane_bits == 64))?;
                let bits = if token == "fill" { lane } else { !lane & ones } * (u64::MAX / ones);
                Word(immediate::vector(bits)?.0 & !(1 << 30) | word_so_far.0)
            }
            "table" => match *rest.split_off_first()? {
                Operand::List {
                    first,
                    count: count @ 1..=4,
                    arrangement: Arrangement { size: 0, is_whole: true },
                    index: None,
                } => word_so_far.n(first).at(13, count - 1),
                _ => return None,
            },
            _ => self.memory(token, *rest.split_off_first()?)?,
        };
        Some(())
    }

    fn refer(&mut self, reference: Reference<'a>, kind: Option<RelocKind>, word: Word) -> Word {
        self.encoded.reference = Some((reference, kind));
        word
    }

    fn put_register(&mut self, fields: &str, number: u8) {
        for (letter, position) in [('d', 0), ('n', 5), ('a', 10), ('m', 16)] {
            self.put(position, if fields.contains(letter) { number.into() } else { 0 });
        }
    }

    /// A capital for the kind of register, the fields that take its number, and `*` if 31 is the stack pointer.
    fn register(&mut self, token: &str, operand: Operand<'a>) -> Option<()> {
        let (kind, fields) = (token.as_bytes()[0], &token[1..]);
        let number = match (kind, operand) {
            (_, Operand::General(general)) => self.general(kind, general, fields.ends_with('*'))?,
            (b'B' | b'H' | b'S' | b'D' | b'Q', Operand::Scalar { number, size }) if b"BHSDQ"[size as usize] == kind => {
                number
            }
            // A float of any size.
            (b'F', Operand::Scalar { number, size: size @ 1..=3 }) => {
                self.put(22, size ^ 2);
                agree(&mut self.size, size).map(|()| number)?
            }
            // A scalar of the size of a lane, or of twice that.
            (b'E' | b'Y', Operand::Scalar { number, size }) => {
                agree(&mut self.size, size.checked_sub((kind == b'Y').into())?).map(|()| number)?
            }
            // A vector; one with lanes of twice the size; and such a one that is always whole.
            (b'V' | b'P' | b'L', Operand::Vector(number, Arrangement { size, is_whole })) => {
                agree(&mut self.size, size.checked_sub((kind != b'V').into())?)?;
                if kind == b'L' { is_whole.then_some(()) } else { agree(&mut self.is_whole, is_whole) }
                    .map(|()| number)?
            }
            // The lane that a copy names, the source of one between lanes, and a multiplier.
            (b'I' | b'J' | b'M', Operand::Lane { number, size: size @ 0..=3, index }) if index < 16 >> size => {
                agree(&mut self.size, size)?;
                self.encoded.word = match kind {
                    b'I' => self.word().lane(8 << size, index),
                    b'J' => self.word().at(11, index << size),
                    _ => (size != 1 || number < 16).then(|| self.word().by_lane(8 << size, index))?,
                };
                number
            }
            _ => return None,
        };
        self.put_register(fields, number);
        Some(())
    }

    fn general(&mut self, kind: u8, General { number, is_wide, is_sp }: General, takes_sp: bool) -> Option<u8> {
        let fits = match kind {
            b'W' => !is_wide,
            b'X' => is_wide,
            // Of either width, which bit 31 tells.
            b'R' => {
                self.put(31, is_wide.into());
                agree(&mut self.is_wide, is_wide).is_some()
            }
            // What an access takes whose size is at bit 30.
            b'Z' => {
                let size = *self.size.get_or_insert(2 + u32::from(is_wide));
                self.put(30, size);
                is_wide == (size == 3)
            }
            // What holds a lane.
            b'G' => {
                self.put(16, 1 << self.size?);
                is_wide == (self.size? == 3)
            }
            _ => false,
        };
        self.previous = number;
        (fits && (number != 31 || is_sp == takes_sp)).then_some(number)
    }

    /// The last register of `add` or `sub`, with its extension.
    fn extended(&self, operands: &[Operand<'a>]) -> Option<Word> {
        let [Operand::General(index @ General { is_sp: false, .. }), rest @ ..] = operands else { return None };
        let unchanged = Extend::new(self.bits(), false);
        let (extend, count) = match *rest {
            [] => (unchanged, 0),
            [Operand::Shift(Shift::Left, count)] => (unchanged, count),
            [Operand::Extend(extend, count)] => (extend, count.unwrap_or(0)),
            _ => return None,
        };
        let fits = count <= 4 && index.is_wide == (self.bits() == 64 && extend.0 & 3 == 3);
        fits.then(|| self.word().m(index.number).extended(extend, count))
    }

    /// `{2}` is two vectors, and `{2}[]` a lane of each.
    fn list(&mut self, token: &str, operand: Operand<'a>) -> Option<()> {
        let Operand::List { first, count, arrangement: Arrangement { size, is_whole }, index } = operand else {
            return None;
        };
        if token[1..2].parse() != Ok(count) || index.is_some() != token.ends_with(']') || size > 3 {
            return None;
        }
        (self.size, self.list) = (Some(size), (count, index.is_some()));
        self.put_register("d", first);
        match index {
            None => self.is_whole = Some(is_whole),
            Some(index) => {
                let byte = (index < 16 >> size).then_some(index << size)? | u32::from(size == 3);
                self.put(14, size.min(2));
                self.put(10, byte & 7);
                self.put(30, byte >> 3);
            }
        }
        Some(())
    }

    fn memory(&mut self, token: &str, operand: Operand<'a>) -> Option<Word> {
        let Operand::Memory { base, offset, writeback } = operand else { return None };
        let word = self.word().n(base);
        match (token, offset, writeback) {
            ("base" | "stream" | "element", Offset::Number(0), Writeback::Never) => Some(word),
            ("pair", Offset::Number(offset), _) => word.with_pair_offset(offset, writeback),
            ("address", Offset::Number(offset), Writeback::Never) if !self.is_unscaled => word.with_offset(offset),
            ("address", Offset::Number(offset), _) => word.with_unscaled_offset(offset, writeback),
            ("address", Offset::Index(index, extend, count), Writeback::Never) => {
                let fits = extend.0 & 2 != 0 && index.is_wide == (extend.0 & 1 != 0) && !index.is_sp;
                let is_scaled = count == Some(word.scale());
                (fits && (is_scaled || count.unwrap_or(0) == 0))
                    .then(|| word.m(index.number).indexed(extend, is_scaled))
            }
            ("address", Offset::Symbol(symbol), Writeback::Never) => {
                let kind = match symbol.specifier {
                    "lo12" => relocation::low_of(word),
                    "got_lo12" if word.scale() == 3 => relocation::GOT_LOW,
                    _ => return None,
                };
                Some(self.refer(symbol, Some(kind), word.scaled()))
            }
            // A list's address may step by a register, or by the bytes accessed.
            (
                "stream" | "element",
                Offset::Index(General { number: number @ ..31, is_wide: true, .. }, ..),
                Writeback::After,
            ) => Some(word.at(23, 1).m(number)),
            ("stream" | "element", Offset::Number(step), Writeback::After) => {
                let (count, is_lane) = self.list;
                let each = if is_lane || token == "element" { 1 << self.size? } else { 8 << u32::from(self.is_whole?) };
                (step == i64::from(count) * each).then(|| word.at(23, 1).m(31))
            }
            _ => None,
        }
    }
}
