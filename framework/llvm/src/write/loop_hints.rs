//! A loop's hints as a `!llvm.loop` node.

use heddle_plugin::toolkit::{LoopHints, Unroll};

use super::template::{Hole, Holes, Mention};

/// `None` if there is nothing to say. That a loop is parallel is left out, as LLVM wants that said of each access.
pub fn node(holes: &mut Holes, hints: LoopHints) -> Option<Mention> {
    let mut properties = String::new();
    let mut put = |is_given: bool, name: &str, operand: &str| {
        if is_given {
            properties += &format!(", {}", holes.node(format_args!("!{{!\"llvm.loop.{name}\"{operand}}}")));
        }
    };
    put(hints.must_progress, "mustprogress", "");
    put(hints.unroll == Unroll::Never, "unroll.disable", "");
    put(hints.unroll == Unroll::OnlyFully, "unroll.runtime.disable", "");
    put(hints.unroll == Unroll::Wanted, "unroll.enable", "");
    put(hints.unroll == Unroll::Fully, "unroll.full", "");
    if let Unroll::By(count) = hints.unroll {
        put(true, "unroll.count", &format!(", i32 {count}"));
    }
    put(hints.must_vectorize, "vectorize.enable", ", i1 true");
    put(hints.vector_lanes != 0, "vectorize.width", &format!(", i32 {}", hints.vector_lanes));
    put(hints.interleave != 0, "interleave.count", &format!(", i32 {}", hints.interleave));
    put(hints.is_vectorized, "isvectorized", ", i32 1");
    (!properties.is_empty()).then(|| holes.add(Hole::Loop(properties)))
}
