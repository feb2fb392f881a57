//! Random programs on a machine with few registers, judged by the checker.

use super::*;
use crate::code::{Operand, Remat, Role};
use crate::flow::tests::Graph;
use crate::reg::Class;

const REGISTERS: RegisterFile = RegisterFile {
    allocatable: [RegSet(0xff), RegSet(0xff00)],
    preserved: RegSet(0xc0c0),
    half_preserved: RegSet(0xc000),
    bytes: [8, 16],
};

struct Generator<'a> {
    rng: &'a mut fastrand::Rng,
    code: &'a mut Code,
}

impl Generator<'_> {
    fn fresh(&mut self, class: Class) -> VReg {
        self.code.new_vreg(class, REGISTERS.bytes[class as usize], false)
    }

    fn class(&mut self) -> Class {
        if self.rng.u8(..4) == 0 { Class::Float } else { Class::Int }
    }

    fn pick(&mut self, visible: &[VReg], class: Class) -> VReg {
        let candidates: Vec<_> = visible.iter().filter(|&&value| self.code.info(value).class == class).collect();
        if candidates.is_empty() || self.rng.u8(..8) == 0 {
            let remat = [Remat::Computed, Remat::Immediate, Remat::Loaded][self.rng.usize(..3)];
            return self.code.new_constant(class, REGISTERS.bytes[class as usize], remat, 0, NONE);
        }
        *candidates[self.rng.usize(..candidates.len())]
    }

    /// An instruction's operands, its clobbers, and whether it is a call.
    fn inst(&mut self, visible: &mut Vec<VReg>) -> (Vec<Operand>, RegSet, bool) {
        let (is_call, is_fixed) = (self.rng.u8(..6) == 0, self.rng.u8(..5) == 0);
        let register = |class: Class, number: u8| Reg(8 * class as u8 + number);
        let mut operands = Vec::new();
        let first = self.rng.u8(..3);
        for index in 0..self.rng.u8(..4) {
            let class = self.class();
            let operand = Operand::read(self.pick(visible, class));
            operands.push(match self.rng.u8(..5) {
                0..3 if is_call || is_fixed => operand.at(register(class, (first + index) % 3)),
                0 => operand.foldable(),
                1 => operand.tied(),
                2 => Operand::new(operand.vreg, Role::LateUse).foldable(),
                _ => operand,
            });
        }
        for index in 0..self.rng.u8(..3) {
            let class = self.class();
            let operand = Operand::write(self.fresh(class));
            operands.push(match self.rng.u8(..4) {
                choice if is_call || is_fixed && choice < 2 => operand.at(register(class, (first + index) % 3)),
                3 => Operand::new(operand.vreg, Role::EarlyDef),
                _ => operand,
            });
            visible.push(operand.vreg);
        }
        let clobbers = if is_call { REGISTERS.all() - REGISTERS.preserved } else { RegSet(u64::from(is_fixed) << 2) };
        (operands, clobbers, is_call)
    }

    fn function(&mut self, flow: &Flow) {
        self.code.start(flow);
        let mut visible_after: Vec<Vec<VReg>> = Vec::new();
        let mut bodies = Vec::new();
        for block in 0..flow.blocks.len() as u32 {
            let mut visible = dominating_values(flow, block, &visible_after);
            let phis: Vec<_> = (0..if block == 0 { 0 } else { self.rng.u8(..10) })
                .map(|_| {
                    let class = self.class();
                    self.fresh(class)
                })
                .collect();
            self.code.set_phis(block, phis.iter().copied());
            visible.extend(phis);
            bodies.push((0..self.rng.u8(1..9)).map(|_| self.inst(&mut visible)).collect::<Vec<_>>());
            visible_after.push(visible);
        }
        for (index, edge) in (0..).zip(&flow.edges) {
            let classes: Vec<_> = self.code.phis(edge.to).iter().map(|&phi| self.code.info(phi).class).collect();
            let arguments: Vec<_> =
                classes.into_iter().map(|class| self.pick(&visible_after[edge.from as usize], class)).collect();
            self.code.set_arguments(index, arguments);
        }
        for (block, body) in bodies.into_iter().enumerate().rev() {
            for (operands, clobbers, is_call) in body {
                let first = self.code.operands.len();
                self.code.operands.extend(operands);
                self.code.push(0, first, clobbers, is_call);
            }
            self.code.end_block(block as u32);
        }
        self.code.finish();
    }
}

/// The values visible after the nearest block without which `block` cannot be reached.
fn dominating_values(flow: &Flow, block: u32, visible_after: &[Vec<VReg>]) -> Vec<VReg> {
    let dominates = |&candidate: &u32| {
        let mut reached = vec![0];
        for index in 0.. {
            let Some(&from) = reached.get(index) else { break };
            for edge in flow.outgoing(from).iter().filter(|_| from != candidate) {
                if !reached.contains(&edge.to) {
                    reached.push(edge.to);
                }
            }
        }
        !reached.contains(&block)
    };
    (0..block).rev().find(dominates).map_or(Vec::new(), |dominator| visible_after[dominator as usize].clone())
}

fn for_each_allocation(count: u64, mut test: impl FnMut(u64, &Flow, &mut Code, &mut Allocator)) {
    let (mut flow, mut code, mut allocator) = (Flow::default(), Code::default(), Allocator::default());
    for seed in 0..count {
        let mut rng = fastrand::Rng::with_seed(seed);
        Graph::random(&mut rng).build_into(&mut flow);
        Generator { rng: &mut rng, code: &mut code }.function(&flow);
        allocator.run(&flow, &mut code, &REGISTERS, Options { optimize: seed % 4 != 0, share_slots: seed % 7 != 0 });
        test(seed, &flow, &mut code, &mut allocator);
    }
}

#[test]
fn random_programs_pass_the_checker() {
    for_each_allocation(1500, |seed, flow, code, allocator| {
        assert_eq!(allocator.check(flow, code, &REGISTERS), Ok(()), "seed {seed}");
    });
}

#[test]
fn the_checker_notices_a_result_in_the_wrong_register() {
    let (mut damaged, mut noticed) = (0, 0);
    for_each_allocation(200, |_, flow, code, allocator| {
        let is_read_here = |operand: &&mut Operand| !operand.is_use() && operand.next < ranges::LIVE_OUT;
        if let Some(operand) = code.operands.iter_mut().find(is_read_here) {
            operand.reg = Reg(operand.reg.0 ^ 1);
            damaged += 1;
            noticed += u32::from(allocator.check(flow, code, &REGISTERS).is_err());
        }
    });
    assert!(damaged > 100);
    assert_eq!(noticed, damaged);
}
