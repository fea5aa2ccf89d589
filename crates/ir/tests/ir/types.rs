//! Types, their layouts, and constants.

use sieve_ir::*;

fn module(layout: &str) -> Module {
    let mut module = Module::default();
    module.layout = DataLayout::parse(layout).unwrap();
    module
}

#[test]
fn an_id_spells_out_a_vector() {
    let ty = Type::scalable(Type::int(limits::MAX_INT_BITS), limits::MAX_LANES);
    assert_eq!((ty.lane_bits(), ty.lanes(), ty.is_scalable(), ty.int_bits()), (8192, 4096, true, None));
    assert_eq!(ty.with_lanes(2).with_lane_type(Type::BF16).to_string(), "<vscale x 2 x bfloat>");
    assert_eq!(Type::vector(Type::F64, 1).as_int().mask_type().to_string(), "<1 x i1>");
    assert!(!Type::vector(Type::I8, 1).same_shape(Type::I8));
}

#[test]
fn sizes_and_alignments_follow_the_data_layout() {
    let wide = module("e-m:e-p270:32:32-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32");
    let narrow = module("e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64");
    // The stored bytes, the allocated bytes and the alignment.
    let measure = |module: &Module, ty| {
        [module.store_size(ty).fixed, module.alloc_size(ty).fixed, module.align_of(ty).bytes() as i64]
    };
    for (ty, in_wide, in_narrow) in [
        (Type::I1, [1, 1, 1], [1, 1, 1]),
        (Type::int(24), [3, 4, 4], [3, 4, 4]),
        (Type::int(129), [17, 32, 16], [17, 24, 8]),
        (Type::PTR, [8, 8, 8], [4, 4, 4]),
        (Type::vector(Type::I32, 4), [16, 16, 16], [16, 16, 8]),
        (Type::vector(Type::I32, 3), [12, 16, 16], [12, 16, 16]),
        (Type::vector(Type::I1, 12), [2, 2, 2], [2, 2, 2]),
    ] {
        assert_eq!((measure(&wide, ty), measure(&narrow, ty)), (in_wide, in_narrow), "{ty}");
    }
    let padded = wide.types.structure(&[Type::I8, wide.types.array(Type::I64, 2), Type::I16]);
    assert_eq!((measure(&wide, padded), wide.field_offset(padded, 2)), ([32, 32, 8], Size::fixed(24)));
    let tuple = wide.types.structure(&[Type::scalable(Type::I32, 4); 3]);
    assert_eq!((wide.alloc_size(tuple), wide.field_offset(tuple, 1)), (Size::scalable(48), Size::scalable(16)));
    assert_eq!(wide.preferred_align(Type::I8).bytes(), 4);
    assert!(!wide.is_sized(wide.types.array(Type::I64, 1 << 61)));
}

#[test]
fn sizes_compare_only_when_every_vector_length_agrees() {
    assert!(Size::fixed(16).always_le(Size::scalable(16)));
    assert!(!Size::scalable(1).always_le(Size::fixed(1000)) && !Size::fixed(17).always_le(Size::scalable(16)));
}

#[test]
fn a_constant_has_one_form() {
    let (types, mut pool) = (Types::default(), ConstPool::default());
    let (vector, array) = (Type::vector(Type::I16, 2), types.array(Type::I16, 2));
    let [zero, minus_two] = [0, -2].map(|value| pool.int(Type::I16, value));
    let poison = pool.poison(Type::I16);
    assert_eq!(pool.aggregate(vector, &[minus_two; 2]), pool.int(vector, 0xfffe));
    assert_eq!(pool.aggregate(vector, &[zero; 2]), pool.zero(vector));
    assert_eq!(pool.aggregate(array, &[poison; 2]), pool.poison(array));
    assert_eq!(pool.data(array, &[0; 4]), pool.zero(array));
    assert_ne!(pool.float(Type::F32, 1 << 31), pool.zero(Type::F32));
    let data = pool.aggregate(array, &[zero, minus_two]);
    assert_eq!(pool.get(data), Constant::Data(&[0, 0, 0xfe, 0xff]));
    assert_eq!(pool.member(&types, data, 1), Some(minus_two));
}

#[test]
fn rounding_keeps_signalling_nans() {
    assert_eq!(FloatKind::Single.round(0x7ff4_0000_2000_0000), (0x7fa0_0001, true));
    assert_eq!(FloatKind::Single.round(0.1f64.to_bits()), (0.1f32.to_bits().into(), false));
    assert_eq!(FloatKind::Half.round((-2f64).to_bits()), (0xc000, true));
}
