//! What LLVM 22 thinks an instruction costs on a baseline x86-64, as `opt -passes='print<cost-model>'` reports it.

mod vector;

use super::Context;
use crate::analysis::evolution::{Step, address_steps};
use crate::ir::{AttrFlags, Constant, Function, Inst, Intrinsic, Module, Opcode, Type, Value};
use crate::settings::CostModel;

/// Code size, and then size and latency together.
type Pair = (u32, u32);

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub module: &'a Module,
    pub model: CostModel,
    /// The function's own attributes.
    pub attributes: AttrFlags,
}

impl<'a> Costs<'a> {
    pub fn new(cx: &Context<'a>, func: &Function) -> Self {
        let module = cx.module;
        let model = cx.settings.unroll.costs.unwrap_or_else(|| default_model(module));
        Self { module, model, attributes: module.attributes[module.header(func).attributes].flags }
    }

    pub fn size(self, func: &Function, inst: Inst) -> u32 {
        self.both(func, inst, func.operands(inst)).0
    }

    /// The simulation's cost, were the instruction given these operands.
    pub fn dynamic(self, func: &Function, inst: Inst, operands: &[Value]) -> u32 {
        let (size, with_latency) = self.both(func, inst, operands);
        if self.attributes.contains(AttrFlags::MINSIZE) { size } else { with_latency }
    }

    /// Whether a call stays one in machine code. Intrinsics and some names from libm don't.
    pub fn is_real_call(self, func: &Function, call: Inst) -> bool {
        const INLINE: [&str; 20] = [
            "copysign", "fabs", "fmin", "fmax", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh",
            "tanh", "sqrt", "exp10", "pow", "exp2", "floor", "abs",
        ];
        const ALSO_INLINE: [&str; 6] = ["ceil", "round", "ffs", "ffsl", "labs", "llabs"];
        let callee = func.operands(call)[0];
        let Some((id, header)) = callee.as_global().zip(self.module.callee(callee)) else { return true };
        let global = &self.module.globals[id];
        let is_named = |name: &&str| global.name == *name;
        let is_of_family = |stem: &&str| matches!(global.name.strip_prefix(stem.as_bytes()), Some(b"" | b"f" | b"l"));
        let is_known = || INLINE.iter().any(is_of_family) || ALSO_INLINE.iter().any(is_named);
        header.intrinsic.is_none() && (global.linkage.is_local() || !is_known())
    }

    fn both(self, func: &Function, inst: Inst, operands: &[Value]) -> Pair {
        use Opcode::*;
        let (data, original) = (&func[inst], func.operands(inst));
        let made_by = |value: Value, opcode| value.as_inst().filter(|&inst| func[inst].opcode == opcode);
        let source = || func.type_of(original[0]);
        let parts = self.registers(data.ty);
        if let Some(cost) = data.ty.is_derived().then(|| self.of_vector(func, inst, operands)).flatten() {
            return cost;
        }
        let cost = match data.opcode {
            Phi | Freeze | ExtractValue => 0,
            Alloca => u32::from(func.block_of(inst) != Some(func.entry())),
            GetElementPtr => u32::from(!self.is_addressing_mode(func, data.element_type(), operands)),
            Store => {
                let varies = |address| func.operands(address)[1..].iter().any(|index| !index.is_constant());
                1 + u32::from(made_by(original[1], GetElementPtr).is_some_and(varies))
            }
            Trunc if data.ty.is_int() => 0,
            IntToPtr => 0,
            PtrToInt | PtrToAddr => u32::from(data.ty != Type::I64),
            ZExt if (source(), data.ty) == (Type::I32, Type::I64) => 0,
            ZExt | SExt if is_native(source()) && is_native(data.ty) => u32::from(made_by(original[0], Load).is_none()),
            BitCast => u32::from(source() != data.ty && !(source().is_derived() && data.ty.is_derived())),
            SiToFp | UiToFp if [Type::I8, Type::I16].contains(&source()) => {
                1 + u32::from(made_by(original[0], Load).is_none())
            }
            Select if self.module.types.scalar(data.ty).is_float() || data.ty.is_derived() => 3 * parts,
            ICmp => self.registers(source()),
            Select | Add | Sub | And | Or | Xor => parts,
            Mul | UDiv | URem | SDiv | SRem => return product_or_quotient(func, data.opcode, data.ty, operands[1]),
            FRem => 4,
            Call | Invoke | CallBr => return self.call(func, inst),
            _ => 1,
        };
        (cost, cost)
    }

    /// How many registers hold a value of this type.
    fn registers(self, ty: Type) -> u32 {
        let width = if ty.is_int() { 64 } else { 128 };
        self.module.types.bits(ty).map_or(1, |bits| bits.div_ceil(width).next_power_of_two() as u32)
    }

    /// Whether an address folds into the instruction that uses it.
    fn is_addressing_mode(self, func: &Function, ty: Type, operands: &[Value]) -> bool {
        let (mut offset, mut scale) = (0i64, 0);
        for step in address_steps(&self.module.types, func, ty, &operands[1..]) {
            match step {
                Some(Step::Field(field)) => offset = offset.wrapping_add(field as i64),
                Some(Step::Element(index, stride)) => match func.constants.signed(index) {
                    Some(index) => offset = offset.wrapping_add(index.wrapping_mul(stride as i64)),
                    None if scale == 0 => scale = stride,
                    None => return false,
                },
                None => return false,
            }
        }
        let is_scaled = matches!(scale, 0 | 1 | 2 | 4 | 8);
        let Some(global) = operands[0].as_global() else { return is_scaled && i32::try_from(offset).is_ok() };
        let is_near = (i32::MIN.into()..16 << 20).contains(&offset) && self.module.globals[global].is_dso_local();
        is_near
            && operands.len() > 1
            && match self.model {
                CostModel::Static => is_scaled || matches!(scale, 3 | 5 | 9),
                CostModel::Pic => offset == 0 && scale <= 1,
            }
    }

    fn call(self, func: &Function, call: Inst) -> Pair {
        use Intrinsic::*;
        let (arguments, ty) = (func.arguments(call), func[call].ty);
        let Some(intrinsic) = func.intrinsic(self.module, call) else {
            let callee = func.operands(call)[0].as_global().map(|callee| self.module.globals[callee].value_type);
            let declared = callee.and_then(|ty| self.module.types.signature(ty)).map(|it| it.params.len());
            let cost = if self.is_real_call(func, call) { declared.unwrap_or(arguments.len()) as u32 + 1 } else { 1 };
            return (cost, cost);
        };
        let is_wide = ty == Type::I64;
        match intrinsic {
            LifetimeStart
            | LifetimeEnd
            | Assume
            | SideEffect
            | NoAliasScopeDecl
            | InvariantStart
            | InvariantEnd
            | LaunderInvariantGroup
            | StripInvariantGroup
            | IsConstant
            | ObjectSize
            | Annotation
            | PtrAnnotation
            | VarAnnotation
            | ThreadLocalAddress
            | SsaCopy
            | ArithmeticFence
            | Expect
            | ExpectWithProbability => (0, 0),
            MemCpy => (4, 4),
            FMulAdd | FAbs => (2, 2),
            SMin | SMax | UMin | UMax => (2, 3),
            Abs => (3, 3),
            Ctlz | Cttz if arguments[1] == Value::TRUE => (2, 2),
            Ctlz | Cttz => (3, 3),
            CtPop if is_wide => (19, 19),
            CtPop => (15, 15),
            FShl | FShr if arguments[0] != arguments[1] => (1, 4),
            FShl | FShr if !arguments[2].is_constant() => (1, 3),
            BSwap if is_wide => (1, 2),
            _ => (1, 1),
        }
    }
}

fn is_native(ty: Type) -> bool {
    [Type::I8, Type::I16, Type::I32, Type::I64].contains(&ty)
}

fn product_or_quotient(func: &Function, opcode: Opcode, ty: Type, right: Value) -> Pair {
    let right = if let Some(&Constant::Splat(element)) = func.constants.get(right) { element } else { right };
    let is_power = func.constants.unsigned(right).is_some_and(u64::is_power_of_two);
    let is_negated_power = func.constants.signed(right).is_some_and(|it| it < 0 && it.unsigned_abs().is_power_of_two());
    let multiply = (1, 1 + u32::from(ty == Type::I64));
    match opcode {
        Opcode::Mul | Opcode::UDiv | Opcode::URem if is_power => (1, 1),
        Opcode::Mul if is_negated_power => (2, 2),
        Opcode::Mul => multiply,
        Opcode::SRem if is_power => (5 + multiply.0, 5 + multiply.1),
        _ => (4, 4),
    }
}

/// The relocation model of the compiler that wrote the module.
fn default_model(module: &Module) -> CostModel {
    if module.is_pic() { CostModel::Pic } else { CostModel::Static }
}
