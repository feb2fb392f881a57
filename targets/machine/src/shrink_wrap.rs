//! Shrink-wrapping: finds the blocks that can run before the frame is set up.
//!
//! A block is *frameless* if it needs no frame and only frameless blocks lead to it. The prologue then stands on each
//! edge from a frameless block to the rest. An edge that leads only to a short way out, which other paths reach with a
//! frame, gets a frameless copy of that way instead.

use crate::flow::Flow;
use crate::refill;

/// With more copies of the prologue than this, it stays at the entry.
const MAX_PROLOGUES: usize = 2;
/// The most blocks in a way out that is copied.
const MAX_EXIT_BLOCKS: usize = 3;

/// Whether code uses the frame: its memory, its alignment, or a register that the prologue saves.
pub trait Demands {
    fn block_needs_frame(&self, block: u32) -> bool;
    fn edge_needs_frame(&self, edge: u32) -> bool;
    /// Whether the block is short, and ends by leaving the function or by a plain jump.
    fn can_copy(&self, block: u32) -> bool;
}

/// What an edge does about the frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Crossing {
    Nothing,
    /// It starts with the prologue.
    Enters,
    /// It ends with copies of its target and of each block after that, none of which has two successors.
    Returns,
}

#[derive(Default)]
pub struct ShrinkWrap {
    frameless: Vec<bool>,
    crossings: Vec<Crossing>,
}

impl ShrinkWrap {
    /// Puts the prologue at the entry.
    pub fn reset(&mut self) {
        self.frameless.clear();
        self.crossings.clear();
    }

    #[inline]
    pub fn is_frameless(&self, block: u32) -> bool {
        self.frameless.get(block as usize) == Some(&true)
    }

    #[inline]
    pub fn crossing(&self, edge: u32) -> Crossing {
        self.crossings.get(edge as usize).copied().unwrap_or(Crossing::Nothing)
    }

    pub fn compute(&mut self, flow: &Flow, demands: &impl Demands) {
        self.reset();
        if demands.block_needs_frame(0) {
            return;
        }
        self.frameless.push(true);
        for block in 1..flow.blocks.len() as u32 {
            let is_frameless =
                |&edge: &u32| self.is_frameless(flow.edges[edge as usize].from) && !demands.edge_needs_frame(edge);
            self.frameless.push(flow.incoming(block).iter().all(is_frameless) && !demands.block_needs_frame(block));
        }
        refill(&mut self.crossings, flow.edges.len(), Crossing::Nothing);
        let mut prologues = 0;
        for (index, block) in flow.blocks.iter().enumerate().rev() {
            if !self.frameless[index] || block.edges.is_empty() {
                continue;
            }
            for edge in block.edges.range().filter(|&edge| !self.frameless[flow.edges[edge].to as usize]) {
                self.crossings[edge] =
                    if leads_out(flow, demands, edge as u32) { Crossing::Returns } else { Crossing::Enters };
            }
            let crossings = &mut self.crossings[block.edges.range()];
            let entering = crossings.iter().filter(|&&crossing| crossing == Crossing::Enters).count();
            if entering == crossings.len() {
                // Every way on needs the frame, so one prologue before the block serves them all.
                crossings.fill(Crossing::Nothing);
                self.frameless[index] = false;
            } else {
                prologues += entering;
            }
        }
        if prologues > MAX_PROLOGUES {
            self.reset();
        }
    }
}

fn leads_out(flow: &Flow, demands: &impl Demands, mut edge: u32) -> bool {
    for _ in 0..MAX_EXIT_BLOCKS {
        let block = flow.edges[edge as usize].to;
        let edges = flow.blocks[block as usize].edges;
        if !demands.can_copy(block) || demands.edge_needs_frame(edge) || demands.block_needs_frame(block) {
            return false;
        }
        if edges.is_empty() {
            return true;
        }
        edge = edges.start;
    }
    false
}
