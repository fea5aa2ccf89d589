; Lanes are divided in line only up to a limit.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define <2 x i512> @divide(<2 x i512> %a, <2 x i512> %b) {
  %r = udiv <2 x i512> %a, %b
  ret <2 x i512> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  wide-division.ll:4:1: error: in function 'divide': not supported: a division of lanes of more than 256 bits, with the type i512
;    |
;  4 | define <2 x i512> @divide(<2 x i512> %a, <2 x i512> %b) {
;    | ^^^^^^
