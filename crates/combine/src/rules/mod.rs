//! Which rules apply to which operation, in the order in which they are tried.

mod algebra;
mod bits;
mod bytes;
mod casts;
mod compare;
mod division;
mod extending;
mod float;
mod gather;
mod halves;
mod interleave;
mod mask_bits;
mod masked;
mod memory;
mod narrow;
mod region;
mod select;
mod shuffle;
mod sums;

use sieve_dag::{Op, Rule, Ty, rules};

use self::{algebra::*, bits::*, bytes::*, casts::*, compare::*, division::*, extending::*, float::*, gather::*};
use self::{halves::*, mask_bits::*};
use self::{interleave::*, masked::*, memory::*, narrow::*, region::*, select::*, shuffle::*, sums::*};

pub fn shared(op: Op, ty: Ty) -> &'static [Rule] {
    match op {
        Op::Add if ty.is_vector() => rules![merge_constants, add_negated, add_under_mask, add_mask, add_constant_last],
        Op::Add => rules![merge_constants, add_negated, move_offset_outwards],
        Op::Sub => rules![subtract_constant, subtract_negated, subtract_extremes, add_mask],
        Op::Mul => rules![merge_constants, multiply_by_power_of_two, square_absolute_difference, narrow_product],
        Op::Div(_) => rules![divide_by_constant],
        Op::Rem(_) => rules![remainder_by_constant],
        Op::And if ty.is_mask() => rules![absorb_mask],
        Op::And => {
            rules![
                known_constant,
                drop_redundant_and,
                zero_extend_load,
                merge_constants,
                narrow_load,
                complete_extension,
                drop_unused_bits
            ]
        }
        Op::Or if ty.is_mask() => rules![absorb_mask],
        Op::Or => rules![merge_constants, merge_loaded_pieces, form_rotate, drop_unused_bits],
        Op::Xor => rules![merge_constants, invert_comparison],
        Op::Shl => rules![merge_shifts, shift_offset_outwards, drop_unused_bits],
        Op::Shr(_) => rules![
            known_constant,
            merge_shifts,
            shifts_to_extension,
            form_multiply_high,
            form_average,
            drop_unused_bits
        ],
        Op::Min(_) | Op::Max(_) => rules![merge_constants, narrow_min_max],
        Op::Abs => rules![form_absolute_difference],
        Op::SignExtendLow(_) => {
            rules![drop_redundant_extension, sign_extend_load, complete_extension, drop_unused_bits]
        }
        Op::Extended(..) => rules![drop_redundant_extension],
        Op::Ext(_) => rules![
            merge_extensions,
            extend_truncation,
            extend_scalar_load,
            extend_pass_through,
            cast_splat,
            extend_narrowed
        ],
        Op::ExtendHalf(..) => rules![extend_narrowed, extend_joined_half],
        Op::TrailingZeros | Op::Popcount => rules![count_mask_bits],
        Op::Trunc => rules![
            merge_truncations,
            narrow_load,
            form_saturating_truncation,
            narrow_arithmetic,
            narrow_region,
            cast_splat,
            drop_unused_bits
        ],
        Op::Bitcast => rules![merge_bitcasts, load_as_other_type],
        Op::Cmp(_) => rules![
            decide_comparison,
            compare_truth,
            compare_difference,
            narrow_comparison,
            compare_range_unmasked,
            test_mask_bits
        ],
        Op::Select => {
            rules![select_on_inverse, select_of_truths, select_zeroed_lanes, drop_inner_select, select_before_extension]
        }
        Op::Branch => rules![branch_on_inverse],
        Op::Phi => rules![drop_trivial_phi, narrow_accumulator, narrow_extreme],
        Op::FAdd | Op::FSub => rules![fuse_multiply_add, add_negated_float],
        Op::FMul => rules![double_by_adding],
        Op::FNeg => rules![cancel_negations],
        Op::Load(_) => rules![forward_store, form_interleaved_load],
        Op::Store(_) => {
            rules![
                form_interleaved_store,
                store_low_bits,
                store_uncast,
                store_float_as_integer,
                merge_constant_stores,
                merge_stored_pieces
            ]
        }
        Op::MaskedLoad(_) => rules![resolve_constant_mask, form_interleaved_load],
        Op::MaskedStore(_) => {
            rules![
                resolve_constant_mask,
                form_interleaved_store,
                store_active_lanes,
                store_low_bits,
                merge_opposite_stores
            ]
        }
        Op::Gather(..) | Op::Scatter(..) => rules![step_base_not_offsets, extract_base, extract_scale, narrow_offsets],
        Op::InsertLane => rules![form_build_vector],
        Op::ExtractLane => rules![trace_lane, load_one_lane],
        Op::Shuffle(_) => rules![simplify_shuffle],
        Op::ExtractSubvector(_) => rules![extract_from_source, load_one_part],
        Op::Reverse => rules![cancel_reverses],
        Op::PartialSum => rules![form_dot_product],
        Op::Reduce(_) => rules![reduce_through_dot_product],
        _ => &[],
    }
}

/// The rules that are tried once no other applies anywhere.
pub fn deferred(op: Op) -> &'static [Rule] {
    match op {
        Op::Ext(_) => rules![extend_vector_load],
        Op::Trunc => rules![truncate_in_store],
        Op::Gather(..) => rules![gathers_to_interleaved_load],
        Op::Scatter(..) => rules![scatters_to_interleaved_store],
        _ => &[],
    }
}
