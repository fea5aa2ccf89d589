; Intrinsics reach the forms by immediate, by lane and for high halves.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+dotprod,+aes

define <4 x i32> @rounding_accumulate(<4 x i32> %a, <4 x i32> %b) {
  %s = call <4 x i32> @llvm.aarch64.neon.urshl(<4 x i32> %b, <4 x i32> splat (i32 -3))
  %r = add <4 x i32> %a, %s
  ret <4 x i32> %r
}

define <4 x i32> @too_far_for_an_immediate(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.aarch64.neon.urshl(<4 x i32> %a, <4 x i32> splat (i32 -33))
  ret <4 x i32> %r
}

define <4 x i32> @high_by_lane(<4 x i32> %s, <8 x i16> %a, <4 x i16> %b) {
  %h = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %l = shufflevector <4 x i16> %b, <4 x i16> poison, <4 x i32> splat (i32 1)
  %p = call <4 x i32> @llvm.aarch64.neon.sqdmull(<4 x i16> %h, <4 x i16> %l)
  %r = call <4 x i32> @llvm.aarch64.neon.sqadd(<4 x i32> %s, <4 x i32> %p)
  ret <4 x i32> %r
}

define <16 x i8> @high_polynomials(<2 x i64> %a, <2 x i64> %b) {
  %x = extractelement <2 x i64> %a, i32 1
  %y = extractelement <2 x i64> %b, i32 1
  %r = call <16 x i8> @llvm.aarch64.neon.pmull64(i64 %x, i64 %y)
  ret <16 x i8> %r
}

define i32 @dot_product(<16 x i8> %a, <16 x i8> %b) {
  %x = sext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %p)
  ret i32 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+dotprod,+aes
;  rounding_accumulate:
;    ursra v0.4s, v1.4s, #3
;    ret
;  too_far_for_an_immediate:
;    mvni v1.4s, #32
;    urshl v0.4s, v0.4s, v1.4s
;    ret
;  high_by_lane:
;    sqdmlal2 v0.4s, v1.8h, v2.h[1]
;    ret
;  high_polynomials:
;    pmull2 v0.1q, v0.2d, v1.2d
;    ret
;  dot_product:
;    movi v2.2d, #0000000000000000
;    sdot v2.4s, v0.16b, v1.16b
;    addv s0, v2.4s
;    fmov w0, s0
;    ret
