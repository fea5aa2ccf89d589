; A select may become a masked load's pass-through, but the load must not sink past a store to the same memory.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define void @exchange(ptr %cells, ptr %offers) #0 {
  %offer = load <vscale x 8 x i16>, ptr %offers, align 2
  %mask = icmp sgt <vscale x 8 x i16> %offer, splat (i16 100)
  %old = call <vscale x 8 x i16> @llvm.masked.load.nxv8i16.p0(ptr align 2 %cells, <vscale x 8 x i1> %mask, <vscale x 8 x i16> poison)
  call void @llvm.masked.store.nxv8i16.p0(<vscale x 8 x i16> %offer, ptr align 2 %cells, <vscale x 8 x i1> %mask)
  %returned = select <vscale x 8 x i1> %mask, <vscale x 8 x i16> %old, <vscale x 8 x i16> splat (i16 -1)
  store <vscale x 8 x i16> %returned, ptr %offers, align 2
  ret void
}

declare <vscale x 8 x i16> @llvm.masked.load.nxv8i16.p0(ptr captures(none), <vscale x 8 x i1>, <vscale x 8 x i16>)
declare void @llvm.masked.store.nxv8i16.p0(<vscale x 8 x i16>, ptr captures(none), <vscale x 8 x i1>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
