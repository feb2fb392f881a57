//! Estimates how often each block and edge runs.
//!
//! Edge weights become probabilities, after the edges into cold code and out of loops are made unlikely. Each loop,
//! innermost first, then learns what share of one trip comes round again, which gives its trip count (Wu and Larus).
//! A last pass over the whole function multiplies these out.

use super::{Flow, Source};
use crate::{NONE, refill};

const COLD_WEIGHT: f32 = 1.0 / 2048.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 15.0;
const MAX_TRIPS: f32 = 4096.0;
/// Each level of nesting costs a pass over the loop's blocks, so deeper loops count as running once.
const MAX_DEPTH: u32 = 12;
const MIN_FREQUENCY: f32 = 1e-12;
const MAX_FREQUENCY: f32 = 1e18;

#[derive(Default)]
pub(super) struct Estimate {
    trips: Vec<f32>,
    /// The block that each edge's flow is credited to: for a side entry into a loop, that loop's header.
    credited: Vec<u32>,
    entries: Vec<u32>,
}

impl Flow {
    pub fn estimate_frequencies(&mut self, source: &impl Source) {
        self.weigh_edges(source);
        self.find_loop_entries();
        refill(&mut self.estimate.trips, self.regions.len(), 1.0);
        for region in (0..self.regions.len()).rev() {
            if self.regions[region].depth <= MAX_DEPTH {
                let repeated = self.spread_one_trip(region);
                self.estimate.trips[region] = 1.0 / (1.0 - repeated).max(1.0 / MAX_TRIPS);
            }
        }
        for edge in &mut self.edges {
            edge.frequency *= self.blocks[edge.from as usize].frequency;
        }
        for (region, trips) in self.regions.iter_mut().zip(&self.estimate.trips) {
            region.entry_frequency = self.blocks[region.blocks.start as usize].frequency / trips;
        }
    }

    /// Turns the weights into probabilities.
    fn weigh_edges(&mut self, source: &impl Source) {
        for index in (0..self.blocks.len()).rev() {
            let block = self.blocks[index];
            let edges = &mut self.edges[block.edges.range()];
            let leads_to_cold = !edges.is_empty() && edges.iter().all(|edge| self.blocks[edge.to as usize].cold);
            self.blocks[index].cold = leads_to_cold || source.is_cold(block.source);
            if edges.len() > 1 && !source.has_stated_weights(block.source) {
                let region = &self.regions[block.region as usize];
                let leaves = edges.iter().any(|edge| !region.contains(edge.to));
                let is_two_way = edges.len() == 2;
                for edge in edges.iter_mut() {
                    if self.blocks[edge.to as usize].cold {
                        edge.frequency = COLD_WEIGHT;
                    } else if leaves {
                        // Leaving the loop says more than what the branch tests.
                        let weight = if is_two_way { 1.0 } else { edge.frequency };
                        edge.frequency = if region.contains(edge.to) { weight } else { weight * LOOP_EXIT_WEIGHT };
                    }
                }
            }
            let total: f32 = edges.iter().map(|edge| edge.frequency).sum();
            edges.iter_mut().for_each(|edge| edge.frequency /= total);
        }
    }

    fn find_loop_entries(&mut self) {
        let Estimate { credited, entries, .. } = &mut self.estimate;
        refill(entries, self.regions.len(), 0);
        credited.clear();
        for edge in &self.edges {
            let (mut target, mut index) = (edge.to, self.blocks[edge.to as usize].region as usize);
            while !self.regions[index].contains(edge.from) {
                let region = &mut self.regions[index];
                entries[index] += 1;
                region.entered_from = if entries[index] == 1 { edge.from } else { NONE };
                (target, index) = (region.blocks.start, region.parent as usize);
            }
            credited.push(target);
        }
    }

    /// Sets the frequencies in a region for one run of its header, and returns how much flows back to the header.
    fn spread_one_trip(&mut self, index: usize) -> f32 {
        let region = self.regions[index];
        self.blocks[region.blocks.range()].iter_mut().for_each(|block| block.frequency = 0.0);
        self.blocks[region.blocks.start as usize].frequency = 1.0;
        let mut repeated = 0.0;
        for from in region.blocks.start..region.blocks.end {
            let block = self.blocks[from as usize];
            let trips = if self.is_loop_header(from) { self.estimate.trips[block.region as usize] } else { 1.0 };
            let frequency = (block.frequency * trips).clamp(MIN_FREQUENCY, MAX_FREQUENCY);
            self.blocks[from as usize].frequency = frequency;
            for edge in block.edges.range() {
                let (to, flow) = (self.estimate.credited[edge], frequency * self.edges[edge].frequency);
                if to == region.blocks.start {
                    repeated += flow;
                } else if to > from && to < region.blocks.end {
                    self.blocks[to as usize].frequency += flow;
                }
            }
        }
        repeated
    }
}
