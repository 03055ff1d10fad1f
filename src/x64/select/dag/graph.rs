//! The graph. Nodes are in the order of the program, each after its operands.
//!
//! Truncation has no node: a user simply reads fewer bits than its operand has.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::ir::{Block, GlobalId};
use crate::report::Origin;
use crate::x64::convention::Passing;
use crate::x64::machine::{Alu, Base, Class, Cond, Part, Plain, Shift, Sse, SseShift, Touch, Unary, VReg, Width, X87};
use crate::x64::select::calls::Call;
use crate::x64::select::flags::Condition;
use crate::x64::select::operations::Checked;

/// Equal nodes are found through a cache of this size, which needs no clearing and can't grow.
const CACHE_SIZE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

impl Node {
    pub const NONE: Self = Self(u32::MAX);

    /// The results of a node that has several follow it.
    pub fn result(self, index: usize) -> Self {
        Self(self.0 + 1 + index as u32)
    }
}

/// What a node does. Each comment gives the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `imm` holds its bits, zero-extended, in any class.
    Constant,
    /// `[low, high]`, both constants.
    WideConstant,
    Undefined,
    /// Virtual register `imm`, from outside the range.
    Register,
    /// The address `imm` bytes from a base that needs no register.
    Place(Base),
    ThreadLocal(GlobalId),
    FrameAddress,
    /// `[producer]`
    Result,

    Alu(Alu),
    Multiply,
    Shift(Shift),
    /// `[low, high]`, shifted right by `imm`.
    Funnel,
    Unary(Unary),
    Scan {
        reverse: bool,
    },
    ZeroExtend(Width),
    SignExtend(Width),
    /// An `i1`. The width is that of the operands.
    Compare(Condition),
    /// `[condition, if true, if false]`
    Select,
    /// Gives the low and the high half.
    MultiplyWide {
        signed: bool,
    },
    /// Gives the quotient and the remainder.
    Divide {
        signed: bool,
    },
    /// Gives the value and whether it overflowed.
    Checked {
        op: Checked,
        signed: bool,
    },
    /// Adds or subtracts with carry. It lists the left words and then the right, and gives the words and the condition.
    Chain(Alu, Cond),

    /// The same bits in the other class of register.
    Transfer,
    Sse(Sse),
    SseShift(SseShift),
    X87(X87),
    /// Converts from this part by way of the x87 stack.
    ViaX87(Part),
    /// A vector of the listed lanes, of this width.
    Lanes(Width),

    /// `[address]`. `imm` is 1 if it is aligned to its width.
    Load {
        segment: u8,
    },
    /// `[address, value]`
    Store {
        segment: u8,
    },
    Exchange {
        segment: u8,
    },
    ExchangeAdd {
        segment: u8,
    },
    Locked {
        segment: u8,
        op: Alu,
    },
    /// Lists the address and the words expected and new. Gives the old words, and whether they were as expected.
    CompareExchange {
        segment: u8,
    },
    Touch(Touch),
    Plain(Plain),
    /// `[size]`, aligned to `1 << imm`.
    Allocate,
    ReadStackPointer,
    WriteStackPointer,
    /// Gives the low and the high half.
    ReadTimestamp,
    /// `[index]` of an extended control register. Gives the low and the high half.
    ReadControl,
    /// `[leaf, subleaf]`. Gives what `cpuid` leaves in `ebx`, `eax`, `ecx` and `edx`.
    Identify,
    /// `[address]` if indirect, and a list. The number is in [`Graph::calls`].
    Call(u32),
    /// `[value]`, which virtual register `imm` is to name outside the range.
    Export,
    /// The block's terminator: `[operand]`, and a list.
    Exit,
}

impl Kind {
    fn has_list(self) -> bool {
        matches!(self, Self::Chain(..) | Self::Lanes(_) | Self::CompareExchange { .. } | Self::Call(_) | Self::Exit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub kind: Kind,
    /// The class of the result, and the width that it is computed at.
    pub part: Part,
    pub args: [Node; 3],
    pub imm: i64,
}

impl Operation {
    #[inline]
    pub fn new<const N: usize>(kind: Kind, part: Part, args: [Node; N]) -> Self {
        Self { kind, part, args: std::array::from_fn(|index| args.get(index).copied().unwrap_or(Node::NONE)), imm: 0 }
    }

    #[inline]
    pub fn with(self, imm: i64) -> Self {
        Self { imm, ..self }
    }

    #[inline]
    pub fn list(&self) -> Range<usize> {
        if self.kind.has_list() { (self.imm >> 32) as usize..self.imm as u32 as usize } else { 0..0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NodeData {
    pub op: Operation,
    /// For an integer, the register's bits from this one up are zero. For a vector, every lane of this width is all
    /// ones or all zeros.
    pub known: u8,
    /// It must be emitted: it has an effect, or someone has asked for its register.
    pub is_wanted: bool,
    /// Something other than an address or a sum reads it, so it will have a register whatever those do.
    pub needs_register: bool,
    /// How many effects come before it. A load may move down to a user of the same epoch.
    pub epoch: u32,
    pub uses: u32,
    pub origin: Origin,
    pub reg: VReg,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub node: Node,
    pub role: Role,
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Operand,
    /// An argument or a returned value.
    Passed(Part, Passing),
    /// It goes to this register of a phi of this block.
    Phi(Block, VReg),
}

impl From<Node> for Item {
    fn from(node: Node) -> Self {
        Self { node, role: Role::Operand }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CallData {
    pub call: Call,
    pub results: usize,
    pub unwinds_to: Option<Block>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<NodeData>,
    pub items: Vec<Item>,
    pub calls: Vec<CallData>,
    /// What new nodes are stamped with.
    pub origin: Origin,
    pub epoch: u32,
    /// By instruction: the range that last built it, and where in `parts` its nodes are.
    values: Vec<(u64, Range<u32>)>,
    parts: Vec<Node>,
    range: u64,
    cache: Vec<Node>,
}

impl Graph {
    pub fn reset(&mut self, insts: usize) {
        self.nodes.clear();
        self.items.clear();
        self.calls.clear();
        self.parts.clear();
        self.values.resize(self.values.len().max(insts), (0, 0..0));
        self.cache.resize(CACHE_SIZE, Node::NONE);
        self.range += 1;
        self.epoch = 0;
    }

    #[inline]
    pub fn set_value(&mut self, inst: usize, parts: &[Node]) {
        let start = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        self.values[inst] = (self.range, start..self.parts.len() as u32);
    }

    /// `None` for an instruction outside the range.
    #[inline]
    pub fn value(&self, inst: usize) -> Option<&[Node]> {
        let (range, parts) = &self.values[inst];
        (*range == self.range).then(|| &self.parts[parts.start as usize..parts.end as usize])
    }

    /// Gives one instruction's parts to another, to change.
    pub fn hand_on(&mut self, from: usize, to: usize) -> &mut [Node] {
        self.values[to] = self.values[from].clone();
        let parts = &self.values[to].1;
        &mut self.parts[parts.start as usize..parts.end as usize]
    }

    /// A node that is equal to no other.
    #[inline]
    pub fn add(&mut self, op: Operation) -> Node {
        let known = self.known_bits(&op);
        self.nodes.push(NodeData {
            op,
            known,
            is_wanted: false,
            needs_register: false,
            epoch: self.epoch,
            uses: 0,
            origin: self.origin,
            reg: VReg::NONE,
        });
        Node(self.nodes.len() as u32 - 1)
    }

    /// A node whose value depends on its operands alone.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn pure(&mut self, op: Operation) -> Node {
        let mut hasher = PortableHasher(0);
        op.hash(&mut hasher);
        let slot = (hasher.finish() >> (64 - CACHE_SIZE.ilog2())) as usize;
        if self.nodes.get(self.cache[slot].0 as usize).is_none_or(|known| known.op != op) {
            self.cache[slot] = self.add(op);
        }
        self.cache[slot]
    }

    /// No later node is shared with one from before.
    pub fn stop_sharing(&mut self) {
        self.cache.fill(Node::NONE);
    }

    /// A node that stays, and that no load moves past.
    #[inline]
    pub fn effect(&mut self, op: Operation) -> Node {
        let node = self.root(op);
        self.epoch += 1;
        node
    }

    #[inline]
    pub fn root(&mut self, op: Operation) -> Node {
        let node = self.add(op);
        self[node].is_wanted = true;
        node
    }

    /// Gives a node its results, unless it is an older one that has them.
    pub fn add_results(&mut self, producer: Node, parts: impl IntoIterator<Item = Part>) -> Node {
        if producer.0 as usize + 1 == self.nodes.len() {
            for part in parts {
                self.add(Operation::new(Kind::Result, part, [producer]));
            }
        }
        producer
    }

    /// The `imm` of a node that lists these.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl Into<Item>>) -> i64 {
        let start = self.items.len() as i64;
        self.items.extend(items.into_iter().map(Into::into));
        start << 32 | self.items.len() as i64
    }

    /// Counts the uses by nodes that are needed themselves.
    pub fn count_uses(&mut self) {
        for index in (0..self.nodes.len()).rev() {
            let NodeData { op, is_wanted, uses, .. } = self.nodes[index];
            if is_wanted || uses > 0 {
                let listed = self.items[op.list()].iter().map(|item| item.node);
                for (position, operand) in
                    op.args.into_iter().filter(|&arg| arg != Node::NONE).chain(listed).enumerate()
                {
                    let is_term = matches!(
                        (op.kind, position),
                        (Kind::Alu(Alu::Add), _) | (Kind::Load { .. } | Kind::Store { .. }, 0)
                    );
                    let operand = &mut self.nodes[operand.0 as usize];
                    (operand.uses, operand.needs_register) = (operand.uses + 1, operand.needs_register || !is_term);
                }
            }
        }
    }

    #[inline]
    pub fn class(&self, node: Node) -> Class {
        self[node].op.part.class
    }
}

/// Which nodes are shared depends on collisions in the cache. A library's hash differs between 32-bit and 64-bit hosts,
/// and the code would then differ between the page and the command line.
struct PortableHasher(u64);

impl Hasher for PortableHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

impl std::ops::Index<Node> for Graph {
    type Output = NodeData;

    #[inline]
    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node.0 as usize]
    }
}

impl std::ops::IndexMut<Node> for Graph {
    #[inline]
    fn index_mut(&mut self, node: Node) -> &mut NodeData {
        &mut self.nodes[node.0 as usize]
    }
}
