; An intrinsic names the feature that it lacks.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu -mattr=+sve

define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
  %r = call <vscale x 4 x i32> @llvm.aarch64.sve.sqdmulh.nxv4i32(<vscale x 4 x i32> %a, <vscale x 4 x i32> %a)
  ret <vscale x 4 x i32> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve
;  refuse-feature.ll:4:1: error: in function 'f': not supported: the intrinsic `llvm.aarch64.sve.sqdmulh.nxv4i32` without the feature `sve2`
;    |
;  4 | define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
;    | ^^^^^^
