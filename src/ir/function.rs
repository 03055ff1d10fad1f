//! A function's body.

use bstr::{BStr, BString};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap, SecondaryMap};

use super::{
    Atom, Attachment, AttrFlags, AttrSet, Block, BlockAddressId, Constants, Convention, GlobalId, Inst, InstData,
    Intrinsic, MetadataRef, Module, Opcode, Ordering, Type, Value, ValueKind,
};
use crate::report::Origin;

/// Blocks of instructions in SSA form. There are no use lists: a pass replaces values in one sweep.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub global: GlobalId,
    pub params: Vec<Type>,
    pub constants: Constants,
    /// The blocks that are part of the function, in order. The first is the entry.
    pub layout: Vec<Block>,
    /// The blocks whose address is taken. Passes must keep them.
    pub taken_blocks: Vec<(BlockAddressId, Block)>,
    /// Ordered as the text has them. A pass that changes the function leaves them stale, so the driver drops them.
    pub debug_records: Vec<DebugRecord>,
    /// Flags that are only kept, such as `inalloca` or one newer than we know.
    pub other_flags: Vec<(Inst, Atom)>,

    insts: PrimaryMap<Inst, InstData>,
    homes: Vec<Home>,
    blocks: PrimaryMap<Block, BlockData>,
    operands: ListPool<Value>,
    members: ListPool<Inst>,
    calls: Vec<CallSite>,
    argument_attributes: ListPool<AttrSet>,

    names: Vec<u8>,
    inst_names: SecondaryMap<Inst, LocalName>,
    param_names: Vec<LocalName>,
    attachments: Vec<Attachment>,
    inst_attachments: SecondaryMap<Inst, (u32, u32)>,
}

#[derive(Clone, Copy, Debug)]
struct Home {
    origin: Origin,
    block: PackedOption<Block>,
}

#[derive(Clone, Debug)]
struct BlockData {
    insts: EntityList<Inst>,
    origin: Origin,
    name: LocalName,
}

/// A name without its `%`. It is empty for a numbered value, and a clone shares it, so a printer makes it unique.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocalName {
    start: u32,
    len: u32,
}

/// What a `call`, `invoke` or `callbr` has beside its operands.
#[derive(Clone, Debug, Default)]
pub struct CallSite {
    pub signature: Type,
    pub convention: Convention,
    pub attributes: AttrSet,
    pub result_attributes: AttrSet,
    pub bundles: Box<[Bundle]>,
    arguments: EntityList<AttrSet>,
}

impl CallSite {
    pub fn new(signature: Type, convention: Convention, attributes: AttrSet, result_attributes: AttrSet) -> Self {
        Self { signature, convention, attributes, result_attributes, ..Self::default() }
    }
}

/// An operand bundle. Its operands follow the call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Atom,
    pub len: u32,
}

/// `#dbg_value(…)` and its kin.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub before: Inst,
    /// The record as written, with a NUL in place of each typed value that is local or a global.
    pub template: BString,
    /// One for each NUL.
    pub values: Box<[Value]>,
}

/// Where a finding belongs, in a form that outlives the function's IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub origin: Origin,
    /// The `!dbg` location, for [`SourcePosition`](super::SourcePosition).
    pub debug: Option<MetadataRef>,
}

impl Function {
    /// Empties it for another body, and keeps its buffers.
    pub fn reset(&mut self, global: GlobalId, params: &[Type]) {
        self.global = global;
        self.params.clear();
        self.params.extend_from_slice(params);
        self.param_names.clear();
        self.param_names.resize(params.len(), LocalName::default());
        self.constants.clear();
        self.layout.clear();
        self.taken_blocks.clear();
        self.debug_records.clear();
        self.other_flags.clear();
        self.insts.clear();
        self.homes.clear();
        self.blocks.clear();
        self.operands.clear();
        self.members.clear();
        self.calls.clear();
        self.argument_attributes.clear();
        self.names.clear();
        self.inst_names.clear();
        self.attachments.clear();
        self.inst_attachments.clear();
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst].ty,
            ValueKind::Param(index) => self.params[index as usize],
            ValueKind::Block(_) => Type::LABEL,
            _ => self.constants.type_of(value),
        }
    }
}

/// Instructions.
impl Function {
    /// One more than the highest [`Inst`], removed ones included: the length of a side table.
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, mut data: InstData, operands: &[Value], origin: Origin) -> Inst {
        data.operands = EntityList::from_slice(operands, &mut self.operands);
        self.homes.push(Home { origin, block: None.into() });
        self.insts.push(data)
    }

    /// As [`Self::create`], for a call with one attribute set for each argument.
    pub fn create_call(
        &mut self,
        mut data: InstData,
        mut site: CallSite,
        argument_attributes: &[AttrSet],
        operands: &[Value],
        origin: Origin,
    ) -> Inst {
        site.arguments = EntityList::from_slice(argument_attributes, &mut self.argument_attributes);
        data.extra = self.calls.len() as u32;
        self.calls.push(site);
        self.create(data, operands, origin)
    }

    /// A copy in no block, with its own operand list and the same origin, name and attachments.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let mut data = self.insts[inst];
        data.operands = data.operands.deep_clone(&mut self.operands);
        self.homes.push(Home { origin: self.origin(inst), block: None.into() });
        let copy = self.insts.push(data);
        self.set_inst_name(copy, self.inst_names[inst]);
        if self.inst_attachments[inst].1 > 0 {
            self.inst_attachments[copy] = self.inst_attachments[inst];
        }
        copy
    }

    /// Turns an instruction into another in place, so its users follow. It can't become a call.
    pub fn rewrite(&mut self, inst: Inst, data: InstData, operands: &[Value]) {
        self.insts[inst] = InstData { operands: self.insts[inst].operands, ..data };
        self.set_operands(inst, operands);
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        self.insts[inst].operands.as_slice(&self.operands)
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        self.insts[inst].operands.as_mut_slice(&mut self.operands)
    }

    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.insts[inst].operands.clear(&mut self.operands);
        self.insts[inst].operands = EntityList::from_slice(operands, &mut self.operands);
    }

    pub fn push_operand(&mut self, inst: Inst, operand: Value) {
        self.insts[inst].operands.push(operand, &mut self.operands);
    }

    /// A phi's values, each with its predecessor.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        self.operands(phi).as_chunks::<2>().0.iter().map(|pair| (pair[0], pair[1].as_block().unwrap_or_default()))
    }

    #[inline]
    pub fn origin(&self, inst: Inst) -> Origin {
        self.homes[inst.index()].origin
    }

    /// Where an instruction or a block was written. Anything else belongs to the header.
    pub fn origin_of(&self, value: Value) -> Origin {
        match value.kind() {
            ValueKind::Inst(inst) => self.origin(inst),
            ValueKind::Block(block) => self.block_origin(block),
            _ => Origin::HEADER,
        }
    }

    pub fn place(&self, inst: Inst) -> Place {
        Place { origin: self.origin(inst), debug: self.attachment(inst, Atom::DBG) }
    }

    /// `None` once it is removed, or before it is placed.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.homes[inst.index()].block.expand()
    }
}

/// Calls, and what instructions do beside giving a value.
impl Function {
    #[inline]
    pub fn call_site(&self, call: Inst) -> &CallSite {
        &self.calls[self.insts[call].extra as usize]
    }

    #[inline]
    pub fn argument_attributes(&self, call: Inst) -> &[AttrSet] {
        self.call_site(call).arguments.as_slice(&self.argument_attributes)
    }

    #[inline]
    pub fn arguments(&self, call: Inst) -> &[Value] {
        &self.operands(call)[1..=self.argument_attributes(call).len()]
    }

    /// The intrinsic that an instruction calls, if it is such a call.
    #[inline]
    pub fn intrinsic(&self, module: &Module, inst: Inst) -> Option<Intrinsic> {
        if self.insts[inst].opcode.is_call() { module.intrinsic(self.operands(inst)[0]) } else { None }
    }

    /// The function attributes of a call and of its callee together, with those that an intrinsic always has.
    pub fn call_flags(&self, module: &Module, call: Inst) -> AttrFlags {
        let own = module.attributes[self.call_site(call).attributes].flags;
        module.callee(self.operands(call)[0]).map_or(own, |callee| {
            own | module.attributes[callee.attributes].flags
                | callee.intrinsic.map_or(AttrFlags::empty(), Intrinsic::flags)
        })
    }

    /// As LLVM sees it: a volatile or ordered load counts as a write.
    #[inline]
    pub fn may_write_memory(&self, module: &Module, inst: Inst) -> bool {
        use Opcode::*;
        let data = &self.insts[inst];
        match data.opcode {
            Store | Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet => true,
            Load => data.is_volatile() || (data.is_atomic() && data.atomic().ordering != Ordering::Unordered),
            Call | Invoke | CallBr => !self.call_flags(module, inst).contains(AttrFlags::WRITES_NO_MEMORY),
            _ => false,
        }
    }

    /// Whether it must stay even when nothing uses its result.
    #[inline]
    pub fn has_effects(&self, module: &Module, inst: Inst) -> bool {
        const HARMLESS: AttrFlags = AttrFlags::WRITES_NO_MEMORY.union(AttrFlags::NOUNWIND).union(AttrFlags::WILLRETURN);
        match self.insts[inst].opcode {
            Opcode::Call => !self.call_flags(module, inst).contains(HARMLESS),
            opcode => opcode.is_terminator() || opcode.is_exception_pad() || self.may_write_memory(module, inst),
        }
    }
}

/// Blocks.
impl Function {
    /// One more than the highest [`Block`], removed ones included.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Makes an empty block that is not in the layout yet.
    pub fn create_block(&mut self, origin: Origin) -> Block {
        self.blocks.push(BlockData { insts: EntityList::new(), origin, name: LocalName::default() })
    }

    pub fn block_origin(&self, block: Block) -> Origin {
        self.blocks[block].origin
    }

    pub fn set_block_origin(&mut self, block: Block, origin: Origin) {
        self.blocks[block].origin = origin;
    }

    #[inline]
    pub fn insts(&self, block: Block) -> &[Inst] {
        self.blocks[block].insts.as_slice(&self.members)
    }

    /// Every instruction, in the order of the layout.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.insts(block)).copied()
    }

    /// The phis that open a block.
    #[inline]
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn phis(&self, block: Block) -> &[Inst] {
        let insts = self.insts(block);
        &insts[..insts.iter().take_while(|&&inst| self.insts[inst].opcode == Opcode::Phi).count()]
    }

    /// The last instruction, which the verifier makes sure of.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        *self.insts(block).last().expect("a block ends in a terminator")
    }

    /// One for each edge, so a block may repeat.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.operands(self.terminator(block)).iter().filter_map(|operand| operand.as_block())
    }

    pub fn append(&mut self, block: Block, inst: Inst) {
        self.homes[inst.index()].block = block.into();
        self.blocks[block].insts.push(inst, &mut self.members);
    }

    /// Takes time in proportion to the block; [`Self::set_insts`] suits many changes.
    pub fn insert(&mut self, block: Block, position: usize, inst: Inst) {
        self.homes[inst.index()].block = block.into();
        self.blocks[block].insts.insert(position, inst, &mut self.members);
    }

    /// Replaces a block's instructions. Those left out are removed, unless another block has taken them.
    #[cfg_attr(hot_paths, optimize(speed))]
    pub fn set_insts(&mut self, block: Block, insts: &[Inst]) {
        let list = &mut self.blocks[block].insts;
        for old in list.as_slice(&self.members) {
            let home = &mut self.homes[old.index()].block;
            if *home == block.into() {
                *home = None.into();
            }
        }
        list.clear(&mut self.members);
        *list = EntityList::from_slice(insts, &mut self.members);
        for new in insts {
            self.homes[new.index()].block = block.into();
        }
    }
}

/// Names and attachments.
impl Function {
    pub fn add_name(&mut self, name: &[u8]) -> LocalName {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        LocalName { start, len: name.len() as u32 }
    }

    /// False only if no value has a name.
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn name_text(&self, name: LocalName) -> &BStr {
        BStr::new(&self.names[name.start as usize..][..name.len as usize])
    }

    /// The name of an instruction, a parameter or a block.
    pub fn name(&self, value: Value) -> LocalName {
        match value.kind() {
            ValueKind::Inst(inst) => self.inst_names[inst],
            ValueKind::Param(index) => self.param_names[index as usize],
            ValueKind::Block(block) => self.blocks[block].name,
            _ => LocalName::default(),
        }
    }

    pub fn set_name(&mut self, value: Value, name: LocalName) {
        match value.kind() {
            ValueKind::Inst(inst) => self.set_inst_name(inst, name),
            ValueKind::Param(index) => self.param_names[index as usize] = name,
            ValueKind::Block(block) => self.blocks[block].name = name,
            _ => {}
        }
    }

    fn set_inst_name(&mut self, inst: Inst, name: LocalName) {
        // Most modules name nothing, and then the table stays empty.
        if self.inst_names[inst] != name {
            self.inst_names[inst] = name;
        }
    }

    pub fn attachments(&self, inst: Inst) -> &[Attachment] {
        let (start, len) = self.inst_attachments[inst];
        &self.attachments[start as usize..][..len as usize]
    }

    pub fn attachment(&self, inst: Inst, kind: Atom) -> Option<MetadataRef> {
        self.attachments(inst).iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    pub fn set_attachments(&mut self, inst: Inst, attachments: &[Attachment]) {
        self.inst_attachments[inst] = (self.attachments.len() as u32, attachments.len() as u32);
        self.attachments.extend_from_slice(attachments);
    }
}

impl std::ops::Index<Inst> for Function {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl std::ops::IndexMut<Inst> for Function {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}
