//! The shape of a combine. The rules themselves are in the combiner and in the targets.

use crate::{Dag, Node};

/// A rewrite of one node, tried with the cursor at that node.
///
/// It gives None if it does not apply, a node of the same type that takes over the users, or the node itself after
/// changing it in place. A store is replaced by making the new one and giving that, and removed by [`Dag::remove`] and
/// giving it back. Nodes that a rule makes and then does not use are cleared away, unless they have effects.
#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    pub apply: fn(&mut Dag, Node) -> Option<Node>,
}

/// A static list of rules, each named after its function.
#[macro_export]
macro_rules! rules {
    ($($rule:ident),* $(,)?) => {
        const { &[$($crate::Rule { name: stringify!($rule), apply: $rule }),*] as &[$crate::Rule] }
    };
}
