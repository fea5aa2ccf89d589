//! Machine IR as text, for `-print-after`.

use std::fmt::{self, Display, Formatter};

use sieve_isa::{Link, Operand, RegOperand, Role};

use crate::{Function, Inst};

impl Function {
    pub fn display<'a>(&'a self, inst: &'a Inst) -> impl Display + 'a {
        fmt::from_fn(move |out| {
            let name = inst.opcode.shared_name().unwrap_or_else(|| self.table.name(inst.opcode));
            write!(out, "{name}")?;
            for (index, operand) in self.operands(inst).iter().enumerate() {
                out.write_str(if index == 0 { " " } else { ", " })?;
                write_operand(out, operand)?;
            }
            Ok(())
        })
    }
}

fn write_operand(out: &mut Formatter, operand: &Operand) -> fmt::Result {
    match operand {
        Operand::Reg(reg) => write_register(out, reg),
        Operand::Imm(value) => write!(out, "#{value}"),
        Operand::Block(block) => write!(out, "{block}"),
        Operand::Symbol { symbol, addend: 0, .. } => write!(out, "{symbol:?}"),
        Operand::Symbol { symbol, addend, .. } => write!(out, "{symbol:?}{addend:+}"),
        Operand::Slot(slot) => write!(out, "{slot}"),
        Operand::Clobbers(set) => write!(out, "{set}"),
        Operand::Asm(asm) => write!(out, "{asm}"),
    }
}

fn write_register(out: &mut Formatter, operand: &RegOperand) -> fmt::Result {
    out.write_str(match operand.role {
        Role::Use => "",
        Role::Def => "def ",
        Role::EarlyDef => "early ",
    })?;
    if let Some(value) = operand.value.expand() {
        write!(out, "{value}")?;
    }
    if let Some(reg) = operand.reg {
        write!(out, "@{}", reg.0)?;
    }
    match operand.link {
        Link::None => Ok(()),
        Link::Tied(def) => write!(out, "(tied {def})"),
        Link::Prefixed(def) => write!(out, "(prefixed {def})"),
        Link::Follows => write!(out, "(follows)"),
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for &block in &self.layout {
            let data = &self.blocks[block];
            writeln!(out, "{block}: from {:?}, frequency {:.2}", data.preds, data.frequency)?;
            for inst in data.phis.iter().chain(&data.insts) {
                writeln!(out, "    {}", self.display(inst))?;
            }
        }
        Ok(())
    }
}
