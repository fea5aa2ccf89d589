; SNAPSHOT-ERROR: -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve

define <4 x float> @rotated(<4 x float> %a) {
  %result = call <4 x float> @llvm.arm.mve.vcmulq.v4f32(i32 1, <4 x float> %a, <4 x float> %a)
  ret <4 x float> %result
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve
;  missing-feature.ll:3:1: error: in function 'rotated': not supported: `llvm.arm.mve.vcmulq.v4f32` without the feature `mve.fp`
;    |
;  3 | define <4 x float> @rotated(<4 x float> %a) {
;    | ^^^^^^
