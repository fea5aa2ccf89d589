; Arithmetic that lengthens or narrows its lanes.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define <16 x i16> @long_product(<16 x i8> %a, <16 x i8> %b, <16 x i16> %s) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %p = mul <16 x i16> %x, %y
  %r = add <16 x i16> %s, %p
  ret <16 x i16> %r
}

define <4 x i32> @mixed_signs_stay_wide(<4 x i16> %a, <4 x i16> %b) {
  %x = zext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %r = mul <4 x i32> %x, %y
  ret <4 x i32> %r
}

define <8 x i32> @sum_in_fewest_lanes(<8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %r = sub <8 x i32> %x, %y
  ret <8 x i32> %r
}

define <2 x i64> @doublewords(<2 x i64> %a, <2 x i64> %b) {
  %r = mul <2 x i64> %a, %b
  ret <2 x i64> %r
}

define <16 x i8> @rounding_shift(<16 x i16> %a) {
  %s = add <16 x i16> %a, splat (i16 8)
  %t = lshr <16 x i16> %s, splat (i16 4)
  %r = trunc <16 x i16> %t to <16 x i8>
  ret <16 x i8> %r
}

define <8 x i8> @other_addend_is_not_rounding(<8 x i16> %a) {
  %s = add <8 x i16> %a, splat (i16 4)
  %t = lshr <8 x i16> %s, splat (i16 4)
  %r = trunc <8 x i16> %t to <8 x i8>
  ret <8 x i8> %r
}

define <4 x i16> @wrapping_sum_is_not_rounding(<4 x i32> %a) {
  %s = add <4 x i32> %a, splat (i32 8)
  %t = ashr <4 x i32> %s, splat (i32 4)
  %r = call <4 x i16> @llvm.aarch64.neon.sqxtn(<4 x i32> %t)
  ret <4 x i16> %r
}

define <8 x i16> @constant_is_added_last(<8 x i16> %a, <8 x i16> %b, <8 x i16> %c) {
  %p = mul <8 x i16> %a, %b
  %q = mul <8 x i16> %a, %c
  %s = add <8 x i16> %p, splat (i16 128)
  %r = add <8 x i16> %s, %q
  ret <8 x i16> %r
}

define <4 x i32> @short_load(ptr %p) {
  %a = load <4 x i8>, ptr %p
  %r = sext <4 x i8> %a to <4 x i32>
  ret <4 x i32> %r
}

define void @short_store(ptr %p, <4 x i32> %a) {
  %t = trunc <4 x i32> %a to <4 x i8>
  store <4 x i8> %t, ptr %p
  ret void
}

define <4 x i16> @high_half_of_a_load(ptr %p) {
  %a = load <8 x i16>, ptr %p
  %r = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  ret <4 x i16> %r
}

define <4 x i16> @volatile_load_stays_whole(ptr %p) {
  %a = load volatile <8 x i16>, ptr %p
  %r = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  ret <4 x i16> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  long_product:
;    umlal v2.8h, v0.8b, v1.8b
;    umlal2 v3.8h, v0.16b, v1.16b
;    mov v0.16b, v2.16b
;    mov v1.16b, v3.16b
;    ret
;  mixed_signs_stay_wide:
;    ushll v0.4s, v0.4h, #0
;    sshll v1.4s, v1.4h, #0
;    mul v0.4s, v0.4s, v1.4s
;    ret
;  sum_in_fewest_lanes:
;    usubl v1.8h, v0.8b, v1.8b
;    sshll v0.4s, v1.4h, #0
;    sshll2 v1.4s, v1.8h, #0
;    ret
;  doublewords:
;    rev64 v2.4s, v1.4s
;    mul v2.4s, v0.4s, v2.4s
;    uaddlp v2.2d, v2.4s
;    shl v2.2d, v2.2d, #32
;    xtn v0.2s, v0.2d
;    xtn v1.2s, v1.2d
;    umlal v2.2d, v0.2s, v1.2s
;    mov v0.16b, v2.16b
;    ret
;  rounding_shift:
;    rshrn v0.8b, v0.8h, #4
;    rshrn2 v0.16b, v1.8h, #4
;    ret
;  other_addend_is_not_rounding:
;    movi v1.8h, #4
;    add v0.8h, v0.8h, v1.8h
;    shrn v0.8b, v0.8h, #4
;    ret
;  wrapping_sum_is_not_rounding:
;    movi v1.4s, #8
;    add v0.4s, v0.4s, v1.4s
;    sqshrn v0.4h, v0.4s, #4
;    ret
;  constant_is_added_last:
;    mul v1.8h, v0.8h, v1.8h
;    mla v1.8h, v0.8h, v2.8h
;    movi v0.8h, #128
;    add v0.8h, v1.8h, v0.8h
;    ret
;  short_load:
;    ldr s0, [x0]
;    sshll v0.8h, v0.8b, #0
;    sshll v0.4s, v0.4h, #0
;    ret
;  short_store:
;    xtn v0.4h, v0.4s
;    uzp1 v0.8b, v0.8b, v0.8b
;    str s0, [x0]
;    ret
;  high_half_of_a_load:
;    ldr d0, [x0, #8]
;    ret
;  volatile_load_stays_whole:
;    ldr q0, [x0]
;    mov d0, v0.d[1]
;    ret
