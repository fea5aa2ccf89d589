//! Accesses to arrays of small records, as the structure loads and stores that targets have.

use sieve_dag::{ANY_LANE, Dag, Mem, Node, Nodes, Op, Phase, Ty, register_pieces};
use sieve_ir::Size;

const MAX_FIELDS: u32 = 4;

/// An access to `count` interleaved vectors of type `field`, cut into those that the target can make.
#[derive(Clone, Copy)]
pub struct Records {
    count: u32,
    piece: Ty,
    pieces: u32,
    mem: Mem,
}

impl Records {
    pub fn new(dag: &Dag, mem: Mem, field: Ty, count: u32, is_load: bool, is_masked: bool) -> Option<Records> {
        let (piece, pieces, _) = register_pieces(dag.target, field);
        let fits = piece.lane() == field.lane()
            && piece.is_scalable() == field.is_scalable()
            && piece.min_lanes() * pieces == field.min_lanes();
        let (count_byte, mem) = (count as u8, Mem { ordering: mem.ordering, ..Mem::new(piece, mem.align_log2) });
        let is_supported = || match is_load {
            true => dag.target.supports(Op::LoadInterleaved(count_byte, mem), Ty::NONE, dag.pointer),
            false => dag.target.supports(Op::StoreInterleaved(count_byte, mem), Ty::NONE, piece),
        };
        // Only scalable structure accesses take a mask.
        let is_possible = fits
            && piece.is_vector()
            && piece.lane_bits() >= 8
            && mem.is_simple()
            && (!is_masked || piece.is_scalable());
        (dag.phase == Phase::Early && (2..=MAX_FIELDS).contains(&count) && is_possible && is_supported())
            .then_some(Records { count, piece, pieces, mem })
    }

    /// The access, address and mask of the `nth` piece.
    fn place(self, dag: &mut Dag, address: Node, mask: Option<Node>, nth: u32) -> (Mem, Nodes) {
        let offset: Size = self.piece.size() * i64::from(nth * self.count);
        let mut args = Nodes::from_slice(&[dag.offset_address(address, offset)]);
        args.extend(mask.map(|mask| dag.part(mask, self.piece.as_mask(), nth)));
        (dag.mem_at(self.mem, offset, self.piece), args)
    }

    pub fn load(self, dag: &mut Dag, address: Node, mask: Option<Node>) -> Nodes {
        let mut parts = vec![Nodes::new(); self.count as usize];
        for nth in 0..self.pieces {
            let (mem, args) = self.place(dag, address, mask, nth);
            let tuple = dag.node(Op::LoadInterleaved(self.count as u8, mem), Ty::NONE, &args);
            parts.iter_mut().enumerate().for_each(|(field, parts)| parts.push(dag.proj(tuple, field, self.piece)));
        }
        parts.iter().map(|parts| dag.concat(parts)).collect()
    }

    pub fn store(self, dag: &mut Dag, fields: &[Node], address: Node, mask: Option<Node>) -> Option<Node> {
        (0..self.pieces).fold(None, |_, nth| {
            let mut args: Nodes = fields.iter().map(|&field| dag.part(field, self.piece, nth)).collect();
            let (mem, place) = self.place(dag, address, mask, nth);
            args.extend(place);
            Some(dag.node(Op::StoreInterleaved(self.count as u8, mem), Ty::NONE, &args))
        })
    }
}

/// The vectors that `whole` interleaves, if `vector.interleave` made it.
fn as_interleaving(dag: &Dag, whole: Node) -> Option<Nodes> {
    let parts = (dag.op(whole) == Op::Concat).then(|| dag.args(whole))?;
    let is_part = |(nth, &part): (usize, &Node)| {
        dag.op(part) == Op::Interleave(nth as u8) && dag.args(part) == dag.args(parts[0])
    };
    (parts.iter().enumerate().all(is_part) && dag.args(parts[0]).len() == parts.len()).then(|| dag.arg_list(parts[0]))
}

/// The mask of each record: None inside if the access has no mask.
fn record_mask(dag: &Dag, access: Node, count: u32) -> Option<Option<Node>> {
    if matches!(dag.op(access), Op::Load(_) | Op::Store(_)) {
        return Some(None);
    }
    let masks = as_interleaving(dag, *dag.args(access).last()?)?;
    (masks.len() == count as usize && masks.iter().all(|&mask| mask == masks[0])).then_some(Some(masks[0]))
}

/// The field of the loaded records that `user` picks, given that it has the length of one.
fn picked_field(dag: &Dag, load: Node, user: Node, count: u32) -> Option<usize> {
    match dag.op(user) {
        Op::Shuffle(mask) if dag.arg(user, 0) == load => {
            let picks = (0..).zip(dag.shuffle_lanes(mask)).filter(|&(_, &lane)| lane != ANY_LANE);
            let mut fields = picks.map(|(index, &lane)| lane - index * count as i32);
            let field = fields.next().filter(|field| (0..count as i32).contains(field))?;
            fields.all(|other| other == field).then_some(field as usize)
        }
        Op::Deinterleave(field) if dag.args(user).len() == count as usize => {
            let is_part = |(nth, &part): (u32, &Node)| {
                dag.as_op(part, Op::ExtractSubvector(nth * dag.ty(user).min_lanes())) == Some([load])
            };
            (0..).zip(dag.args(user)).all(is_part).then_some(field.into())
        }
        _ => None,
    }
}

/// A load whose users only pick every `n`th lane → a structure load.
pub fn form_interleaved_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let (wide, mem) =
        (Some(dag.ty(node)).filter(|ty| ty.is_vector() && dag.use_count(node) <= 2 * MAX_FIELDS)?, dag.op(node).mem()?);
    let through_parts = |user: Node| {
        if matches!(dag.op(user), Op::ExtractSubvector(_)) {
            dag.users(user).take(9).collect()
        } else {
            Nodes::from_slice(&[user])
        }
    };
    let mut users: Nodes = dag.users(node).flat_map(through_parts).collect();
    users.sort_unstable();
    users.dedup();
    let field = Some(dag.ty(*users.first()?))
        .filter(|field| field.is_vector() && mem.ty == wide && wide.min_lanes() % field.min_lanes() == 0)?;
    let count = wide.min_lanes() / field.min_lanes();
    let picked = users
        .iter()
        .map(|&user| picked_field(dag, node, user, count).filter(|_| dag.ty(user) == field))
        .collect::<Option<Vec<usize>>>()?;
    let mask = record_mask(dag, node, count)?;
    let fields = Records::new(dag, mem, field, count, true, mask.is_some())?.load(dag, dag.arg(node, 0), mask);
    users.iter().zip(picked).for_each(|(&user, field)| dag.replace(user, fields[field]));
    Some(node)
}

/// For a shuffle that interleaves `count` runs of its operands' lanes, those runs.
fn as_interleaving_shuffle(dag: &mut Dag, shuffle: Node, count: usize) -> Option<Nodes> {
    let Op::Shuffle(mask) = dag.op(shuffle) else { return None };
    let ([first, second], lanes) = (dag.operands(shuffle), dag.shuffle_lanes(mask));
    let runs: Vec<Vec<i32>> =
        (0..count).map(|field| lanes.iter().skip(field).step_by(count).copied().collect()).collect();
    let is_run = |run: &Vec<i32>| {
        let mut starts = (0..).zip(run).filter(|&(_, &lane)| lane != ANY_LANE).map(|(index, &lane)| lane - index);
        starts.next().is_none_or(|start| starts.all(|other| other == start)) || run.iter().all(|&lane| lane == run[0])
    };
    let is_splat = lanes.iter().all(|&lane| lane == lanes[0]);
    (lanes.len() % count == 0 && lanes.len() > count && !is_splat && runs.iter().all(is_run))
        .then(|| runs.iter().map(|run| dag.shuffle(first, second, run)).collect())
}

/// A store of interleaved vectors → a structure store.
pub fn form_interleaved_store(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([value, address], mem) = (dag.operands(node), dag.op(node).mem()?);
    (mem.ty.is_vector() && mem.ty == dag.ty(value) && dag.has_one_use(value) && dag.phase == Phase::Early)
        .then_some(())?;
    let fields = as_interleaving(dag, value)
        .or_else(|| (2..=MAX_FIELDS as usize).find_map(|count| as_interleaving_shuffle(dag, value, count)))?;
    let (count, mask) = (fields.len() as u32, record_mask(dag, node, fields.len() as u32)?);
    Records::new(dag, mem, dag.ty(fields[0]), count, false, mask.is_some())?.store(dag, &fields, address, mask)
}
