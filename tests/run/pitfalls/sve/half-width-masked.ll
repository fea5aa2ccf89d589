; A 64-bit masked load needs no branch for each lane when SVE is there. The best code has 4 instructions:
;   ptrue p0.h, vl4
;   cmpgt p0.h, p0/z, z0.h, #0
;   ld1h {z0.h}, p0/z, [x0]
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define <4 x i16> @load_where_positive(ptr %from, <4 x i16> %keys) #0 {
  %mask = icmp sgt <4 x i16> %keys, zeroinitializer
  %result = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 %from, <4 x i1> %mask, <4 x i16> zeroinitializer)
  ret <4 x i16> %result
}

declare <4 x i16> @llvm.masked.load.v4i16.p0(ptr captures(none), <4 x i1>, <4 x i16>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
