; No register holds such a lane, and the vector cannot be taken apart.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu -mattr=+sve
define <vscale x 2 x i128> @wide(<vscale x 2 x i128> %a, <vscale x 2 x i128> %b) {
  %sum = add <vscale x 2 x i128> %a, %b
  ret <vscale x 2 x i128> %sum
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve
;  wide-scalable-lanes.ll:3:1: error: in function 'wide': not supported: a scalable vector with lanes wider than 64 bits
;    |
;  3 | define <vscale x 2 x i128> @wide(<vscale x 2 x i128> %a, <vscale x 2 x i128> %b) {
;    | ^^^^^^
