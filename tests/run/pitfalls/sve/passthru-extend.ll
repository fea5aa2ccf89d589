; Extending a masked load or gather extends the pass-through lanes too, whatever their registers' high bits hold.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

; The narrow value has a second user.
define void @zero_extend(ptr %from, ptr %keys, ptr %spares, ptr %wide, ptr %narrow) #0 {
  %key = load <vscale x 4 x i32>, ptr %keys, align 4
  %mask = icmp slt <vscale x 4 x i32> %key, zeroinitializer
  %spare = load <vscale x 4 x i32>, ptr %spares, align 4
  %passthru = trunc <vscale x 4 x i32> %spare to <vscale x 4 x i8>
  %loaded = call <vscale x 4 x i8> @llvm.masked.load.nxv4i8.p0(ptr align 1 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i8> %passthru)
  %extended = zext <vscale x 4 x i8> %loaded to <vscale x 4 x i32>
  store <vscale x 4 x i32> %extended, ptr %wide, align 4
  store <vscale x 4 x i8> %loaded, ptr %narrow, align 1
  ret void
}

; The sign extension is hidden in a conversion.
define void @convert(ptr %from, ptr %keys, ptr %spares, ptr %floats) #0 {
  %key = load <vscale x 4 x i32>, ptr %keys, align 4
  %mask = icmp slt <vscale x 4 x i32> %key, zeroinitializer
  %spare = load <vscale x 4 x i32>, ptr %spares, align 4
  %passthru = trunc <vscale x 4 x i32> %spare to <vscale x 4 x i8>
  %loaded = call <vscale x 4 x i8> @llvm.masked.load.nxv4i8.p0(ptr align 1 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i8> %passthru)
  %converted = sitofp <vscale x 4 x i8> %loaded to <vscale x 4 x float>
  store <vscale x 4 x float> %converted, ptr %floats, align 4
  ret void
}

; A gather goes wrong with only one user.
define void @gather(ptr %from, ptr %keys, ptr %spares, ptr %wide) #0 {
  %key = load <vscale x 4 x i32>, ptr %keys, align 4
  %mask = icmp slt <vscale x 4 x i32> %key, zeroinitializer
  %spare = load <vscale x 4 x i32>, ptr %spares, align 4
  %passthru = trunc <vscale x 4 x i32> %spare to <vscale x 4 x i8>
  %index = and <vscale x 4 x i32> %key, splat (i32 63)
  %addresses = getelementptr i8, ptr %from, <vscale x 4 x i32> %index
  %loaded = call <vscale x 4 x i8> @llvm.masked.gather.nxv4i8.nxv4p0(<vscale x 4 x ptr> align 1 %addresses, <vscale x 4 x i1> %mask, <vscale x 4 x i8> %passthru)
  %extended = zext <vscale x 4 x i8> %loaded to <vscale x 4 x i32>
  store <vscale x 4 x i32> %extended, ptr %wide, align 4
  ret void
}

declare <vscale x 4 x i8> @llvm.masked.gather.nxv4i8.nxv4p0(<vscale x 4 x ptr>, <vscale x 4 x i1>, <vscale x 4 x i8>)
declare <vscale x 4 x i8> @llvm.masked.load.nxv4i8.p0(ptr captures(none), <vscale x 4 x i1>, <vscale x 4 x i8>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
