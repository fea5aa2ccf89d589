; The index of a scalable subvector counts in multiples of vscale; that of a fixed one does not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <4 x i16> @middle(<vscale x 8 x i16> %whole) #0 {
  %upper = call <vscale x 4 x i16> @llvm.vector.extract.nxv4i16.nxv8i16(<vscale x 8 x i16> %whole, i64 4)
  %result = call <4 x i16> @llvm.vector.extract.v4i16.nxv4i16(<vscale x 4 x i16> %upper, i64 0)
  ret <4 x i16> %result
}

declare <4 x i16> @llvm.vector.extract.v4i16.nxv4i16(<vscale x 4 x i16>, i64 immarg)
declare <vscale x 4 x i16> @llvm.vector.extract.nxv4i16.nxv8i16(<vscale x 8 x i16>, i64 immarg)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
