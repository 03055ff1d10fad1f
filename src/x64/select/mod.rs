//! Instruction selection: the walk over each block, and the hand-over between the two selectors.
//!
//! [`fast`] takes one instruction at a time, from the terminator upwards. Where it misses, [`dag`] gets a range: a call
//! alone, or anything else with all that is above it. They meet in [`values`], which gives an IR value its registers
//! when someone below first asks, and they share the code for calls, edges and flags.
//!
//! Working upwards, each step emits its instructions in order and then reverses them. Reversing the whole block at the
//! end puts everything right.

mod calls;
pub mod counters;
mod dag;
mod edges;
mod entry;
mod fast;
mod flags;
mod indices;
mod operations;
mod tail;
mod values;

use cranelift_entity::EntityRef;

use super::attributes::{FramePointer, Wishes};
use super::code::Maker;
use super::machine::{Machine, Op, VReg};
use super::miss::{Miss, Reason, Site};
use super::prepare::Prepared;
use super::survey::{Survey, refill};
use super::{Job, Refusal};
use crate::analysis::{Dominators, Loops};
use crate::ir::{Atom, Block, Function, FunctionHeader, Inst, Module, Opcode, Place, Signature, Types};
use crate::report::{Detail, Origin, Tally};

/// How many times more often a loop's body is guessed to run than the code around it.
const LOOP_FREQUENCY: f32 = 6.0;
const DEEPEST_LOOP: u32 = 8;
const COLD_FREQUENCY: f32 = 1.0 / 64.0;

pub(super) struct Input<'a> {
    pub func: &'a Function,
    pub survey: &'a Survey,
    pub prepared: &'a Prepared,
    pub wishes: Wishes,
}

#[derive(Default)]
pub struct Buffers {
    tables: Tables,
    graph: dag::Graph,
}

#[derive(Default)]
struct Tables {
    /// By instruction: its first register once someone needs it, or for a static `alloca` the number of its slot.
    regs: Vec<VReg>,
    params: Vec<VReg>,
    edges: edges::Edges,
    dominators: Dominators,
    loops: Loops,
}

struct Selector<'a> {
    module: &'a Module,
    types: &'a Types,
    func: &'a Function,
    header: &'a FunctionHeader,
    signature: &'a Signature,
    survey: &'a Survey,
    prepared: &'a Prepared,
    wishes: Wishes,
    machine: &'a mut Machine,
    tables: &'a mut Tables,
    block: Block,
    entry: entry::Entry,
    /// The slot for moves through memory, once one is needed.
    scratch_slot: Option<super::machine::Base>,
    /// The first thing that can't be compiled. Selection goes on, and its result is dropped.
    refusal: Option<Refusal>,
}

/// Where findings go.
struct Log<'a> {
    detail: Detail,
    tally: &'a mut Tally,
    misses: &'a mut Vec<Miss>,
    fast: u64,
    fallback: u64,
}

#[cfg_attr(hot_paths, optimize(speed))]
pub(super) fn select(input: Input, job: &mut Job, machine: &mut Machine, buffers: &mut Buffers) -> Result<(), Refusal> {
    let Input { func, survey, prepared, wishes } = input;
    let (module, Buffers { tables, graph }) = (job.module, buffers);
    let signature = module.types.signature(module.globals[func.global].value_type).expect("a function has a signature");
    machine.reset(func.block_bound());
    refill(&mut tables.regs, func.inst_bound(), VReg::NONE);
    let mut selector = Selector {
        module,
        types: &module.types,
        func,
        header: module.header(func),
        signature,
        survey,
        prepared,
        wishes,
        machine,
        tables,
        block: func.entry(),
        entry: entry::Entry::default(),
        scratch_slot: None,
        refusal: None,
    };
    let mut log = Log { detail: job.detail, tally: job.tally, misses: job.misses, fast: 0, fallback: 0 };
    selector.guess_frequencies();
    selector.declare_blocks();
    for &block in func.layout.iter().filter(|&&block| survey.cfg.is_reachable(block)) {
        selector.start_block(block);
        if block == func.entry() {
            selector.select_parameters(job.fast_path, &mut log);
        }
        let (start, body) = (selector.machine.insts.len(), &func.insts(block)[func.phis(block).len()..]);
        let left = if job.fast_path { selector.walk_upwards(body, graph, &mut log) } else { body };
        selector.fall_back(left, graph, &mut log);
        selector.machine.insts[start..].reverse();
    }
    selector.emit_stubs();
    log.tally.add(&counters::FAST_INSTRUCTIONS, log.fast);
    log.tally.add(&counters::FALLBACK_INSTRUCTIONS, log.fallback);
    selector.finish()
}

impl Selector<'_> {
    fn guess_frequencies(&mut self) {
        let (func, cfg, Tables { dominators, loops, .. }) = (self.func, &self.survey.cfg, &mut *self.tables);
        // With no phi, next to nothing competes for registers across blocks.
        let goes_back = |&block: &Block| func.successors(block).any(|next| cfg.rank(next) <= cfg.rank(block));
        let has_loops = self.survey.has_phis() && cfg.order().iter().any(goes_back);
        if has_loops {
            dominators.compute(func, cfg);
            loops.compute(func, cfg, dominators);
        }
        for &block in cfg.order() {
            let depth = if has_loops { loops.around(block).map_or(0, |around| loops.depth(around)) } else { 0 };
            let is_cold = matches!(func[func.terminator(block)].opcode, Opcode::Unreachable | Opcode::Resume)
                || edges::landing_pad(func, block).is_some();
            let base = if is_cold && block != func.entry() { COLD_FREQUENCY } else { 1.0 };
            self.machine.labels[block.index()].frequency =
                (0..depth.min(DEEPEST_LOOP)).fold(base, |f, _| f * LOOP_FREQUENCY);
        }
    }

    fn start_block(&mut self, block: Block) {
        self.block = block;
        self.machine.block = block.as_u32();
        (self.machine.origin, self.machine.maker) = (self.func.block_origin(block), Maker::Frame);
        self.machine.control(Op::Block, block.as_u32() as i32);
        self.enter_landing_pad();
    }

    fn select_parameters(&mut self, fast_path: bool, log: &mut Log) {
        let miss = self.check_parameters().err().filter(|_| fast_path);
        self.machine.origin = Origin::HEADER;
        self.machine.maker = if fast_path && miss.is_none() { Maker::Fast } else { Maker::Dag };
        self.enter_function();
        if let Some(reason) = miss {
            self.record_miss(None, Site::Arguments, reason, &[], log);
        }
    }

    /// Runs the fast path over a block's instructions, and returns those at the top that it leaves.
    fn walk_upwards<'b>(&mut self, body: &'b [Inst], graph: &mut dag::Graph, log: &mut Log) -> &'b [Inst] {
        let block_start = self.machine.insts.len();
        let mut left = body.len();
        while left > 0 {
            let (inst, start) = (body[left - 1], self.machine.insts.len());
            let taken = match self.select_fast(&body[..left]) {
                Ok(taken) => taken,
                Err((site, reason)) => {
                    self.machine.insts.truncate(start);
                    if self.func[inst].opcode == Opcode::Call && self.is_tail_call(inst) {
                        // The jump replaces the `ret`.
                        self.machine.insts.truncate(block_start);
                    } else if site == Site::Call && reason != Reason::Bundles {
                        self.record_miss(Some(inst), site, reason, &[inst], log);
                        self.fall_back(&[inst], graph, log);
                        self.request_operands(inst);
                        left -= 1;
                        continue;
                    }
                    self.record_miss(Some(inst), site, reason, &body[..left], log);
                    break;
                }
            };
            log.fast += taken as u64;
            if log.detail == Detail::Full {
                let sites = body[left - taken..left].iter().map(|&inst| self.func.origin(inst));
                sites.for_each(|origin| log.tally.site(&counters::FAST_INSTRUCTIONS, origin));
            }
            left -= taken;
        }
        &body[..left]
    }

    fn fall_back(&mut self, range: &[Inst], graph: &mut dag::Graph, log: &mut Log) {
        if !range.is_empty() {
            log.fallback += range.len() as u64;
            if log.detail == Detail::Full {
                range.iter().for_each(|&inst| log.tally.site(&counters::FALLBACK_INSTRUCTIONS, self.func.origin(inst)));
            }
            self.machine.maker = Maker::Dag;
            dag::select(self, graph, range);
        }
    }

    /// With no instruction, it is the parameter list that missed.
    fn record_miss(&self, inst: Option<Inst>, site: Site, reason: Reason, handed_over: &[Inst], log: &mut Log) {
        let origin = inst.map_or(Origin::HEADER, |inst| self.func.origin(inst));
        counters::raised_by(site).for_each(|counter| log.tally.count(counter, origin));
        if log.detail > Detail::Totals {
            let attachments = &self.module.globals[self.func.global].attachments;
            let subprogram = attachments.iter().find(|attachment| attachment.kind == Atom::DBG);
            let header = Place { origin, debug: subprogram.map(|attachment| attachment.node) };
            log.misses.push(Miss {
                place: inst.map_or(header, |inst| self.func.place(inst)),
                block: self.prepared.original(self.block),
                opcode: inst.map_or("arguments", |inst| {
                    if site == Site::Call { Opcode::Call } else { self.func[inst].opcode }.name()
                }),
                site,
                reason,
                handed_over: handed_over.iter().map(|&inst| self.func.origin(inst)).collect(),
            });
        }
    }

    fn refuse(&mut self, message: impl Into<String>) {
        let origin = self.machine.origin;
        self.refusal.get_or_insert_with(|| Refusal { origin, message: message.into() });
    }

    fn finish(self) -> Result<(), Refusal> {
        let frame = &mut self.machine.frame;
        frame.frame_pointer |= frame.dynamic
            || frame.outgoing_align > super::frame::STACK_ALIGN
            || self.wishes.frame_pointer == FramePointer::Always
            || (self.wishes.frame_pointer == FramePointer::WhereItCalls && frame.calls);
        self.refusal.map_or(Ok(()), Err)
    }
}
