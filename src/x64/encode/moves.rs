//! Parallel moves: arguments into their registers, results out of theirs, and values into phis.

use super::Encoder;
use super::assembler::Rm;
use crate::x64::allocate::Home;
use crate::x64::machine::{Base, Class, Operand, Part, R10, R11, Reg, Source, Width};

const NO_MOVE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Move {
    to: Home,
    from: Home,
    part: Part,
    done: bool,
}

#[derive(Default)]
pub struct Moves {
    between_homes: Vec<Move>,
    constants: Vec<(Home, Source)>,
    /// By home: how many moves have yet to read it, and the move that writes it.
    homes: Vec<(u32, u32)>,
}

fn index_of(home: Home) -> usize {
    match home {
        Home::Reg(reg) => reg.0 as usize,
        Home::Slot(slot) => 32 + slot as usize,
        Home::None => unreachable!("a value that is moved has a home"),
    }
}

impl Encoder<'_> {
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn plan_move(&mut self, to: Home, source: Source) {
        match source {
            Operand::Reg(value) => self.plan_copy(to, self.home(value), self.machine.regs[value.index()]),
            Operand::None => {}
            _ => self.buffers.moves.constants.push((to, source)),
        }
    }

    #[inline]
    pub(super) fn plan_copy(&mut self, to: Home, from: Home, part: Part) {
        if to != from {
            self.buffers.moves.between_homes.push(Move { to, from, part, done: false });
        }
    }

    /// Does the planned moves as if all at once.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn make_moves(&mut self) {
        match self.buffers.moves.between_homes[..] {
            [] => {}
            [Move { to, from, part, .. }] => self.copy_part(to, from, part),
            _ => self.order_moves(),
        }
        self.buffers.moves.between_homes.clear();
        for index in 0..self.buffers.moves.constants.len() {
            let (to, source) = self.buffers.moves.constants[index];
            self.load_constant(to, source);
        }
        self.buffers.moves.constants.clear();
    }

    fn order_moves(&mut self) {
        let mut moves = std::mem::take(&mut self.buffers.moves);
        moves.homes.resize(moves.homes.len().max(32 + self.machine.frame.slots.len()), (0, NO_MOVE));
        for (index, planned) in (0..).zip(&moves.between_homes) {
            moves.homes[index_of(planned.from)].0 += 1;
            moves.homes[index_of(planned.to)].1 = index;
        }
        for index in 0..moves.between_homes.len() {
            self.follow_chain(&mut moves, index, None);
        }
        // Only cycles are left. Putting one value aside opens each.
        for index in 0..moves.between_homes.len() {
            let Move { to, part: Part { class, .. }, done, .. } = moves.between_homes[index];
            if !done {
                let aside = Home::Reg(if class == Class::Int { R11 } else { Reg::xmm(14) });
                self.copy(aside, to, class);
                moves.homes[index_of(to)].0 = 0;
                self.follow_chain(&mut moves, index, Some((to, aside)));
            }
        }
        self.buffers.moves = moves;
    }

    /// Makes a move if nothing still reads its target, then the move that was waiting for that one, and so on.
    fn follow_chain(&mut self, moves: &mut Moves, mut index: usize, put_aside: Option<(Home, Home)>) {
        while let Some(planned) = moves.between_homes.get_mut(index)
            && !planned.done
            && moves.homes[index_of(planned.to)].0 == 0
        {
            planned.done = true;
            moves.homes[index_of(planned.to)].1 = NO_MOVE;
            if let Some((_, aside)) = put_aside.filter(|&(original, _)| original == planned.from) {
                return self.copy_part(planned.to, aside, planned.part);
            }
            self.copy_part(planned.to, planned.from, planned.part);
            let (readers, writer) = &mut moves.homes[index_of(planned.from)];
            *readers -= 1;
            index = *writer as usize;
        }
    }

    /// Copies a whole register or slot.
    #[inline]
    pub(super) fn copy(&mut self, to: Home, from: Home, class: Class) {
        self.copy_part(to, from, Part::whole(class));
    }

    /// A slot is always written whole, so that a load of any width finds what the register had.
    #[inline]
    pub(super) fn copy_part(&mut self, to: Home, from: Home, Part { class, width }: Part) {
        let whole = Part::whole(class).width;
        match (to, from) {
            _ if to == from => {}
            (Home::Reg(to), _) => self.asm.load(width, to, self.rm_of(from)),
            (_, Home::Reg(from)) => self.asm.store(whole, self.rm_of(to), from),
            _ => {
                let carrier = if class == Class::Int { R10 } else { Reg::xmm(15) };
                self.asm.load(width, carrier, self.rm_of(from));
                self.asm.store(whole, self.rm_of(to), carrier);
            }
        }
    }

    /// Loads an immediate, or an address that needs no register.
    pub(super) fn load_constant(&mut self, to: Home, source: Source) {
        let reg = if let Home::Reg(reg) = to { reg } else { R10 };
        match source {
            Operand::Imm(value) => match (self.rm_of(to), i32::try_from(value)) {
                (slot @ Rm::Mem(_), Ok(value)) => return self.asm.store_immediate(Width::W64, slot, value),
                _ => self.asm.load_immediate(reg, value),
            },
            Operand::Mem(address) => {
                let memory = self.memory(address);
                match address.base {
                    Base::Got(_) => self.asm.load(Width::W64, reg, memory),
                    _ => self.asm.lea(Width::W64, reg, memory),
                }
            }
            Operand::None | Operand::Reg(_) => return,
        }
        self.copy(to, Home::Reg(reg), Class::Int);
    }
}
