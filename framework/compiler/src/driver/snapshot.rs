//! Snapshots of one function after each pass, for `heddle explain`.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use bumpalo::Bump;
use heddle_ir::{Body, Diagnostic};
use heddle_llvm::Annotations;
use heddle_plugin::abi::Request;
use heddle_plugin::{Block, Value};

use super::job::Job;

/// A function at one point of the pipeline.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The pass that has just changed it.
    pub pass: String,
    pub time: Duration,
    pub instruction_count: usize,
    pub text: String,
    /// Each block's name, with the indices of its successors. The entry is first.
    pub blocks: Vec<(String, Vec<usize>)>,
    /// By analysis, what it says of each value or block, by name.
    pub notes: BTreeMap<String, Vec<(String, String)>>,
}

impl Job<'_> {
    /// Whether this is the function to be explained.
    #[inline]
    pub fn is_explained(&self, body: &Body) -> bool {
        self.surroundings.shared.unit.explained == Some(body.symbol())
    }

    pub fn take_snapshot(&mut self, body: &mut Body, pass: &str, time: Duration) -> Result<(), Diagnostic> {
        let pipeline = self.pipeline();
        name_everything(body, &mut self.surroundings.notes.names_given);
        let mut notes = BTreeMap::new();
        for &analysis in &pipeline.printed {
            self.refresh(body, analysis)?;
            self.call(body, analysis, Request::Print)?;
            let Annotations { values, blocks } = std::mem::take(&mut self.surroundings.notes.annotations);
            let values = values.into_iter().map(|(value, note)| (body.value_name(value).to_owned(), note));
            let blocks = blocks.into_iter().map(|(block, note)| (body.block_name(block).to_owned(), note));
            notes.insert(pipeline.pass(analysis).name.clone(), values.chain(blocks).collect());
        }

        let scratch = Bump::new();
        let function = body.read(&scratch);
        let order: Vec<Block> = function.blocks().collect();
        let successors =
            |block| function.successors(block).iter().filter_map(|to| order.binary_search(to).ok()).collect();
        let text = heddle_llvm::write_function(body, &self.surroundings.shared.unit.module, &Annotations::default());
        self.surroundings.notes.effects.snapshots.push(Snapshot {
            pass: pass.to_owned(),
            time,
            instruction_count: body.instruction_count(),
            text: text.to_string(),
            blocks: order.iter().map(|&block| (body.block_name(block).to_owned(), successors(block))).collect(),
            notes,
        });
        Ok(())
    }
}

/// Gives every block and value a name of its own, which it keeps, so that the page can follow it from pass to pass.
///
/// Of those that share a name, the oldest keeps it. `given` has every name so far, so that none is used again.
pub fn name_everything(body: &mut Body, given: &mut HashSet<String>) {
    let scratch = Bump::new();
    let function = body.read(&scratch);
    let is_shown = |&value: &Value| {
        function.arguments().contains(&value) || function.block_of(value).is_some() && !function.ty(value).is_void()
    };
    let values: Vec<Value> = (0..function.value_limit()).map(Value::new).filter(is_shown).collect();
    let blocks: Vec<Block> = function.blocks().collect();
    given.extend(values.iter().map(|&value| body.value_name(value).to_owned()));
    given.extend(blocks.iter().map(|&block| body.block_name(block).to_owned()));

    let mut taken = HashSet::new();
    let mut rename = |name: &str, unnamed: &str| {
        if !name.is_empty() && taken.insert(name.to_owned()) {
            return None;
        }
        let stem = if name.is_empty() { unnamed.to_owned() } else { format!("{name}.") };
        (given.len()..).map(|number| format!("{stem}{number}")).find(|fresh| given.insert(fresh.clone()))
    };
    for value in values {
        rename(body.value_name(value), "v").inspect(|name| body.set_value_name(value, name));
    }
    for block in blocks {
        rename(body.block_name(block), "b").inspect(|name| body.set_block_name(block, name));
    }
}
