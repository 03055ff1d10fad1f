//! Register allocation, by priority over exact live ranges.
//!
//! Each virtual register gets one home for its whole life: a register or a stack slot. Phis split lives where that
//! matters most, and the encoder reaches a slot as a memory operand or through a scratch register, so allocation never
//! fails and never rewrites the code.
//!
//! 1. [`liveness`] finds each value's segments, and which registers each instruction clobbers.
//! 2. Short values go first, in order, into the lowest free register. That packs them into few registers.
//! 3. [`coalesce`] joins the values that phis connect, where their segments don't overlap.
//! 4. Those groups and the long values follow, the most used first. One that lives across a call finds only
//!    callee-saved registers free. If none is left, it takes another and is saved around each call, where that is
//!    cheaper than living in memory.
//! 5. A group that got no register shares a slot, but its busy members get a second chance alone.

#[cfg(debug_assertions)]
pub mod check;
mod coalesce;
mod liveness;
mod occupancy;

use coalesce::Groups;
use liveness::{Liveness, Segment};
use occupancy::Occupancy;

use super::machine::{Class, Machine, RBP, Reg, RegSet, VReg};
use crate::ir::Align;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// It appears in no instruction.
    None,
    Reg(Reg),
    Slot(u32),
}

/// A caller-saved register that is stored before a call and loaded after it.
#[derive(Clone, Copy, Debug)]
pub struct Save {
    /// The index of the call.
    pub inst: u32,
    pub reg: Reg,
    pub slot: u32,
}

#[derive(Default)]
pub struct Allocator {
    /// One for each virtual register.
    pub homes: Vec<Home>,
    /// Ordered by call.
    pub saves: Vec<Save>,
    pub used: RegSet,
    pub spilled: u32,
    liveness: Liveness,
    groups: Groups,
    occupancy: Occupancy,
    allocatable: RegSet,
    queue: Vec<(f32, VReg)>,
    second_chances: Vec<(f32, VReg)>,
}

impl Allocator {
    /// Also replaces each alias by the register that it names, and adds the slots that it needs.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn allocate(&mut self, machine: &mut Machine) {
        self.occupancy.reset(machine.insts.len());
        self.liveness.compute(machine, &mut self.occupancy);
        self.homes.clear();
        self.homes.resize(machine.regs.len(), Home::None);
        self.saves.clear();
        (self.used, self.spilled) = (RegSet::default(), 0);
        let reserved = if machine.frame.frame_pointer { RegSet::SCRATCH.with(RBP) } else { RegSet::SCRATCH };
        self.allocatable = (RegSet::GENERAL | RegSet::XMM).without(reserved);

        self.queue.clear();
        self.place_short_values(machine);
        if !self.queue.is_empty() {
            self.place_long_values(machine);
        }
    }

    fn candidates(&self, class: Class) -> RegSet {
        match class {
            Class::Int => self.allocatable & RegSet::GENERAL,
            Class::Sse => self.allocatable & RegSet::XMM,
            Class::X87 => RegSet::default(),
        }
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn place_short_values(&mut self, machine: &Machine) {
        for index in 0..self.liveness.order.len() {
            let value = self.liveness.order[index];
            if let Some(segment) = self.liveness.short_segment(value) {
                let free = self.candidates(machine.class(value)).without(self.occupancy.taken(segment));
                if let Some(reg) = self.choose(free & RegSet::CALLER_SAVED, value) {
                    self.occupancy.take(segment, reg);
                    self.homes[value.index()] = Home::Reg(reg);
                    self.used = self.used.with(reg);
                    continue;
                }
            }
            self.queue.push((0.0, value));
        }
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn place_long_values(&mut self, machine: &mut Machine) {
        let mut queue = std::mem::take(&mut self.queue);
        self.liveness.extend_across_blocks(machine, queue.iter().map(|entry| entry.1));
        self.groups.form(machine, &self.liveness, queue.iter().map(|entry| entry.1));
        queue.retain_mut(|(priority, value)| {
            *priority = self.groups.weight(*value);
            self.groups.is_leader(*value)
        });
        sort_by_priority(&mut queue);
        let groups = std::mem::take(&mut self.groups);
        let liveness_is_exact = |allocator: &Self, value| !allocator.liveness.is_unbounded(value);
        for &(weight, leader) in &queue {
            let segments = groups.segments(&self.liveness, leader);
            let class = machine.class(leader);
            let reg =
                liveness_is_exact(self, leader).then(|| self.find_register(class, segments, groups.members(leader)));
            let home = match reg.flatten() {
                Some(reg) => Home::Reg(reg),
                None => {
                    let slot = new_slot(machine, class);
                    let saved = liveness_is_exact(self, leader).then(|| self.find_saved(class, segments, weight));
                    match saved.flatten() {
                        Some(reg) => {
                            let calls = segments.iter().flat_map(|&segment| self.liveness.calls_within(segment));
                            self.saves.extend(calls.map(|call| Save { inst: call.inst, reg, slot }));
                            Home::Reg(reg)
                        }
                        None => Home::Slot(slot),
                    }
                }
            };
            if let Home::Reg(reg) = home {
                segments.iter().for_each(|&segment| self.occupancy.take(segment, reg));
                self.used = self.used.with(reg);
            }
            for member in groups.members(leader) {
                self.homes[member.index()] = home;
                if matches!(home, Home::Slot(_)) {
                    self.spilled += u32::from(class != Class::X87);
                    let gain = self.liveness.gain_alone(member);
                    if gain > 0.0 && groups.members(leader).nth(1).is_some() {
                        self.second_chances.push((gain, member));
                    }
                }
            }
        }
        (self.groups, self.queue) = (groups, queue);
        self.give_second_chances(machine);
        self.saves.sort_by_key(|save| save.inst);
    }

    fn give_second_chances(&mut self, machine: &Machine) {
        let mut values = std::mem::take(&mut self.second_chances);
        sort_by_priority(&mut values);
        for (_, value) in values.drain(..) {
            let segments = self.liveness.segments(value);
            if let Some(reg) = self.find_register(machine.class(value), segments, std::iter::once(value)) {
                segments.iter().for_each(|&segment| self.occupancy.take(segment, reg));
                self.homes[value.index()] = Home::Reg(reg);
                self.used = self.used.with(reg);
                self.spilled -= 1;
            }
        }
        self.second_chances = values;
    }

    fn find_register(&self, class: Class, segments: &[Segment], members: impl Iterator<Item = VReg>) -> Option<Reg> {
        let free = self.free_throughout(self.candidates(class), segments, |segment| self.occupancy.taken(segment));
        // A callee-saved register costs a push and a pop, but only the first time.
        let cheapest = [free & RegSet::CALLER_SAVED, free & self.used, free].into_iter().find_map(RegSet::first)?;
        Some(members.filter_map(|member| self.hinted(free, member)).next().unwrap_or(cheapest))
    }

    /// A register that only calls stand in the way of, if they run less often than the value is used.
    fn find_saved(&self, class: Class, segments: &[Segment], weight: f32) -> Option<Reg> {
        let cost: f32 = segments.iter().map(|&segment| self.liveness.cost_of_saving(segment)).sum();
        let candidates = if cost < weight { self.candidates(class) } else { RegSet::default() };
        self.free_throughout(candidates, segments, |segment| self.occupancy.held(segment)).iter().next_back()
    }

    fn free_throughout(&self, mut free: RegSet, segments: &[Segment], taken: impl Fn(Segment) -> RegSet) -> RegSet {
        for &segment in segments {
            if free == RegSet::default() {
                break;
            }
            free = free.without(taken(segment));
        }
        free
    }

    #[inline]
    fn choose(&self, free: RegSet, value: VReg) -> Option<Reg> {
        self.hinted(free, value).or_else(|| free.first())
    }

    /// A free register that would save a move.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn hinted(&self, free: RegSet, value: VReg) -> Option<Reg> {
        let hints = self.liveness.hints(value);
        let home_of = |other: VReg| match self.homes.get(other.index()) {
            Some(&Home::Reg(reg)) => Some(reg),
            _ => None,
        };
        let is_free = |reg: &Reg| free.contains(*reg);
        (hints.arrives_in.filter(is_free))
            .or_else(|| hints.wanted_in.filter(is_free))
            .or_else(|| home_of(hints.relatives[0]).filter(is_free))
            .or_else(|| home_of(hints.relatives[1]).filter(is_free))
    }
}

fn sort_by_priority(values: &mut [(f32, VReg)]) {
    values.sort_unstable_by(|left, right| right.0.total_cmp(&left.0).then(left.1.0.cmp(&right.1.0)));
}

fn new_slot(machine: &mut Machine, class: Class) -> u32 {
    let bytes = if class == Class::Int { 8 } else { 16 };
    machine.new_slot(bytes, Align::at_least(bytes));
    machine.frame.slots.len() as u32 - 1
}
