//! Which instructions are selected. Each file in `cases/selection` goes to the back end without optimisation passes,
//! and its disassembly is the snapshot beside it. `INSTA_UPDATE=always cargo test --test it selection` writes them
//! anew.
//!
//! A snapshot would keep wrong code as happily as right, so each `; run: TYPE @f(ARGUMENTS) == VALUE` is run too.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::support::{Finish, Scratch, cases};

cases! {
    selects_as_before in "selection":
    addressing
    arithmetic
    atomics
    branch_tracking
    calls
    canaries
    choices
    copies
    floats
    frames
    load_folding
    loops
    no_plt
    switches
    vectors
    zeroing
}

fn selects_as_before(case: &Path) {
    let (text, scratch) = (std::fs::read_to_string(case).unwrap(), Scratch::new());
    let module = scratch.write("module.ll", format!("{text}{}", main_for(&text)));
    scratch.build(&module, &["-O0"]).succeed();
    scratch.build(&module, &["-O2", "--passes="]).succeed();
    let mut listing = String::new();
    for (name, instructions) in disassemble(&scratch.path("module.o")) {
        if name != "main" && !name.starts_with("helper") {
            writeln!(listing, "{name}:\n{instructions}").unwrap();
        }
    }
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(case.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(case.file_stem().unwrap().to_str(), listing));
}

/// A `main` whose status is the line of the first `; run:` that does not hold.
fn main_for(text: &str) -> String {
    let mut checks = String::new();
    for (line, number) in text.lines().zip(1..) {
        let Some((call, expected)) = line.strip_prefix("; run: ").and_then(|run| run.rsplit_once(" == ")) else {
            continue;
        };
        let ty = call.split_once(" @").unwrap().0.rsplit(' ').next().unwrap();
        let compare = if matches!(ty, "float" | "double") { "fcmp oeq" } else { "icmp eq" };
        writeln!(checks, "  %got{number} = call {call}\n  %holds{number} = {compare} {ty} %got{number}, {expected}")
            .unwrap();
        writeln!(checks, "  br i1 %holds{number}, label %right{number}, label %wrong{number}").unwrap();
        writeln!(checks, "wrong{number}:\n  ret i32 {}\nright{number}:", number.min(255)).unwrap();
    }
    assert!(!checks.is_empty(), "the case runs nothing");
    format!("define i32 @main() {{\n{checks}  ret i32 0\n}}\n")
}

/// Each function of an object, in order, with labels in place of offsets and without padding.
pub fn disassemble(object: &Path) -> Vec<(String, String)> {
    let bytes = std::fs::read(object).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let mut functions: Vec<_> =
        file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_definition()).collect();
    functions.sort_by_key(|function| (function.section_index().unwrap().0, function.address()));
    let list = |function: &object::Symbol<'_, '_>| {
        let section = file.section_by_index(function.section_index().unwrap()).unwrap();
        let mut names = BTreeMap::new();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let target = file.symbol_by_index(index).unwrap();
            names.insert(offset, if target.kind() == SymbolKind::Section { "pool" } else { target.name().unwrap() });
        }
        let code = section.data_range(function.address(), function.size()).unwrap().unwrap();
        let instructions = Decoder::with_ip(64, code, function.address(), DecoderOptions::NONE).into_iter();
        let entries = functions.iter().map(|it| (it.address(), it.name().unwrap())).collect();
        list_instructions(&instructions.collect::<Vec<_>>(), &names, &entries)
    };
    functions.iter().map(|function| (function.name().unwrap().to_owned(), list(function))).collect()
}

/// `relocated` names the symbol for each field that the linker fills in, and `entries` the start of each function.
fn list_instructions(code: &[Instruction], relocated: &BTreeMap<u64, &str>, entries: &BTreeMap<u64, &str>) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(iced_x86::NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);

    let symbol_of = |it: &Instruction| relocated.range(it.ip()..it.next_ip()).next().map(|(_, name)| *name);
    let is_direct = |it: &Instruction| it.op0_kind() == OpKind::NearBranch64;
    let local_jumps = code.iter().filter(|it| is_direct(it) && symbol_of(it).is_none());
    let labels: BTreeSet<u64> =
        local_jumps.map(|it| it.near_branch64()).filter(|to| !entries.contains_key(to)).collect();
    let label = |address| labels.contains(&address).then(|| format!("L{}", labels.range(..address).count()));
    let mut listing = String::new();
    for instruction in code {
        if let Some(label) = label(instruction.ip()) {
            writeln!(listing, "{label}:").unwrap();
        }
        let (mut text, symbol) = (String::new(), symbol_of(instruction));
        if is_direct(instruction) {
            let to = instruction.near_branch64();
            formatter.format_mnemonic(instruction, &mut text);
            text += " ";
            text += &symbol.map(str::to_owned).or_else(|| label(to)).unwrap_or_else(|| entries[&to].to_owned());
        } else {
            formatter.format(instruction, &mut text);
            text = symbol.map_or(text.clone(), |symbol| text.replace("[rip]", &format!("[{symbol}]")));
        }
        if instruction.mnemonic() != Mnemonic::Nop {
            writeln!(listing, "    {text}").unwrap();
        }
    }
    listing
}
