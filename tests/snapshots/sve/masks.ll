; Predicate logic, padding bits, and tests whose flags are set already.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define <vscale x 4 x i1> @chained_compares(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b) nounwind {
  %low = icmp sge <vscale x 4 x i32> %a, %b
  %high = icmp ult <vscale x 4 x i32> %a, splat (i32 128)
  %both = and <vscale x 4 x i1> %low, %high
  %r = and <vscale x 4 x i1> %m, %both
  ret <vscale x 4 x i1> %r
}

define <vscale x 16 x i1> @padding_is_clear(<vscale x 4 x i32> %a) nounwind {
  %m = icmp eq <vscale x 4 x i32> %a, zeroinitializer
  %r = call <vscale x 16 x i1> @llvm.aarch64.sve.convert.to.svbool.nxv4i1(<vscale x 4 x i1> %m)
  ret <vscale x 16 x i1> %r
}

define <vscale x 16 x i1> @padding_is_unknown(<vscale x 16 x i1> %bytes) nounwind {
  %m = call <vscale x 4 x i1> @llvm.aarch64.sve.convert.from.svbool.nxv4i1(<vscale x 16 x i1> %bytes)
  %r = call <vscale x 16 x i1> @llvm.aarch64.sve.convert.to.svbool.nxv4i1(<vscale x 4 x i1> %m)
  ret <vscale x 16 x i1> %r
}

define i1 @flags_of_a_compare(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a) nounwind {
  %c = call <vscale x 4 x i1> @llvm.aarch64.sve.cmpgt.nxv4i32(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a, <vscale x 4 x i32> splat (i32 3))
  %r = call i1 @llvm.aarch64.sve.ptest.any.nxv4i1(<vscale x 4 x i1> %m, <vscale x 4 x i1> %c)
  ret i1 %r
}

define i1 @last_byte_is_not_last_lane(i64 %i, i64 %n) nounwind {
  %m = call <vscale x 4 x i1> @llvm.get.active.lane.mask(i64 %i, i64 %n)
  %b = call <vscale x 16 x i1> @llvm.aarch64.sve.convert.to.svbool.nxv4i1(<vscale x 4 x i1> %m)
  %r = call i1 @llvm.aarch64.sve.ptest.last.nxv16i1(<vscale x 16 x i1> splat (i1 true), <vscale x 16 x i1> %b)
  ret i1 %r
}

define i1 @floats_set_no_flags(<vscale x 4 x float> %a, <vscale x 4 x float> %b) nounwind {
  %c = fcmp olt <vscale x 4 x float> %a, %b
  %r = call i1 @llvm.vector.reduce.or(<vscale x 4 x i1> %c)
  ret i1 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  chained_compares:
;    cmpge p0.s, p0/z, z0.s, z1.s
;    cmpls p0.s, p0/z, z0.s, #127
;    ret
;  padding_is_clear:
;    ptrue p0.b
;    cmpeq p0.s, p0/z, z0.s, #0
;    ret
;  padding_is_unknown:
;    ptrue p1.s
;    mov p0.b, p1/z, p0.b
;    ret
;  flags_of_a_compare:
;    cmpgt p0.s, p0/z, z0.s, #3
;    cset w0, ne
;    ret
;  last_byte_is_not_last_lane:
;    whilelo p0.s, x0, x1
;    ptrue p1.b
;    ptest p1, p0.b
;    cset w0, lo
;    ret
;  floats_set_no_flags:
;    ptrue p0.b
;    fcmgt p0.s, p0/z, z1.s, z0.s
;    ptest p0, p0.b
;    cset w0, ne
;    ret
