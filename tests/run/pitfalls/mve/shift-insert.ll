; Packing a field above the low bits of another is one instruction. The best code has 2 instructions:
;   vsli.16 q0, q1, #5
;   bx lr
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define <8 x i16> @pack(<8 x i16> %low, <8 x i16> %high) #0 {
  %kept = and <8 x i16> %low, splat (i16 31)
  %moved = shl <8 x i16> %high, splat (i16 5)
  %result = or disjoint <8 x i16> %moved, %kept
  ret <8 x i16> %result
}

attributes #0 = { nounwind "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+thumb-mode" }
