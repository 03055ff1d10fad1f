//! The verifier. No input that passes it can make a later stage panic.
//!
//! It holds IR to LLVM's rules on types, control flow and dominance, and to Backlit's [limits](crate::limits). Valid
//! IR that x86-64 has no code for, such as a scalable vector, passes here and is refused by the selectors.

/// Returns a fault with this message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::analysis::verify::fault(format_args!($($message)+)));
        }
    };
}

mod call;
mod constant;
mod control;
mod flow;
mod global;
mod intrinsic;
mod memory;
mod naming;
mod operation;
mod target;
mod values;

pub use constant::is_valid_expression;
pub use global::{faulty_globals, verify_module};
pub use target::check_target;

use crate::ir::{Block, Function, Inst, Module, Opcode, Type, Value, ValueKind};
use crate::report::Diagnostic;
use constant::ConstantFaults;
use flow::Flow;
use operation::Operation;

/// The error is the message.
type Checked<T = ()> = Result<T, Box<str>>;

#[cold]
#[inline(never)]
fn fault(message: std::fmt::Arguments) -> Box<str> {
    message.to_string().into()
}

/// Checks one body after another, and keeps its buffers between them.
#[derive(Default)]
pub struct Verifier {
    flow: Flow,
    constants: ConstantFaults,
    /// Those of the current instruction's operands.
    types: Vec<Type>,
    cases: Vec<Value>,
    openers: Vec<Option<Opcode>>,
}

/// The body being checked.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a Module,
    func: &'a Function,
}

impl Verifier {
    /// Gives the first fault. The function's header belongs to [`verify_module`].
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn verify(&mut self, module: &Module, func: &Function) -> Result<(), Diagnostic> {
        let subject = Subject { module, func };
        subject.blocks(&mut self.openers)?;
        self.flow.reset(func);
        self.constants.find(module, &func.constants, true);
        for &block in &func.layout {
            let (phis, rest) = func.insts(block).split_at(func.phis(block).len());
            if !phis.is_empty() {
                self.flow.phis(subject, block, phis)?;
            }
            for &phi in phis {
                self.phi_operands(subject, phi)?;
            }
            for (position, &inst) in rest.iter().enumerate() {
                self.operands(subject, block, inst)?;
                self.instruction(subject, rest, position).map_err(|message| subject.error(inst.into(), message))?;
                self.flow.pass(inst);
            }
        }
        Ok(())
    }

    /// Checks that each may be used here, and notes their types.
    #[inline]
    fn operands(&mut self, subject: Subject, block: Block, inst: Inst) -> Result<(), Diagnostic> {
        let func = subject.func;
        self.types.clear();
        for (position, &operand) in func.operands(inst).iter().enumerate() {
            self.types.push(match operand.kind() {
                ValueKind::Inst(used) if self.flow.is_available(func, used, block) => func[used].ty,
                ValueKind::Inst(used) => return Err(subject.unavailable(used, inst, None)),
                ValueKind::SmallInt(ty, _) => ty,
                ValueKind::Param(index) => func.params[index as usize],
                ValueKind::Block(_) => Type::LABEL,
                ValueKind::Global(_) | ValueKind::Constant(_) => {
                    let is_callee = position == 0 && func[inst].opcode.is_call();
                    let checked = self.constants.check_use(subject.module, &func.constants, operand, is_callee);
                    checked.map_err(|message| subject.error(inst.into(), message))?;
                    func.constants.type_of(operand)
                }
            });
        }
        Ok(())
    }

    fn phi_operands(&mut self, subject: Subject, phi: Inst) -> Result<(), Diagnostic> {
        let (Subject { module, func }, error) = (subject, |message| subject.error(phi.into(), message));
        subject.phi_types(phi).map_err(error)?;
        for (value, from) in func.incoming(phi) {
            match value.as_inst() {
                Some(used) if self.flow.is_available_on_edge(func, used, from, phi) => {}
                Some(used) => return Err(subject.unavailable(used, phi, Some(from))),
                None => self.constants.check_use(module, &func.constants, value, false).map_err(error)?,
            }
        }
        self.flow.pass(phi);
        Ok(())
    }

    /// `insts` are those of a block, after its phis.
    #[inline]
    fn instruction(&mut self, subject: Subject, insts: &[Inst], position: usize) -> Checked {
        use Opcode::*;
        let (Subject { module, func }, inst, types) = (subject, insts[position], &self.types[..]);
        let (data, operands) = (&func[inst], func.operands(inst));
        if data.ty != Type::VOID {
            values::check_value_type(&module.types, data.ty)?;
        }
        if memory::is_plain_access(data, types) {
            return Ok(());
        }
        if data.opcode.is_exception_pad() {
            subject.pad(inst, types, position)?;
        }
        if data.opcode.is_call() {
            subject.call(inst, types, &insts[position + 1..])?;
        }
        match data.opcode {
            Alloca | Load | Store | Fence | CmpXchg | AtomicRmw | VaArg => memory::check(&module.types, data, types),
            Call | LandingPad | CatchPad | CleanupPad => Ok(()),
            Phi => Err("a `phi` must come before all other instructions of its block".into()),
            opcode if opcode.is_terminator() => {
                require!(position + 1 == insts.len(), "`{}` must be the last instruction of its block", opcode.name());
                subject.terminator(inst, types, &mut self.cases)
            }
            _ => Operation { table: &module.types, constants: &func.constants, data, operands, types }.check(),
        }
    }
}
