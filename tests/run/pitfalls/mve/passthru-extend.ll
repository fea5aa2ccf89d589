; Extending a masked load extends the pass-through lanes too, whatever their registers' high bits hold.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

; The narrow value has a second user.
define void @zero_extend(ptr %from, <4 x i32> %keys, <4 x i32> %spares, ptr %wide, ptr %narrow) #0 {
  %mask = icmp slt <4 x i32> %keys, zeroinitializer
  %passthru = trunc <4 x i32> %spares to <4 x i8>
  %loaded = call <4 x i8> @llvm.masked.load.v4i8.p0(ptr align 1 %from, <4 x i1> %mask, <4 x i8> %passthru)
  %extended = zext <4 x i8> %loaded to <4 x i32>
  store <4 x i32> %extended, ptr %wide, align 4
  store <4 x i8> %loaded, ptr %narrow, align 1
  ret void
}

; The sign extension is hidden in a conversion.
define void @convert(ptr %from, <4 x i32> %keys, <4 x i32> %spares, ptr %floats) #0 {
  %mask = icmp slt <4 x i32> %keys, zeroinitializer
  %passthru = trunc <4 x i32> %spares to <4 x i8>
  %loaded = call <4 x i8> @llvm.masked.load.v4i8.p0(ptr align 1 %from, <4 x i1> %mask, <4 x i8> %passthru)
  %converted = sitofp <4 x i8> %loaded to <4 x float>
  store <4 x float> %converted, ptr %floats, align 4
  ret void
}

declare <4 x i8> @llvm.masked.load.v4i8.p0(ptr captures(none), <4 x i1>, <4 x i8>)

attributes #0 = { nounwind "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+thumb-mode" }
