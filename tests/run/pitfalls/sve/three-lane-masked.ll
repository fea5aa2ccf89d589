; A masked load of <vscale x 3 x i32> keeps its pass-through, and nothing past the last lane is written.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

define void @replace_negative(ptr %values, ptr %from) #0 {
  %old = load <vscale x 3 x i32>, ptr %values, align 4
  %mask = icmp slt <vscale x 3 x i32> %old, zeroinitializer
  %new = call <vscale x 3 x i32> @llvm.masked.load.nxv3i32.p0(ptr align 4 %from, <vscale x 3 x i1> %mask, <vscale x 3 x i32> %old)
  store <vscale x 3 x i32> %new, ptr %values, align 4
  ret void
}

declare <vscale x 3 x i32> @llvm.masked.load.nxv3i32.p0(ptr captures(none), <vscale x 3 x i1>, <vscale x 3 x i32>)

attributes #0 = { nounwind vscale_range(1,16) "target-features"="+neon,+sve,+sve2,+v9a" }
