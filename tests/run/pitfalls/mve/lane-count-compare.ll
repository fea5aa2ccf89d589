; Only `lane < n`, with n of at most 32 bits, is a tail predicate.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define <8 x i16> @up_to(i16 %last, <8 x i16> %yes, <8 x i16> %no) #0 {
  %one = insertelement <8 x i16> poison, i16 %last, i32 0
  %all = shufflevector <8 x i16> %one, <8 x i16> poison, <8 x i32> zeroinitializer
  %mask = icmp uge <8 x i16> %all, <i16 0, i16 1, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7>
  %result = select <8 x i1> %mask, <8 x i16> %yes, <8 x i16> %no
  ret <8 x i16> %result
}

define <2 x i64> @below(i64 %count, <2 x i64> %yes, <2 x i64> %no) #0 {
  %one = insertelement <2 x i64> poison, i64 %count, i32 0
  %all = shufflevector <2 x i64> %one, <2 x i64> poison, <2 x i32> zeroinitializer
  %mask = icmp ult <2 x i64> <i64 0, i64 1>, %all
  %result = select <2 x i1> %mask, <2 x i64> %yes, <2 x i64> %no
  ret <2 x i64> %result
}

attributes #0 = { nounwind "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+thumb-mode" }
