; Work that widens and narrows again can stay in even and odd lanes, unshuffled. The best code has 5 instructions:
;   umullb z2.h, z0.b, z1.b
;   umullt z1.h, z0.b, z1.b
;   uqshrnb z0.b, z2.h, #6
;   uqshrnt z0.b, z1.h, #6
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <vscale x 16 x i8> @apply_gain(<vscale x 16 x i8> %pixels, <vscale x 16 x i8> %gains) #0 {
  %p = zext <vscale x 16 x i8> %pixels to <vscale x 16 x i16>
  %g = zext <vscale x 16 x i8> %gains to <vscale x 16 x i16>
  %product = mul nuw <vscale x 16 x i16> %p, %g
  %scaled = lshr <vscale x 16 x i16> %product, splat (i16 6)
  %clamped = call <vscale x 16 x i16> @llvm.umin.nxv16i16(<vscale x 16 x i16> %scaled, <vscale x 16 x i16> splat (i16 255))
  %result = trunc nuw <vscale x 16 x i16> %clamped to <vscale x 16 x i8>
  ret <vscale x 16 x i8> %result
}

declare <vscale x 16 x i16> @llvm.umin.nxv16i16(<vscale x 16 x i16>, <vscale x 16 x i16>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
