; SVE2.1 is out of scope.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu -mattr=+sve2p1

define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
  %r = call <vscale x 4 x i32> @llvm.aarch64.sve.sclamp.nxv4i32(<vscale x 4 x i32> %a, <vscale x 4 x i32> %a, <vscale x 4 x i32> %a)
  ret <vscale x 4 x i32> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2p1
;  refuse-sve2p1.ll:4:1: error: in function 'f': not supported: the intrinsic 'llvm.aarch64.sve.sclamp.nxv4i32'
;    |
;  4 | define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
;    | ^^^^^^
