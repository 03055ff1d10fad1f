//! Which registers are taken at each point of the function.

use super::liveness::Segment;
use crate::x64::machine::{Reg, RegSet};

const CHUNK: usize = 64;

/// A mask of registers for each point, so one pass over a segment finds all that are free throughout. A mask for each
/// chunk of points keeps long segments cheap.
///
/// The low half of a mask is what values hold and instructions clobber. The high half is what calls clobber.
#[derive(Default)]
pub struct Occupancy {
    points: Vec<u64>,
    chunks: Vec<u64>,
}

impl Occupancy {
    pub fn reset(&mut self, insts: usize) {
        self.points.clear();
        self.points.resize(2 * insts + 2, 0);
        self.chunks.clear();
        self.chunks.resize(self.points.len() / CHUNK + 1, 0);
    }

    #[inline]
    pub fn clobber(&mut self, point: u32, regs: RegSet, by_call: bool) {
        let mask = u64::from(regs.0) << if by_call { 32 } else { 0 };
        self.points[point as usize] |= mask;
        self.chunks[point as usize / CHUNK] |= mask;
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn take(&mut self, segment: Segment, reg: Reg) {
        let (start, end) = (segment.start as usize, segment.end as usize);
        self.points[start..end].iter_mut().for_each(|mask| *mask |= 1 << reg.0);
        self.chunks[start / CHUNK..=(end - 1) / CHUNK].iter_mut().for_each(|mask| *mask |= 1 << reg.0);
    }

    /// The registers that can't keep a value throughout.
    #[inline]
    pub fn taken(&self, segment: Segment) -> RegSet {
        let mask = self.union(segment);
        RegSet(mask as u32 | (mask >> 32) as u32)
    }

    /// As [`Self::taken`], were there no calls.
    pub fn held(&self, segment: Segment) -> RegSet {
        RegSet(self.union(segment) as u32)
    }

    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    fn union(&self, segment: Segment) -> u64 {
        let union = |masks: &[u64]| masks.iter().fold(0, |all, mask| all | mask);
        let (start, end) = (segment.start as usize, segment.end as usize);
        let (first, last) = (start.div_ceil(CHUNK), end / CHUNK);
        if first >= last {
            return union(&self.points[start..end]);
        }
        union(&self.points[start..first * CHUNK])
            | union(&self.chunks[first..last])
            | union(&self.points[last * CHUNK..end])
    }
}
