; A widening sum of absolute differences is two accumulating instructions. The best code has 3 instructions:
;   uabalb z0.s, z1.h, z2.h
;   uabalt z0.s, z1.h, z2.h
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <vscale x 4 x i32> @add_distances(<vscale x 4 x i32> %sums, <vscale x 8 x i16> %a, <vscale x 8 x i16> %b) #0 {
  %high = call <vscale x 8 x i16> @llvm.umax.nxv8i16(<vscale x 8 x i16> %a, <vscale x 8 x i16> %b)
  %low = call <vscale x 8 x i16> @llvm.umin.nxv8i16(<vscale x 8 x i16> %a, <vscale x 8 x i16> %b)
  %distance = sub <vscale x 8 x i16> %high, %low
  %wide = zext <vscale x 8 x i16> %distance to <vscale x 8 x i32>
  %result = call <vscale x 4 x i32> @llvm.vector.partial.reduce.add.nxv4i32.nxv8i32(<vscale x 4 x i32> %sums, <vscale x 8 x i32> %wide)
  ret <vscale x 4 x i32> %result
}

declare <vscale x 8 x i16> @llvm.umax.nxv8i16(<vscale x 8 x i16>, <vscale x 8 x i16>)
declare <vscale x 8 x i16> @llvm.umin.nxv8i16(<vscale x 8 x i16>, <vscale x 8 x i16>)
declare <vscale x 4 x i32> @llvm.vector.partial.reduce.add.nxv4i32.nxv8i32(<vscale x 4 x i32>, <vscale x 8 x i32>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
