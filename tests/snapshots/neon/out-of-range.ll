; An intrinsic names the range of its immediate.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define <8 x i8> @narrow(<8 x i16> %a) {
  %r = call <8 x i8> @llvm.aarch64.neon.sqshrn(<8 x i16> %a, i32 9)
  ret <8 x i8> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  out-of-range.ll:4:1: error: in function 'narrow': not supported: the intrinsic 'llvm.aarch64.neon.sqshrn' with an operand that is not a constant from 1 to 8
;    |
;  4 | define <8 x i8> @narrow(<8 x i16> %a) {
;    | ^^^^^^
