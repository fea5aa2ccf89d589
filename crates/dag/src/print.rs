//! The DAG as text, for `-print-after`, and as a graph for Graphviz.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Dag, Flags, Graph, Node, Op, Ty};

impl Graph {
    /// The operation and its types, without naming operands.
    pub fn describe(&self, node: Node) -> String {
        let types: Vec<String> = self.args(node).iter().take(4).map(|&arg| self.ty(arg).to_string()).collect();
        format!("{} {} ({})", self.operation(node), self.ty(node), types.join(", "))
    }

    fn operation(&self, node: Node) -> String {
        let op = self.op(node);
        let spelled = format!("{op:?}");
        let name = spelled.split('(').next().unwrap_or_default();
        match (op, op.mem()) {
            (Op::Shuffle(mask), _) => format!("{name}{:?}", self.shuffle_lanes(mask)),
            (Op::Entry(_) | Op::LandingPad(_) | Op::Call(_) | Op::Invoke(_) | Op::TailCall(_) | Op::Return(_), _) => {
                name.to_string()
            }
            (_, None) => spelled,
            (_, Some(mem)) => {
                let mut details = mem.ty.to_string();
                if op.is_load() && mem.ty != self.ty(node) && self.ty(node) != Ty::NONE {
                    let _ = write!(details, ", extend {:?}", mem.extend);
                }
                if let Op::Gather(indexing, _) | Op::Scatter(indexing, _) = op {
                    let _ = write!(details, ", {:?} {} << {}", indexing.sign, indexing.bits, indexing.shift);
                }
                if !mem.is_simple() {
                    let _ = write!(details, ", {:?}", mem.ordering);
                }
                format!("{name}({details})")
            }
        }
    }
}

impl Dag<'_> {
    /// Ends a phase: checks the graph if the options ask for that, and tells the monitor.
    pub fn finished(&mut self, phase: &'static str) {
        if self.context.options.verify && !self.is_refused() {
            self.verify(phase);
        }
        let is_shown = self.context.monitor.shows_code();
        let (text, dot) = if is_shown { (self.to_string(), self.dot().to_string()) } else { Default::default() };
        self.context.monitor.finished(phase, || text);
        self.context.monitor.draw(phase, || dot);
    }

    fn label(&self, node: Node) -> String {
        match self.op(node) {
            Op::Machine(opcode) => self.function.table.name(opcode).to_string(),
            _ => self.operation(node),
        }
    }

    /// A leaf is spelled out where it is used.
    fn operand(&self, node: Node) -> String {
        match self.op(node) {
            Op::Const(value) => value.to_string(),
            op if op.is_leaf() => self.operation(node),
            _ => node.to_string(),
        }
    }

    fn line(&self, node: Node) -> String {
        let operands: Vec<String> = self.args(node).iter().map(|&arg| self.operand(arg)).collect();
        let ty = if self.ty(node) == Ty::NONE { String::new() } else { format!(": {}", self.ty(node)) };
        let mut line = format!("{node}{ty} = {} {}", self.label(node), operands.join(", ")).trim_end().to_string();
        for (name, _) in (self.flags(node) - Flags::EFFECT).iter_names() {
            let _ = write!(line, " {}", name.to_lowercase());
        }
        line
    }

    /// Each block is a cluster. Values are thin grey edges, the chain is bold and red, and control flow is dashed.
    fn dot(&self) -> impl Display + '_ {
        fmt::from_fn(|out| {
            let name = self.context.module[self.context.function].display_name();
            let name: String = name.chars().map(|letter| if letter.is_control() { '?' } else { letter }).collect();
            let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
            writeln!(out, "digraph dag {{\n  label=\"{quoted}\"; labelloc=t; compound=true;")?;
            writeln!(
                out,
                "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=monospace, fontsize=10];"
            )?;
            for &block in &self.function.layout {
                writeln!(
                    out,
                    "  subgraph cluster_{block} {{\n    label=\"{block}\"; labeljust=l; style=filled; fillcolor=\"#eef2f7\";"
                )?;
                for node in self.nodes_in(block) {
                    let pinned = if self.is_pinned(node) { ", style=filled, fillcolor=\"#ffe3dc\"" } else { "" };
                    writeln!(out, "    {node} [label=\"{}\"{pinned}];", self.line(node))?;
                }
                writeln!(out, "  }}")?;
            }
            self.function.layout.iter().try_for_each(|&block| self.dot_edges(out, block))?;
            writeln!(out, "}}")
        })
    }

    fn dot_edges(&self, out: &mut Formatter, block: sieve_isa::Block) -> fmt::Result {
        let mut chain = None;
        for node in self.nodes_in(block) {
            for &arg in self.args(node).iter().filter(|&&arg| !self.op(arg).is_leaf()) {
                writeln!(
                    out,
                    "  {arg} -> {node} [color=gray45, constraint={}];",
                    self.precedes(arg, node) || self.op(node) != Op::Phi
                )?;
            }
            if let Some(previous) = self.is_pinned(node).then(|| chain.replace(node)).flatten() {
                writeln!(out, "  {previous} -> {node} [color=\"#c0392b\", penwidth=2.5];")?;
            }
        }
        for to in self.function.blocks[block].successors().filter(|&to| to != block) {
            let (from, first) = (self.terminator(block), self.first(to).unwrap_or(self.terminator(to)));
            writeln!(out, "  {from} -> {first} [color=\"#1f5fbf\", style=dashed, lhead=cluster_{to}];")?;
        }
        Ok(())
    }
}

impl Display for Dag<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for &block in &self.function.layout {
            let data = &self.function.blocks[block];
            writeln!(out, "{block}: from {:?} to {:?}", data.preds, data.successors().collect::<Vec<_>>())?;
            self.nodes_in(block).try_for_each(|node| writeln!(out, "    {}", self.line(node)))?;
        }
        Ok(())
    }
}
