//! From the ranges of pieces to those of whole variables.

use gimli::constants as dw;
use gimli::leb128::write::Leb128;
use heddle_plugin::variables::{Piece, Span, VariableRange, VariableRecords};
use smallvec::SmallVec;

use super::PieceRange;

/// The pieces of a variable beyond so many are left out: each takes time wherever any of them moves.
const MAX_PIECES: usize = 64;

/// The ranges of each piece are in order.
pub fn join(pieces: &[Piece], ranges: &mut Vec<PieceRange>, bytes: &[u8], records: &mut VariableRecords) {
    ranges.retain(|range| range.start < range.end);
    ranges.sort_unstable_by_key(|range| u64::from(range.piece) << 32 | u64::from(range.start));
    let variable_of = |range: &PieceRange| pieces[range.piece as usize].variable;
    for ranges in ranges.chunk_by(|first, second| variable_of(first) == variable_of(second)) {
        let mut lists: SmallVec<[&[PieceRange]; 8]> =
            ranges.chunk_by(|first, second| first.piece == second.piece).take(MAX_PIECES).collect();
        let mut start = 0;
        loop {
            for list in &mut lists {
                *list = &list[list.iter().take_while(|range| range.end <= start).count()..];
            }
            let upcoming = lists.iter().filter_map(|list| list.first());
            let Some(end) = upcoming.clone().map(|it| if it.start <= start { it.end } else { it.start }).min() else {
                break;
            };
            let present = upcoming.filter(|range| range.start <= start);
            let first = records.expressions.len();
            let bits = compose(
                present.map(|it| (pieces[it.piece as usize], &bytes[it.expression.range()])),
                &mut records.expressions,
            );
            let expression = Span { start: first as u32, len: (records.expressions.len() - first) as u32 };
            add(records, VariableRange { variable: variable_of(&ranges[0]), start, end, bits, expression });
            start = end;
        }
    }
}

/// Writes the pieces, in order, with the gaps between them. Returns how many bits they span, or 0 for a whole variable.
fn compose<'a>(present: impl Iterator<Item = (Piece, &'a [u8])>, out: &mut Vec<u8>) -> u32 {
    let mut described = 0;
    for (piece, location) in present {
        let Some((gap, end)) = piece.offset.checked_sub(described).zip(piece.offset.checked_add(piece.size)) else {
            continue;
        };
        if gap != 0 {
            end_piece(gap, out);
        }
        out.extend_from_slice(location);
        if piece.size == 0 {
            return 0;
        }
        end_piece(piece.size, out);
        described = end;
    }
    described
}

fn end_piece(bits: u32, out: &mut Vec<u8>) {
    if bits.is_multiple_of(8) {
        out.push(dw::DW_OP_piece.0);
        out.extend_from_slice(Leb128::unsigned((bits / 8).into()).bytes());
    } else {
        out.push(dw::DW_OP_bit_piece.0);
        out.extend_from_slice(Leb128::unsigned(bits.into()).bytes());
        out.push(0);
    }
}

/// Adds a range whose expression ends the bytes, unless it is empty or only continues the last one.
fn add(records: &mut VariableRecords, range: VariableRange) {
    let VariableRecords { ranges, expressions, .. } = records;
    match ranges.last_mut() {
        _ if range.expression.len == 0 => {}
        Some(last)
            if (last.variable, last.end) == (range.variable, range.start)
                && expressions[last.expression.range()] == expressions[range.expression.range()] =>
        {
            last.end = range.end;
            expressions.truncate(range.expression.start as usize);
        }
        _ => ranges.push(range),
    }
}
