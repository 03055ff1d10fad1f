//! The control-flow analyses that the passes share, computed again only after an edge has changed.

use cranelift_entity::EntityRef;

use crate::analysis::{Cfg, Dominators, Loop, LoopView, Loops};
use crate::ir::{Block, Function, InstData, Opcode, Type};

/// Each analysis needs those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Nothing,
    Cfg,
    Dominators,
    Loops,
}

#[derive(Default)]
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    fresh: Level,
    /// For each block, whether its address is taken. It is as fresh as the graph.
    taken: Vec<bool>,
    marks: Vec<u32>,
}

impl Flow {
    /// Call it for a new function, and after any change of an edge.
    pub fn invalidate(&mut self) {
        self.fresh = Level::Nothing;
    }

    pub fn require(&mut self, func: &Function, level: Level) {
        let is_missing = |step| self.fresh < step && step <= level;
        if is_missing(Level::Cfg) {
            self.cfg.compute(func);
            refill(&mut self.taken, func.block_bound(), false);
            func.taken_blocks.iter().for_each(|(_, block)| self.taken[block.index()] = true);
        }
        if is_missing(Level::Dominators) {
            self.dominators.compute(func, &self.cfg);
        }
        if is_missing(Level::Loops) {
            self.loops.compute(func, &self.cfg, &self.dominators);
        }
        self.fresh = self.fresh.max(level);
    }

    pub fn view(&self, id: Loop) -> LoopView<'_> {
        LoopView { cfg: &self.cfg, dominators: &self.dominators, loops: &self.loops, id }
    }

    pub fn is_taken(&self, block: Block) -> bool {
        self.taken[block.index()]
    }

    /// A quick test that needs no analysis: a cycle has an edge that goes up in the layout.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn may_loop(&mut self, func: &Function) -> bool {
        refill(&mut self.marks, func.block_bound(), 0);
        func.layout.iter().any(|&block| {
            self.marks[block.index()] = 1;
            func.successors(block).any(|target| self.marks[target.index()] == 1)
        })
    }

    /// Removes unreachable blocks, and the phi entries of edges that are gone. A pass that drops edges calls this
    /// once, and need not touch a phi for each edge. Returns the blocks that it removed, through `removed`.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn tidy(&mut self, func: &mut Function, mut removed: impl FnMut(&Function, Block)) {
        self.require(func, Level::Cfg);
        refill(&mut self.marks, func.block_bound(), 0);
        let mut layout = std::mem::take(&mut func.layout);
        let mut has_lost_edges = false;
        layout.retain(|&block| {
            if self.cfg.is_reachable(block) {
                self.prune_phis(func, block);
                return true;
            }
            has_lost_edges |=
                func.successors(block).any(|target| self.cfg.is_reachable(target) || self.is_taken(target));
            if self.is_taken(block) {
                // Its address must stay valid, though nothing jumps there.
                let end = func.create(InstData::new(Opcode::Unreachable, Type::VOID), &[], func.block_origin(block));
                func.set_insts(block, &[end]);
            } else {
                removed(func, block);
                func.set_insts(block, &[]);
            }
            self.is_taken(block)
        });
        func.layout = layout;
        if has_lost_edges {
            self.invalidate();
            self.require(func, Level::Cfg);
        }
    }

    fn prune_phis(&mut self, func: &mut Function, block: Block) {
        let edges = || self.cfg.predecessors(block).iter().filter(|&&from| self.cfg.is_reachable(from));
        for index in 0..func.phis(block).len() {
            let phi = func.insts(block)[index];
            if func.incoming(phi).len() == edges().count() {
                continue;
            }
            edges().for_each(|from| self.marks[from.index()] += 1);
            func.retain_incoming(phi, |_, from| {
                let left = &mut self.marks[from.index()];
                std::mem::replace(left, left.saturating_sub(1)) > 0
            });
        }
    }
}

/// Makes a reused side table as good as new.
pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
