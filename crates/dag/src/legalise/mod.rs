//! Legalisation of types and operations.

#[derive(Default)]
pub struct Legaliser;

impl Legaliser {
    pub fn types(&mut self, _: &mut crate::Dag) {}

    pub fn operations(&mut self, _: &mut crate::Dag) {}
}
