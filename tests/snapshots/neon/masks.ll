; Masks as lanes: choices, counts and tests.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define <4 x float> @choice(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %m = fcmp ult <4 x float> %a, %b
  %r = select <4 x i1> %m, <4 x float> %b, <4 x float> %c
  ret <4 x float> %r
}

define <8 x i16> @narrower_choice(<8 x i32> %a, <8 x i32> %b, <8 x i16> %c) {
  %m = icmp sgt <8 x i32> %a, %b
  %r = select <8 x i1> %m, <8 x i16> %c, <8 x i16> zeroinitializer
  ret <8 x i16> %r
}

define <4 x i32> @count_up(<4 x i32> %a, <4 x i32> %b) {
  %m = icmp eq <4 x i32> %a, %b
  %one = zext <4 x i1> %m to <4 x i32>
  %r = add <4 x i32> %a, %one
  ret <4 x i32> %r
}

define i1 @any(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %bits = bitcast <16 x i1> %m to i16
  %r = icmp ne i16 %bits, 0
  ret i1 %r
}

define i1 @particular_bits(<4 x i32> %a, <4 x i32> %b) {
  %m = icmp eq <4 x i32> %a, %b
  %bits = bitcast <4 x i1> %m to i4
  %r = icmp eq i4 %bits, 5
  ret i1 %r
}

define i16 @all_bits(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %r = bitcast <16 x i1> %m to i16
  ret i16 %r
}

define i16 @first(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %bits = bitcast <16 x i1> %m to i16
  %r = call i16 @llvm.cttz(i16 %bits, i1 false)
  ret i16 %r
}

define i8 @count(<8 x i16> %a, <8 x i16> %b) {
  %m = icmp ult <8 x i16> %a, %b
  %bits = bitcast <8 x i1> %m to i8
  %r = call i8 @llvm.ctpop(i8 %bits)
  ret i8 %r
}

define <2 x double> @sign_is_copied_bit_by_bit(<2 x double> %a) {
  %r = call <2 x double> @llvm.copysign(<2 x double> %a, <2 x double> <double -1.0, double 1.0>)
  ret <2 x double> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  choice:
;    fcmge v0.4s, v0.4s, v1.4s
;    bsl v0.16b, v2.16b, v1.16b
;    ret
;  narrower_choice:
;    cmgt v0.4s, v0.4s, v2.4s
;    cmgt v1.4s, v1.4s, v3.4s
;    uzp1 v0.8h, v0.8h, v1.8h
;    and v0.16b, v0.16b, v4.16b
;    ret
;  count_up:
;    cmeq v1.4s, v0.4s, v1.4s
;    sub v0.4s, v0.4s, v1.4s
;    ret
;  any:
;    cmeq v0.16b, v0.16b, v1.16b
;    umaxp v0.4s, v0.4s, v0.4s
;    fmov x0, d0
;    cmp x0, #0
;    cset w0, ne
;    ret
;  particular_bits:
;    cmeq v0.4s, v0.4s, v1.4s
;    adrp x16, .LCPI4_0
;    ldr d1, [x16, :lo12:.LCPI4_0]
;    xtn v0.4h, v0.4s
;    and v0.8b, v0.8b, v1.8b
;    addv h0, v0.4h
;    umov w0, v0.h[0]
;    and w0, w0, #0xf
;    cmp w0, #5
;    cset w0, eq
;    ret
;  .LCPI4_0:
;    .xword 2251816993685505
;  all_bits:
;    cmeq v0.16b, v0.16b, v1.16b
;    adrp x16, .LCPI5_0
;    ldr q1, [x16, :lo12:.LCPI5_0]
;    and v0.16b, v0.16b, v1.16b
;    ext v1.16b, v0.16b, v0.16b, #8
;    zip1 v0.16b, v0.16b, v1.16b
;    addv h0, v0.8h
;    umov w0, v0.h[0]
;    ret
;  .LCPI5_0:
;    .xword -9205322385119247871
;    .xword -9205322385119247871
;  first:
;    cmeq v0.16b, v0.16b, v1.16b
;    shrn v0.8b, v0.8h, #4
;    fmov x0, d0
;    rbit x0, x0
;    clz x0, x0
;    lsr x0, x0, #2
;    ret
;  count:
;    cmhi v0.8h, v1.8h, v0.8h
;    addv h0, v0.8h
;    smov w0, v0.h[0]
;    neg w0, w0
;    ret
;  sign_is_copied_bit_by_bit:
;    adrp x16, .LCPI8_0
;    ldr q1, [x16, :lo12:.LCPI8_0]
;    mov x0, #9223372036854775807
;    dup v2.2d, x0
;    bif v0.16b, v1.16b, v2.16b
;    ret
;  .LCPI8_0:
;    .xword -4616189618054758400
;    .xword 4607182418800017408
