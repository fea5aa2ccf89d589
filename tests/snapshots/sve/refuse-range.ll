; An intrinsic names the range of its immediate.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu -mattr=+sve

define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
  %r = call <vscale x 4 x i32> @llvm.aarch64.sve.asrd.nxv4i32(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a, i32 33)
  ret <vscale x 4 x i32> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve
;  refuse-range.ll:4:1: error: in function 'f': not supported: the intrinsic `llvm.aarch64.sve.asrd.nxv4i32` with an immediate that is not from 1 to 32
;    |
;  4 | define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
;    | ^^^^^^
