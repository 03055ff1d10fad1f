//! Puts variables into SSA form. `promote` gives it stack slots, and copying gives it values that now have several
//! definitions.
//!
//! A variable may need a phi at the iterated dominance frontier of its definitions, but one is made only when a read
//! reaches it, so none is dead. Each read is a binary search among the variable's definitions, laid out along a
//! preorder of the dominator tree. So the work for a variable does not grow with the blocks that it is live in.

use super::flow::{Flow, Level};
use crate::analysis::Frontiers;
use crate::ir::{Block, Function, Inst, InstData, Opcode, Replacements, Type, Value};

/// Sweeps over the new phis for those that merge only one value. Each level of loops may need one.
const PRUNING_SWEEPS: usize = 8;

pub type Variable = u32;

#[derive(Default)]
pub struct Ssa {
    /// Each one's type, and the instruction whose name and origin its phis take.
    variables: Vec<(Type, Inst)>,
    accesses: Vec<Access>,
    grouped: Vec<Access>,
    group_ends: Vec<u32>,
    answers: Vec<Value>,
    phis: Vec<(Block, Inst)>,
    frontiers: Frontiers,
    has_frontiers: bool,
    blocks: Vec<Block>,
    definitions: Vec<Definition>,
    /// From each point on, the definition that reaches.
    timeline: Vec<(u32, Option<u32>)>,
    open: Vec<u32>,
    unfilled: Vec<(Block, Inst)>,
}

#[derive(Clone, Copy)]
struct Access {
    variable: Variable,
    block: Block,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Write(Value),
    Read { answer: u32, at_end: bool },
}

/// It reaches from `start` to `end`, but for others within. A block has two points: its start and its end.
#[derive(Clone, Copy)]
struct Definition {
    start: u32,
    end: u32,
    block: Block,
    /// `None` for a phi that nothing has needed yet.
    value: Option<Value>,
}

impl Ssa {
    pub fn clear(&mut self) {
        self.variables.clear();
        self.accesses.clear();
        self.answers.clear();
        self.has_frontiers = false;
    }

    pub fn declare(&mut self, ty: Type, like: Inst) -> Variable {
        self.variables.push((ty, like));
        self.variables.len() as u32 - 1
    }

    /// Gives its value at the end of a reachable block, once for each block.
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.accesses.push(Access { variable, block, kind: Kind::Write(value) });
    }

    /// Asks for its value at the start or the end of a reachable block.
    pub fn read(&mut self, variable: Variable, block: Block, at_end: bool) {
        self.accesses.push(Access { variable, block, kind: Kind::Read { answer: self.answers.len() as u32, at_end } });
        self.answers.push(Value::FALSE);
    }

    /// Answers the reads, in the order in which they were asked. [`Self::place_phis`] must follow.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn solve(&mut self, func: &mut Function, flow: &mut Flow) -> &[Value] {
        if !self.answers.is_empty() {
            flow.require(func, Level::Dominators);
            self.group_accesses();
            let (grouped, mut start) = (std::mem::take(&mut self.grouped), 0);
            for variable in 0..self.variables.len() {
                let end = self.group_ends[variable] as usize;
                self.solve_one(func, flow, &grouped[start..end]);
                start = end;
            }
            self.grouped = grouped;
        }
        &self.answers
    }

    /// Puts the new phis into their blocks, but replaces those that merge only one value.
    pub fn place_phis(&mut self, func: &mut Function, replacements: &mut Replacements, mut placed: impl FnMut(Inst)) {
        for _ in 0..PRUNING_SWEEPS {
            let before = self.phis.len();
            self.phis.retain(|&(_, phi)| {
                let inputs = func.incoming(phi).map(|(value, _)| replacements.resolve(value));
                !sole_input(phi, inputs).is_some_and(|value| replacements.set(phi, value))
            });
            if self.phis.len() == before {
                break;
            }
        }
        self.phis.sort_unstable();
        let mut insts = Vec::new();
        for group in self.phis.chunk_by(|first, second| first.0 == second.0) {
            insts.clear();
            insts.extend(group.iter().map(|&(_, phi)| phi).inspect(|&phi| placed(phi)));
            insts.extend_from_slice(func.insts(group[0].0));
            func.set_insts(group[0].0, &insts);
        }
        self.phis.clear();
    }

    fn group_accesses(&mut self) {
        super::flow::refill(&mut self.group_ends, self.variables.len(), 0);
        self.accesses.iter().for_each(|access| self.group_ends[access.variable as usize] += 1);
        let mut start = 0;
        self.group_ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        self.grouped.clone_from(&self.accesses);
        for access in &self.accesses {
            let next = &mut self.group_ends[access.variable as usize];
            self.grouped[*next as usize] = *access;
            *next += 1;
        }
    }

    fn solve_one(&mut self, func: &mut Function, flow: &Flow, accesses: &[Access]) {
        let span = |block, at_end| {
            let subtree = flow.dominators.subtree(block);
            (2 * subtree.start + u32::from(at_end), 2 * subtree.end)
        };
        self.definitions.clear();
        let (mut first, mut last, mut is_read) = (u32::MAX, 0, false);
        for &Access { block, kind, .. } in accesses {
            let (start, end) = span(block, !matches!(kind, Kind::Read { at_end: false, .. }));
            (first, last) = (first.min(start), last.max(start));
            match kind {
                Kind::Write(value) => self.definitions.push(Definition { start, end, block, value: Some(value) }),
                Kind::Read { .. } => is_read = true,
            }
        }
        if !is_read {
            return;
        }
        // Where one write dominates every access, no phi above it can be needed.
        let scope = self.definitions.iter().find(|it| it.start == first && last < it.end).map(|it| it.block);
        if self.definitions.len() > usize::from(scope.is_some()) {
            if !std::mem::replace(&mut self.has_frontiers, true) {
                self.frontiers.compute(func, &flow.cfg, &flow.dominators);
            }
            self.blocks.clear();
            self.blocks.extend(self.definitions.iter().map(|definition| definition.block));
            self.frontiers.close(&flow.dominators, scope.unwrap_or(func.entry()), &mut self.blocks);
            for index in self.definitions.len()..self.blocks.len() {
                let (block, (start, end)) = (self.blocks[index], span(self.blocks[index], false));
                self.definitions.push(Definition { start, end, block, value: None });
            }
        }
        self.lay_out_timeline();
        let variable = accesses[0].variable;
        for access in accesses {
            if let Kind::Read { answer, at_end } = access.kind {
                self.answers[answer as usize] = self.reaching(func, variable, Some(span(access.block, at_end).0));
            }
        }
        while let Some((block, phi)) = self.unfilled.pop() {
            let mut operands = smallvec::SmallVec::<Value, 16>::new();
            for &from in flow.cfg.predecessors(block) {
                let point = flow.cfg.is_reachable(from).then(|| span(from, true).0);
                operands.extend([self.reaching(func, variable, point), from.into()]);
            }
            func.set_operands(phi, &operands);
            self.phis.push((block, phi));
        }
    }

    fn lay_out_timeline(&mut self) {
        self.definitions.sort_unstable_by_key(|definition| definition.start);
        self.timeline.clear();
        self.timeline.push((0, None));
        for index in 0..=self.definitions.len() {
            let start = self.definitions.get(index).map_or(u32::MAX, |definition| definition.start);
            while let Some(closed) = self.open.pop_if(|open| self.definitions[*open as usize].end <= start) {
                self.timeline.push((self.definitions[closed as usize].end, self.open.last().copied()));
            }
            self.timeline.push((start, Some(index as u32)));
            self.open.push(index as u32);
        }
        self.open.clear();
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn reaching(&mut self, func: &mut Function, variable: Variable, point: Option<u32>) -> Value {
        let (ty, like) = self.variables[variable as usize];
        let entry = point.map(|point| self.timeline.partition_point(|&(start, _)| start <= point) - 1);
        let Some(index) = entry.and_then(|entry| self.timeline[entry].1) else { return func.constants.undef(ty) };
        let definition = &mut self.definitions[index as usize];
        *definition.value.get_or_insert_with(|| {
            let phi = func.create(InstData::new(Opcode::Phi, ty), &[], func.origin(like));
            func.set_name(phi.into(), func.name(like.into()));
            self.unfilled.push((definition.block, phi));
            phi.into()
        })
    }
}

/// The one value, apart from itself, that a phi merges.
pub fn sole_input(phi: Inst, inputs: impl Iterator<Item = Value>) -> Option<Value> {
    let mut others = inputs.filter(|&input| input != phi.into());
    others.next().filter(|&first| others.all(|other| other == first))
}
