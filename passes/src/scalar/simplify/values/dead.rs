//! Values that are used only by each other. Counting uses finds all other dead code, but not a cycle through a phi.
//!
//! Every cycle holds a phi of some header. A search from each, along uses, ends at the first needed instruction,
//! which is seldom more than a few steps away; or else it runs out, and all that it found is dead.

use heddle_plugin::{Block, Opcode, Value};

use crate::scalar::simplify::editor::Editor;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unknown,
    Found,
    Needed,
}

/// Returns whether there were any.
pub fn remove_dead_cycles(editor: &mut Editor, headers: &[Block], fuel: &mut usize) -> bool {
    let mut phis = editor.collect(headers.iter().flat_map(|&header| editor.phis(header)));
    if phis.is_empty() {
        return false;
    }
    let mut marks = editor.value_map(Mark::Unknown);
    // Each value found, with the position of the one that led to it.
    let mut found = editor.list::<(Value, Option<usize>)>();
    let mut removed = 0;
    while let Some(start) = phis.pop() {
        if marks[start] == Mark::Needed || editor.opcode(start) != Opcode::Phi {
            continue;
        }
        found.clear();
        found.push((start, None));
        marks[start] = Mark::Found;
        let (mut position, mut needed) = (0, None);
        while needed.is_none()
            && let Some(&(value, _)) = found.get(position)
        {
            for user in editor.function.users(value) {
                *fuel = fuel.saturating_sub(1);
                if marks[user] == Mark::Needed || *fuel == 0 || editor.has_side_effects(user) {
                    needed = Some(position);
                    break;
                }
                if std::mem::replace(&mut marks[user], Mark::Found) == Mark::Unknown {
                    found.push((user, Some(position)));
                }
            }
            position += 1;
        }
        found.iter().for_each(|&(value, _)| marks[value] = Mark::Unknown);
        std::iter::successors(needed, |&at| found[at].1).for_each(|at| marks[found[at].0] = Mark::Needed);
        if needed.is_none() {
            for &(value, _) in found.iter().rev() {
                editor.erase(value);
            }
            removed += found.len();
        }
    }
    editor.function.count("values in dead cycles", removed);
    removed > 0
}
