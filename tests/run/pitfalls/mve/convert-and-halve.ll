; A conversion times a power of two is a fixed-point vcvt, whose scale is an immediate.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define <4 x float> @halve(<4 x i32> %numbers, <4 x i32> %unused, ptr %flag) #0 {
  store i32 1, ptr %flag
  %converted = uitofp <4 x i32> %numbers to <4 x float>
  %halved = fmul <4 x float> %converted, splat (float 0.5)
  ret <4 x float> %halved
}

attributes #0 = { nounwind "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+thumb-mode" }
