; An intrinsic whose types have no instruction.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define <2 x i64> @halve(<2 x i64> %a) {
  %r = call <2 x i64> @llvm.aarch64.neon.shsub(<2 x i64> %a, <2 x i64> %a)
  ret <2 x i64> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  wrong-types.ll:4:1: error: in function 'halve': not supported: the intrinsic 'llvm.aarch64.neon.shsub' with these types
;    |
;  4 | define <2 x i64> @halve(<2 x i64> %a) {
;    | ^^^^^^
