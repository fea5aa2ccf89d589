; Arithmetic is done in the narrowest lanes that hold it, and on even and odd lanes if it is narrowed again.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define <vscale x 16 x i8> @fits_sixteen_bits(<vscale x 16 x i8> %a, <vscale x 16 x i8> %b) nounwind {
  %x = zext <vscale x 16 x i8> %a to <vscale x 16 x i32>
  %y = zext <vscale x 16 x i8> %b to <vscale x 16 x i32>
  %twice = shl <vscale x 16 x i32> %y, splat (i32 1)
  %d = sub <vscale x 16 x i32> %x, %twice
  %size = call <vscale x 16 x i32> @llvm.abs(<vscale x 16 x i32> %d, i1 false)
  %clamped = call <vscale x 16 x i32> @llvm.umin(<vscale x 16 x i32> %size, <vscale x 16 x i32> splat (i32 255))
  %r = trunc <vscale x 16 x i32> %clamped to <vscale x 16 x i8>
  ret <vscale x 16 x i8> %r
}

define <vscale x 8 x i8> @needs_more(<vscale x 8 x i8> %a) nounwind {
  %x = zext <vscale x 8 x i8> %a to <vscale x 8 x i32>
  %p = mul <vscale x 8 x i32> %x, splat (i32 1000)
  %s = lshr <vscale x 8 x i32> %p, splat (i32 10)
  %r = trunc <vscale x 8 x i32> %s to <vscale x 8 x i8>
  ret <vscale x 8 x i8> %r
}

define <vscale x 8 x i16> @wide_value_escapes(<vscale x 8 x i16> %a, <vscale x 8 x i16> %b, ptr %p) nounwind {
  %x = sext <vscale x 8 x i16> %a to <vscale x 8 x i32>
  %y = sext <vscale x 8 x i16> %b to <vscale x 8 x i32>
  %product = mul <vscale x 8 x i32> %x, %y
  store <vscale x 8 x i32> %product, ptr %p
  %s = ashr <vscale x 8 x i32> %product, splat (i32 5)
  %r = trunc <vscale x 8 x i32> %s to <vscale x 8 x i16>
  ret <vscale x 8 x i16> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  fits_sixteen_bits:
;    ushllb z2.h, z0.b, #0
;    ushllb z3.h, z1.b, #1
;    sub z2.h, z2.h, z3.h
;    ptrue p0.b
;    abs z2.h, p0/m, z2.h
;    lsr z0.h, z0.h, #8
;    ushllt z1.h, z1.b, #1
;    sub z1.h, z0.h, z1.h
;    abs z1.h, p0/m, z1.h
;    uqxtnb z0.b, z2.h
;    uqxtnt z0.b, z1.h
;    ret
;  needs_more:
;    and z0.h, z0.h, #0xff
;    uunpklo z1.s, z0.h
;    uunpkhi z0.s, z0.h
;    mov w0, #1000
;    mov z2.s, w0
;    mul z1.s, z1.s, z2.s
;    mul z0.s, z0.s, z2.s
;    lsr z1.s, z1.s, #10
;    lsr z0.s, z0.s, #10
;    uzp1 z0.h, z1.h, z0.h
;    ret
;  wide_value_escapes:
;    sunpklo z2.s, z0.h
;    sunpkhi z0.s, z0.h
;    sunpklo z3.s, z1.h
;    sunpkhi z1.s, z1.h
;    mul z2.s, z2.s, z3.s
;    mul z0.s, z0.s, z1.s
;    str z2, [x0]
;    str z0, [x0, #1, mul vl]
;    asr z1.s, z2.s, #5
;    asr z0.s, z0.s, #5
;    uzp1 z0.h, z1.h, z0.h
;    ret
