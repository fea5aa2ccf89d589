//! The DAG combiner and its target-neutral rules.

#[derive(Default)]
pub struct Combiner;

impl Combiner {
    pub fn run(&mut self, _: &mut sieve_dag::Dag) {}

    pub fn reduce_strength(&mut self, _: &mut sieve_dag::Dag) {}
}
