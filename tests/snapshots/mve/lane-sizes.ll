; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55

define <8 x i16> @scaled_product(<8 x i16> %a, <8 x i16> %b) nounwind {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul nsw <8 x i32> %x, %y
  %scaled = ashr <8 x i32> %product, splat (i32 12)
  %above = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %scaled, <8 x i32> splat (i32 -32768))
  %within = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %above, <8 x i32> splat (i32 32767))
  %result = trunc <8 x i32> %within to <8 x i16>
  ret <8 x i16> %result
}

; No narrower lane has this range.
define <4 x i32> @other_clamp(<4 x i32> %a) nounwind {
  %above = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %a, <4 x i32> splat (i32 -32767))
  %within = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %above, <4 x i32> splat (i32 32767))
  ret <4 x i32> %within
}

define <4 x i32> @top_halves(<8 x i16> %a) nounwind {
  %odd = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %wide = sext <4 x i16> %odd to <4 x i32>
  ret <4 x i32> %wide
}

define i32 @signed_lane(<8 x i16> %a) nounwind {
  %lane = extractelement <8 x i16> %a, i32 3
  %wide = sext i16 %lane to i32
  ret i32 %wide
}

define i64 @long_dot(i64 %sum, ptr %p, <8 x i16> %b) nounwind {
  %a = load <8 x i8>, ptr %p
  %x = zext <8 x i8> %a to <8 x i64>
  %y = sext <8 x i16> %b to <8 x i64>
  %products = mul <8 x i64> %x, %y
  %total = call i64 @llvm.vector.reduce.add.v8i64(<8 x i64> %products)
  %result = add i64 %sum, %total
  ret i64 %result
}

; The products wrap before they are extended, so this is no dot product.
define i32 @wrapped_products(<8 x i16> %a, <8 x i16> %b) nounwind {
  %products = mul <8 x i16> %a, %b
  %wide = sext <8 x i16> %products to <8 x i32>
  %total = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %wide)
  ret i32 %total
}

define <8 x i16> @narrow_offsets(ptr %base, <8 x i8> %index) nounwind {
  %wide = zext <8 x i8> %index to <8 x i32>
  %addresses = getelementptr [4 x i16], ptr %base, <8 x i32> %wide
  %result = call <8 x i16> @llvm.masked.gather.v8i16.v8p0(<8 x ptr> align 2 %addresses, <8 x i1> splat (i1 true), <8 x i16> poison)
  ret <8 x i16> %result
}

; Scaled, these offsets may not fit sixteen bits.
define <8 x i16> @wide_offsets(ptr %base, <8 x i16> %index) nounwind {
  %wide = zext <8 x i16> %index to <8 x i32>
  %addresses = getelementptr [4 x i16], ptr %base, <8 x i32> %wide
  %result = call <8 x i16> @llvm.masked.gather.v8i16.v8p0(<8 x ptr> align 2 %addresses, <8 x i1> splat (i1 true), <8 x i16> poison)
  ret <8 x i16> %result
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
;  scaled_product:
;    vmullb.s16 q2, q0, q1
;    vqshrnb.s32 q2, q2, #12
;    vmullt.s16 q0, q0, q1
;    vqshrnt.s32 q2, q0, #12
;    vmov q0, q2
;    bx lr
;  other_clamp:
;    ldr r0, .LCPI1_1
;    vdup.32 q1, r0
;    vmax.s32 q0, q0, q1
;    vmov.i32 q1, #0x7fff
;    vmin.s32 q0, q0, q1
;    bx lr
;  .LCPI1_1:
;    .long 4294934529
;  top_halves:
;    vshr.s32 q0, q0, #16
;    bx lr
;  signed_lane:
;    vmov.s16 r0, q0[3]
;    bx lr
;  long_dot:
;    vldrb.u16 q1, [r2]
;    vmlaldava.s16 r0, r1, q1, q0
;    bx lr
;  wrapped_products:
;    vmul.i16 q0, q0, q1
;    vaddv.s16 r0, q0
;    bx lr
;  narrow_offsets:
;    vshllb.u8 q0, q0, #3
;    vldrh.u16 q1, [r0, q0]
;    vmov q0, q1
;    bx lr
;  wide_offsets:
;    sub sp, #32
;    vstrw.32 q0, [sp]
;    mov r1, sp
;    vldrh.u32 q0, [r1]
;    vldrh.u32 q1, [r1, #8]
;    vshl.i32 q0, q0, #3
;    vshl.i32 q1, q1, #3
;    vldrh.u32 q2, [r0, q0]
;    vldrh.u32 q0, [r0, q1]
;    add r0, sp, #16
;    vstrh.32 q2, [r0]
;    vstrh.32 q0, [r0, #8]
;    vldrw.u32 q0, [sp, #16]
;    add sp, #32
;    bx lr
