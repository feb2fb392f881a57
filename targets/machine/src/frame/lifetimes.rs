//! Lets objects that are never alive together share their place.
//!
//! An object *may be alive* wherever a path leads from a start of its lifetime that passes no end. Two objects clash if
//! one starts where the other may be alive. Only the largest take part, so that a set of them is one word.

use super::{Frame, Object};
use crate::flow::Flow;

const MAX_SHARING: usize = u64::BITS as usize;
/// Each round carries lifetimes round one more back edge. A function that needs more shares nothing.
const MAX_ROUNDS: usize = 8;

/// The start or the end of an object's lifetime.
#[derive(Clone, Copy)]
pub struct Marker {
    pub block: u32,
    pub object: Object,
    pub is_start: bool,
}

impl Frame {
    /// `markers` are in the order of the code.
    pub fn share(&mut self, flow: &Flow, markers: &[Marker]) {
        let mut sharing: Vec<usize> = markers.iter().filter(|it| it.is_start).map(|it| it.object.index()).collect();
        sharing.sort_unstable_by_key(|&index| (!self.objects[index].size, index));
        sharing.dedup();
        sharing.truncate(MAX_SHARING);
        if sharing.len() < 2 {
            return;
        }
        let mut ranks = vec![None; self.objects.len()];
        sharing.iter().enumerate().for_each(|(rank, &index)| ranks[index] = Some(rank));
        let Some(clashes) = find_clashes(flow, markers, &ranks) else { return };
        // Each host, with the set of those in its place.
        let mut hosts: Vec<(usize, u64)> = Vec::new();
        for (rank, &index) in sharing.iter().enumerate() {
            // A guest has its host's distance from the canary.
            let is_alike = |host: usize| self.objects[host].exposure == self.objects[index].exposure;
            let is_free = |(host, guests): &&mut (usize, u64)| guests & clashes[rank] == 0 && is_alike(*host);
            let Some((host, guests)) = hosts.iter_mut().find(is_free) else {
                hosts.push((index, 1 << rank));
                continue;
            };
            *guests |= 1 << rank;
            self.objects[*host].align = self.objects[*host].align.max(self.objects[index].align);
            self.objects[index].host = *host as u32;
        }
    }
}

/// By rank: the set of the objects that each clashes with.
fn find_clashes(flow: &Flow, markers: &[Marker], ranks: &[Option<usize>]) -> Option<[u64; MAX_SHARING]> {
    let (mut clashes, mut alive_on_entry) = ([0u64; MAX_SHARING], vec![0u64; flow.blocks.len()]);
    for _ in 0..MAX_ROUNDS {
        let (mut markers, mut is_settled) = (markers.iter().peekable(), true);
        for block in 0..flow.blocks.len() as u32 {
            let mut alive = alive_on_entry[block as usize];
            while let Some(marker) = markers.next_if(|marker| marker.block == block) {
                let Some(rank) = ranks[marker.object.index()] else { continue };
                if marker.is_start {
                    clashes[rank] |= alive;
                }
                alive = alive & !(1 << rank) | u64::from(marker.is_start) << rank;
            }
            for edge in flow.outgoing(block) {
                let known = &mut alive_on_entry[edge.to as usize];
                is_settled &= edge.to > block || alive & !*known == 0;
                *known |= alive;
            }
        }
        if is_settled {
            let count = ranks.iter().flatten().count();
            let mirrored = |rank: usize| (0..count).fold(0, |set, other| set | (clashes[other] >> rank & 1) << other);
            return Some(std::array::from_fn(|rank| if rank < count { clashes[rank] | mirrored(rank) } else { 0 }));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::tests::Graph;

    #[test]
    fn objects_share_unless_a_back_edge_keeps_one_alive() {
        let mut flow = Flow::default();
        Graph(vec![vec![1], vec![1, 2], vec![]]).build_into(&mut flow);
        for second_end in [1, 2] {
            let mut frame = Frame::default();
            let [first, second] = [frame.add(100, 4), frame.add(40, 16)];
            let markers = [(1, first, true), (1, first, false), (1, second, true), (second_end, second, false)];
            frame.share(&flow, &markers.map(|(block, object, is_start)| Marker { block, object, is_start }));
            frame.lay_out(8, 8);
            assert_eq!(frame.offset(first) == frame.offset(second), second_end == 1);
            assert_eq!(frame.offset(second) % 16, 0);
        }
    }
}
