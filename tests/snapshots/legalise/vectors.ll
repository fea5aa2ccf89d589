; Vectors that do not fill a register, or that take several.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define void @three_lanes(ptr %p) {
  %a = load <3 x float>, ptr %p
  %r = fmul <3 x float> %a, %a
  store <3 x float> %r, ptr %p
  ret void
}

define i32 @spare_lane_is_left_out(<3 x i32> %a) {
  %r = call i32 @llvm.vector.reduce.umin(<3 x i32> %a)
  ret i32 %r
}

define <16 x i8> @truncate_in_steps(<16 x i32> %a) {
  %r = trunc <16 x i32> %a to <16 x i8>
  ret <16 x i8> %r
}

define <8 x i32> @extend_in_steps(<8 x i8> %a) {
  %r = sext <8 x i8> %a to <8 x i32>
  ret <8 x i32> %r
}

define <2 x i64> @masked_without_hardware(ptr %p, <2 x i1> %m) {
  %r = call <2 x i64> @llvm.masked.load(ptr align 8 %p, <2 x i1> %m, <2 x i64> zeroinitializer)
  ret <2 x i64> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  three_lanes:
;    ldr d0, [x0]
;    ldr s1, [x0, #8]
;    mov v0.s[2], v1.s[0]
;    fmul v0.4s, v0.4s, v0.4s
;    str d0, [x0]
;    mov s0, v0.s[2]
;    str s0, [x0, #8]
;    ret
;  spare_lane_is_left_out:
;    adrp x16, .LCPI1_0
;    ldr q1, [x16, :lo12:.LCPI1_0]
;    orr v0.16b, v0.16b, v1.16b
;    uminv s0, v0.4s
;    fmov w0, s0
;    ret
;  .LCPI1_0:
;    .xword 0
;    .xword -4294967296
;  truncate_in_steps:
;    uzp1 v0.8h, v0.8h, v1.8h
;    uzp1 v1.8h, v2.8h, v3.8h
;    uzp1 v0.16b, v0.16b, v1.16b
;    ret
;  extend_in_steps:
;    sshll v1.8h, v0.8b, #0
;    sshll v0.4s, v1.4h, #0
;    sshll2 v1.4s, v1.8h, #0
;    ret
;  masked_without_hardware:
;    shl v0.2s, v0.2s, #31
;    cmlt v0.2s, v0.2s, #0
;    sshll v0.2d, v0.2s, #0
;    fmov x1, d0
;    tst w1, #0x1
;    adrp x1, .LCPI4_0
;    add x1, x1, :lo12:.LCPI4_0
;    csel x2, x0, x1, ne
;    mov x3, v0.d[1]
;    add x0, x0, #8
;    tst w3, #0x1
;    csel x0, x0, x1, ne
;    ldr d0, [x2]
;    ld1 { v0.d }[1], [x0]
;    ret
;  .LCPI4_0:
;    .xword 0
