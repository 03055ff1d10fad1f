//! Natural loops, and how they nest.
//!
//! A loop is a header with the blocks that reach one of its back edges without passing it. A cycle with two ways in
//! has no header, so it is no loop, as in LLVM.

use cranelift_entity::{EntityRef, entity_impl};

use super::{Cfg, Dominators};
use crate::ir::{Atom, Block, Function, Inst, MetadataRef, Value};

const NONE: u32 = u32::MAX;

/// Loops are numbered in a preorder of their forest, so each comes just before those inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// [`Self::compute`] reuses its buffers.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    nodes: Vec<Node>,
    /// Each block's innermost loop.
    homes: Vec<u32>,
    /// Grouped by innermost loop, so the blocks of a nest are adjacent.
    blocks: Vec<Block>,
    starts: Vec<u32>,
    found: Vec<Node>,
    work: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    header: Block,
    parent: u32,
    /// While loops are being found, some loop around this one; then its final number.
    link: u32,
    /// This loop and all inside it.
    size: u32,
    depth: u32,
    height: u32,
}

impl Loops {
    pub fn of(func: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        loops.compute(func, cfg, dominators);
        loops
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn compute(&mut self, func: &Function, cfg: &Cfg, dominators: &Dominators) {
        self.homes.clear();
        self.homes.resize(func.block_bound(), NONE);
        self.found.clear();
        for &header in cfg.order().iter().rev() {
            self.work.extend(back_edges(cfg, dominators, header));
            if !self.work.is_empty() {
                self.claim_blocks(cfg, header);
            }
        }
        self.number();
        self.group_blocks(cfg);
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(Loop)
    }

    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.nodes[id.index()].header
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(self.nodes[id.index()].parent).filter(|&parent| parent != NONE).map(Loop)
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, id: Loop) -> u32 {
        self.nodes[id.index()].depth
    }

    /// 0 for an innermost loop. Loops of one height share no block.
    pub fn height(&self, id: Loop) -> u32 {
        self.nodes[id.index()].height
    }

    /// The loop itself, and then all inside it.
    pub fn nest(&self, id: Loop) -> impl Iterator<Item = Loop> + use<> {
        (id.0..id.0 + self.nodes[id.index()].size).map(Loop)
    }

    /// The innermost loop that holds a block. A block newer than the analysis is in none.
    #[inline]
    pub fn around(&self, block: Block) -> Option<Loop> {
        self.homes.get(block.index()).copied().filter(|&home| home != NONE).map(Loop)
    }

    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).is_some_and(|home| home.0.wrapping_sub(id.0) < self.nodes[id.index()].size)
    }

    /// Its own blocks in reverse postorder, so the header comes first, and then those of the loops inside it.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let end = id.index() + self.nodes[id.index()].size as usize;
        &self.blocks[self.starts[id.index()] as usize..self.starts[end] as usize]
    }

    /// Walks back from the latches in `work`. An inner loop is found first, and is then crossed in one step.
    fn claim_blocks(&mut self, cfg: &Cfg, header: Block) {
        let id = self.found.len() as u32;
        self.found.push(Node { header, parent: NONE, link: id, size: 1, depth: 1, height: 0 });
        self.homes[header.index()] = id;
        while let Some(mut block) = self.work.pop() {
            if self.homes[block.index()] == NONE {
                self.homes[block.index()] = id;
            } else {
                let inner = self.outermost(self.homes[block.index()]);
                if inner == id {
                    continue;
                }
                let child = &mut self.found[inner as usize];
                (child.parent, child.link, block) = (id, id, child.header);
                let Node { size, height, .. } = *child;
                let node = &mut self.found[id as usize];
                (node.size, node.height) = (node.size + size, node.height.max(height + 1));
            }
            self.work.extend(cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from)));
        }
    }

    fn outermost(&mut self, mut id: u32) -> u32 {
        loop {
            let above = self.found[id as usize].link;
            if above == id {
                return id;
            }
            self.found[id as usize].link = self.found[above as usize].link;
            id = above;
        }
    }

    fn number(&mut self) {
        self.nodes.clear();
        self.nodes.resize(self.found.len(), Node::default());
        let mut next_root = 0;
        for index in (0..self.found.len()).rev() {
            let mut node = self.found[index];
            let mut next = &mut next_root;
            if let Some(parent) = self.found.get(node.parent as usize) {
                (node.parent, node.depth) = (parent.link, self.nodes[parent.link as usize].depth + 1);
                // A numbered node's link is the number of its next child.
                next = &mut self.nodes[parent.link as usize].link;
            }
            let number = *next;
            *next += node.size;
            self.found[index].link = number;
            self.nodes[number as usize] = Node { link: number + 1, ..node };
        }
    }

    fn group_blocks(&mut self, cfg: &Cfg) {
        self.starts.clear();
        self.starts.resize(self.nodes.len() + 1, 0);
        for home in self.homes.iter_mut().filter(|home| **home != NONE) {
            *home = self.found[*home as usize].link;
            self.starts[*home as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.blocks.clear();
        self.blocks.resize(end as usize, Block::default());
        for &block in cfg.order().iter().rev() {
            if let Some(home) = self.around(block) {
                self.starts[home.index()] -= 1;
                self.blocks[self.starts[home.index()] as usize] = block;
            }
        }
    }
}

/// The sources of the back edges into a block, one for each edge. A block that has any is a loop's header.
pub fn back_edges<'a>(cfg: &'a Cfg, dominators: &'a Dominators, header: Block) -> impl Iterator<Item = Block> + 'a {
    let is_back = move |&from: &Block| {
        cfg.rank(from) >= cfg.rank(header) && cfg.is_reachable(from) && dominators.dominates(header, from)
    };
    cfg.predecessors(header).iter().copied().filter(is_back)
}

/// One loop, with the analyses that it was found by.
#[derive(Clone, Copy)]
pub struct LoopView<'a> {
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub id: Loop,
}

impl<'a> LoopView<'a> {
    #[inline]
    pub fn header(self) -> Block {
        self.loops.header(self.id)
    }

    pub fn blocks(self) -> &'a [Block] {
        self.loops.blocks(self.id)
    }

    #[inline]
    pub fn contains(self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    /// Whether the value is an instruction of this loop.
    #[inline]
    pub fn defines(self, func: &Function, value: Value) -> bool {
        value.as_inst().and_then(|inst| func.block_of(inst)).is_some_and(|block| self.contains(block))
    }

    pub fn is_innermost(self) -> bool {
        self.loops.height(self.id) == 0
    }

    /// One for each back edge.
    pub fn latches(self) -> impl Iterator<Item = Block> + 'a {
        back_edges(self.cfg, self.dominators, self.header())
    }

    /// One for each edge into the loop.
    pub fn entries(self) -> impl Iterator<Item = Block> + 'a {
        self.cfg.predecessors(self.header()).iter().copied().filter(move |&from| !self.contains(from))
    }

    /// The source of the back edge, if there is just one.
    pub fn latch(self) -> Option<Block> {
        let mut latches = self.latches();
        latches.next().filter(|_| latches.next().is_none())
    }

    /// Its `!llvm.loop` node.
    pub fn metadata(self, func: &Function) -> Option<MetadataRef> {
        let mut own = self.latches().filter(|&latch| self.loops.around(latch) == Some(self.id));
        own.find_map(|latch| func.attachment(func.terminator(latch), Atom::LOOP))
    }

    pub fn is_exiting(self, func: &Function, block: Block) -> bool {
        func.successors(block).any(|successor| !self.contains(successor))
    }

    /// What a header phi takes over the back edges, or else on entry, if all those edges agree.
    pub fn input(self, func: &Function, phi: Inst, over_back_edge: bool) -> Option<Value> {
        let is_wanted = |from| self.contains(from) == over_back_edge && self.cfg.is_reachable(from);
        let mut inputs = func.incoming(phi).filter(|&(_, from)| is_wanted(from)).map(|(value, _)| value);
        inputs.next().filter(|&first| inputs.all(|other| other == first))
    }
}
