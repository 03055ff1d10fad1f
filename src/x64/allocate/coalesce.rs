//! Joins the values that phis connect into groups that can share one home, so that their moves vanish.

use super::liveness::{Liveness, Segment, join_adjacent};
use crate::x64::machine::{Machine, Operand, VReg};

const OWN_SEGMENTS: u32 = u32::MAX;
/// Segments that joining may copy, for each instruction. This keeps the time linear on phis of any size.
const COPIES_PER_INSTRUCTION: usize = 256;

#[derive(Clone, Copy)]
struct Member {
    /// Towards the leader, which is its own parent.
    parent: VReg,
    /// The members form a ring.
    next: VReg,
    /// For a leader: the group's weight, and its index in `unions`.
    weight: f32,
    union: u32,
}

#[derive(Default)]
pub struct Groups {
    members: Vec<Member>,
    unions: Vec<Vec<Segment>>,
    moves: Vec<(f32, VReg, VReg)>,
}

impl Groups {
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn form(&mut self, machine: &Machine, liveness: &Liveness, values: impl Iterator<Item = VReg>) {
        let alone = |value, weight| Member { parent: value, next: value, weight, union: OWN_SEGMENTS };
        self.members.resize(machine.regs.len(), alone(VReg::NONE, 0.0));
        values.for_each(|value| self.members[value.index()] = alone(value, liveness.weight(value)));
        self.unions.clear();
        // After a second return from `setjmp`, a shared slot would hold a later member's value.
        if machine.frame.returns_twice {
            return;
        }
        let mut moves = std::mem::take(&mut self.moves);
        for edge in &machine.edges {
            let frequency = machine.labels[edge.from.index()].frequency.min(machine.labels[edge.to.index()].frequency);
            for &(param, source) in &machine.edge_moves[edge.moves.clone()] {
                if let Operand::Reg(value) = source
                    && !liveness.is_unbounded(value)
                    && !liveness.is_unbounded(param)
                {
                    moves.push((frequency, param, value));
                }
            }
        }
        moves.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut budget = COPIES_PER_INSTRUCTION * machine.insts.len();
        for (_, param, value) in moves.drain(..) {
            if budget > 0 {
                budget = budget.saturating_sub(self.join(liveness, param, value));
            }
        }
        self.moves = moves;
    }

    /// Joins two groups unless they overlap, and returns the work done.
    fn join(&mut self, liveness: &Liveness, one: VReg, other: VReg) -> usize {
        let (mut large, mut small) = (self.leader(one), self.leader(other));
        if large == small {
            return 0;
        }
        if self.segments(liveness, large).len() < self.segments(liveness, small).len() {
            (large, small) = (small, large);
        }
        let (many, few) = (self.segments(liveness, large), self.segments(liveness, small));
        let place_of = |segment: &Segment| many.partition_point(|known| known.end <= segment.start);
        if few.iter().any(|segment| many.get(place_of(segment)).is_some_and(|next| next.start < segment.end)) {
            return few.len();
        }
        let unchanged = place_of(&few[0]).saturating_sub(1);
        let mut union = match self.members[large.index()].union {
            OWN_SEGMENTS => {
                self.members[large.index()].union = self.unions.len() as u32;
                self.unions.push(Vec::new());
                liveness.segments(large).to_vec()
            }
            index => std::mem::take(&mut self.unions[index as usize]),
        };
        union.extend_from_slice(self.segments(liveness, small));
        let work = union.len() - unchanged;
        // Two sorted runs, which the stable sort merges in one pass.
        union[unchanged..].sort_by_key(|segment| segment.start);
        let len = unchanged + join_adjacent(&mut union[unchanged..]);
        union.truncate(len);

        let joining = self.members[small.index()];
        let leader = &mut self.members[large.index()];
        self.unions[leader.union as usize] = union;
        leader.weight += joining.weight;
        let next = std::mem::replace(&mut leader.next, joining.next);
        self.members[small.index()] = Member { parent: large, next, ..joining };
        work
    }

    fn leader(&mut self, mut value: VReg) -> VReg {
        while !self.is_leader(value) {
            let grandparent = self.members[self.members[value.index()].parent.index()].parent;
            self.members[value.index()].parent = grandparent;
            value = grandparent;
        }
        value
    }

    pub fn is_leader(&self, value: VReg) -> bool {
        self.members[value.index()].parent == value
    }

    pub fn weight(&self, leader: VReg) -> f32 {
        self.members[leader.index()].weight
    }

    pub fn segments<'a>(&'a self, liveness: &'a Liveness, leader: VReg) -> &'a [Segment] {
        self.unions.get(self.members[leader.index()].union as usize).map_or(liveness.segments(leader), Vec::as_slice)
    }

    pub fn members(&self, leader: VReg) -> impl Iterator<Item = VReg> {
        std::iter::successors(Some(leader), move |member| {
            Some(self.members[member.index()].next).filter(|&next| next != leader)
        })
    }
}
