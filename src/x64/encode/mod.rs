//! From allocated machine instructions to bytes.
//!
//! A value in a slot becomes a memory operand where the instruction has room for one, and else passes through a
//! scratch register: `r11` or `xmm14` for the `rm` operand, `r10` or `xmm15` for the other and for the result.

mod assembler;
mod control;
mod jumps;
mod moves;
mod operations;
mod stack;
#[cfg(test)]
mod tests;

use assembler::{Assembler, Memory, Position, Rm};
use jumps::Offsets;
use moves::Moves;

use super::allocate::{Allocator, Home, Save};
use super::code::{BlockStart, Code, FrameStep, InvokeRange, JumpTable, Maker, Mark, RelocationKind, Target};
use super::frame::Frame;
use super::machine::{Address, Base, Class, Label, Machine, Op, Operand, R10, R11, RSP, Reg, VReg, Width};
use crate::ir::{Block, Function};
use crate::report::Origin;

#[derive(Default)]
pub struct Buffers {
    assembler: Assembler,
    offsets: Offsets,
    moves: Moves,
    labels: Vec<Position>,
    /// For each label, where a jump to it really goes.
    forwards: Vec<Label>,
    frame_steps: Vec<(Position, FrameStep)>,
    invokes: Vec<(Position, Position, u32)>,
    marks: Vec<(Position, Origin, Maker)>,
}

struct Encoder<'a> {
    machine: &'a Machine,
    homes: &'a [Home],
    /// Those of the calls still to come.
    saves: &'a [Save],
    frame: &'a Frame,
    asm: Assembler,
    buffers: &'a mut Buffers,
    wants_marks: bool,
    origin: Origin,
    maker: Maker,
}

/// `source` is the function to name the blocks of, if marks and block starts are wanted.
#[cfg_attr(hot_paths, optimize(speed))]
pub fn encode(
    machine: &Machine,
    allocator: &Allocator,
    frame: &Frame,
    source: Option<&Function>,
    buffers: &mut Buffers,
) -> Code {
    let mut asm = std::mem::take(&mut buffers.assembler);
    asm.clear();
    buffers.labels.clear();
    buffers.labels.resize(machine.labels.len(), Position::default());
    buffers.frame_steps.clear();
    buffers.invokes.clear();
    buffers.marks.clear();
    let (homes, saves, wants_marks) = (&allocator.homes[..], &allocator.saves[..], source.is_some());
    let (origin, maker) = (Origin::HEADER, Maker::Frame);
    let mut encoder = Encoder { machine, homes, saves, frame, asm, buffers, wants_marks, origin, maker };
    encoder.skip_empty_blocks();
    encoder.prologue();
    let mut index = 0;
    while let Some(inst) = machine.insts.get(index) {
        (encoder.origin, encoder.maker) = (inst.origin, inst.maker);
        encoder.mark(inst.maker);
        index += match inst.op {
            Op::Block | Op::Label | Op::Jump | Op::Branch(_) => encoder.flow(index),
            Op::Fixed => {
                encoder.fixed(index);
                1
            }
            _ => {
                encoder.operation(inst);
                1
            }
        };
    }
    buffers.assembler = std::mem::take(&mut encoder.asm);
    buffers.finish(machine, source)
}

impl Buffers {
    fn finish(&mut self, machine: &Machine, source: Option<&Function>) -> Code {
        let bytes = self.offsets.settle(&self.assembler, &self.labels);
        let offset = |position: Position| self.offsets.of(position);
        let place = |label: Label| offset(self.labels[self.forwards[label.index()].index()]);
        let mut exceptions = machine.exceptions.clone();
        exceptions.pads.iter_mut().for_each(|pad| pad.offset = place(Label(pad.offset)));
        exceptions.invokes = self
            .invokes
            .iter()
            .map(|&(start, end, pad)| InvokeRange { start: offset(start), end: offset(end), pad })
            .collect();
        let relocations = self.assembler.relocations.iter().map(|&(mut relocation, jumps)| {
            relocation.offset = offset(Position { bytes: relocation.offset, jumps });
            relocation
        });
        let table = |(offset, targets): &(u32, Vec<Label>)| JumpTable {
            offset: *offset,
            targets: targets.iter().copied().map(place).collect(),
        };
        let mut marks: Vec<_> =
            self.marks.iter().map(|&(at, origin, maker)| Mark { offset: offset(at), origin, maker }).collect();
        marks.dedup_by_key(|mark| (mark.origin, mark.maker));
        let blocks = source.iter().flat_map(|func| {
            let labels = machine.insts.iter().filter(|inst| inst.op == Op::Block).map(|inst| inst.imm as u32);
            labels.filter(|&label| (label as usize) < func.block_bound()).map(|label| {
                let block = Block::from_u32(label);
                BlockStart { offset: offset(self.labels[label as usize]), block, origin: func.block_origin(block) }
            })
        });
        Code {
            bytes,
            relocations: relocations.collect(),
            data: machine.data.clone(),
            jump_tables: machine.tables.iter().map(table).collect(),
            block_addresses: machine.taken_labels.iter().map(|&(id, label)| (id, place(label))).collect(),
            frame_steps: self.frame_steps.iter().map(|&(at, step)| (offset(at), step)).collect(),
            exceptions,
            marks,
            blocks: blocks.collect(),
        }
    }
}

/// Operands.
impl Encoder<'_> {
    /// Says who makes the bytes that follow.
    #[inline]
    fn mark(&mut self, maker: Maker) {
        if self.wants_marks {
            let (at, marks) = (self.asm.position(), &mut self.buffers.marks);
            marks.pop_if(|last| (last.0.bytes, last.0.jumps) == (at.bytes, at.jumps));
            marks.push((at, self.origin, maker));
        }
    }

    /// Runs `emit` for bytes that are not the selector's.
    #[inline]
    fn on_behalf_of(&mut self, maker: Maker, emit: impl FnOnce(&mut Self)) {
        self.mark(maker);
        emit(self);
        self.mark(self.maker);
    }

    #[inline]
    fn home(&self, value: VReg) -> Home {
        self.homes[value.index()]
    }

    #[inline]
    fn rm_of(&self, home: Home) -> Rm {
        match home {
            Home::Reg(reg) => Rm::Reg(reg),
            Home::Slot(slot) => Rm::at(self.frame.slot(slot)),
            Home::None => unreachable!("a value that appears has a home"),
        }
    }

    #[inline]
    fn scratch(&self, value: VReg) -> Reg {
        if self.machine.class(value) == Class::Int { R10 } else { Reg::xmm(15) }
    }

    /// The register that holds `value`, after a reload into `scratch` if it has none.
    #[inline]
    fn read_through(&mut self, value: VReg, scratch: Reg) -> Reg {
        match self.home(value) {
            Home::Reg(reg) => reg,
            slot => {
                let class = self.machine.class(value);
                self.on_behalf_of(Maker::Allocator, |encoder| encoder.copy(Home::Reg(scratch), slot, class));
                scratch
            }
        }
    }

    #[inline]
    fn read(&mut self, value: VReg) -> Reg {
        match self.home(value) {
            Home::Reg(reg) => reg,
            _ => self.read_through(value, self.scratch(value)),
        }
    }

    /// The register to compute `value` in. [`Self::write`] must follow.
    #[inline]
    fn target(&self, value: VReg) -> Reg {
        match self.home(value) {
            Home::Reg(reg) => reg,
            _ => self.scratch(value),
        }
    }

    #[inline]
    fn write(&mut self, value: VReg, from: Reg) {
        let home = self.home(value);
        if home != Home::Reg(from) {
            let class = self.machine.class(value);
            self.on_behalf_of(Maker::Allocator, |encoder| encoder.copy(home, Home::Reg(from), class));
        }
    }

    /// Resolve this first: it may pass through both scratch registers, and keeps only `r11`.
    #[inline]
    fn rm(&mut self, operand: Operand) -> Rm {
        match operand {
            Operand::Reg(value) => self.rm_of(self.home(value)),
            Operand::Mem(address) => self.memory(address),
            Operand::None | Operand::Imm(_) => unreachable!("the operation needs a register or memory"),
        }
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn memory(&mut self, address: Address) -> Rm {
        let Address { index, scale_log2, segment, offset, .. } = address;
        let with_base = |(base, displacement): (Reg, i32)| (Some(base), displacement);
        let (base, displacement) = match address.base {
            Base::None => (None, 0),
            Base::Reg(base) => (Some(self.read_through(base, R11)), 0),
            Base::Slot(slot) => with_base(self.frame.slot(slot)),
            Base::Incoming => with_base(self.frame.reach(0)),
            Base::Outgoing => (Some(RSP), 0),
            Base::Data => return Rm::Symbol(Target::Data, RelocationKind::Pc32, offset),
            Base::Symbol(global) => return Rm::Symbol(Target::Global(global), RelocationKind::Pc32, offset),
            Base::Got(global) => return Rm::Symbol(Target::Global(global), RelocationKind::RexGotPcRelX, 0),
            Base::Block(block) => return Rm::Symbol(Target::BlockAddress(block), RelocationKind::Pc32, offset),
        };
        let mut memory = Memory { base, index: None, scale_log2: 0, segment, offset: offset + displacement };
        if index.exists() {
            let index = self.read_through(index, if base == Some(R11) { R10 } else { R11 });
            let indexed = Memory { index: Some(index), scale_log2, ..memory };
            if index == R10 {
                self.asm.lea(Width::W64, R11, Rm::Mem(Memory { segment: 0, offset: 0, ..indexed }));
            } else {
                memory = indexed;
            }
        }
        Rm::Mem(memory)
    }

    fn new_label(&mut self) -> Label {
        self.buffers.labels.push(Position::default());
        Label(self.buffers.labels.len() as u32 - 1)
    }

    #[inline]
    fn bind(&mut self, label: Label) {
        self.buffers.labels[label.index()] = self.asm.position();
    }
}
