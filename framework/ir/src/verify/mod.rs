//! Checks that a body is well formed: its structure, its types, and that definitions dominate their uses.

mod ids;
mod links;
mod types;

use bumpalo::Bump;
use heddle_graph::dominators::DominatorTree;
use heddle_plugin::{Block, Function, Opcode, Value};

use crate::{Body, Diagnostic, Module};

type Check = Result<(), String>;

/// Returns an error from the enclosing check unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verify::message(format_args!($($message)+)));
        }
    };
}
use require;

#[cold]
fn message(text: std::fmt::Arguments<'_>) -> String {
    text.to_string()
}

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Verifier {
    dominators: DominatorTree,
    is_checked: Vec<bool>,
    /// For each block, the index of its first edge into the block whose phis are being checked.
    first_edge: Vec<u32>,
}

impl Verifier {
    /// Checks all that input or a pass can get wrong.
    pub fn verify(&mut self, body: &Body, module: &Module) -> Result<(), Diagnostic> {
        let scratch = Bump::new();
        let function = body.read(&scratch);
        let fail = |origin: u32, message: String| {
            let origin = if origin == 0 { module.get(body.symbol()).map_or(0, |symbol| symbol.origin) } else { origin };
            if origin == 0 { Diagnostic::new(message) } else { Diagnostic::at(origin as usize, message) }
        };
        for block in function.blocks() {
            check_block(&function, block).map_err(|message| fail(body.block_origin(block), message))?;
        }
        self.dominators.compute(body, Block::ENTRY.to_raw());
        self.is_checked.clear();
        self.is_checked.resize(function.value_limit(), false);
        self.first_edge.resize(self.first_edge.len().max(function.block_limit()), 0);
        for block in function.blocks() {
            for value in function.instructions(block) {
                self.check_instruction(&function, module, block, value).map_err(|message| {
                    let name = function.value_name(value);
                    let defines = if name.is_empty() { String::new() } else { format!(" that defines %{name}") };
                    fail(body.origin(value), format!("invalid `{:?}`{defines}: {message}", function.opcode(value)))
                })?;
                self.is_checked[value.index()] = true;
            }
        }
        Ok(())
    }

    /// Checks what text cannot get wrong, and what [`Self::verify`] takes for granted: that the types, symbols and
    /// records that instructions name exist.
    pub fn verify_ids(body: &Body, module: &Module) -> Result<(), Diagnostic> {
        let Some(value) = ids::find_unknown(body, module) else { return Ok(()) };
        let message =
            format!("a `{:?}` has a type, an immediate or an operand that stands for nothing", body.inst(value).opcode);
        let offset = Some(body.origin(value) as usize).filter(|&origin| origin != 0);
        Err(Diagnostic { offset, ..Diagnostic::new(message) })
    }

    /// Also checks what only the host can get wrong: use lists, instruction lists and the two ends of each edge.
    pub fn verify_thoroughly(&mut self, body: &Body, module: &Module) -> Result<(), Diagnostic> {
        links::check(&body.read(&Bump::new())).map_err(Diagnostic::new)?;
        self.verify(body, module)
    }

    #[inline]
    fn check_instruction(&mut self, function: &Function<'_>, module: &Module, block: Block, value: Value) -> Check {
        let opcode = function.opcode(value);
        let follows_phis = || function.previous(value).is_none_or(|previous| function.opcode(previous) == Opcode::Phi);
        require!(!opcode.is_terminator() || function.next(value).is_none(), "a terminator must end its block");
        if matches!(opcode, Opcode::Phi | Opcode::LandingPad) {
            require!(follows_phis(), "only phis may stand before it in its block");
        }
        if opcode == Opcode::Phi {
            self.check_incoming(function, block, value)?;
        }
        for (index, &operand) in function.operands(value).iter().enumerate() {
            let is_available = match function.block_of(operand) {
                None => {
                    self.check_outsider(function, module, operand)?;
                    true
                }
                Some(home) if opcode == Opcode::Phi => {
                    let from = function.predecessors(block)[index];
                    let is_own_edge = home == from && function.successor_index(block, index) == 0;
                    is_own_edge || self.reaches_end_of(function, operand, home, from)
                }
                Some(home) if home == block => {
                    self.is_checked[operand.index()] || !self.dominators.is_reachable(block.to_raw())
                }
                Some(home) => self.reaches_end_of(function, operand, home, block),
            };
            require!(is_available, "the definition of operand {} does not dominate this use", index + 1);
        }
        types::check(function, value)?;
        if opcode.is_terminator() { types::check_successors(function, block, value) } else { Ok(()) }
    }

    /// Checks an operand that stands in no block.
    #[inline]
    fn check_outsider(&mut self, function: &Function<'_>, module: &Module, value: Value) -> Check {
        if !std::mem::replace(&mut self.is_checked[value.index()], true) {
            let inst = function.inst(value);
            if inst.opcode == Opcode::Argument {
                require!(
                    function.arguments().get(inst.imm as usize) == Some(&value),
                    "it uses an argument of an old signature"
                );
                return Ok(());
            }
            require!(inst.opcode.is_constant(), "it uses a value that is not defined");
            types::check_constant(function, module, value)?;
            for &member in function.operands(value) {
                self.check_outsider(function, module, member)?;
            }
        }
        Ok(())
    }

    /// Whether a value that is defined in `home` exists whenever `block` ends.
    #[inline]
    fn reaches_end_of(&self, function: &Function<'_>, value: Value, home: Block, block: Block) -> bool {
        let dominates = |above: Block, below: Block| self.dominators.dominates(above.to_raw(), below.to_raw());
        let is_dead = |block: Block| !self.dominators.is_reachable(block.to_raw());
        if function.opcode(value) != Opcode::Invoke {
            return dominates(home, block) || is_dead(block);
        }
        // The result exists only on the normal edge, so every way into that edge's target must take it or come back.
        let Some(&normal) = function.successors(home).first() else { return false };
        let mut others = function.predecessors(normal).iter().filter(|&&from| from != home);
        is_dead(block) || dominates(normal, block) && others.all(|&from| dominates(normal, from) || is_dead(from))
    }

    fn check_incoming(&mut self, function: &Function<'_>, block: Block, phi: Value) -> Check {
        let (predecessors, incoming) = (function.predecessors(block), function.operands(phi));
        require!(
            incoming.len() == predecessors.len(),
            "it has {} values for {} edges",
            incoming.len(),
            predecessors.len()
        );
        for (index, from) in predecessors.iter().enumerate().rev() {
            self.first_edge[from.index()] = index as u32;
        }
        let agrees = |(from, value): (&Block, &Value)| incoming[self.first_edge[from.index()] as usize] == *value;
        require!(predecessors.iter().zip(incoming).all(agrees), "it has two different values for one predecessor");
        Ok(())
    }
}

fn check_block(function: &Function<'_>, block: Block) -> Check {
    let is_finished = function.last(block).is_some_and(|last| function.opcode(last).is_terminator());
    require!(is_finished, "a block does not end in a terminator");
    require!(block != Block::ENTRY || function.predecessors(block).is_empty(), "the entry block has a predecessor");
    Ok(())
}
