; Two stores to one address under opposite masks are one plain store. The best code has 3 instructions:
;   sel z0.b, p0, z0.b, z1.b
;   str z0, [x0]
;   ret
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define void @store_either(ptr %to, <vscale x 16 x i1> %mask, <vscale x 16 x i8> %yes, <vscale x 16 x i8> %no) #0 {
  call void @llvm.masked.store.nxv16i8.p0(<vscale x 16 x i8> %yes, ptr align 1 %to, <vscale x 16 x i1> %mask)
  %others = xor <vscale x 16 x i1> %mask, splat (i1 true)
  call void @llvm.masked.store.nxv16i8.p0(<vscale x 16 x i8> %no, ptr align 1 %to, <vscale x 16 x i1> %others)
  ret void
}

declare void @llvm.masked.store.nxv16i8.p0(<vscale x 16 x i8>, ptr captures(none), <vscale x 16 x i1>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
