; Division is done in line only up to a limit.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define i512 @divide(i512 %a, i512 %b) {
  %r = udiv i512 %a, %b
  ret i512 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  wide-division.ll:4:1: error: in function 'divide': not supported: a division of more than 256 bits, with the type i512
;    |
;  4 | define i512 @divide(i512 %a, i512 %b) {
;    | ^^^^^^
