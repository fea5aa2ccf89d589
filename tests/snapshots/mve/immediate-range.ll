; SNAPSHOT-ERROR: -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve
; SNAPSHOT-ERROR: -mtriple=thumbv8.1m.main-none-eabi

define <8 x i16> @too_far(<8 x i16> %a) {
  %result = call <8 x i16> @llvm.arm.mve.vrshr.imm.v8i16(<8 x i16> %a, i32 17, i32 0)
  ret <8 x i16> %result
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve
;  immediate-range.ll:4:1: error: in function 'too_far': not supported: `llvm.arm.mve.vrshr.imm.v8i16` with the immediate 17, which must be from 1 to 16
;    |
;  4 | define <8 x i16> @too_far(<8 x i16> %a) {
;    | ^^^^^^

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabi
;  immediate-range.ll:4:1: error: in function 'too_far': not supported: `llvm.arm.mve.vrshr.imm.v8i16` without the feature `mve`
;    |
;  4 | define <8 x i16> @too_far(<8 x i16> %a) {
;    | ^^^^^^
