//! Where each virtual register is live, how much it is used, and where it would like to be.
//!
//! Instruction `i` has two points: `2i`, during it, and `2i + 1`, after it. A value lives from the point after its
//! definition to the point before its last use, so it meets a clobber only if it lives across that instruction.

use super::occupancy::Occupancy;
use crate::x64::machine::{
    Action, Class, Exit, Label, Machine, MachineInst, Op, Operand, RCX, Reg, RegSet, Traits, VReg,
};

/// A value within one block is allocated early if it spans no more points than this.
const SHORT: u32 = 48;
/// Blocks that the search may visit, for each instruction. The values left after that live in memory, which keeps
/// the time linear where thousands of values cross thousands of blocks.
const VISITS_PER_INSTRUCTION: usize = 64;
/// How many blocks can be looked at in the time that sorting takes for each segment.
const BLOCKS_PER_SORTED_SEGMENT: usize = 8;
const NO_PIECE: u32 = u32::MAX;

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub struct Hints {
    pub arrives_in: Option<Reg>,
    pub wanted_in: Option<Reg>,
    /// Values that it is computed from in place, or moved to.
    pub relatives: [VReg; 2],
}

#[derive(Clone, Copy)]
pub struct Call {
    pub inst: u32,
    /// The cost of saving one register around every call before this one.
    cost_before: f64,
}

/// A value's first to last appearance in one block.
#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    block: u32,
    /// The piece in an earlier block.
    previous: u32,
    starts_with_use: bool,
}

#[derive(Clone, Copy)]
struct Life {
    /// The latest piece; its `end` is 0 until the value is seen.
    piece: Piece,
    /// Each appearance, by its block's frequency.
    weight: f32,
    /// The share of `weight` that is moves on edges.
    edge_weight: f32,
    hints: Hints,
    /// Its range of `segments`, once it is extended.
    segments: (u32, u32),
}

const UNSEEN: Life = Life {
    piece: Piece { segment: Segment { start: 0, end: 0 }, block: u32::MAX, previous: NO_PIECE, starts_with_use: false },
    weight: 0.0,
    edge_weight: 0.0,
    hints: Hints { arrives_in: None, wanted_in: None, relatives: [VReg::NONE; 2] },
    segments: (0, 0),
};

#[derive(Clone, Copy, Default)]
struct BlockState {
    segment: Segment,
    /// The range of `predecessors`.
    first_edge: u32,
    last_edge: u32,
    /// One more than the value that was last found live at its end.
    live_out: u32,
    /// One more than the value that last had a segment here, and that segment.
    seen: (u32, u32),
}

#[derive(Default)]
pub struct Liveness {
    /// The values, by first appearance.
    pub order: Vec<VReg>,
    lives: Vec<Life>,
    pieces: Vec<Piece>,
    blocks: Vec<BlockState>,
    /// The blocks, in the order of their instructions.
    placed: Vec<u32>,
    predecessors: Vec<u32>,
    segments: Vec<Segment>,
    calls: Vec<Call>,
    worklist: Vec<u32>,
    block: u32,
    frequency: f32,
}

impl Liveness {
    /// Finds each value's appearances, block by block, and records the clobbers.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn compute(&mut self, machine: &mut Machine, occupancy: &mut Occupancy) {
        resolve_aliases(&mut machine.aliases);
        self.order.clear();
        self.pieces.clear();
        self.calls.clear();
        self.placed.clear();
        self.lives.clear();
        self.lives.resize(machine.regs.len(), UNSEEN);
        self.blocks.clear();
        self.blocks.resize(machine.labels.len(), BlockState::default());
        let mut cost_before = 0.0;
        let Machine { insts, aliases, labels, edges, edge_moves, fixed, inputs, outputs, .. } = machine;
        for (index, inst) in (0..).zip(insts.iter_mut()) {
            let (during, after) = (2 * index, 2 * index + 1);
            let mut operands_end = during;
            match inst.op {
                Op::Block => {
                    self.blocks[self.block as usize * usize::from(index > 0)].segment.end = during;
                    self.block = inst.imm as u32;
                    self.placed.push(self.block);
                    self.blocks[self.block as usize].segment.start = during;
                    let label = &labels[self.block as usize];
                    self.frequency = 0.0;
                    label.params.clone().for_each(|param| self.define(VReg(param), after));
                    self.frequency = label.frequency;
                    continue;
                }
                Op::Jump | Op::Branch(_) => {
                    let edge = &edges[inst.imm as usize];
                    let frequency = self.frequency.min(labels[edge.to.index()].frequency);
                    for (param, source) in &mut edge_moves[edge.moves.clone()] {
                        self.move_on_edge(*param, source, aliases, during, frequency);
                    }
                    continue;
                }
                Op::Fixed => {
                    let fixed = &fixed[inst.imm as usize];
                    for (source, reg) in &mut inputs[fixed.inputs.clone()] {
                        source.for_each_reg(|value| self.read(value, aliases, during).hints.wanted_in = Some(*reg));
                    }
                    let is_call = matches!(fixed.action, Action::Call { exit: Exit::Returns, .. });
                    occupancy.clobber(during, fixed.clobbers, is_call);
                    if is_call {
                        self.calls.push(Call { inst: index, cost_before });
                        cost_before += 2.0 * f64::from(self.frequency);
                    }
                    operands_end = after;
                    for &(value, reg) in &outputs[fixed.outputs.clone()] {
                        self.define(value, after);
                        self.lives[value.index()].hints.arrives_in = Some(reg);
                    }
                }
                Op::Shift(_) if matches!(inst.rm, Operand::Reg(_)) => {
                    occupancy.clobber(during, RegSet::of(&[RCX]), false)
                }
                _ => {}
            }
            self.visit_operands(inst, aliases, operands_end, after);
        }
        self.blocks[self.block as usize].segment.end = 2 * insts.len() as u32;
        self.calls.push(Call { inst: u32::MAX, cost_before });
        self.pass_wishes_upwards();
    }

    #[inline]
    fn visit_operands(&mut self, inst: &mut MachineInst, aliases: &[VReg], end: u32, after: u32) {
        let mut relatives = [VReg::NONE; 2];
        let mut rm_end = end;
        if inst.reg.exists() {
            self.read(&mut inst.reg, aliases, end);
            relatives[0] = inst.reg;
            // `dst` is written before `rm` is read, so they are better apart.
            if inst.dst.exists() && !inst.is_commutative() && !matches!(inst.op, Op::Shift(_) | Op::Select(_)) {
                rm_end = after + 1;
            }
        }
        inst.rm.for_each_reg(|value| {
            self.read(value, aliases, rm_end);
        });
        if let Operand::Reg(value) = inst.rm {
            match inst.op {
                Op::Shift(_) => self.lives[value.index()].hints.wanted_in = Some(RCX),
                Op::Sse(sse) if !sse.is(Traits::COMMUTATIVE) => {}
                _ if rm_end == end => relatives[usize::from(inst.reg.exists())] = value,
                _ => {}
            }
        }
        if inst.dst.exists() {
            self.define(inst.dst, after);
            self.lives[inst.dst.index()].hints.relatives = relatives;
        }
    }

    fn move_on_edge(&mut self, param: VReg, source: &mut Operand, aliases: &[VReg], end: u32, frequency: f32) {
        let block_frequency = std::mem::replace(&mut self.frequency, frequency);
        source.for_each_reg(|value| {
            let life = self.read(value, aliases, end);
            life.edge_weight += frequency;
            life.hints.relatives[1] = param;
            self.lives[param.index()].hints.relatives[0] = *value;
        });
        let life = &mut self.lives[param.index()];
        life.weight += frequency;
        life.edge_weight += frequency;
        self.frequency = block_frequency;
    }

    #[inline]
    fn read(&mut self, value: &mut VReg, aliases: &[VReg], end: u32) -> &mut Life {
        *value = aliases[value.index()];
        self.appear(*value, Segment { start: end - 1, end }, true)
    }

    #[inline]
    fn define(&mut self, value: VReg, after: u32) {
        self.appear(value, Segment { start: after, end: after + 1 }, false);
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn appear(&mut self, value: VReg, segment: Segment, is_use: bool) -> &mut Life {
        let life = &mut self.lives[value.index()];
        life.weight += self.frequency;
        if life.piece.block == self.block {
            life.piece.segment.end = life.piece.segment.end.max(segment.end);
            return life;
        }
        let previous = if life.piece.segment.end == 0 {
            self.order.push(value);
            NO_PIECE
        } else {
            self.pieces.push(life.piece);
            self.pieces.len() as u32 - 1
        };
        life.piece = Piece { segment, block: self.block, previous, starts_with_use: is_use };
        life
    }

    /// A value that is turned in place into one that a fixed register wants should start there.
    fn pass_wishes_upwards(&mut self) {
        for value in self.order.iter().rev() {
            let hints = self.lives[value.index()].hints;
            if let (Some(reg), Some(source)) = (hints.wanted_in, self.lives.get_mut(hints.relatives[0].index())) {
                source.hints.wanted_in.get_or_insert(reg);
            }
        }
    }

    /// The one segment of a value that is short, stays in its block and meets no phi.
    #[inline]
    pub fn short_segment(&self, value: VReg) -> Option<Segment> {
        let Life { piece, edge_weight, .. } = self.lives[value.index()];
        let is_local = piece.previous == NO_PIECE && !piece.starts_with_use && edge_weight == 0.0;
        (is_local && piece.segment.end - piece.segment.start <= SHORT).then_some(piece.segment)
    }

    /// Finds the segments of `values`, by walking back from each use to the definition.
    pub fn extend_across_blocks(&mut self, machine: &Machine, values: impl Iterator<Item = VReg>) {
        self.find_predecessors(machine);
        self.segments.clear();
        let mut budget = VISITS_PER_INSTRUCTION * machine.insts.len();
        for value in values {
            let first = self.segments.len();
            if machine.class(value) == Class::X87 || !self.extend(value, &mut budget) {
                self.segments.truncate(first);
                self.worklist.clear();
            }
            self.sort_segments(value, first);
            let len = join_adjacent(&mut self.segments[first..]);
            self.segments.truncate(first + len);
            self.lives[value.index()].segments = (first as u32, self.segments.len() as u32);
        }
    }

    /// Those from `first` on. Where the value lives in much of the function, one look at each block is quicker.
    fn sort_segments(&mut self, value: VReg, first: usize) {
        let end = self.segments.len();
        if self.placed.len() > BLOCKS_PER_SORTED_SEGMENT * (end - first) {
            return self.segments[first..].sort_unstable_by_key(|segment| segment.start);
        }
        for &block in &self.placed {
            let (stamp, index) = self.blocks[block as usize].seen;
            if stamp == value.0 + 1 {
                self.segments.push(self.segments[index as usize]);
            }
        }
        self.segments.drain(first..end);
    }

    fn extend(&mut self, value: VReg, budget: &mut usize) -> bool {
        let stamp = value.0 + 1;
        let mut next = Some(self.lives[value.index()].piece);
        while let Some(Piece { mut segment, block, previous, starts_with_use }) = next {
            let state = &mut self.blocks[block as usize];
            state.seen = (stamp, self.segments.len() as u32);
            if starts_with_use {
                segment.start = state.segment.start;
                self.worklist.push(block);
            }
            self.segments.push(segment);
            next = self.pieces.get(previous as usize).copied();
        }
        while let Some(block) = self.worklist.pop() {
            let BlockState { first_edge, last_edge, .. } = self.blocks[block as usize];
            let Some(left) = budget.checked_sub((last_edge - first_edge) as usize) else { return false };
            *budget = left;
            for &predecessor in &self.predecessors[first_edge as usize..last_edge as usize] {
                let state = &mut self.blocks[predecessor as usize];
                if std::mem::replace(&mut state.live_out, stamp) == stamp {
                    continue;
                }
                if state.seen.0 == stamp {
                    self.segments[state.seen.1 as usize].end = state.segment.end;
                } else {
                    state.seen = (stamp, self.segments.len() as u32);
                    self.segments.push(state.segment);
                    self.worklist.push(predecessor);
                }
            }
        }
        true
    }

    fn find_predecessors(&mut self, machine: &Machine) {
        let block_of = |label: Label| label.index();
        machine.edges.iter().for_each(|edge| self.blocks[block_of(edge.to)].last_edge += 1);
        let mut end = 0;
        for block in &mut self.blocks {
            block.first_edge = end;
            end += std::mem::replace(&mut block.last_edge, end);
        }
        self.predecessors.clear();
        self.predecessors.resize(end as usize, 0);
        for edge in &machine.edges {
            let block = &mut self.blocks[block_of(edge.to)];
            self.predecessors[block.last_edge as usize] = edge.from.0;
            block.last_edge += 1;
        }
    }

    /// In order, for a value that was extended.
    pub fn segments(&self, value: VReg) -> &[Segment] {
        let (start, end) = self.lives[value.index()].segments;
        &self.segments[start as usize..end as usize]
    }

    /// Its segments are not known, so it needs a slot to itself.
    pub fn is_unbounded(&self, value: VReg) -> bool {
        self.segments(value).is_empty()
    }

    #[inline]
    pub fn hints(&self, value: VReg) -> Hints {
        self.lives[value.index()].hints
    }

    /// What a register saves, if its moves on edges vanish either way.
    pub fn weight(&self, value: VReg) -> f32 {
        self.lives[value.index()].weight - self.lives[value.index()].edge_weight
    }

    /// What a register saves while its relatives are in memory, and each move on an edge is a load or a store.
    pub fn gain_alone(&self, value: VReg) -> f32 {
        self.weight(value) - self.lives[value.index()].edge_weight
    }

    fn call_range(&self, segment: Segment) -> std::ops::Range<usize> {
        let first_from = |point: u32| self.calls.partition_point(|call| call.inst < point.div_ceil(2));
        first_from(segment.start)..first_from(segment.end)
    }

    pub fn calls_within(&self, segment: Segment) -> &[Call] {
        &self.calls[self.call_range(segment)]
    }

    pub fn cost_of_saving(&self, segment: Segment) -> f32 {
        let calls = self.call_range(segment);
        (self.calls[calls.end].cost_before - self.calls[calls.start].cost_before) as f32
    }
}

/// Joins sorted segments that touch, and returns how many are left.
#[cfg_attr(hot_paths, optimize(speed))]
pub fn join_adjacent(segments: &mut [Segment]) -> usize {
    let mut len = 0;
    for index in 0..segments.len() {
        if len > 0 && segments[len - 1].end == segments[index].start {
            segments[len - 1].end = segments[index].end;
        } else {
            segments[len] = segments[index];
            len += 1;
        }
    }
    len
}

/// Makes every alias name its final register.
fn resolve_aliases(aliases: &mut [VReg]) {
    for start in 0..aliases.len() {
        let mut root = aliases[start];
        while aliases[root.index()] != root {
            root = aliases[root.index()];
        }
        let mut name = start;
        while aliases[name] != root {
            name = std::mem::replace(&mut aliases[name], root).index();
        }
    }
}
