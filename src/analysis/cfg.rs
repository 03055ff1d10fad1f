//! Predecessors, and an order in which to visit blocks.

use cranelift_entity::EntityRef;

use crate::ir::{Block, Function};

const UNREACHED: u32 = u32::MAX;

/// The control-flow graph. [`Self::compute`] reuses its buffers.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    starts: Vec<u32>,
    predecessors: Vec<Block>,
    order: Vec<Block>,
    ranks: Vec<u32>,
    /// The blocks in depth-first preorder, each with the index of its parent in this list.
    pub(super) preorder: Vec<(Block, u32)>,
    stack: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn of(func: &Function) -> Self {
        let mut cfg = Self::default();
        cfg.compute(func);
        cfg
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn compute(&mut self, func: &Function) {
        self.find_predecessors(func);
        self.search(func);
    }

    /// One for each edge, in the order of the layout, unreachable blocks included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The reachable blocks in reverse postorder: each comes after all that dominate it.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's position in [`Self::order`], or `u32::MAX`.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block.index()]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }

    fn find_predecessors(&mut self, func: &Function) {
        self.starts.clear();
        self.starts.resize(func.block_bound() + 1, 0);
        for &block in &func.layout {
            func.successors(block).for_each(|successor| self.starts[successor.index()] += 1);
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.predecessors.clear();
        self.predecessors.resize(end as usize, Block::default());
        for &block in func.layout.iter().rev() {
            for successor in func.successors(block) {
                self.starts[successor.index()] -= 1;
                self.predecessors[self.starts[successor.index()] as usize] = block;
            }
        }
    }

    fn search(&mut self, func: &Function) {
        self.ranks.clear();
        self.ranks.resize(func.block_bound(), UNREACHED);
        self.order.clear();
        self.preorder.clear();
        self.preorder.push((func.entry(), 0));
        self.ranks[func.entry().index()] = 0;
        self.stack.push((0, 0));
        while let Some(&mut (visiting, ref mut next)) = self.stack.last_mut() {
            let block = self.preorder[visiting as usize].0;
            let Some(operand) = func.operands(func.terminator(block)).get(*next as usize) else {
                self.order.push(block);
                self.stack.pop();
                continue;
            };
            *next += 1;
            if let Some(successor) = operand.as_block().filter(|&block| self.ranks[block.index()] == UNREACHED) {
                self.ranks[successor.index()] = 0;
                self.stack.push((self.preorder.len() as u32, 0));
                self.preorder.push((successor, visiting));
            }
        }
        self.order.reverse();
        for (rank, block) in self.order.iter().enumerate() {
            self.ranks[block.index()] = rank as u32;
        }
    }
}
