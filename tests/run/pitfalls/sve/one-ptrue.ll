; One all-true byte predicate serves every element size. The best code has 5 instructions:
;   ptrue p0.b
;   ld1sh {z0.d}, p0/z, [x0]
;   cnt z0.s, p0/m, z0.s
;   rbit z0.h, p0/m, z0.h
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <vscale x 8 x i16> @three_sizes(ptr %from) #0 {
  %narrow = load <vscale x 2 x i16>, ptr %from, align 2
  %wide = sext <vscale x 2 x i16> %narrow to <vscale x 2 x i64>
  %words = bitcast <vscale x 2 x i64> %wide to <vscale x 4 x i32>
  %ones = call <vscale x 4 x i32> @llvm.ctpop.nxv4i32(<vscale x 4 x i32> %words)
  %halves = bitcast <vscale x 4 x i32> %ones to <vscale x 8 x i16>
  %flipped = call <vscale x 8 x i16> @llvm.bitreverse.nxv8i16(<vscale x 8 x i16> %halves)
  ret <vscale x 8 x i16> %flipped
}

declare <vscale x 8 x i16> @llvm.bitreverse.nxv8i16(<vscale x 8 x i16>)
declare <vscale x 4 x i32> @llvm.ctpop.nxv4i32(<vscale x 4 x i32>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
