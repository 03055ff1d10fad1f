//! Calls and returns, once a selector has their values in registers.

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::Selector;
use crate::ir::{AttrFlags, AttrSet, AttrSetData, Convention, FunctionHeader, InlineAsm, Inst, Opcode, Type, Value};
use crate::x64::code::Target;
use crate::x64::convention::{self, Location, Passing, Places, ResultPlaces};
use crate::x64::frame::STACK_ALIGN;
use crate::x64::machine::{
    Action, Address, Base, Callee, Class, Exit, Op, Operand, Output, Part, Plain, R10, RAX, Reg, RegSet, Source, VReg,
    Width,
};
use crate::x64::shape;

/// One register's worth, already extended as its attributes ask.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub source: Source,
    pub part: Part,
    pub passing: Passing,
}

impl Argument {
    pub fn word(source: Source) -> Self {
        Self { source, part: Part::I64, passing: Passing::Plain }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: Callee,
    /// The address of an indirect callee.
    pub address: Source,
    pub convention: Convention,
    pub variadic: bool,
    pub exit: Exit,
    /// It is `musttail`, so it hands on the unnamed parameters too.
    pub forwards: bool,
}

impl Call {
    pub fn library(name: &'static str) -> Self {
        let callee = Callee::Direct(Target::Library(name));
        Self {
            callee,
            address: Operand::None,
            convention: Convention::C,
            variadic: false,
            exit: Exit::Returns,
            forwards: false,
        }
    }
}

impl<'a> Selector<'a> {
    /// For a direct call.
    pub(super) fn callee_name(&self, call: Inst) -> &'a [u8] {
        &self.module.globals[self.func.operands(call)[0].as_global().unwrap_or_default()].name
    }

    /// The name of an intrinsic of SSE or SSE2, without its prefix.
    pub(super) fn sse_name(&self, call: Inst) -> Option<&'a str> {
        let name = self.callee_name(call).to_str().ok()?;
        name.strip_prefix("llvm.x86.sse.").or_else(|| name.strip_prefix("llvm.x86.sse2."))
    }

    #[inline]
    pub(super) fn result_places(&self, convention: Convention, ty: Type) -> Option<ResultPlaces> {
        if ty == Type::VOID {
            return Some(ResultPlaces::new());
        }
        let pieces = shape::pieces(self.types, ty);
        let places = convention::result_places(convention, pieces.iter().map(|piece| piece.part))?;
        let fits =
            |(piece, place): (&shape::Piece, &Option<Reg>)| !piece.is_quad || place.is_some_and(|reg| reg.number() < 2);
        std::iter::zip(&pieces, &places).all(fits).then_some(places)
    }

    /// Refuses a function or a call whose values LLVM would pass in places that we don't know.
    pub(super) fn check_signature<'b>(
        &mut self,
        convention: Convention,
        result: Type,
        params: impl Iterator<Item = (Type, &'b AttrSetData)> + Clone,
    ) {
        let swift_differs = || convention == Convention::SWIFT && shape::pieces(self.types, result).len() > 2;
        if convention::preserved(convention).is_none() || swift_differs() {
            self.refuse(format!("the calling convention `{convention}` can't be compiled yet"));
        }
        if params.clone().any(|(_, attributes)| attributes.has(AttrFlags::FOREIGN_PASSING)) {
            self.refuse("`inalloca`, `preallocated` and Swift's special parameters can't be compiled yet");
        }
        let mut needs_avx = false;
        for ty in params.map(|(ty, _)| ty).chain([result]).filter(|_| self.wishes.has_avx) {
            shape::for_each_leaf(self.types, ty, 0, &mut |leaf, _| {
                needs_avx |= self.types.as_vector(leaf).is_some() && self.types.size(leaf) > 16;
            });
        }
        if needs_avx {
            self.refuse("under AVX, a vector of more than 128 bits is passed in registers that SSE2 lacks");
        }
    }

    /// How an argument is passed. As in LLVM, the callee's declaration speaks where the call is silent.
    #[inline]
    pub(super) fn argument_attributes(&self, call: Inst, index: usize) -> AttrSet {
        const PASSING: AttrFlags =
            AttrFlags::ZEROEXT.union(AttrFlags::SIGNEXT).union(AttrFlags::BYVAL).union(AttrFlags::NEST);
        let own = self.func.argument_attributes(call)[index];
        let declared = self.declaration(call).and_then(|callee| callee.param_attributes.get(index).copied());
        let says_more = |&set: &AttrSet| {
            set != own && self.module.attributes[set].has(PASSING) && !self.module.attributes[own].has(PASSING)
        };
        declared.filter(says_more).unwrap_or(own)
    }

    #[inline]
    pub(super) fn result_flags(&self, call: Inst) -> AttrFlags {
        let declared = self.declaration(call).map_or(AttrSet::EMPTY, |callee| callee.result_attributes);
        self.module.attributes[self.func.call_site(call).result_attributes].flags
            | self.module.attributes[declared].flags
    }

    /// The callee, if it is named and has the type that the call says.
    #[inline]
    fn declaration(&self, call: Inst) -> Option<&FunctionHeader> {
        let callee = &self.module.globals[self.func.operands(call)[0].as_global()?];
        callee.as_function().filter(|_| callee.value_type == self.func.call_site(call).signature)
    }

    /// Checks a call in the IR and describes it. An indirect callee's address is left to fill in.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn describe_call(&mut self, inst: Inst) -> Call {
        let (func, module) = (self.func, self.module);
        let (site, callee) = (func.call_site(inst), func.operands(inst)[0]);
        let arguments = std::iter::zip(func.arguments(inst), func.argument_attributes(inst));
        let params = arguments.map(|(&value, &set)| (func.type_of(value), &module.attributes[set]));
        self.check_signature(site.convention, func[inst].ty, params);
        let flags = func.call_flags(module, inst);
        self.machine.frame.returns_twice |= flags.contains(AttrFlags::RETURNS_TWICE);
        let callee = match callee.as_global().and_then(|id| Some((id, self.global_base(id)?))) {
            Some((id, Base::Got(_))) if flags.contains(AttrFlags::NONLAZYBIND) => Callee::ThroughGot(id),
            Some((id, _)) => Callee::Direct(Target::Global(id)),
            None => Callee::Indirect,
        };
        let variadic = self.types.signature(site.signature).is_some_and(|signature| signature.variadic);
        Call {
            callee,
            address: Operand::None,
            convention: site.convention,
            variadic,
            exit: Exit::Returns,
            forwards: false,
        }
    }

    pub(super) fn stack_argument(&mut self, base: Base, offset: u64) -> Address {
        let displacement = i64::try_from(offset).ok().and_then(Address::displacement);
        if displacement.is_none() {
            self.refuse("more than 16 MiB of arguments can't be passed on the stack");
        }
        Address::new(base, displacement.unwrap_or(0))
    }

    /// A result that nobody wants has no register.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub(super) fn call(&mut self, call: Call, arguments: &[Argument], results: &[(VReg, Part)]) {
        let mut places = Places::default();
        let mut inputs = SmallVec::<_, 8>::new();
        let staged = (call.exit == Exit::Tail).then(|| self.stage_copied_arguments(arguments));
        for argument in staged.as_deref().unwrap_or(arguments) {
            match places.assign(argument.part, argument.passing) {
                Location::Reg(reg) => inputs.push((argument.source, reg)),
                Location::Stack(offset) => {
                    let base = if call.exit == Exit::Tail { Base::Incoming } else { Base::Outgoing };
                    let address = self.stack_argument(base, offset);
                    self.put_on_stack(argument, address);
                }
            }
        }
        if call.forwards && !self.entry.forwarded.is_empty() {
            inputs.extend(self.entry.forwarded.iter().map(|&(value, reg)| (value.into(), reg)));
        } else if call.variadic {
            inputs.push((Operand::Imm(places.xmms.into()), RAX));
        }
        if call.callee == Callee::Indirect {
            let free = [RAX, R10].into_iter().find(|&reg| inputs.iter().all(|input| input.1 != reg));
            if free.is_none() {
                self.refuse("an indirect variadic call with a `nest` argument can't be compiled yet");
            }
            inputs.push((call.address, free.unwrap_or(RAX)));
        }
        if call.exit != Exit::Tail {
            let frame = &mut self.machine.frame;
            frame.calls = true;
            frame.outgoing_bytes = frame.outgoing_bytes.max(places.stack_bytes);
            frame.outgoing_align = frame.outgoing_align.max(places.stack_align);
        }

        let result_places =
            convention::result_places(call.convention, results.iter().map(|result| result.1)).unwrap_or_default();
        let placed = || std::iter::zip(results, &result_places);
        let outputs: SmallVec<Output, 4> = placed().filter_map(|(result, place)| Some((result.0, (*place)?))).collect();
        let first_input = self.machine.inputs.len();
        self.machine.inputs.extend_from_slice(&inputs);
        let action = Action::Call { callee: call.callee, exit: call.exit };
        let fixed = self.machine.new_fixed(action, first_input, &outputs, RegSet::CALLER_SAVED);
        self.machine.control(Op::Fixed, fixed);
        for (&(dst, part), _) in placed().filter(|(_, place)| place.is_none()) {
            let dst = if dst.exists() { dst } else { self.machine.new_reg(part.class) };
            self.pop_x87(dst, part);
        }
    }

    /// A tail call overwrites this function's own arguments, which its `byval` arguments may be among.
    fn stage_copied_arguments(&mut self, arguments: &[Argument]) -> Vec<Argument> {
        let mut stage = |&argument: &Argument| {
            let Passing::Bytes { size, .. } = argument.passing else { return argument };
            let copy = Address::new(self.machine.new_slot(size, STACK_ALIGN), 0);
            self.put_on_stack(&argument, copy);
            Argument { source: copy.into(), ..argument }
        };
        arguments.iter().map(&mut stage).collect()
    }

    fn put_on_stack(&mut self, &Argument { source, part, passing }: &Argument, address: Address) {
        match (passing, source) {
            (Passing::Bytes { size, .. }, Operand::Mem(from)) if !matches!(from.base, Base::Got(_)) => {
                self.copy_bytes(address, from, size);
            }
            (Passing::Bytes { size, .. }, _) => {
                let from = self.materialize(source, Class::Int);
                self.copy_bytes(address, Address::at(from), size);
            }
            _ => self.store_source(Part { width: part.width.at_least_32(), ..part }, address, source),
        }
    }

    /// Returns values that fit the registers, or none.
    pub(super) fn return_values(&mut self, values: &[(Source, Part)]) {
        let places =
            convention::result_places(self.header.convention, values.iter().map(|value| value.1)).unwrap_or_default();
        let placed = || std::iter::zip(values, &places);
        for (&(source, part), _) in placed().rev().filter(|(_, place)| place.is_none()) {
            let value = self.materialize(source, part.class);
            self.push_x87(value, part);
        }
        let mut inputs: SmallVec<_, 4> = placed().filter_map(|(value, place)| Some((value.0, (*place)?))).collect();
        inputs.extend(self.entry.result_address.filter(|_| values.is_empty()).map(|address| (address.into(), RAX)));
        self.machine.fixed(Action::Return, Width::W64, (VReg::NONE, Operand::None), &inputs, &[]);
    }

    pub(super) fn resume(&mut self, exception: Source) {
        self.call(Call::library("_Unwind_Resume"), &[Argument::word(exception)], &[]);
        self.machine.control(Op::Plain(Plain::Ud2), 0);
    }

    /// The exception pointer that `resume` was given, where it was put into a pair just for that.
    pub(super) fn resumed_exception(&self, pair: Value) -> Value {
        let inserted = |value: Value, index| {
            let inst = value.as_inst().filter(|&inst| self.func[inst].opcode == Opcode::InsertValue)?;
            let &[rest, member, at] = self.func.operands(inst) else { return None };
            (self.func.constants.unsigned(at) == Some(index) && self.func.block_of(inst) == Some(self.block))
                .then_some((rest, member))
        };
        inserted(pair, 1).and_then(|(rest, _)| inserted(rest, 0)).map_or(pair, |(_, exception)| exception)
    }

    /// A trap costs two bytes, and keeps the return address of a call before it inside the function.
    pub(super) fn unreachable(&mut self) {
        if self.prepared.smashed == Some(self.block) {
            self.call(Call::library("__stack_chk_fail"), &[], &[]);
        }
        self.machine.control(Op::Plain(Plain::Ud2), 0);
    }

    /// Whether a template is `pause`. Any other instruction in it is refused.
    pub(super) fn is_pause(&mut self, assembly: &InlineAsm) -> bool {
        let mut text = assembly.template.to_str_lossy().into_owned();
        while let Some(start) = text.find("/*") {
            text.replace_range(start..text[start..].find("*/").map_or(text.len(), |end| start + end + 2), " ");
        }
        let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
        let words: Vec<_> =
            lines.flat_map(|line| line.split([' ', '\t', ';'])).filter(|word| !word.is_empty()).collect();
        let is_pause = matches!(words[..], ["pause"] | ["rep", "nop"]);
        if !is_pause && !words.is_empty() {
            self.refuse("inline assembly can't be compiled yet, unless its template is empty or `pause`");
        }
        is_pause
    }
}
