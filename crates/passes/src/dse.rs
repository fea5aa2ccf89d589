//! Dead stores: those whose every byte is written again before it can be read, and those that change nothing.

use sieve_ir::{Inst, Intrinsic, Opcode, Size};

use crate::access::Access;
use crate::alias::{Aliases, Use, touches_memory};
use crate::editor::Editor;

const BUDGET: usize = 200;

pub fn run(editor: &mut Editor) {
    let aliases = Aliases::new(editor);
    for inst in editor.in_order() {
        let is_store = editor.is_placed(inst) && editor.body[inst].ty.is_void();
        let Some(store) = is_store.then(|| Access::of(editor, inst)).flatten() else { continue };
        if writes_back(editor, &aliases, &store).is_some() {
            (editor.count)("drop_store_of_loaded_value");
        } else if is_overwritten(editor, &aliases, &store).is_some() {
            (editor.count)("drop_dead_store");
        } else {
            continue;
        }
        editor.remove(inst);
    }
}

/// Some, if the store puts back what was loaded from the same place, in no more lanes.
fn writes_back(editor: &Editor, aliases: &Aliases, store: &Access) -> Option<()> {
    let load = Access::of(editor, store.stored?.as_inst()?)?;
    let is_same_place = load.address.distance_from(editor, &store.address)?.is_zero()
        && (!load.is_partial() || store.lanes_are_within(editor, &load));
    let earlier = |&inst: &Inst| {
        editor.body.previous_inst(inst).or_else(|| {
            let mut preds = editor.preds(editor.body.block_of(inst)?);
            editor.body.last_inst(preds.next().filter(|_| preds.next().is_none())?)
        })
    };
    let stops = |&inst: &Inst| {
        inst == load.inst
            || (touches_memory(editor, inst)
                && aliases.may(editor, (inst, Access::of(editor, inst).as_ref()), Use::Write, store))
    };
    (is_same_place && std::iter::successors(earlier(&store.inst), earlier).take(BUDGET).find(stops)? == load.inst)
        .then_some(())
}

/// Whether `later` alone writes every byte of `store`, at any vector length.
fn covers(editor: &Editor, later: &Access, store: &Access) -> bool {
    match store.address.distance_from(editor, &later.address) {
        Some(start) if later.is_partial() => start.is_zero() && store.lanes_are_within(editor, later),
        Some(start) if start.is_zero() && later.ty == store.ty => true,
        Some(start) => {
            later.is_whole_bytes(editor)
                && Size::ZERO.always_le(start)
                && (start + store.size(editor)).always_le(later.size(editor))
        }
        None => false,
    }
}

/// The first 128 bytes from the start of `store` that `access` touches, as bits.
fn byte_set(editor: &Editor, access: &Access, store: &Access) -> Option<u128> {
    let start = access.address.distance_from(editor, &store.address)?.as_fixed()?;
    Some(
        access
            .bytes(editor)?
            .map(|byte| start + byte)
            .filter(|byte| (0..128).contains(byte))
            .fold(0, |set, byte| set | 1 << byte),
    )
}

/// Some, if no path from the store can read any of its bytes. No path may close a cycle, where addresses change.
fn is_overwritten(editor: &Editor, aliases: &Aliases, store: &Access) -> Option<()> {
    let (body, is_local) = (&*editor.body, aliases.is_local(editor, store));
    let own_bytes = store.size(editor).always_le(Size::fixed(128)).then(|| byte_set(editor, store, store)).flatten();
    let mut paths = vec![(body.next_inst(store.inst)?, own_bytes)];
    for _ in 0..BUDGET {
        let Some((inst, mut left)) = paths.pop() else { return Some(()) };
        if touches_memory(editor, inst) {
            let own = Access::of(editor, inst);
            let later = own.as_ref().filter(|own| own.stored.is_some());
            left = left.map(|left| left & !later.and_then(|later| byte_set(editor, later, store)).unwrap_or(0));
            let ends_life = body.intrinsic(inst) == Some(Intrinsic::LifetimeEnd)
                && editor.operand(inst, 0) == aliases.object(editor, store.pointer);
            if left == Some(0) || (ends_life && is_local) || later.is_some_and(|later| covers(editor, later, store)) {
                continue;
            }
            // If control leaves the function here, the caller can see whatever is not local.
            (!aliases.may(editor, (inst, own.as_ref()), Use::Read, store) && (is_local || editor.goes_on(inst)))
                .then_some(())?;
        }
        let block = body.block_of(inst)?;
        match body.next_inst(inst) {
            Some(next) => paths.push((next, left)),
            None if matches!(body[inst].opcode, Opcode::Ret | Opcode::Resume | Opcode::Unreachable) => {
                is_local.then_some(())?
            }
            None => {
                for &next in body.successors(block).iter().take(BUDGET) {
                    paths.push((body.first_inst(next).filter(|_| !editor.goes_back(block, next))?, left));
                }
            }
        }
    }
    None
}
