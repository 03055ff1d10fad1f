//! The edges out of a block, with the moves that set its successors' phis.
//!
//! An unwinder or an `indirectbr` arrives with no edge to put moves on. Where its target has phis, it arrives at a stub
//! instead, which does the moves and jumps on.

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::Selector;
use crate::ir::{Block, Constant, Function, GlobalId, Inst, Opcode, Value};
use crate::report::Origin;
use crate::x64::code::{Clause, LandingPad, Maker};
use crate::x64::machine::{Action, Class, Label, Op, Operand, Plain, RAX, RDX, Source, VReg, Width};
use crate::x64::shape;
use crate::x64::survey::refill;

#[derive(Default)]
pub struct Edges {
    /// By block: the latest edge to it, which may be from an earlier block or be taken back.
    latest: Vec<u32>,
    stubs: Vec<Stub>,
    /// For a block with phis whose address is taken: its stub, and the first of the registers that the stub reads.
    transfers: HashMap<Block, (Label, VReg)>,
    /// For a landing pad with no phis: its index.
    pads: HashMap<Block, u32>,
    selectors: HashMap<Option<GlobalId>, u32>,
}

struct Stub {
    label: Label,
    origin: Origin,
    /// Where the exception goes, if it is a landing pad.
    exception: Option<VReg>,
    /// `None` for a block that nothing can reach.
    edge: Option<i32>,
}

pub fn landing_pad(func: &Function, block: Block) -> Option<Inst> {
    func.insts(block).get(func.phis(block).len()).copied().filter(|&inst| func[inst].opcode == Opcode::LandingPad)
}

pub fn label_of(block: Block) -> Label {
    Label(block.as_u32())
}

impl Selector<'_> {
    /// Gives each phi its registers, and each taken address its label.
    pub(super) fn declare_blocks(&mut self) {
        let (func, edges) = (self.func, &mut self.tables.edges);
        refill(&mut edges.latest, func.block_bound(), u32::MAX);
        edges.stubs.clear();
        edges.transfers.clear();
        edges.pads.clear();
        edges.selectors.clear();
        for &block in if self.survey.has_phis() { self.survey.cfg.order() } else { &[] } {
            let first = self.machine.regs.len() as u32;
            for &phi in func.phis(block).iter().filter(|&&phi| self.survey.usage(phi).uses > 0) {
                self.request(phi);
            }
            if let Some(pad) = landing_pad(func, block).filter(|_| self.machine.regs.len() as u32 > first) {
                self.declare_exception(pad);
            }
            self.machine.labels[block.index()].params = first..self.machine.regs.len() as u32;
        }
        for &(address, block) in &func.taken_blocks {
            let label = self.arrival_of_taken(block);
            self.machine.labels[label.index()].pinned = true;
            self.machine.taken_labels.push((address, label));
        }
    }

    /// A `landingpad`'s value is set up outside both selectors.
    fn declare_exception(&mut self, pad: Inst) -> VReg {
        let pieces = shape::pieces(self.types, self.func[pad].ty);
        if pieces.len() > 2 || pieces.iter().any(|piece| piece.part.class != Class::Int) {
            self.machine.origin = self.func.origin(pad);
            self.refuse("a `landingpad` gives a pointer and an integer on this target");
        }
        let first = self.machine.new_reg(Class::Int);
        for _ in 1..pieces.len().max(2) {
            self.machine.new_reg(Class::Int);
        }
        self.tables.regs[pad.index()] = first;
        first
    }

    fn has_params(&self, block: Block) -> bool {
        !self.machine.labels[block.index()].params.is_empty()
    }

    fn arrival_of_taken(&mut self, block: Block) -> Label {
        if !self.survey.cfg.is_reachable(block) {
            return self.new_stub(block, None, None);
        }
        if !self.has_params(block) {
            return label_of(block);
        }
        if let Some(&(label, _)) = self.tables.edges.transfers.get(&block) {
            return label;
        }
        let (first_move, first) = (self.machine.edge_moves.len(), VReg(self.machine.regs.len() as u32));
        for param in self.machine.labels[block.index()].params.clone().map(VReg) {
            let transfer = self.machine.new_reg(self.machine.class(param));
            self.machine.edge_moves.push((param, transfer.into()));
        }
        let edge = self.machine.new_edge(label_of(block), first_move);
        let label = self.new_stub(block, None, Some(edge));
        self.tables.edges.transfers.insert(block, (label, first));
        label
    }

    /// The stub takes over `edge`.
    fn new_stub(&mut self, target: Block, exception: Option<VReg>, edge: Option<i32>) -> Label {
        let label = self.machine.new_label();
        self.machine.labels[label.index()].frequency = self.machine.labels[target.index()].frequency;
        self.machine.labels[label.index()].pinned = true;
        if let Some(edge) = edge {
            self.machine.edges[edge as usize].from = label;
        }
        self.tables.edges.stubs.push(Stub { label, origin: self.func.block_origin(target), exception, edge });
        label
    }

    pub(super) fn emit_stubs(&mut self) {
        for index in 0..self.tables.edges.stubs.len() {
            let Stub { label, origin, exception, edge } = self.tables.edges.stubs[index];
            (self.machine.origin, self.machine.maker) = (origin, Maker::Allocator);
            self.machine.control(Op::Block, label.0 as i32);
            exception.inspect(|&exception| self.receive_exception(exception));
            self.machine.control(edge.map_or(Op::Plain(Plain::Ud2), |_| Op::Jump), edge.unwrap_or(0));
        }
    }

    fn receive_exception(&mut self, first: VReg) {
        let outputs = [(first, RAX), (first.part(1), RDX)];
        self.machine.fixed(Action::Receive, Width::W64, (VReg::NONE, Operand::None), &[], &outputs);
    }

    pub(super) fn enter_landing_pad(&mut self) {
        if let Some(pad) = landing_pad(self.func, self.block).filter(|_| !self.has_params(self.block)) {
            self.machine.labels[self.block.index()].pinned = true;
            // A block that is laid out before the pad may have asked for its value already.
            let (requested, exception) = (self.tables.regs[pad.index()], self.declare_exception(pad));
            if requested.exists() {
                let parts = 0..shape::pieces(self.types, self.func[pad].ty).len();
                parts.for_each(|part| self.machine.alias(requested.part(part), exception.part(part)));
            }
            self.receive_exception(exception);
        }
    }

    /// The edge from this block to a successor. Any moves must have been added.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn edge_to(&mut self, to: Block) -> i32 {
        let latest = self.tables.edges.latest[to.index()];
        match self.machine.edges.get(latest as usize) {
            Some(edge) if edge.from == label_of(self.block) && edge.to == label_of(to) => latest as i32,
            _ => {
                self.tables.edges.latest[to.index()] = self.machine.edges.len() as u32;
                self.machine.plain_edge(label_of(to))
            }
        }
    }

    /// The moves of one edge must be added with no other's between them.
    #[inline]
    pub(super) fn add_edge_move(&mut self, to: Block, param: VReg, source: Source) {
        let edge = self.edge_to(to) as usize;
        self.machine.edge_moves.push((param, source));
        self.machine.edges[edge].moves.end += 1;
    }

    /// Sets a phi's register for an `indirectbr`, which does that before it jumps.
    pub(super) fn transfer(&mut self, to: Block, param: VReg, source: Source) {
        if let Some(&(_, first)) = self.tables.edges.transfers.get(&to) {
            let transfer = first.part((param.0 - self.machine.labels[to.index()].params.start) as usize);
            let value = self.materialize(source, self.machine.class(param));
            self.machine.unary(Op::Move, Width::W64, transfer, value);
        }
    }

    /// Records that an `indirectbr` may go there.
    pub(super) fn may_jump_to(&mut self, to: Block) {
        match self.tables.edges.transfers.get(&to) {
            Some(&(stub, _)) => self.machine.plain_edge(stub),
            // A block with phis and no stub has no address, so nothing can jump to it.
            None if self.has_params(to) => return,
            None => self.edge_to(to),
        };
    }

    /// The index of the pad that a call in this block unwinds to, once the moves to it have been added.
    pub(super) fn unwind_to(&mut self, to: Block) -> u32 {
        let Some(pad) = landing_pad(self.func, to) else {
            self.refuse("exception handling with funclets is for Windows, and can't be compiled for this target");
            return 0;
        };
        let edge = self.edge_to(to);
        if !self.has_params(to) {
            let known = self.tables.edges.pads.get(&to).copied();
            let index = known.unwrap_or_else(|| self.describe_pad(pad, label_of(to)));
            self.tables.edges.pads.insert(to, index);
            return index;
        }
        let exception = self.machine.new_reg(Class::Int);
        self.machine.new_reg(Class::Int);
        for part in 0..2 {
            self.add_edge_move(to, self.tables.regs[pad.index()].part(part), exception.part(part).into());
        }
        let stub = self.new_stub(to, Some(exception), Some(edge));
        self.machine.plain_edge(stub);
        self.describe_pad(pad, stub)
    }

    fn describe_pad(&mut self, pad: Inst, label: Label) -> u32 {
        let func = self.func;
        let mut clause =
            |&operand: &Value| match (self.types.member_count(func.type_of(operand)), func.constants.get(operand)) {
                (None, _) => Clause::Catch(self.selector_of(operand)),
                (_, Some(Constant::Aggregate(types))) => {
                    Clause::Filter(types.iter().map(|&ty| self.selector_of(ty)).collect())
                }
                (Some(len), _) => Clause::Filter((0..len.min(1)).map(|_| self.selector_of(operand)).collect()),
            };
        let clauses = func.operands(pad).iter().map(&mut clause).collect();
        self.machine.exceptions.pads.push(LandingPad { offset: label.0, cleanup: func[pad].detail == 1, clauses });
        self.machine.exceptions.pads.len() as u32 - 1
    }

    /// The number by which the personality routine names a type of exception. Null stands for all of them.
    pub(super) fn selector_of(&mut self, mut type_info: Value) -> u32 {
        while let Some(Constant::Expr(cast)) = self.func.constants.get(type_info) {
            type_info = cast.operands[0];
        }
        let type_infos = &mut self.machine.exceptions.type_infos;
        *self.tables.edges.selectors.entry(type_info.as_global()).or_insert_with(|| {
            type_infos.push(type_info.as_global());
            type_infos.len() as u32
        })
    }
}
