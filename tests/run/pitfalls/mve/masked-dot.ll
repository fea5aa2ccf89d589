; A predicated load already zeroes its inactive lanes, so the selects cost nothing. The best code has 6 instructions:
;   vctp.16 r2
;   vpstt
;   vldrht.u16 q0, [r0]
;   vldrht.u16 q1, [r1]
;   vmlav.s16 r0, q0, q1
;   bx lr
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define i32 @short_dot(ptr %a, ptr %b, i32 %count) #0 {
  %mask = call <8 x i1> @llvm.arm.mve.vctp16(i32 %count)
  %a.loaded = call <8 x i16> @llvm.masked.load.v8i16.p0(ptr align 2 %a, <8 x i1> %mask, <8 x i16> poison)
  %a.clean = select <8 x i1> %mask, <8 x i16> %a.loaded, <8 x i16> zeroinitializer
  %b.loaded = call <8 x i16> @llvm.masked.load.v8i16.p0(ptr align 2 %b, <8 x i1> %mask, <8 x i16> poison)
  %b.clean = select <8 x i1> %mask, <8 x i16> %b.loaded, <8 x i16> zeroinitializer
  %a.wide = sext <8 x i16> %a.clean to <8 x i32>
  %b.wide = sext <8 x i16> %b.clean to <8 x i32>
  %products = mul nsw <8 x i32> %a.wide, %b.wide
  %result = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %products)
  ret i32 %result
}

declare <8 x i1> @llvm.arm.mve.vctp16(i32)
declare <8 x i16> @llvm.masked.load.v8i16.p0(ptr captures(none), <8 x i1>, <8 x i16>)
declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)

attributes #0 = { nounwind "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+thumb-mode" }
