; Lanes that are read, written and summed where they are.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define <4 x float> @by_lane(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %s = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> splat (i32 3)
  %r = call <4 x float> @llvm.fma(<4 x float> %a, <4 x float> %s, <4 x float> %c)
  ret <4 x float> %r
}

define <8 x i16> @repeat_load(ptr %p) {
  %x = load i16, ptr %p
  %v = insertelement <8 x i16> poison, i16 %x, i32 0
  %r = shufflevector <8 x i16> %v, <8 x i16> poison, <8 x i32> zeroinitializer
  ret <8 x i16> %r
}

define <4 x i32> @load_lane(<4 x i32> %a, ptr %p) {
  %x = load i32, ptr %p
  %r = insertelement <4 x i32> %a, i32 %x, i32 2
  ret <4 x i32> %r
}

define <4 x i32> @load_stays_before_store(<4 x i32> %a, ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr %q
  %r = insertelement <4 x i32> %a, i32 %x, i32 2
  ret <4 x i32> %r
}

define void @store_lane(<8 x i16> %a, ptr %p) {
  %x = extractelement <8 x i16> %a, i32 5
  store i16 %x, ptr %p
  ret void
}

define i64 @signed_lane(<16 x i8> %a) {
  %x = extractelement <16 x i8> %a, i32 9
  %r = sext i8 %x to i64
  ret i64 %r
}

define i32 @variable_lane(<4 x i32> %a, i64 %i) {
  %r = extractelement <4 x i32> %a, i64 %i
  ret i32 %r
}

define <4 x float> @neighbours(<4 x float> %a, <4 x float> %b) {
  %e = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %o = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = fadd <4 x float> %e, %o
  ret <4 x float> %r
}

define i32 @sum_of_bytes(<32 x i8> %a) {
  %x = zext <32 x i8> %a to <32 x i32>
  %r = call i32 @llvm.vector.reduce.add(<32 x i32> %x)
  ret i32 %r
}

define <1 x double> @one_lane(<1 x double> %a, <1 x double> %b) {
  %r = fadd <1 x double> %a, %b
  ret <1 x double> %r
}

define float @in_order(float %s, <2 x float> %a) {
  %r = call float @llvm.vector.reduce.fadd(float %s, <2 x float> %a)
  ret float %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  by_lane:
;    fmla v2.4s, v0.4s, v1.s[3]
;    mov v0.16b, v2.16b
;    ret
;  repeat_load:
;    ld1r { v0.8h }, [x0]
;    ret
;  load_lane:
;    ld1 { v0.s }[2], [x0]
;    ret
;  load_stays_before_store:
;    ldr w0, [x0]
;    str wzr, [x1]
;    mov v0.s[2], w0
;    ret
;  store_lane:
;    st1 { v0.h }[5], [x0]
;    ret
;  signed_lane:
;    smov x0, v0.b[9]
;    ret
;  variable_lane:
;    sub sp, sp, #16
;    str q0, [sp]
;    and x0, x0, #0x3
;    mov x1, sp
;    ldr w0, [x1, x0, lsl #2]
;    add sp, sp, #16
;    ret
;  neighbours:
;    faddp v0.4s, v0.4s, v1.4s
;    ret
;  sum_of_bytes:
;    uaddlp v0.8h, v0.16b
;    uadalp v0.8h, v1.16b
;    uaddlv s0, v0.8h
;    fmov w0, s0
;    ret
;  one_lane:
;    fadd d0, d0, d1
;    ret
;  in_order:
;    mov s2, v1.s[1]
;    fadd s0, s0, s1
;    fadd s0, s0, s2
;    ret
