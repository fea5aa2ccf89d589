; Which extensions fold into a masked load or gather, and which must stay.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve

; One extension folds, and the other stays.
define <vscale x 4 x i32> @both_extensions(ptr %from, <vscale x 4 x i1> %mask) {
  %loaded = call <vscale x 4 x i16> @llvm.masked.load(ptr align 2 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i16> poison)
  %zero = zext <vscale x 4 x i16> %loaded to <vscale x 4 x i32>
  %sign = sext <vscale x 4 x i16> %loaded to <vscale x 4 x i32>
  %product = mul <vscale x 4 x i32> %zero, %sign
  ret <vscale x 4 x i32> %product
}

; The constant is not exactly the lane's low bits.
define <vscale x 4 x i16> @other_mask(ptr %from, <vscale x 4 x i1> %mask) {
  %loaded = call <vscale x 4 x i16> @llvm.masked.load(ptr align 2 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i16> poison)
  %low = and <vscale x 4 x i16> %loaded, splat (i16 32767)
  ret <vscale x 4 x i16> %low
}

; The pass-through is extended too.
define <vscale x 4 x i32> @pass_through(ptr %from, <vscale x 4 x i1> %mask, <vscale x 4 x i8> %otherwise) {
  %loaded = call <vscale x 4 x i8> @llvm.masked.load(ptr align 1 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i8> %otherwise)
  %wide = sext <vscale x 4 x i8> %loaded to <vscale x 4 x i32>
  ret <vscale x 4 x i32> %wide
}

define <vscale x 2 x i64> @gather_with_two_users(<vscale x 2 x ptr> %from, ptr %to, <vscale x 2 x i1> %mask) {
  %loaded = call <vscale x 2 x i16> @llvm.masked.gather(<vscale x 2 x ptr> align 2 %from, <vscale x 2 x i1> %mask, <vscale x 2 x i16> poison)
  store <vscale x 2 x i16> %loaded, ptr %to, align 2
  %wide = sext <vscale x 2 x i16> %loaded to <vscale x 2 x i64>
  ret <vscale x 2 x i64> %wide
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve
;  both_extensions:
;    ld1h { z0.s }, p0/z, [x0]
;    ptrue p0.b
;    movprfx z1, z0
;    sxth z1.s, p0/m, z0.s
;    mul z0.s, p0/m, z0.s, z1.s
;    ret
;  other_mask:
;    ld1h { z0.s }, p0/z, [x0]
;    and z0.s, z0.s, #0x7fff
;    ret
;  pass_through:
;    ld1sb { z1.s }, p0/z, [x0]
;    ptrue p1.b
;    sxtb z0.s, p1/m, z0.s
;    sel z0.s, p0, z1.s, z0.s
;    ret
;  gather_with_two_users:
;    ld1sh { z0.d }, p0/z, [z0.d]
;    ptrue p0.b
;    st1h { z0.d }, p0, [x0]
;    ret
