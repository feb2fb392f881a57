//! Profile-guided optimisation: one build counts its branches, and the next is optimised by the counts.
//!
//! Both builds see the IR as the front end wrote it, so a profile outlives a change of options. The counts become the
//! lasting components `WEIGHTS` and `PROFILE`, which the host carries to the passes that read them.
//!
//! A profile is a file of 64-bit words. At exit each module appends its table: `MAGIC`, the table's length, a row for
//! each function, and a checksum. A row is the function's key, its shape, its number of counts, and those. The rows of
//! one function add up, so any number of runs can share a file.

#![forbid(unsafe_code)]

use std::collections::HashMap;

use heddle_plugin::expression::{Cursor, Expression};
use heddle_plugin::lasting::{PROFILE, Profile};
use heddle_plugin::toolkit::branches::set_weights;
use heddle_plugin::{
    Access, Attributes, Block, Error, Function, IntPredicate, Linkage, Module, Opcode, Pass, Result, Signature, Stage,
    Symbol, Type, Variable, bytemuck,
};

const MAGIC: u64 = u64::from_le_bytes(*b"HDLPROF1");
const PRIME: u64 = 0x100_0000_01b3;
/// Code is hot if it is among the busiest that make up this share of all counts.
const HOT_SHARE: f64 = 0.999;
/// After the program's own destructors, whose branches count too.
const DESTRUCTOR_PRIORITY: u16 = 1;
/// Linux's `O_WRONLY | O_CREAT | O_APPEND`.
const APPEND: i64 = 0o2101;

heddle_plugin::export!([Pass::module("pgo", run)
    .help("Counts how often each branch is taken or, with a profile, optimises by those counts")
    .text_option("output", "heddle.profile", "The file to which the program adds its counts at exit")
    .file_option("use", "Count nothing, and optimise by this profile")
    .stage(Stage::Start)]);

fn run(module: &mut Module) -> Result {
    let functions = module.functions().iter().copied();
    let is_naked = |function| module.symbol_info(function).signature.attributes().contains(Attributes::NAKED);
    let functions = module.collect(functions.filter(|&function| !is_naked(function)));
    match module.option_text("use") {
        "" if functions.is_empty() => {}
        "" => instrument(module, &functions),
        path => annotate(module, &functions, path, &read(path).map_err(|why| Error::new(format!("`{path}` {why}")))?),
    }
    Ok(())
}

fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |hash, word| (hash ^ word).wrapping_mul(PRIME))
}

/// Local functions of two files may have one name.
fn key(module: &Module, function: Symbol) -> u64 {
    let file = if module.symbol_info(function).linkage.is_local() { module.source_file() } else { "" };
    hash(file.bytes().chain([0]).chain(module.symbol_name(function).bytes()).map(u64::from))
}

/// The blocks whose edges are counted, in order. A function's first count is of its calls.
fn forks(function: &Function) -> Vec<Block> {
    let opcode = |block| function.opcode(function.terminator(block));
    let is_fork = |&block: &Block| matches!(opcode(block), Opcode::Branch | Opcode::Switch | Opcode::IndirectJump);
    function.blocks().filter(is_fork).collect()
}

/// How many counts a function has, and a hash of the control flow that they stand for.
fn shape(function: &Function, forks: &[Block]) -> (usize, u64) {
    let widths = forks.iter().map(|&block| function.successors(block).len());
    let joins = forks.iter().flat_map(|&block| function.successors(block)).map(|&to| function.predecessors(to).len());
    (1 + widths.clone().sum::<usize>(), hash(widths.chain(joins).map(|number| number as u64)))
}

fn instrument(module: &mut Module, functions: &[Symbol]) {
    let (mut words, mut starts) = (vec![MAGIC, 0], Vec::new());
    for &symbol in functions {
        module.edit(symbol, |function| {
            let (len, shape) = shape(function, &forks(function));
            words.extend([key(function, symbol), shape, len as u64]);
            starts.push(words.len());
            words.resize(words.len() + len, 0);
        });
    }
    words.push(0);
    words[1] = words.len() as u64;
    let table = Variable::new("pgo.table", 8 * words[1], 8).bytes(bytemuck::cast_slice(&words));
    let table = module.add_variable(&table);
    for (&symbol, start) in functions.iter().zip(starts) {
        module.edit(symbol, |function| add_counters(function, table, start));
    }
    let writer = module.add_function("pgo.write", Signature::new(Type::VOID, &[]), Linkage::Internal);
    module.edit(writer, |function| write_table(function, table, words.len() as i64));
    module.add_destructor(writer, DESTRUCTOR_PRIORITY);
}

/// The counters are not atomic: threads may lose a few counts, which costs less than a lock on every branch.
fn add_counters(function: &mut Function, table: Symbol, start: usize) {
    let mut places = vec![Block::ENTRY];
    for block in forks(function) {
        // The edges of a computed jump cannot be split, so their targets count for them.
        let is_computed = function.opcode(function.terminator(block)) == Opcode::IndirectJump;
        for edge in 0..function.successors(block).len() {
            let target = function.successors(block)[edge];
            let is_shared = function.predecessors(target).len() > 1 && !is_computed;
            places.push(if is_shared { function.split_edge(block, edge) } else { target });
        }
    }
    for (word, block) in (start..).zip(places) {
        let counter = function.address(table, 8 * word as i32);
        let mut code = function.at_start(block);
        let count = code.load(Type::I64, counter, Access::aligned(8));
        let count = code.binary_int(Opcode::Add, count, 1);
        code.store(counter, count, Access::aligned(8));
    }
}

/// Sums the table into its last word, and appends it in one `write`, so that processes do not mix theirs.
fn write_table(function: &mut Function, table: Symbol, len: i64) {
    let end = function.set_return(Block::ENTRY, None);
    let cursor = Cursor::before(function, end);
    let call = |name, signature, arguments: &[_]| {
        cursor.make(|code| {
            let callee = code.declare(name, signature);
            code.call(callee, arguments)
        })
    };
    let (table, zero) = (cursor.make(|code| code.address(table, 0)), cursor.int(Type::I64, 0));
    let word = |index| cursor.make(|code| code.index(table.value, index, 8));
    let [last, sum] = cursor.repeat([zero, zero], |[index, sum]| {
        let (next, sum) = (index + 1, (sum ^ word(index.value).load(Type::I64, Access::aligned(8))) * PRIME as i64);
        ([next, sum], next.icmp(IntPredicate::Ne, len - 1))
    });
    word(last.value).store(sum, Access::aligned(8));

    let path = cursor.build(|code| {
        let path = code.option_text("output");
        code.string(path)
    });
    let [flags, mode] = [APPEND, 0o666].map(|number| cursor.int(Type::I32, number).value);
    let file = call("open", Signature::variadic(Type::I32, &[Type::PTR, Type::I32]), &[path, flags, mode]).value;
    let (size, write) = (cursor.int(Type::I64, 8 * len), Signature::new(Type::I64, &[Type::I32, Type::PTR, Type::I64]));
    let has_failed = call("write", write, &[file, table.value, size.value]).icmp(IntPredicate::Ne, size);
    call("close", Signature::new(Type::I32, &[Type::I32]), &[file]);
    let ([failure, _], _) = cursor.branch(has_failed.value, None);
    cursor.set_point(failure);
    let (stream, format) = (cursor.int(Type::I32, 2).value, cursor.build(|code| code.string("pgo: cannot write %s\n")));
    call("dprintf", Signature::variadic(Type::I32, &[Type::I32, Type::PTR]), &[stream, format, path]);
}

/// By key, the counts of each shape that a function has had.
type Rows = HashMap<u64, HashMap<u64, Vec<u64>>>;

fn read(path: &str) -> std::result::Result<Rows, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot be read: {error}"))?;
    let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    if words.first() != Some(&MAGIC) {
        return Err("is not a profile: build with this plugin alone, and run the program to make one".to_owned());
    }
    let (mut rows, mut rest) = (Rows::new(), &words[..]);
    while add_table(&mut rows, &mut rest).is_some() {}
    match 8 * (words.len() - rest.len()) {
        end if end == bytes.len() => Ok(rows),
        end => Err(format!("is damaged from byte {end} on: delete it, and run the program again")),
    }
}

/// Takes a table off the front of `words`, if a sound one is there.
fn add_table(rows: &mut Rows, words: &mut &[u64]) -> Option<()> {
    let &[MAGIC, len, ..] = *words else { return None };
    let (table, after) = words.split_at_checked(len as usize)?;
    let (&sum, summed) = table.split_last()?;
    let mut rest = summed.get(2..).filter(|_| hash(summed.iter().copied()) == sum)?;
    while let Some((&[key, shape, len], counts)) = rest.split_first_chunk() {
        let own;
        (own, rest) = counts.split_at_checked(len as usize)?;
        let totals = rows.entry(key).or_default().entry(shape).or_insert_with(|| vec![0; own.len()]);
        totals.iter_mut().zip(own).for_each(|(total, &count)| *total = total.saturating_add(count));
    }
    rest.is_empty().then(|| *words = after)
}

fn hot_count(rows: &Rows) -> u64 {
    let mut counts: Vec<u64> = rows.values().flat_map(HashMap::values).flatten().copied().collect();
    counts.sort_unstable_by(|one, other| other.cmp(one));
    let mut left = HOT_SHARE * counts.iter().map(|&count| count as f64).sum::<f64>();
    let least = counts.into_iter().find(|&count| {
        left -= count as f64;
        left <= 0.0
    });
    least.unwrap_or(0).max(1)
}

fn annotate(module: &mut Module, functions: &[Symbol], path: &str, rows: &Rows) {
    let (hot, mut known, mut stale) = (hot_count(rows), 0, Vec::new());
    for &symbol in functions {
        let Some(shapes) = rows.get(&key(module, symbol)) else { continue };
        known += 1;
        module.edit(symbol, |function| {
            let forks = forks(function);
            let (len, shape) = shape(function, &forks);
            let Some(counts) = shapes.get(&shape).filter(|counts| counts.len() == len) else {
                return stale.push(function.name().to_owned());
            };
            function.set_symbol_item(&PROFILE, symbol, Profile { calls: counts[0], hot });
            let mut counts = counts[1..].iter().map(|count| count.saturating_add(1));
            for block in forks {
                let weights = function.collect(counts.by_ref().take(function.successors(block).len()));
                // Of a branch that never ran, a guess says more.
                if weights.iter().any(|&weight| weight > 1) {
                    set_weights(function, block, &weights);
                }
            }
        });
    }
    if let [first, others @ ..] = &stale[..] {
        let (count, total) = (1 + others.len(), functions.len());
        let problem = format!("the profile `{path}` is stale for {count} of {total} functions, such as `{first}`");
        module.warn(None, &format!("{problem}; they are compiled without it"));
    } else if known == 0 && !functions.is_empty() {
        module.warn(None, &format!("the profile `{path}` has no function of this file"));
    }
}
