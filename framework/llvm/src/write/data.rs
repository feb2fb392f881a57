//! A variable's contents. Memory has no types, so they are written as a packed struct of bytes and addresses.

use heddle_ir::{Data, DataReloc, Module, Target};
use heddle_plugin::{SymbolInfo, Type};

use super::syntax::{self, list, put, quoted};
use super::template::{Hole, Holes};

/// Fewer zeros than this are spelled out as part of a neighbouring string.
const SHORTEST_BLANK: u64 = 32;

/// Writes a type, a space and a constant.
pub fn write(mut out: &mut String, module: &Module, data: &Data, info: &SymbolInfo, holes: &mut Holes) {
    if data.relocs.is_empty() && matches!(info.size, 1 | 2 | 4 | 8) && u64::from(info.align) >= info.size {
        let (ty, mut bytes) = (Type::int(8 * info.size as u32), [0; 8]);
        data.read(0, &mut bytes);
        return put!(out, "{ty} {}", syntax::scalar(ty, &[u64::from_le_bytes(bytes)]));
    }
    let (mut fields, mut start) = (Vec::new(), 0);
    for reloc in &data.relocs {
        bytes(&mut fields, data, start, reloc.offset);
        fields.push(address(module, reloc, holes));
        start = reloc.offset + u64::from(reloc.width);
    }
    bytes(&mut fields, data, start, info.size);
    match &fields[..] {
        [] => out.push_str("[0 x i8] zeroinitializer"),
        [(ty, constant)] => put!(out, "{ty} {constant}"),
        _ => {
            let typed = list(fields.iter().map(|(ty, constant)| format!("{ty} {constant}")));
            put!(out, "<{{ {} }}> <{{ {typed} }}>", list(fields.iter().map(|(ty, _)| ty)));
        }
    }
}

/// Adds the type and the constant of each field that the bytes from `start` to `end` need.
fn bytes(fields: &mut Vec<(String, String)>, data: &Data, mut start: u64, end: u64) {
    let run_end = |(offset, run): &(u64, Vec<u8>)| offset + run.len() as u64;
    while start < end {
        let run = data.runs.get(data.runs.partition_point(|run| run_end(run) <= start));
        let stop = match run {
            Some(run) if run.0 < end.min(start + SHORTEST_BLANK) => {
                let stop = if run_end(run) + SHORTEST_BLANK > end { end } else { run_end(run) };
                let mut text = vec![0; (stop - start) as usize];
                data.read(start, &mut text);
                fields.push((format!("[{} x i8]", text.len()), format!("c{}", quoted(&text))));
                stop
            }
            _ => {
                let stop = run.map_or(end, |run| run.0.min(end));
                fields.push((format!("[{} x i8]", stop - start), "zeroinitializer".to_owned()));
                stop
            }
        };
        start = stop;
    }
}

fn address(module: &Module, reloc: &DataReloc, holes: &mut Holes) -> (String, String) {
    let mut pointer = |Target { symbol, label }, offset| {
        let (symbol, ty) = (&module[symbol], Type::ptr(module[symbol].info.address_space));
        if label == 0 {
            return (ty.to_string(), syntax::address(&symbol.name, ty, offset).to_string());
        }
        let block = holes.add(Hole::BlockAddress(symbol.name.clone(), label));
        (
            ty.to_string(),
            if offset == 0 { block.to_string() } else { format!("getelementptr (i8, ptr {block}, i64 {offset})") },
        )
    };
    let (ty, target) = pointer(reloc.target, reloc.addend);
    if reloc.width == 8 && reloc.minus.is_none() {
        return (ty, target);
    }
    let mut number = format!("ptrtoint ({ty} {target} to i64)");
    if let Some((ty, minus)) = reloc.minus.map(|minus| pointer(minus, 0)) {
        number = format!("sub (i64 {number}, i64 ptrtoint ({ty} {minus} to i64))");
    }
    let ty = format!("i{}", 8 * reloc.width);
    let constant = if reloc.width == 8 { number } else { format!("trunc (i64 {number} to {ty})") };
    (ty, constant)
}
