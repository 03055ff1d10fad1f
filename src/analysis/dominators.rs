//! The dominator tree, by the semi-NCA method of Georgiadis, Tarjan and Werneck.
//!
//! Unlike iterating to a fixed point, it stays near linear on long chains and on blocks with very many predecessors.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::ir::{Block, Function};

const UNREACHED: u32 = u32::MAX;

/// [`Self::compute`] reuses its buffers.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    /// Each block's index in `nodes`, which is in depth-first preorder.
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    block: Block,
    parent: u32,
    semidominator: u32,
    /// The least semidominator on the compressed path up to `ancestor`.
    least: u32,
    ancestor: u32,
    /// The subtree is the `size` positions from `position`, in a preorder of the dominator tree.
    position: u32,
    size: u32,
}

impl Dominators {
    pub fn of(func: &Function, cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(func, cfg);
        dominators
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn compute(&mut self, func: &Function, cfg: &Cfg) {
        self.numbers.clear();
        self.numbers.resize(func.block_bound(), UNREACHED);
        self.nodes.clear();
        for (number, &(block, parent)) in (0..).zip(&cfg.preorder) {
            self.numbers[block.index()] = number;
            let (semidominator, least) = (parent, number);
            self.nodes.push(Node { block, parent, semidominator, least, ancestor: parent, position: 0, size: 1 });
        }
        for index in (1..self.nodes.len()).rev() {
            for predecessor in cfg.predecessors(self.nodes[index].block) {
                let number = self.numbers[predecessor.index()];
                if number != UNREACHED {
                    let least = self.least_above(number, index as u32);
                    self.nodes[index].semidominator = self.nodes[index].semidominator.min(least);
                }
            }
            self.nodes[index].least = self.nodes[index].semidominator;
        }
        for index in 1..self.nodes.len() {
            while self.nodes[index].parent > self.nodes[index].semidominator {
                self.nodes[index].parent = self.nodes[self.nodes[index].parent as usize].parent;
            }
        }
        self.number_subtrees();
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        let node = self.node(block).filter(|node| node.position != 0)?;
        Some(self.nodes[node.parent as usize].block)
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        match (self.node(above), self.node(below)) {
            (Some(above), Some(below)) => below.position.wrapping_sub(above.position) < above.size,
            (_, below) => below.is_none(),
        }
    }

    /// The positions, in a preorder of the tree, of the blocks that it dominates. Its own comes first.
    #[inline]
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.node(block).map_or(0..0, |node| node.position..node.position + node.size)
    }

    #[inline]
    fn node(&self, block: Block) -> Option<&Node> {
        self.nodes.get(self.numbers[block.index()] as usize)
    }

    /// The least semidominator among `start` and those of its ancestors that are numbered above `current`.
    fn least_above(&mut self, start: u32, current: u32) -> u32 {
        if start <= current {
            return start;
        }
        let mut top = start;
        while self.nodes[top as usize].ancestor > current {
            self.path.push(top);
            top = self.nodes[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let Node { least, ancestor, .. } = self.nodes[top as usize];
            let node = &mut self.nodes[below as usize];
            (node.least, node.ancestor) = (node.least.min(least), ancestor);
            top = below;
        }
        self.nodes[start as usize].least
    }

    fn number_subtrees(&mut self) {
        for index in (1..self.nodes.len()).rev() {
            let Node { parent, size, .. } = self.nodes[index];
            // For now, the offset within the parent's subtree.
            self.nodes[index].position = self.nodes[parent as usize].size;
            self.nodes[parent as usize].size += size;
        }
        for index in 1..self.nodes.len() {
            self.nodes[index].position += self.nodes[self.nodes[index].parent as usize].position;
        }
    }
}
