; Constant vectors, and logic with them.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define <4 x i32> @shifted_byte(<4 x i32> %a) {
  %r = add <4 x i32> %a, splat (i32 65536)
  ret <4 x i32> %r
}

define <4 x i32> @byte_above_ones(<4 x i32> %a) {
  %r = add <4 x i32> %a, splat (i32 5119)
  ret <4 x i32> %r
}

define <8 x i16> @inverted_byte(<8 x i16> %a) {
  %r = mul <8 x i16> %a, splat (i16 -11)
  ret <8 x i16> %r
}

define <2 x i64> @byte_mask(<2 x i64> %a) {
  %r = add <2 x i64> %a, splat (i64 4278255360)
  ret <2 x i64> %r
}

define <4 x float> @short_float(<4 x float> %a) {
  %r = fmul <4 x float> %a, splat (float 1.5)
  ret <4 x float> %r
}

define <4 x i32> @from_a_register(<4 x i32> %a) {
  %r = add <4 x i32> %a, splat (i32 4660)
  ret <4 x i32> %r
}

define <4 x i32> @from_the_pool(<4 x i32> %a) {
  %r = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i32> %r
}

define <4 x i32> @clear_bits(<4 x i32> %a, <4 x i32> %b) {
  %s = add <4 x i32> %a, %b
  %r = and <4 x i32> %s, splat (i32 -256)
  ret <4 x i32> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  shifted_byte:
;    movi v1.4s, #1, lsl #16
;    add v0.4s, v0.4s, v1.4s
;    ret
;  byte_above_ones:
;    movi v1.4s, #19, msl #8
;    add v0.4s, v0.4s, v1.4s
;    ret
;  inverted_byte:
;    mvni v1.8h, #10
;    mul v0.8h, v0.8h, v1.8h
;    ret
;  byte_mask:
;    movi v1.2d, #0x000000ff00ff00
;    add v0.2d, v0.2d, v1.2d
;    ret
;  short_float:
;    fmov v1.4s, #1.50000000
;    fmul v0.4s, v0.4s, v1.4s
;    ret
;  from_a_register:
;    mov w0, #4660
;    dup v1.4s, w0
;    add v0.4s, v0.4s, v1.4s
;    ret
;  from_the_pool:
;    adrp x16, .LCPI6_0
;    ldr q1, [x16, :lo12:.LCPI6_0]
;    add v0.4s, v0.4s, v1.4s
;    ret
;  .LCPI6_0:
;    .xword 8589934593
;    .xword 17179869187
;  clear_bits:
;    add v0.4s, v0.4s, v1.4s
;    bic v0.4s, #255
;    ret
