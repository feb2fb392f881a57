//! Sparse conditional constant propagation (Wegman and Zadeck, 1991): constants, copies and unreachable code, found
//! together and optimistically.
//!
//! The `lattice` analysis does the finding and `sccp` applies it. A value starts *unknown*, may become a *constant* or
//! a *copy* of a varying value, and ends *varying* once two answers disagree.
//!
//! A block is first evaluated, top to bottom, when an edge into it becomes feasible. All that dominates it has been
//! evaluated by then, so no operand is ever seen unknown, and a first evaluation has no users to tell. That lets one
//! cell, `NONE`, stand for both ends of the lattice: unknown in a block not yet reached, and varying in the others.
//! Use lists are walked only when a guess fails, and a phi meets only the operand that changed, so the work is linear.

use heddle_plugin::analysis::{Exits, Lattice};
use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Function, List, Opcode, Pass, Type, Use, Value};

/// A block that has been reached, and waits for its first evaluation.
const PENDING: Exits = Exits(u32::MAX - 1);

pub(crate) fn analysis() -> Pass {
    Pass::analysis(Lattice::NAME, analyse)
        .help("Finds which values are constants or copies, and which edges can be taken")
        .provides(&Lattice::CELLS)
        .provides(&Lattice::EXITS)
        .printer(print)
        .cacheable()
}

pub(crate) fn pass() -> Pass {
    Pass::new("sccp", apply)
        .help("Propagates constants and copies, and removes the code that they make unreachable")
        .requires(Lattice::NAME)
        .cacheable()
}

struct Solver<'f, 's> {
    function: &'f mut Function<'s>,
    cells: &'s mut [Value],
    exits: &'s mut [Exits],
    reached: List<'s, Block>,
    /// Values whose users relied on a cell that has changed since.
    lowered: List<'s, Value>,
}

fn analyse(function: &mut Function) {
    let mut solver = Solver {
        cells: function.scratch().alloc_slice_fill_copy(function.value_limit(), Value::NONE),
        exits: function.scratch().alloc_slice_fill_copy(function.block_limit(), Exits::UNREACHED),
        reached: function.collect([Block::ENTRY]),
        lowered: function.list(),
        function,
    };
    solver.solve();
    let Solver { cells, exits, .. } = solver;
    // The host would pad the column with zeros for the constants that folding has made.
    let padded = function.scratch().alloc_slice_fill_copy(function.value_limit(), Value::NONE);
    padded[..cells.len()].copy_from_slice(cells);
    function.set_component(&Lattice::CELLS, padded);
    function.set_component(&Lattice::EXITS, exits);
}

impl Solver<'_, '_> {
    fn solve(&mut self) {
        let mut uses = self.function.list();
        let mut evaluated = 0;
        // Breadth first, so that a join tends to hear from all its predecessors before its users believe one.
        while let Some(&block) = self.reached.get(evaluated) {
            evaluated += 1;
            self.evaluate_block(block);
            while let Some(value) = self.lowered.pop() {
                uses.clear();
                uses.extend(self.function.uses(value));
                uses.iter().for_each(|&used| self.reconsider(used));
            }
        }
    }

    #[inline]
    fn resolve(&self, value: Value) -> Value {
        // Constants made since the start have no cell.
        self.cells.get(value.index()).and_then(|cell| cell.some()).unwrap_or(value)
    }

    fn evaluate_block(&mut self, block: Block) {
        let mut walk = self.function.walk(block);
        while let Some(value) = walk.next(self.function) {
            if let Some(result) = self.evaluate(value) {
                self.cells[value.index()] = result;
            }
        }
        self.exits[block.index()] = PENDING;
        self.evaluate_exits(block);
    }

    /// The constant or varying value that an instruction other than a phi equals, for all that is known so far.
    #[inline]
    fn evaluate(&mut self, value: Value) -> Option<Value> {
        let inst = self.function.inst(value);
        if inst.ty.is_void() || inst.opcode == Opcode::Phi || inst.opcode.is_call() {
            return None;
        }
        match *self.function.operands(value) {
            [only] => fold::value(self.function, inst, &[self.resolve(only)]),
            [left, right] => fold::value(self.function, inst, &[left, right].map(|it| self.resolve(it))),
            [first, second, third] => {
                fold::value(self.function, inst, &[first, second, third].map(|it| self.resolve(it)))
            }
            _ => None,
        }
    }

    fn evaluate_exits(&mut self, block: Block) {
        let terminator = self.function.terminator(block);
        let selector = self.function.operands(terminator).first().map(|&selector| self.resolve(selector));
        let taken = selector.and_then(|selector| fold::successor_taken(self.function, terminator, selector));
        let before = self.exits[block.index()];
        match taken {
            Some(only) if before.includes(only) => {}
            Some(only) if before == PENDING => {
                self.exits[block.index()] = Exits(only as u32);
                self.follow(block, only);
            }
            _ => {
                self.exits[block.index()] = Exits::ALL;
                for successor in (0..self.function.successors(block).len()).filter(|&it| !before.includes(it)) {
                    self.follow(block, successor);
                }
            }
        }
    }

    /// Takes an edge for the first time.
    fn follow(&mut self, block: Block, successor: usize) {
        let target = self.function.successors(block)[successor];
        let edge = self.function.predecessor_index(block, successor);
        let is_first = self.exits[target.index()] == Exits::UNREACHED;
        if is_first {
            self.exits[target.index()] = PENDING;
            self.reached.push(target);
        }
        let mut walk = self.function.walk(target);
        while let Some(phi) = walk.next(self.function).filter(|&it| self.function.opcode(it) == Opcode::Phi) {
            let incoming = self.resolve(self.function.operand(phi, edge));
            if is_first { self.cells[phi.index()] = incoming } else { self.meet(phi, incoming) }
        }
    }

    fn meet(&mut self, phi: Value, incoming: Value) {
        if self.cells[phi.index()] != incoming && self.cells[phi.index()] != Value::NONE {
            self.lower(phi, Value::NONE);
        }
    }

    fn lower(&mut self, value: Value, cell: Value) {
        self.cells[value.index()] = cell;
        self.lowered.push(value);
    }

    fn reconsider(&mut self, Use { user, index }: Use) {
        let (opcode, before) = (self.function.opcode(user), self.cells[user.index()]);
        if before == Value::NONE && !opcode.is_terminator() {
            return;
        }
        let block = self.function.block_of(user).expect("a user stands in a block");
        if opcode.is_terminator() {
            if self.exits[block.index()].only().is_some() {
                self.evaluate_exits(block);
            }
        } else if opcode == Opcode::Phi {
            let source = self.function.predecessors(block)[index];
            if self.exits[source.index()].includes(self.function.successor_index(block, index)) {
                self.meet(user, self.resolve(self.function.operand(user, index)));
            }
        } else {
            match self.evaluate(user) {
                Some(same) if same == before => {}
                Some(root) if self.function.is_constant(before) && !self.function.is_constant(root) => {
                    self.lower(user, root);
                }
                _ => self.lower(user, Value::NONE),
            }
        }
    }
}

fn apply(function: &mut Function) {
    let (cells, exits) = (function.snapshot(&Lattice::CELLS), function.snapshot(&Lattice::EXITS));
    let mut replaced = 0;
    for (index, &cell) in cells.iter().enumerate().filter(|&(_, &cell)| cell != Value::NONE) {
        function.replace(Value::new(index), cell);
        replaced += 1;
    }
    let blocks = function.collect(function.blocks());
    for &block in &blocks {
        if let Some(only) = exits[block.index()].only() {
            function.set_jump(block, function.successors(block)[only]);
        }
    }
    let unreached = function.collect(blocks.iter().filter(|block| exits[block.index()] == Exits::UNREACHED));
    unreached.iter().for_each(|&&block| function.remove_block(block));
    // A phi whose one operand was a constant at first and varied later is no copy in the lattice.
    for &block in &blocks {
        while !function.is_block_removed(block)
            && function.predecessors(block).len() == 1
            && let Some(phi) = function.first(block).filter(|&first| function.opcode(first) == Opcode::Phi)
        {
            function.replace(phi, function.operand(phi, 0));
        }
    }
    function.count("values replaced", replaced);
    function.count("blocks removed", unreached.len());
}

fn print(function: &mut Function) {
    let (cells, exits) = (function.snapshot(&Lattice::CELLS), function.snapshot(&Lattice::EXITS));
    for block in function.collect(function.blocks()) {
        let exit = exits[block.index()];
        if exit == Exits::UNREACHED {
            function.annotate_block(block, "unreachable");
        } else if let Some(only) = exit.only() {
            let target = function.block_name(function.successors(block)[only]);
            function.annotate_block(block, &format!("always goes to %{target}"));
        }
        for value in function.collect(function.instructions(block).filter(|&it| !function.ty(it).is_void())) {
            let state = match cells[value.index()].some() {
                None if exit == Exits::UNREACHED => "unknown".to_owned(),
                None => "varying".to_owned(),
                Some(cell) => describe(function, cell),
            };
            function.annotate_value(value, &state);
        }
    }
}

fn describe(function: &Function, cell: Value) -> String {
    let inst = function.inst(cell);
    match (inst.opcode, inst.ty) {
        (Opcode::Const, Type::I1) => format!("constant {}", inst.imm != 0),
        (Opcode::Const, Type::F32) => format!("constant {:?}", f32::from_bits(inst.imm as u32)),
        (Opcode::Const, Type::F64) => format!("constant {:?}", f64::from_bits(inst.imm)),
        (Opcode::Const, ty) if !ty.is_float() => format!("constant {}", ty.sign_extend(inst.imm)),
        (Opcode::Address, _) => format!("constant @{}{:+}", function.symbol_name(inst.address().0), inst.address().1),
        (opcode, ty) if opcode.is_constant() => format!("constant {ty}"),
        _ => format!("copy of %{}", function.value_name(cell)),
    }
}
