//! Dominators and loops of random graphs, against their definitions.

use fastrand::Rng;
use sieve_ir::cfg::{Cfg, Dominators, Graph, Loops};

struct Edges(Vec<Vec<u32>>);

impl Graph for Edges {
    fn node_count(&self) -> usize {
        self.0.len()
    }

    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.0[node as usize].iter().copied()
    }
}

impl Edges {
    /// Whether a path that never enters `avoided` leads from `from` to `to`.
    fn reaches(&self, from: u32, to: u32, avoided: u32) -> bool {
        let (mut seen, mut pending) = (vec![false; self.0.len()], vec![from]);
        while let Some(node) = pending.pop() {
            if node != avoided && !std::mem::replace(&mut seen[node as usize], true) {
                pending.extend(self.successors(node));
            }
        }
        seen[to as usize]
    }
}

#[derive(Default)]
struct Analyses(Cfg, Dominators, Loops);

impl Analyses {
    fn compute(&mut self, graph: &Edges) -> &Self {
        self.0.compute(graph);
        self.1.compute(&self.0);
        self.2.compute(&self.0, &self.1);
        self
    }
}

#[test]
fn random_graphs_meet_the_definitions() {
    let (mut rng, mut analyses, mut irreducible) = (Rng::with_seed(2), Analyses::default(), 0);
    for _ in 0..600 {
        let count = rng.u32(1..14);
        let graph = Edges((0..count).map(|_| (0..rng.u8(1..4)).map(|_| rng.u32(..count)).collect()).collect());
        let Analyses(cfg, dominators, loops) = analyses.compute(&graph);
        let reachable = |node| graph.reaches(0, node, u32::MAX);
        let dominates = |a, b| reachable(b) && !graph.reaches(0, b, a);
        irreducible += u32::from(!loops.is_reducible());
        for a in 0..count {
            assert_eq!(cfg.is_reachable(a), reachable(a));
            let latches: Vec<u32> =
                (0..count).filter(|&b| graph.0[b as usize].contains(&a) && dominates(a, b)).collect();
            assert_eq!(loops.is_header(a), !latches.is_empty());
            for b in 0..count {
                assert_eq!(dominators.dominates(a, b), dominates(a, b));
                if reachable(a) && reachable(b) {
                    let common = (0..count).filter(|&c| dominates(c, a) && dominates(c, b));
                    assert_eq!(Some(dominators.common_dominator(a, b)), common.max_by_key(|&c| dominators.depth(c)));
                }
                if let Some(id) = loops.loop_of(a).filter(|_| loops.is_header(a)) {
                    let is_inside = a == b || (reachable(b) && latches.iter().any(|&latch| graph.reaches(b, latch, a)));
                    assert_eq!((loops.contains(id, b), loops.nodes(id).contains(&b)), (is_inside, is_inside));
                }
            }
            assert_eq!(loops.depth_of(a) as usize, loops.iter().filter(|&id| loops.contains(id, a)).count());
        }
    }
    assert!((50..550).contains(&irreducible));
}

#[test]
fn a_deep_nest_needs_no_stack() {
    // Headers 1 to `depth`, then the latches from the innermost out, then the exit.
    let depth = 30_000;
    let edges = |node| {
        if node <= depth {
            vec![node + 1]
        } else if node <= 2 * depth {
            vec![2 * depth + 1 - node, node + 1]
        } else {
            vec![]
        }
    };
    let mut analyses = Analyses::default();
    let Analyses(cfg, dominators, loops) = analyses.compute(&Edges((0..2 * depth + 2).map(edges).collect()));
    assert_eq!((loops.len(), loops.depth_of(depth + 1), loops.is_reducible()), (depth as usize, depth, true));
    assert_eq!(dominators.common_dominator(2 * depth, 7), 7);
    let outermost = loops.loop_of(1).unwrap();
    assert_eq!(loops.exits(cfg, outermost).collect::<Vec<_>>(), [(2 * depth, 2 * depth + 1)]);
    assert_eq!(loops.entries(cfg, outermost).chain(loops.latches(cfg, outermost)).collect::<Vec<_>>(), [0, 2 * depth]);
}
