//! Looks back from an instruction, as far as the nearest join, for what may have written some memory.

use heddle_plugin::toolkit::alias::{Aliases, Footprint, MemoryLocation, Object};
use heddle_plugin::{Function, Opcode, Value};

/// How many instructions are looked at.
const MAX_DISTANCE: usize = 100;

/// The instructions that lead to this one, nearest first.
pub fn above(function: &Function<'_>, instruction: Value) -> impl Iterator<Item = Value> {
    let previous = move |&value: &Value| {
        function.previous(value).or_else(|| match *function.predecessors(function.block_of(value)?) {
            [only] => Some(function.terminator(only)),
            _ => None,
        })
    };
    std::iter::successors(Some(instruction), previous).skip(1).take(MAX_DISTANCE)
}

/// Some bytes are unchanged between two instructions, provided that their slot lives on.
pub struct Unchanged {
    /// The end of its lifetime, if that stands between the two.
    end: Option<Value>,
}

impl Unchanged {
    /// `None` if the location may be written after `earlier` and before `later`.
    pub fn between<'s>(
        function: &Function<'s>,
        aliases: &mut Aliases<'s>,
        [earlier, later]: [Value; 2],
        location: &MemoryLocation,
    ) -> Option<Self> {
        let mut end = None;
        for value in above(function, later) {
            if value == earlier {
                return Some(Self { end });
            }
            if aliases.touches(function, &Footprint::written_by(function, value), location) {
                let ends_it = function.opcode(value) == Opcode::LifetimeEnd
                    && location.object == Object::Slot(function.operand(value, 0));
                (ends_it && end.replace(value).is_none()).then_some(())?;
            }
        }
        None
    }

    /// Lets the slot live until `reader` has run. Where a path turns off before that, it ends there.
    pub fn keep_until(self, function: &mut Function<'_>, reader: Value) {
        let Some(end) = self.end else { return };
        let mut block = function.block_of(reader).expect("a reader stands in a block");
        let mut exits = function.list();
        if function.opcode(reader).is_terminator() {
            exits.extend_from_slice(function.successors(block));
        } else {
            function.after(reader).copy(end);
        }
        while Some(block) != function.block_of(end) {
            let source = function.predecessors(block)[0];
            exits.extend(function.successors(source).iter().filter(|&&exit| exit != block));
            block = source;
        }
        for exit in exits {
            if function.predecessors(exit).len() == 1 {
                function.at_start(exit).copy(end);
            }
        }
        function.remove(end);
    }
}
