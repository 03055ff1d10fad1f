//! The bytes of single instructions over physical registers.

use crate::x64::code::{Relocation, RelocationKind, Target};
use crate::x64::machine::{
    Alu, Cond, Label, Plain, RAX, RDX, RSP, Reg, Shift, Sse, SseShift, Touch, Traits, Unary, Width, X87,
};

/// What the ModRM byte's second field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Reg(Reg),
    Mem(Memory),
    /// Relative to `rip`.
    Symbol(Target, RelocationKind, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub scale_log2: u8,
    pub segment: u8,
    pub offset: i32,
}

impl Rm {
    #[inline]
    pub fn at((base, offset): (Reg, i32)) -> Self {
        Self::Mem(Memory { base: Some(base), index: None, scale_log2: 0, segment: 0, offset })
    }

    #[inline]
    pub fn mentions(self, reg: Reg) -> bool {
        match self {
            Self::Reg(own) => own == reg,
            Self::Mem(memory) => memory.base == Some(reg) || memory.index == Some(reg),
            Self::Symbol(..) => false,
        }
    }

    /// The same memory, some bytes further on.
    pub fn plus(self, bytes: i32) -> Self {
        match self {
            Self::Reg(_) => self,
            Self::Mem(memory) => Self::Mem(Memory { offset: memory.offset + bytes, ..memory }),
            Self::Symbol(target, kind, offset) => Self::Symbol(target, kind, offset + bytes),
        }
    }
}

impl From<Reg> for Rm {
    #[inline]
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

/// A jump that takes no bytes until its distance is known.
#[derive(Clone, Copy)]
pub struct Jump {
    pub at: u32,
    pub cond: Option<Cond>,
    pub target: Label,
}

/// A place in the code, while jumps have no size yet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub bytes: u32,
    pub jumps: u32,
}

/// Everything before the ModRM byte.
#[derive(Clone, Copy)]
struct Head {
    prefix: u8,
    /// `REX.W`, or an empty REX prefix, which makes registers 4 to 7 mean `spl` to `dil`.
    rex: u8,
    /// One byte, or `0F` and one byte.
    opcode: u16,
}

const REX: u8 = 0x40;
const REX_W: u8 = 0x48;

#[inline]
fn byte_rex(rm: Rm) -> u8 {
    if matches!(rm, Rm::Reg(Reg(4..8))) { REX } else { 0 }
}

impl Head {
    #[inline]
    fn bare(opcode: u16) -> Self {
        Self { prefix: 0, rex: 0, opcode }
    }

    /// An integer operation whose byte form, if it has one, is the opcode before.
    #[inline]
    fn sized(opcode: u16, width: Width, reg: Rm, rm: Rm) -> Self {
        match width {
            Width::W8 => Self { prefix: 0, rex: byte_rex(reg) | byte_rex(rm), opcode: opcode - 1 },
            Width::W16 => Self { prefix: 0x66, rex: 0, opcode },
            Width::W32 => Self::bare(opcode),
            _ => Self { prefix: 0, rex: REX_W, opcode },
        }
    }

    #[inline]
    fn sse(prefix: u8, opcode: u8, wide: bool) -> Self {
        Self { prefix, rex: if wide { REX_W } else { 0 }, opcode: 0x0f00 | u16::from(opcode) }
    }
}

#[derive(Default)]
pub struct Assembler {
    pub bytes: Vec<u8>,
    pub jumps: Vec<Jump>,
    /// Each with the number of jumps before it.
    pub relocations: Vec<(Relocation, u32)>,
}

impl Assembler {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.jumps.clear();
        self.relocations.clear();
    }

    #[inline]
    pub fn position(&self) -> Position {
        Position { bytes: self.bytes.len() as u32, jumps: self.jumps.len() as u32 }
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// A 32-bit field for the linker to fill.
    pub fn field(&mut self, kind: RelocationKind, target: Target, addend: i64) {
        let relocation = Relocation { offset: self.bytes.len() as u32, kind, target, addend };
        self.relocations.push((relocation, self.jumps.len() as u32));
        self.raw(&[0; 4]);
    }

    /// Encodes one instruction with a ModRM byte, and the low `imm_len` bytes of `imm`.
    #[cfg_attr(hot_paths, optimize(speed))]
    fn encode(&mut self, head: Head, reg: u8, rm: Rm, imm: i32, imm_len: usize) {
        // Bytes gather in a register-sized value, so that the buffer is checked and written once.
        let (mut bits, mut len) = (0u128, 0);
        let mut put = |value: u32, bytes: usize| {
            bits |= u128::from(value) << (8 * len);
            len += bytes;
        };
        let high = |reg: Option<Reg>| reg.map_or(0, |reg| reg.number() >> 3);
        let (segment, extensions) = match rm {
            Rm::Reg(reg) => (0, high(Some(reg))),
            Rm::Mem(memory) => (memory.segment, high(memory.index) << 1 | high(memory.base)),
            Rm::Symbol(..) => (0, 0),
        };
        let rex = head.rex | extensions | (reg & 8) >> 1;
        put(segment.into(), usize::from(segment != 0));
        put(head.prefix.into(), usize::from(head.prefix != 0));
        put(if rex != 0 { (REX | rex).into() } else { 0 }, usize::from(rex != 0));
        put((head.opcode >> 8).into(), usize::from(head.opcode > 0xff));
        put((head.opcode & 0xff).into(), 1);
        let reg = u32::from(reg & 7) << 3;
        match rm {
            Rm::Reg(rm) => put(0xc0 | reg | u32::from(rm.0 & 7), 1),
            Rm::Mem(Memory { base, index, scale_log2, offset, .. }) => {
                let base_field = base.map_or(5, |base| u32::from(base.0 & 7));
                let (mode, offset_len) = match base {
                    None => (0, 4),
                    Some(_) if offset == 0 && base_field != 5 => (0, 0),
                    Some(_) if i8::try_from(offset).is_ok() => (0x40, 1),
                    Some(_) => (0x80, 4),
                };
                if index.is_some() || base.is_none() || base_field == 4 {
                    let index_field = u32::from(index.unwrap_or(RSP).0 & 7);
                    put(mode | reg | 4 | (u32::from(scale_log2) << 6 | index_field << 3 | base_field) << 8, 2);
                } else {
                    put(mode | reg | base_field, 1);
                }
                put(if offset_len == 1 { offset as u32 & 0xff } else { offset as u32 }, offset_len);
            }
            Rm::Symbol(..) => put(reg | 5, 5),
        }
        put(imm as u32, imm_len);
        let end = self.bytes.len() + len;
        self.bytes.extend_from_slice(&bits.to_le_bytes());
        self.bytes.truncate(end);
        if let Rm::Symbol(target, kind, offset) = rm {
            let to_end = 4 + imm_len;
            let addend = i64::from(offset) - to_end as i64;
            let relocation = Relocation { offset: (end - to_end) as u32, kind, target, addend };
            self.relocations.push((relocation, self.jumps.len() as u32));
        }
    }

    #[inline]
    fn two(&mut self, opcode: u16, width: Width, reg: Reg, rm: Rm) {
        self.encode(Head::sized(opcode, width, reg.into(), rm), reg.number(), rm, 0, 0);
    }

    /// An operation on `rm` alone, which the ModRM byte's first field selects.
    #[inline]
    fn one(&mut self, opcode: u16, extension: u8, width: Width, rm: Rm, imm: i32, imm_len: usize) {
        self.encode(Head::sized(opcode, width, rm, rm), extension, rm, imm, imm_len);
    }

    /// An opcode with the register in its low bits.
    fn short(&mut self, rex: u8, escape: &[u8], opcode: u8, reg: Reg) {
        let rex = rex | reg.number() >> 3;
        if rex != 0 {
            self.bytes.push(REX | rex);
        }
        self.raw(escape);
        self.bytes.push(opcode | reg.0 & 7);
    }
}

fn immediate_len(width: Width) -> usize {
    width.bytes().min(4) as usize
}

/// Moves.
impl Assembler {
    /// `dst = rm`, between any two kinds of register. A narrow integer from memory is zero-extended.
    #[inline]
    pub fn load(&mut self, width: Width, dst: Reg, rm: Rm) {
        let sse = |prefix, opcode| Head::sse(prefix, opcode, false);
        let head = match (dst.is_xmm(), rm, width) {
            (false, Rm::Reg(from), _) if from.is_xmm() => {
                return self.encode(Head::sse(0x66, 0x7e, width == Width::W64), from.number(), dst.into(), 0, 0);
            }
            (false, _, Width::W8 | Width::W16) => return self.zero_extend(width, dst, rm),
            (false, ..) => return self.two(0x8b, width, dst, rm),
            (true, Rm::Reg(from), _) if from.is_xmm() => sse(0, 0x28),
            (true, Rm::Reg(_), _) => Head::sse(0x66, 0x6e, width == Width::W64),
            (true, _, Width::W8 | Width::W16) => return self.sse(Sse::Pinsrw, Width::W32, dst, rm, 0),
            (true, _, Width::W32) => sse(0xf3, 0x10),
            (true, _, Width::W64) => sse(0xf2, 0x10),
            (true, ..) => sse(0, 0x10),
        };
        self.encode(head, dst.number(), rm, 0, 0);
    }

    /// An `xmm` register stores 32, 64 or 128 bits.
    #[inline]
    pub fn store(&mut self, width: Width, memory: Rm, reg: Reg) {
        let prefix = match (reg.is_xmm(), width) {
            (false, _) => return self.two(0x89, width, reg, memory),
            (true, Width::W32) => 0xf3,
            (true, Width::W64) => 0xf2,
            (true, _) => 0,
        };
        self.encode(Head::sse(prefix, 0x11, false), reg.number(), memory, 0, 0);
    }

    pub fn store_immediate(&mut self, width: Width, rm: Rm, value: i32) {
        self.one(0xc7, 0, width, rm, value, immediate_len(width));
    }

    /// Sets all 64 bits, in the fewest bytes. Zero changes the flags.
    pub fn load_immediate(&mut self, dst: Reg, value: i64) {
        if value == 0 {
            self.alu(Alu::Xor, Width::W32, dst, dst.into());
        } else if let Ok(value) = u32::try_from(value) {
            self.short(0, &[], 0xb8, dst);
            self.raw(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.store_immediate(Width::W64, dst.into(), value);
        } else {
            self.short(REX_W, &[], 0xb8, dst);
            self.raw(&value.to_le_bytes());
        }
    }

    pub fn lea(&mut self, width: Width, dst: Reg, memory: Rm) {
        self.two(0x8d, width, dst, memory);
    }

    pub fn zero_extend(&mut self, from: Width, dst: Reg, rm: Rm) {
        let head = match from {
            Width::W8 => Head { rex: byte_rex(rm), ..Head::bare(0x0fb6) },
            Width::W16 => Head::bare(0x0fb7),
            _ => Head::bare(0x8b),
        };
        self.encode(head, dst.number(), rm, 0, 0);
    }

    pub fn sign_extend(&mut self, from: Width, to: Width, dst: Reg, rm: Rm) {
        let rex = if to == Width::W64 { REX_W } else { 0 };
        let (rex, opcode) = match from {
            Width::W8 => (rex | byte_rex(rm), 0x0fbe),
            Width::W16 => (rex, 0x0fbf),
            _ => (rex, 0x63),
        };
        self.encode(Head { prefix: 0, rex, opcode }, dst.number(), rm, 0, 0);
    }

    pub fn push(&mut self, reg: Reg) {
        self.short(0, &[], 0x50, reg);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.short(0, &[], 0x58, reg);
    }
}

/// Integer operations.
impl Assembler {
    #[inline]
    pub fn alu(&mut self, op: Alu, width: Width, reg: Reg, rm: Rm) {
        self.two((op as u16) << 3 | 3, width, reg, rm);
    }

    pub fn alu_in_place(&mut self, op: Alu, width: Width, rm: Rm, reg: Reg) {
        self.two((op as u16) << 3 | 1, width, reg, rm);
    }

    pub fn alu_immediate(&mut self, op: Alu, width: Width, rm: Rm, value: i32) {
        if width != Width::W8 && i8::try_from(value).is_ok() {
            self.one(0x83, op as u8, width, rm, value, 1);
        } else {
            self.one(0x81, op as u8, width, rm, value, immediate_len(width));
        }
    }

    pub fn test(&mut self, width: Width, rm: Rm, reg: Reg) {
        self.two(0x85, width, reg, rm);
    }

    pub fn test_immediate(&mut self, width: Width, rm: Rm, value: i32) {
        self.one(0xf7, 0, width, rm, value, immediate_len(width));
    }

    /// Not at 8 bits.
    pub fn multiply(&mut self, width: Width, reg: Reg, rm: Rm) {
        self.two(0x0faf, width, reg, rm);
    }

    /// Not at 8 bits.
    pub fn multiply_immediate(&mut self, width: Width, dst: Reg, rm: Rm, value: i32) {
        let (opcode, len) = if i8::try_from(value).is_ok() { (0x6b, 1) } else { (0x69, immediate_len(width)) };
        self.encode(Head::sized(opcode, width, rm, rm), dst.number(), rm, value, len);
    }

    pub fn multiply_wide(&mut self, signed: bool, width: Width, rm: Rm) {
        self.one(0xf7, 4 + u8::from(signed), width, rm, 0, 0);
    }

    /// Extends `rax` into `rdx`, and divides. At 32 or 64 bits.
    pub fn divide(&mut self, signed: bool, width: Width, rm: Rm) {
        if signed {
            self.short(if width == Width::W64 { REX_W } else { 0 }, &[], 0x99, RAX);
        } else {
            self.load_immediate(RDX, 0);
        }
        self.one(0xf7, 6 + u8::from(signed), width, rm, 0, 0);
    }

    /// By `cl` where there is no count.
    pub fn shift(&mut self, op: Shift, width: Width, rm: Rm, count: Option<u8>) {
        match count {
            None => self.one(0xd3, op as u8, width, rm, 0, 0),
            Some(1) => self.one(0xd1, op as u8, width, rm, 0, 0),
            Some(count) => self.one(0xc1, op as u8, width, rm, count.into(), 1),
        }
    }

    /// `shrd`, at 32 or 64 bits.
    pub fn funnel_right(&mut self, width: Width, low: Reg, high: Reg, count: u8) {
        self.encode(Head::sized(0x0fac, width, low.into(), high.into()), high.number(), low.into(), count.into(), 1);
    }

    /// `bswap` at 32 or 64 bits.
    pub fn unary(&mut self, op: Unary, width: Width, reg: Reg) {
        match op {
            Unary::Not => self.one(0xf7, 2, width, reg.into(), 0, 0),
            Unary::Neg => self.one(0xf7, 3, width, reg.into(), 0, 0),
            Unary::Bswap => self.short(if width == Width::W64 { REX_W } else { 0 }, &[0x0f], 0xc8, reg),
        }
    }

    /// Not at 8 bits.
    pub fn scan_bits(&mut self, reverse: bool, width: Width, dst: Reg, rm: Rm) {
        self.two(0x0fbc + u16::from(reverse), width, dst, rm);
    }

    pub fn set(&mut self, cond: Cond, rm: Rm) {
        self.encode(Head { rex: byte_rex(rm), ..Head::bare(0x0f90 + cond as u16) }, 0, rm, 0, 0);
    }

    /// Not at 8 bits.
    pub fn move_if(&mut self, cond: Cond, width: Width, dst: Reg, rm: Rm) {
        self.two(0x0f40 + cond as u16, width, dst, rm);
    }

    pub fn exchange(&mut self, width: Width, memory: Rm, reg: Reg) {
        self.two(0x87, width, reg, memory);
    }

    /// Makes the next instruction atomic.
    pub fn lock(&mut self) {
        self.bytes.push(0xf0);
    }

    pub fn exchange_add(&mut self, width: Width, memory: Rm, reg: Reg) {
        self.lock();
        self.two(0x0fc1, width, reg, memory);
    }

    /// With no register, `cmpxchg16b`.
    pub fn compare_exchange(&mut self, width: Width, memory: Rm, reg: Option<Reg>) {
        self.lock();
        match reg {
            Some(reg) => self.two(0x0fb1, width, reg, memory),
            None => self.one(0x0fc7, 1, Width::W64, memory, 0, 0),
        }
    }

    pub fn touch(&mut self, op: Touch, memory: Rm) {
        self.encode(Head::bare(0x0f00 | op as u16 >> 4), op as u8 & 7, memory, 0, 0);
    }
}

/// Control.
impl Assembler {
    #[inline]
    pub fn jump(&mut self, cond: Option<Cond>, target: Label) {
        self.jumps.push(Jump { at: self.bytes.len() as u32, cond, target });
    }

    /// A call, or the jump that stands for one in tail position.
    pub fn call(&mut self, target: Target, tail: bool) {
        self.bytes.push(0xe8 + u8::from(tail));
        self.field(RelocationKind::Plt32, target, -4);
    }

    pub fn call_indirect(&mut self, rm: Rm, tail: bool) {
        self.encode(Head::bare(0xff), if tail { 4 } else { 2 }, rm, 0, 0);
    }

    pub fn plain(&mut self, op: Plain) {
        self.raw(match op {
            Plain::Ud2 => &[0x0f, 0x0b],
            Plain::Int3 => &[0xcc],
            Plain::Pause => &[0xf3, 0x90],
            Plain::Lfence => &[0x0f, 0xae, 0xe8],
            Plain::Sfence => &[0x0f, 0xae, 0xf8],
            Plain::Mfence => &[0x0f, 0xae, 0xf0],
        });
    }

    pub fn ret(&mut self) {
        self.bytes.push(0xc3);
    }

    pub fn copy_bytes(&mut self) {
        self.raw(&[0xf3, 0xa4]);
    }

    pub fn read_timestamp(&mut self) {
        self.raw(&[0x0f, 0x31]);
    }

    pub fn read_control(&mut self) {
        self.raw(&[0x0f, 0x01, 0xd0]);
    }

    pub fn identify(&mut self) {
        self.raw(&[0x0f, 0xa2]);
    }

    /// The psABI fixes these very bytes, padding included, so that the linker can replace them.
    pub fn find_thread_local(&mut self, target: Target) {
        self.raw(&[0x66, 0x48, 0x8d, 0x3d]);
        self.field(RelocationKind::TlsGd, target, -4);
        self.raw(&[0x66, 0x66, 0x48]);
        self.call(Target::Library("__tls_get_addr"), false);
    }

    /// `add reg, offset of target from the thread pointer`
    pub fn add_thread_offset(&mut self, reg: Reg, target: Target) {
        self.one(0x81, Alu::Add as u8, Width::W64, reg.into(), 0, 0);
        self.field(RelocationKind::TpOff32, target, 0);
    }
}

/// Floats and vectors.
impl Assembler {
    #[inline]
    pub fn sse(&mut self, op: Sse, width: Width, reg: Reg, rm: Rm, imm: i32) {
        let form = op.form();
        let head = Head::sse(form.prefix, form.opcode, op.is(Traits::SIZED) && width == Width::W64);
        self.encode(head, reg.number(), rm, imm, usize::from(op.is(Traits::IMMEDIATE)));
    }

    pub fn sse_shift(&mut self, op: SseShift, reg: Reg, count: i32) {
        self.encode(Head::sse(0x66, 0x70 | op as u8 >> 4, false), op as u8 & 7, reg.into(), count, 1);
    }

    /// `ucomiss` or `ucomisd`.
    pub fn compare_floats(&mut self, width: Width, reg: Reg, rm: Rm) {
        self.encode(Head::sse(if width == Width::W64 { 0x66 } else { 0 }, 0x2e, false), reg.number(), rm, 0, 0);
    }

    pub fn x87(&mut self, op: X87) {
        self.raw(match op {
            X87::Faddp => &[0xde, 0xc1],
            X87::Fsubp => &[0xde, 0xe9],
            X87::Fmulp => &[0xde, 0xc9],
            X87::Fdivp => &[0xde, 0xf9],
            X87::Fchs => &[0xd9, 0xe0],
            X87::Fabs => &[0xd9, 0xe1],
            X87::Fsqrt => &[0xd9, 0xfa],
        });
    }

    /// `fld` or `fild`, or with `pop`, `fstp` or `fistp`. An integer has 64 bits.
    pub fn x87_transfer(&mut self, pop: bool, integer: bool, width: Width, memory: Rm) {
        let (opcode, extensions) = match width {
            _ if integer => (0xdf, [5, 7]),
            Width::W32 => (0xd9, [0, 3]),
            Width::W64 => (0xdd, [0, 3]),
            _ => (0xdb, [5, 7]),
        };
        self.encode(Head::bare(opcode), extensions[usize::from(pop)], memory, 0, 0);
    }

    /// Compares the top of the stack with the value below it, and pops both.
    pub fn x87_compare(&mut self) {
        self.raw(&[0xdf, 0xe9, 0xdd, 0xd8]);
    }

    /// `fnstcw`, or `fldcw`.
    pub fn x87_control_word(&mut self, store: bool, memory: Rm) {
        self.encode(Head::bare(0xd9), if store { 7 } else { 5 }, memory, 0, 0);
    }
}
