//! Replaces a vector phi by one phi per lane, where that helps an allocator of scalar registers.
//!
//! Taking lanes out of a vector that exists only as a whole costs moves. So the choice rests on whether the phi's
//! sources are *favourable*: constants, lane-wise operations, vectors built from scalars, loads from anywhere but the
//! stack, and phis that are themselves split. The heuristic is that of Mesa's `nir_lower_phis_to_scalar`.

use heddle_plugin::toolkit::fold::is_lane_wise;
use heddle_plugin::{Block, Flags, Function, List, Opcode, Pass, Use, Value, ValueMap};

pub(crate) fn pass() -> Pass {
    Pass::new("scalarize-phis", scalarize_phis)
        .help("Splits vector phis into one phi per lane")
        .choice_option(
            "mode",
            &["any", "all", "lower-all"],
            "Split a phi if any source is favourable, if all are, or always",
        )
        .cacheable()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Any,
    All,
    LowerAll,
}

fn scalarize_phis(function: &mut Function) {
    let mode = match function.option_text("mode") {
        "all" => Mode::All,
        "lower-all" => Mode::LowerAll,
        _ => Mode::Any,
    };
    let phis = function.blocks().flat_map(|block| function.phis(block));
    let mut phis = function.collect(phis.filter(|&phi| function.ty(phi).lanes() > 1));
    if phis.is_empty() {
        return;
    }
    let chosen = choose(function, &phis, mode);
    phis.retain(|&phi| chosen[phi]);

    // Every lane's phi exists before any is filled in, so that phis which feed each other do so lane by lane.
    let mut lanes_of = function.value_map::<&[Value]>(&[]);
    for &phi in &phis {
        lanes_of[phi] = add_lane_phis(function, phi);
    }
    for &phi in &phis {
        fill_lane_phis(function, phi, &lanes_of);
    }
    for &phi in &phis {
        let ty = function.ty(phi);
        if function.users(phi).any(|user| lanes_of[user].is_empty()) {
            let rebuilt = function.after(phi).assemble(ty, lanes_of[phi]);
            function.copy_source(rebuilt, phi);
            function.replace_uses(phi, rebuilt);
        }
        function.remove(phi);
    }
    function.count("phis split", phis.len());
}

/// Starts by splitting every phi, and takes that back until the answers support each other.
fn choose<'s>(function: &Function<'s>, phis: &[Value], mode: Mode) -> ValueMap<'s, bool> {
    let mut chosen = function.value_map(false);
    phis.iter().for_each(|&phi| chosen[phi] = true);
    let mut doubtful = function.collect(phis.iter().copied());
    while let Some(phi) = doubtful.pop() {
        let mut sources = function.operands(phi).iter().map(|&source| match function.opcode(source) {
            Opcode::Phi => chosen[source],
            Opcode::Undef | Opcode::Poison => mode == Mode::All,
            _ => is_favourable(function, source),
        });
        let split = match mode {
            Mode::Any => sources.any(|favourable| favourable),
            Mode::All => sources.all(|favourable| favourable),
            Mode::LowerAll => true,
        };
        if chosen[phi] && !split {
            chosen[phi] = false;
            doubtful.extend(function.users(phi).filter(|&user| chosen[user]));
        }
    }
    chosen
}

fn is_favourable(function: &Function, source: Value) -> bool {
    let inst = function.inst(source);
    match inst.opcode {
        Opcode::InsertElement | Opcode::Shuffle => true,
        Opcode::Bitcast => function.ty(function.operand(source, 0)).lanes() == inst.ty.lanes(),
        Opcode::Load => inst.is_plain_access() && !may_be_local(function, function.operand(source, 0)),
        opcode => opcode.is_constant() || is_lane_wise(opcode),
    }
}

/// A load of a local variable may yet be promoted, to a source that is not favourable.
fn may_be_local(function: &Function, address: Value) -> bool {
    let mut bases = std::iter::successors(Some(address), |&pointer| {
        matches!(function.opcode(pointer), Opcode::PtrAdd | Opcode::AddrSpaceCast).then(|| function.operand(pointer, 0))
    });
    let is_outside = |base: Value| function.opcode(base) == Opcode::Argument || function.is_constant(base);
    // The bound keeps this linear, and ends it in unreachable code, where an address may be its own base.
    function.ty(address).address_space() == 0 && !bases.by_ref().take(16).any(is_outside)
}

fn add_lane_phis<'s>(function: &mut Function<'s>, phi: Value) -> &'s [Value] {
    let (inst, block) = (function.inst(phi), function.block_of(phi).expect("a phi stands in a block"));
    function.scratch().alloc_slice_fill_with(inst.ty.lanes() as usize, |_| {
        let lane = function.add_phi(block, inst.ty.lane(), &[]);
        function.set_flags(lane, inst.flags & Flags::FAST_MATH);
        function.copy_source(lane, phi);
        lane
    })
}

fn fill_lane_phis<'s>(function: &mut Function<'s>, phi: Value, lanes_of: &ValueMap<'s, &'s [Value]>) {
    let block = function.block_of(phi).expect("a phi stands in a block");
    // Sorting brings the edges from one predecessor together, to share their extractions.
    let mut edges = function.collect(function.predecessors(block).iter().copied().zip(0..));
    edges.sort_unstable();
    for parallel in edges.chunk_by(|first, second| first.0 == second.0) {
        let edge = Use { user: phi, index: parallel[0].1 };
        let source = function.operand(phi, edge.index);
        let incoming = match lanes_of[source] {
            [] => extract_lanes(function, block, edge).into_bump_slice(),
            split => split,
        };
        for (&lane_phi, &lane) in lanes_of[phi].iter().zip(incoming) {
            parallel.iter().for_each(|&(_, index)| function.set_operand(lane_phi, index, lane));
        }
    }
}

fn extract_lanes<'s>(function: &mut Function<'s>, block: Block, edge: Use) -> List<'s, Value> {
    let source = function.operand(edge.user, edge.index);
    let mut from = function.block_of_use(edge);
    if function.terminator(from) == source {
        // An invoke's result exists only on its edge.
        from = function.split_edge(from, function.successor_index(block, edge.index));
    }
    let mut lanes = function.list();
    lanes.extend((0..function.ty(source).member_count()).map(|lane| function.at_end(from).extract(source, lane)));
    lanes
}
