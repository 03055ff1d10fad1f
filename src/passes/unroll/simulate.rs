//! Plays an innermost loop through, to find what would be left of it after unrolling.
//!
//! Every instruction that is reached adds to the rolled cost. The unrolled cost holds only what is charged: an
//! instruction with effects, a branch that stays, a value that leaves the loop, and all that those need. So dead
//! code is never paid for, and a charge can reach back into earlier iterations.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::Uses;
use super::foresee::{foresee, is_simplified};
use super::{Ending, Gain, Iteration, Rule, Stop};
use crate::analysis::LoopView;
use crate::analysis::evolution::{Evolution, Evolutions, Symbol};
use crate::ir::evaluate::word;
use crate::ir::{Block, Function, Inst, Opcode, Value};
use crate::limits;
use crate::passes::cost::Costs;
use crate::sort::Sort;

/// A simulation, still in terms of the IR.
pub(super) struct Played {
    pub ending: Ending,
    pub insts: Vec<Inst>,
    /// For each iteration, one for each of `insts`.
    pub fates: Vec<Fate>,
    /// U before the results are charged, which no cap applies to.
    pub capped_cost: u64,
    /// R after each iteration.
    rolled_costs: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Fate {
    pub is_reached: bool,
    /// It is free. An invariant folds to itself, which is then the copy from the first iteration.
    pub folded: Option<(Value, Rule)>,
    /// A charge has reached it, and added this much.
    pub paid: Option<u32>,
}

impl Played {
    /// Their cells are left empty.
    pub fn iterations(&self) -> Vec<Iteration> {
        let mut unrolled_cost = 0;
        let summarize = |(fates, &rolled_cost): (&[Fate], _)| {
            unrolled_cost += fates.iter().filter_map(|fate| fate.paid).map(u64::from).sum::<u64>();
            let folded = fates.iter().filter(|fate| fate.folded.is_some()).count() as u32;
            Iteration { rolled_cost, unrolled_cost, folded, cells: Vec::new() }
        };
        self.fates.chunks(self.insts.len()).zip(&self.rolled_costs).map(summarize).collect()
    }
}

/// What is the same for an instruction in every iteration.
struct Facts {
    rolled_cost: u32,
    /// For each operand, its row if it is in the loop.
    inputs: SmallVec<Option<u32>, 4>,
    /// Asked for when it is first needed. `None` if it is irregular.
    evolution: OnceCell<Option<Evolution>>,
    /// What it folds to while nothing is known of its operands, which in a long loop is most of the time.
    as_written: OnceCell<Option<(Value, Rule)>>,
}

pub(super) struct Simulator<'a> {
    func: &'a mut Function,
    view: LoopView<'a>,
    costs: Costs<'a>,
    evolutions: Evolutions<'a>,
    insts: Vec<Inst>,
    /// The index of each of `insts`.
    rows: HashMap<Inst, usize>,
    facts: Vec<Facts>,
    uncounted: &'a [Inst],
    fates: Vec<Fate>,
    /// In the current iteration, what each row is known to be, and where it is known to point.
    values: Vec<Option<Value>>,
    addresses: Vec<Option<(Symbol, u64)>>,
    /// The edges out of the loop that can be taken.
    exits: hashbrown::HashSet<(Block, Block)>,
    iteration: u32,
    rolled_cost: u64,
    unrolled_cost: u64,
}

impl<'a> Simulator<'a> {
    /// `last` is the last iteration that can really run.
    pub fn new(func: &'a mut Function, view: LoopView<'a>, costs: Costs<'a>, uncounted: &'a [Inst], last: u32) -> Self {
        let mut blocks = view.blocks().to_vec();
        blocks[1..].order_by(|&block| func.block_origin(block));
        let insts: Vec<_> = blocks.iter().flat_map(|&block| func.insts(block)).copied().collect();
        let rows: HashMap<_, _> = insts.iter().copied().zip(0..).collect();
        let facts = |&inst: &Inst| Facts {
            rolled_cost: costs.dynamic(func, inst, func.operands(inst)),
            inputs: func.operands(inst).iter().map(|operand| Some(*rows.get(&operand.as_inst()?)? as u32)).collect(),
            evolution: OnceCell::new(),
            as_written: OnceCell::new(),
        };
        Self {
            facts: insts.iter().map(facts).collect(),
            evolutions: Evolutions::with_count(costs.module, func, view, last),
            func,
            view,
            costs,
            rows,
            uncounted,
            fates: Vec::new(),
            values: vec![None; insts.len()],
            addresses: vec![None; insts.len()],
            insts,
            exits: hashbrown::HashSet::new(),
            iteration: 0,
            rolled_cost: 0,
            unrolled_cost: 0,
        }
    }

    pub fn run(mut self, count: u32, cap: u64, max_boost: u32, uses: &Uses) -> Played {
        let mut rolled_costs = Vec::new();
        let stop = (0..count).find_map(|iteration| {
            if self.fates.len() as u64 > limits::SIMULATION_CELLS {
                return Some(Stop::TooLong { iteration });
            }
            self.iteration = iteration;
            let stop = self.play_iteration(cap).err();
            rolled_costs.push(self.rolled_cost);
            stop
        });
        let capped_cost = self.unrolled_cost;
        let ending = stop.map(Ending::Stopped).unwrap_or_else(|| {
            self.charge_results(uses);
            let Self { unrolled_cost, rolled_cost, .. } = self;
            let boost = (100 * rolled_cost).checked_div(unrolled_cost).unwrap_or(u64::MAX).min(max_boost.into());
            Ending::Finished(Gain { unrolled_cost, rolled_cost, boost: boost as u32 })
        });
        Played { ending, insts: self.insts, fates: self.fates, capped_cost, rolled_costs }
    }

    fn play_iteration(&mut self, cap: u64) -> Result<(), Stop> {
        let (header, iteration) = (self.view.header(), self.iteration);
        let input = |&phi: &Inst| Some(self.known(self.view.input(self.func, phi, iteration > 0)?));
        let inputs: SmallVec<_, 8> = self.func.phis(header).iter().map(input).collect();
        self.values.fill(None);
        self.values[..inputs.len()].copy_from_slice(&inputs);
        self.addresses.fill(None);
        self.fates.resize(self.fates.len() + self.insts.len(), Fate::default());
        let mut queue = std::collections::VecDeque::from([header]);
        while let Some(block) = queue.pop_front() {
            let branch = self.func.terminator(block);
            if self.fate(self.rows[&branch], iteration).is_reached {
                continue;
            }
            let first = self.rows[&self.func.insts(block)[0]];
            (first..=self.rows[&branch]).try_for_each(|row| self.play(row, cap))?;
            let taken = self.known_target(branch);
            match taken {
                Some(target) => {
                    self.fate(self.rows[&branch], iteration).folded = Some((target.into(), Rule::KnownBranch))
                }
                None => self.charge(branch),
            }
            for target in self.func.successors(block).filter(|&target| taken.is_none_or(|taken| taken == target)) {
                if self.view.contains(target) {
                    queue.push_back(target);
                } else {
                    self.exits.insert((block, target));
                }
            }
        }
        if self.unrolled_cost == self.rolled_cost {
            return Err(Stop::NothingSaved { iteration, unrolled_cost: self.unrolled_cost });
        }
        Ok(())
    }

    #[cfg_attr(hot_paths, optimize(speed))]
    fn play(&mut self, row: usize, cap: u64) -> Result<(), Stop> {
        let (inst, iteration) = (self.insts[row], self.iteration);
        self.fate(row, iteration).is_reached = true;
        if self.uncounted.binary_search(&inst).is_ok() {
            self.fate(row, iteration).folded = Some((inst.into(), Rule::Uncounted));
            return Ok(());
        }
        self.rolled_cost += u64::from(self.facts[row].rolled_cost);
        let folded = self.fold(row);
        self.fate(row, iteration).folded = folded;
        if folded.is_some() {
            return Ok(());
        }
        let (module, opcode) = (self.costs.module, self.func[inst].opcode);
        if opcode == Opcode::Call && self.costs.is_real_call(self.func, inst) {
            let callee = self.func.operands(inst)[0].as_global().map(|callee| module.globals[callee].name.to_string());
            return Err(Stop::Call { iteration, call: self.func.origin(inst), callee });
        }
        if !matches!(opcode, Opcode::Br | Opcode::Switch) && self.func.has_effects(module, inst) {
            self.charge(inst);
        }
        if self.unrolled_cost > cap {
            return Err(Stop::OverCap { iteration, unrolled_cost: self.unrolled_cost });
        }
        Ok(())
    }

    fn fate(&mut self, row: usize, iteration: u32) -> &mut Fate {
        &mut self.fates[iteration as usize * self.insts.len() + row]
    }

    fn row_of(&self, value: Value) -> Option<usize> {
        self.rows.get(&value.as_inst()?).copied()
    }

    /// Looks a value up, one step only.
    fn known(&self, value: Value) -> Value {
        self.row_of(value).and_then(|row| self.values[row]).unwrap_or(value)
    }

    /// `None` if they are all as written.
    #[cfg_attr(hot_paths, optimize(speed))]
    fn known_operands(&self, row: usize) -> Option<SmallVec<Value, 4>> {
        let known = self.facts[row].inputs.iter().map(|input| self.values[(*input)? as usize]);
        let operands = std::iter::zip(known.clone(), self.func.operands(self.insts[row]));
        known.flatten().next().map(|_| operands.map(|(known, &operand)| known.unwrap_or(operand)).collect())
    }

    fn address(&self, value: Value) -> Option<(Symbol, u64)> {
        self.addresses[self.row_of(value)?]
    }

    fn is_header_phi(&self, inst: Inst) -> bool {
        self.func[inst].opcode == Opcode::Phi && self.func.block_of(inst) == Some(self.view.header())
    }

    /// What an instruction folds to, if it is free.
    fn fold(&mut self, row: usize) -> Option<(Value, Rule)> {
        let (inst, module) = (self.insts[row], self.costs.module);
        let data = self.func[inst];
        let by_rule = match data.opcode {
            Opcode::Load => Some(self.load(inst)?),
            opcode if is_simplified(opcode) => {
                let known = self.known_operands(row);
                let by_base = self.same_base(inst, known.as_deref().unwrap_or(self.func.operands(inst)));
                by_base.or_else(|| match known {
                    Some(known) => foresee(module, self.func, &data, &known),
                    None => *self.facts[row].as_written.get_or_init(|| {
                        let written = self.func.operands(inst).to_vec();
                        foresee(module, self.func, &data, &written)
                    }),
                })
            }
            _ => None,
        };
        let found = by_rule.or_else(|| self.evolve(row));
        if let Some((value, rule)) = found.filter(|&(_, rule)| rule != Rule::Invariant) {
            self.values[row] = Some(value);
            return Some((value, if self.is_header_phi(inst) { Rule::Carried } else { rule }));
        }
        self.is_header_phi(inst).then(|| (self.known(inst.into()), Rule::Carried)).or(found)
    }

    fn load(&mut self, load: Inst) -> Option<(Value, Rule)> {
        let (module, ty) = (self.costs.module, self.func[load].ty);
        let (base, offset) = self.address(self.func.operands(load)[0])?;
        let table = module.globals[base.value.as_global()?].constant_initializer()?;
        let pool = &mut self.func.constants;
        if offset >= module.types.size(module.constants.type_of(table)) {
            return Some((pool.poison(ty), Rule::Undefined));
        }
        Some((module.imager().load(table, offset, ty, pool)?, Rule::ConstantLoad))
    }

    fn same_base(&self, compare: Inst, operands: &[Value]) -> Option<(Value, Rule)> {
        let data =
            Some(&self.func[compare]).filter(|data| data.opcode == Opcode::ICmp && !data.predicate().is_signed())?;
        let (left, right) = (self.address(operands[0])?, self.address(operands[1])?);
        (left.0 == right.0).then(|| (Value::bool(word::compare(data.predicate(), 64, left.1, right.1)), Rule::SameBase))
    }

    /// Asks what the original instruction is in this iteration, whatever has folded before it.
    fn evolve(&mut self, row: usize) -> Option<(Value, Rule)> {
        let (inst, ty) = (self.insts[row], self.func[self.insts[row]].ty);
        let regular = || self.evolutions.of(self.func, inst.into()).filter(|it| it.irregular_part().is_none());
        let evolution = self.facts[row].evolution.get_or_init(regular).as_ref()?;
        let now = evolution.at(self.iteration);
        if let Some(constant) = now.as_constant().filter(|_| ty.is_int()) {
            return Some((self.func.constants.int(ty, constant as i64), Rule::Recurrence));
        }
        if evolution.is_invariant() {
            return (self.iteration > 0).then_some((inst.into(), Rule::Invariant));
        }
        self.addresses[row] = now.as_offset().filter(|_| ty.is_pointer());
        None
    }

    fn known_target(&self, branch: Inst) -> Option<Block> {
        let (operands, constants) = (self.func.operands(branch), &self.func.constants);
        let tested = self.known(*operands.first()?);
        let target = match (self.func[branch].opcode, operands) {
            (Opcode::Br | Opcode::Switch, [_, first, ..]) if constants.is_undefined(tested) => *first,
            (Opcode::Br, &[_, yes, no]) => {
                if constants.signed(tested)? == 0 {
                    no
                } else {
                    yes
                }
            }
            (Opcode::Switch, [_, default, cases @ ..]) if constants.word(tested, 0).is_some() => {
                cases.as_chunks::<2>().0.iter().find(|case| case[0] == tested).map_or(*default, |case| case[1])
            }
            _ => return None,
        };
        target.as_block()
    }

    /// Pays for an instruction of the current iteration, and for all that it needs.
    #[cfg_attr(hot_paths, optimize(speed))]
    fn charge(&mut self, root: Inst) {
        let mut work: SmallVec<_, 16> = self.row_of(root.into()).map(|row| (row, self.iteration)).into_iter().collect();
        while let Some((row, iteration)) = work.pop() {
            let (inst, fate) = (self.insts[row], *self.fate(row, iteration));
            if !fate.is_reached || fate.paid.is_some() {
                continue;
            }
            // As in LLVM, the operands are those known now, even for an earlier iteration.
            let cost = match fate.folded.is_none().then(|| self.known_operands(row)) {
                None => 0,
                Some(None) => self.facts[row].rolled_cost,
                Some(Some(known)) => self.costs.dynamic(self.func, inst, &known),
            };
            self.fate(row, iteration).paid = Some(cost);
            self.unrolled_cost += u64::from(cost);
            let needed = if self.is_header_phi(inst) { iteration.checked_sub(1) } else { Some(iteration) };
            work.extend(self.facts[row].inputs.iter().filter_map(|&input| Some((input? as usize, needed?))));
        }
    }

    /// Pays for the values that leave the loop, in its last iteration only.
    fn charge_results(&mut self, uses: &Uses) {
        let (func, mut results) = (&*self.func, Vec::new());
        let targets: hashbrown::HashSet<_> = self.exits.iter().map(|&(_, target)| target).collect();
        for target in targets {
            let inputs = func.phis(target).iter().flat_map(|&phi| func.incoming(phi));
            results.extend(
                inputs.filter(|&(_, from)| self.exits.contains(&(from, target))).filter_map(|it| it.0.as_inst()),
            );
        }
        // LLVM would first give these a phi in each exit that they dominate.
        let dominates_exit = |home| self.exits.iter().any(|&(from, _)| self.view.dominators.dominates(home, from));
        let leaves = |inst: &Inst| uses.escapes[inst.index()] && func.block_of(*inst).is_some_and(dominates_exit);
        results.extend(self.insts.iter().copied().filter(leaves));
        // What is charged in the end does not depend on the order.
        results.into_iter().for_each(|inst| self.charge(inst));
    }
}
