; An intrinsic names the feature that it needs.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define <16 x i8> @round(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.aarch64.crypto.aese(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  missing-feature.ll:4:1: error: in function 'round': not supported: the intrinsic 'llvm.aarch64.crypto.aese' without the feature 'aes'
;    |
;  4 | define <16 x i8> @round(<16 x i8> %a, <16 x i8> %b) {
;    | ^^^^^^
