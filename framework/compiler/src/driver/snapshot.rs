//! Snapshots of one function after each pass, for `heddle explain`.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use bumpalo::Bump;
use heddle_ir::Body;
use heddle_llvm::Annotations;
use heddle_plugin::abi::{PassKind, Request};
use heddle_plugin::{Block, Value};

use super::Result;
use super::environment::Context;
use super::job::Job;
use crate::artifact::Snapshot;

impl Job {
    /// If this is the function to be explained, shows it as the input or a module pass has left it for a step.
    pub fn take_first_snapshot(&mut self, context: &Context, step: usize) -> Result {
        if context.explained != Some(self.body.symbol()) {
            return Ok(());
        }
        let pipeline = &context.pipeline;
        let Some(previous) = pipeline.steps[..step].last() else {
            return self.take_snapshot(context, "input", Duration::ZERO);
        };
        if previous.pass().is_some_and(|pass| pipeline.pass(pass).kind == PassKind::Module) {
            self.take_snapshot(context, &previous.name, Duration::ZERO)?;
        }
        Ok(())
    }

    pub fn take_snapshot(&mut self, context: &Context, pass: &str, time: Duration) -> Result {
        name_everything(&mut self.body, self.notes.names_given.get_or_insert_default());
        let mut notes = BTreeMap::new();
        for &analysis in &context.pipeline.printed {
            self.refresh(context, analysis)?;
            self.call(context, analysis, Request::Print, None)?;
            let annotations = std::mem::take(&mut self.notes.annotations);
            notes.insert(context.pipeline.name(analysis).to_owned(), by_name(&self.body, annotations));
        }
        for &component in &context.module.lasting {
            let items =
                by_name(&self.body, super::lasting::annotate(&self.body, &context.module, &self.notes, component));
            notes.extend((!items.is_empty()).then(|| (component.name.to_owned(), items)));
        }

        let (body, scratch) = (&self.body, Bump::new());
        let function = body.read(&scratch);
        let order: Vec<Block> = function.blocks().collect();
        let successors =
            |block| function.successors(block).iter().filter_map(|to| order.binary_search(to).ok()).collect();
        self.notes.result.snapshots.push(Snapshot {
            pass: pass.to_owned(),
            time,
            instruction_count: body.instruction_count(),
            text: heddle_llvm::write_function(body, &context.module, &Annotations::default()).to_string(),
            blocks: order.iter().map(|&block| (body.block_name(block).to_owned(), successors(block))).collect(),
            notes,
        });
        Ok(())
    }
}

/// Each note with the name of its value or block. That of an instruction without a result goes to its block.
fn by_name(body: &Body, Annotations { values, blocks }: Annotations) -> Vec<(String, String)> {
    let scratch = Bump::new();
    let function = body.read(&scratch);
    let values = values.into_iter().map(|(value, note)| match function.block_of(value) {
        Some(block) if body.ty(value).is_void() => {
            (body.block_name(block).to_owned(), format!("{note} on a {}", function.opcode(value).name()))
        }
        _ => (body.value_name(value).to_owned(), note),
    });
    values.chain(blocks.into_iter().map(|(block, note)| (body.block_name(block).to_owned(), note))).collect()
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
