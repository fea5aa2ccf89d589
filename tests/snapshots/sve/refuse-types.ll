; An intrinsic with operands of the wrong types.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu -mattr=+sve

define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
  %r = call <vscale x 4 x i32> @llvm.aarch64.sve.add.nxv4i32(<vscale x 4 x i32> %a, <vscale x 4 x i32> %a, <vscale x 4 x i1> %m)
  ret <vscale x 4 x i32> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve
;  refuse-types.ll:4:1: error: in function 'f': not supported: the intrinsic `llvm.aarch64.sve.add.nxv4i32` with these types
;    |
;  4 | define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a, <vscale x 4 x i1> %m) nounwind {
;    | ^^^^^^
