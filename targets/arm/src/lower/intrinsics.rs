//! The scalar intrinsics of `arm_acle.h`, and the neutral ones whose meaning depends on the target.

use sieve_dag::{Dag, Extend, Flags, IntrinsicCall, Mem, Node, Nodes, Op, TargetIntrinsic, Ty};
use sieve_ir::{Intrinsic, Size};
use sieve_isa::{Family, Opcode, Operand};
use sieve_machine::SlotKind;

use super::operations::{join_words, split_words, thread_pointer};
use crate::{Arm, State, TABLE, feature, op};

/// Lower numbers are MVE's. Above it, an intrinsic's number is that of its row.
pub const FIRST_ID: u32 = 0x1_0000;

/// The intrinsics that are not named after a row of the DSP extension. The row may only stand for the intrinsic.
const NAMED: &[(&str, Opcode)] = &[
    ("ssat", op::SSAT),
    ("usat", op::USAT),
    ("cls", op::CLZ),
    ("cls64", op::RBIT),
    ("hint", op::HINT),
    ("dbg", op::DBG),
    ("dmb", op::DMB),
    ("dsb", op::DSB),
    ("isb", op::ISB),
    ("clrex", op::CLREX),
    ("undefined", op::UDF),
    ("ldrex", op::LDREX_32),
    ("ldaex", op::LDAEX_32),
    ("strex", op::STREX_32),
    ("stlex", op::STLEX_32),
    ("get.fpscr", op::VMRS_FPSCR),
    ("set.fpscr", op::VMSR_FPSCR),
    ("vcvtr", op::VCVTR_TO_S_32),
    ("vcvtru", op::VCVTR_TO_U_32),
    ("cmse.tt", op::TT),
    ("cmse.ttt", op::TTT),
    ("cmse.tta", op::TTA),
    ("cmse.ttat", op::TTAT),
];

pub fn id(name: &str) -> Option<TargetIntrinsic> {
    let name = name.strip_prefix("llvm.arm.")?;
    let bare = [".p0", ".f32", ".f64"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let is_dsp_row =
        |&opcode: &Opcode| TABLE.features(opcode) == feature::DSP && TABLE.name(opcode).eq_ignore_ascii_case(bare);
    let opcode =
        NAMED.iter().find(|named| named.0 == bare).map(|named| named.1).or_else(|| TABLE.opcodes().find(is_dsp_row))?;
    Some(TargetIntrinsic(FIRST_ID + u32::from(opcode.0)))
}

pub fn build(arm: &Arm, dag: &mut Dag, call: &IntrinsicCall) -> Result<Nodes, String> {
    let mut builder = Builder { arm, dag, call };
    let result = match call.id {
        Some(id) => builder.own(Opcode((id.0 - FIRST_ID) as u16))?,
        None => builder.neutral()?,
    };
    match call.results {
        [] => Ok(Nodes::new()),
        &[ty] if ty == dag.ty(result) => Ok(Nodes::from_slice(&[result])),
        _ => Err(format!("`{}` with this type of result", call.name)),
    }
}

struct Builder<'a, 'dag> {
    arm: &'a Arm,
    dag: &'a mut Dag<'dag>,
    call: &'a IntrinsicCall<'a>,
}

type Built = Result<Node, String>;

impl Builder<'_, '_> {
    fn wrong_operands(&self) -> String {
        format!("`{}` with these types of operand", self.call.name)
    }

    fn args<const N: usize>(&self) -> Result<[Node; N], String> {
        self.call.args.try_into().map_err(|_| self.wrong_operands())
    }

    fn constant(&self, node: Node) -> Result<i64, String> {
        self.dag.as_const(node).ok_or_else(|| format!("`{}` with an operand that is not a constant", self.call.name))
    }

    /// One instruction. Immediates that `args` leaves out are zero.
    fn row(&mut self, opcode: Opcode, args: &[Node]) -> Built {
        let name = self.call.name;
        if let Some(missing) = TABLE.missing_feature(opcode, self.arm.features) {
            return Err(format!("`{name}` without the feature `{missing}`"));
        }
        let specs = TABLE.operands(opcode);
        let results = specs.iter().take_while(|spec| spec.register().is_some_and(|reg| reg.is_def())).count();
        let mut operands = Nodes::from_slice(args);
        for (index, spec) in specs.iter().enumerate().skip(results) {
            if operands.len() == index - results && spec.register().is_none() {
                operands.push(self.dag.index(0));
            }
            let operand = *operands.get(index - results).ok_or_else(|| self.wrong_operands())?;
            match spec.register() {
                Some(reg) if self.dag.is_legal_type(self.dag.ty(operand)) && self.class_of(operand) == reg.class => {}
                Some(_) => return Err(self.wrong_operands()),
                None if TABLE.accepts(opcode, index, self.constant(operand)?) => {}
                None => {
                    let range = TABLE.range(opcode, index).map_or((0, 15), |(min, max, _)| (min, max));
                    return Err(format!("`{name}` with an immediate outside {} to {}", range.0, range.1));
                }
            }
        }
        if operands.len() + results != specs.len() {
            return Err(self.wrong_operands());
        }
        let ty = match specs.first().and_then(|spec| spec.register()) {
            Some(reg) if results == 1 && reg.class == crate::class::S => Ty::F32,
            _ if results == 1 => Ty::I32,
            _ => Ty::NONE,
        };
        Ok(self.dag.machine(opcode, ty, &operands))
    }

    fn class_of(&self, node: Node) -> sieve_isa::RegClass {
        self.dag.target.class_of(self.dag.ty(node))
    }

    fn row_with(&mut self, opcode: Opcode, immediate: i64) -> Built {
        let immediate = self.dag.index(immediate);
        self.row(opcode, &[immediate])
    }

    fn own(&mut self, opcode: Opcode) -> Built {
        match opcode {
            op::SSAT | op::USAT | op::SSAT16 | op::USAT16 => {
                let [value, bits] = self.args()?;
                self.row(opcode, &[bits, value])
            }
            op::CLZ | op::RBIT => self.leading_sign_bits(),
            op::HINT if (0..16).contains(&self.constant(self.args::<1>()?[0])?) => self.row(op::HINT_N, self.call.args),
            op::LDREX_32 => self.exclusive(op::LDREX),
            op::LDAEX_32 => self.exclusive(op::LDAEX),
            op::STREX_32 => self.exclusive(op::STREX),
            op::STLEX_32 => self.exclusive(op::STLEX),
            op::VCVTR_TO_S_32 | op::VCVTR_TO_U_32 => {
                let family = if opcode == op::VCVTR_TO_S_32 { op::VCVTR_TO_S } else { op::VCVTR_TO_U };
                let opcode =
                    family.get(self.dag.ty(self.args::<1>()?[0]).min_bits()).ok_or_else(|| self.wrong_operands())?;
                self.row(opcode, self.call.args)
            }
            op::SMLALD | op::SMLALDX | op::SMLSLD | op::SMLSLDX => {
                let [left, right, sum] = self.args()?;
                let [low, high] = (self.dag.ty(sum) == Ty::I64)
                    .then(|| split_words(self.dag, sum))
                    .ok_or_else(|| self.wrong_operands())?;
                let words = self.row(opcode, &[low, high, left, right])?;
                let words = [0, 1].map(|index| self.dag.proj(words, index, Ty::I32));
                Ok(join_words(self.dag, words))
            }
            _ => self.row(opcode, self.call.args),
        }
    }

    fn exclusive(&mut self, family: Family) -> Built {
        let opcode = self.call.element.and_then(|ty| family.get(ty.min_bits())).ok_or_else(|| self.wrong_operands())?;
        self.row(opcode, self.call.args)
    }

    fn leading_sign_bits(&mut self) -> Built {
        let [value] = self.args()?;
        let ty = Some(self.dag.ty(value))
            .filter(|&ty| matches!(ty, Ty::I32 | Ty::I64))
            .ok_or_else(|| self.wrong_operands())?;
        let sign = self.dag.ashr_imm(value, i64::from(ty.lane_bits()) - 1);
        let magnitude = self.dag.xor(value, sign);
        let zeros = self.dag.unary(Op::LeadingZeros, magnitude);
        let zeros = self.dag.resize(zeros, Ty::I32, Extend::Zero);
        Ok(self.dag.add_imm(zeros, -1))
    }

    fn incoming(&mut self, offset: i32) -> Node {
        let slot = self.dag.function.frame.new_slot(SlotKind::Incoming(offset), Size::fixed(4), 2);
        self.dag.slot(slot)
    }

    fn neutral(&mut self) -> Built {
        let word = Mem::new(Ty::I32, 2);
        match self.call.intrinsic {
            Intrinsic::VaStart => {
                let offset = self.dag.function.state_mut::<State>().unnamed_offset;
                let unnamed = self.incoming(offset);
                Ok(self.dag.store(word, unnamed, self.args::<1>()?[0]))
            }
            Intrinsic::VaCopy => {
                let [to, from] = self.args()?;
                let position = self.dag.load(word, from);
                Ok(self.dag.store(word, position, to))
            }
            Intrinsic::Trap | Intrinsic::UbsanTrap => self.row_with(op::UDF_N, 254),
            Intrinsic::DebugTrap => self.row_with(op::BKPT, 0),
            Intrinsic::Prefetch => {
                let [address, _, _, is_data] = self.args()?;
                self.row(if self.dag.is_zero(is_data) { op::PLI_UI } else { op::PLD_UI }, &[address])
            }
            Intrinsic::FrameAddress => self.frame_address(),
            Intrinsic::ReturnAddress if !self.dag.is_zero(self.args::<1>()?[0]) => {
                let record = self.frame_address()?;
                let saved = self.dag.add_imm(record, 4);
                Ok(self.dag.load(word, saved))
            }
            Intrinsic::ReturnAddress => {
                let saved = self.saved_link_register();
                Ok(self.dag.load(word, saved))
            }
            Intrinsic::AddressOfReturnAddress => Ok(self.saved_link_register()),
            Intrinsic::SpOnEntry | Intrinsic::EhDwarfCfa => {
                let address = self.incoming(0);
                Ok(self.call.args.first().map_or(address, |&offset| self.dag.add(address, offset)))
            }
            Intrinsic::ThreadPointer => Ok(thread_pointer(self.dag)),
            Intrinsic::ReadCycleCounter | Intrinsic::ReadSteadyCounter => Ok(self.dag.constant(Ty::I64, 0)),
            Intrinsic::ClearCache => Ok(self.dag.call_runtime("__clear_cache", self.call.args, Ty::NONE)),
            Intrinsic::ReadRegister | Intrinsic::ReadVolatileRegister | Intrinsic::WriteRegister => {
                self.special_register()
            }
            Intrinsic::GetRounding => self.get_rounding(),
            Intrinsic::SetRounding => self.set_rounding(),
            _ => Err(format!("the intrinsic `{}` on this target", self.call.name)),
        }
    }

    fn saved_link_register(&mut self) -> Node {
        let state = self.dag.function.state_mut::<State>();
        state.saves_link_register = true;
        let offset = -4 * (i32::from(state.unnamed_registers) + 1);
        self.incoming(offset)
    }

    fn frame_address(&mut self) -> Built {
        let depth = self.constant(self.args::<1>()?[0])?;
        if !(0..=256).contains(&depth) {
            return Err(format!("`{}` more than 256 frames up", self.call.name));
        }
        self.dag.function.frame.needs_frame_record = true;
        let link = self.saved_link_register();
        let own = self.dag.add_imm(link, -4);
        Ok((0..depth).fold(own, |record, _| self.dag.load(Mem::new(Ty::I32, 2), record)))
    }

    fn special_register(&mut self) -> Built {
        let name = self.call.text.unwrap_or_default().to_ascii_lowercase();
        let written = self.call.args.last().copied().filter(|_| self.call.intrinsic == Intrinsic::WriteRegister);
        let text = match (name.as_str(), written) {
            ("sp", None) => return Ok(self.dag.node_with(Op::StackSave, Ty::I32, &[], Flags::PINNED)),
            ("sp", Some(value)) => return Ok(self.dag.node(Op::StackRestore, Ty::NONE, &[value])),
            ("fpscr", None) => return self.row(op::VMRS_FPSCR, &[]),
            ("fpscr", Some(value)) => return self.row(op::VMSR_FPSCR, &[value]),
            (_, None) => format!("mrs r0, {name}"),
            (_, Some(_)) => format!("msr {name}, r0"),
        };
        let parsed = TABLE.parse(&text, self.arm.features, &mut |_| None, &mut |_| true);
        let parsed = parsed.map_err(|_| format!("the register '{}'", name.escape_debug()))?;
        let register = self.dag.index(parsed.operands.iter().find_map(Operand::as_imm).unwrap_or(0));
        let operands: Nodes = [register].into_iter().chain(written).collect();
        self.row(parsed.opcode, &operands)
    }

    /// C numbers the modes one higher than FPSCR does, modulo four.
    fn get_rounding(&mut self) -> Built {
        if !self.arm.has(feature::FPREGS) {
            return Ok(self.dag.index(1));
        }
        let control = self.row(op::VMRS_FPSCR, &[])?;
        let mode = self.dag.lshr_imm(control, ROUNDING_SHIFT);
        let mode = self.dag.add_imm(mode, 1);
        Ok(self.dag.and_imm(mode, 3))
    }

    fn set_rounding(&mut self) -> Built {
        let mode = self.dag.add_imm(self.args::<1>()?[0], -1);
        let mode = self.dag.and_imm(mode, 3);
        let mode = self.dag.shl_imm(mode, ROUNDING_SHIFT);
        let control = self.row(op::VMRS_FPSCR, &[])?;
        let others = self.dag.and_imm(control, !(3 << ROUNDING_SHIFT));
        let control = self.dag.or(others, mode);
        self.row(op::VMSR_FPSCR, &[control])
    }
}

const ROUNDING_SHIFT: i64 = 22;
