; A select becomes a merging instruction only where the inactive lanes keep the right operand.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define <vscale x 4 x i32> @keeps_first(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b) nounwind {
  %d = sub <vscale x 4 x i32> %a, %b
  %r = select <vscale x 4 x i1> %m, <vscale x 4 x i32> %d, <vscale x 4 x i32> %a
  ret <vscale x 4 x i32> %r
}

define <vscale x 4 x i32> @keeps_second(<vscale x 4 x i1> %m, <vscale x 4 x i32> %b, <vscale x 4 x i32> %a) nounwind {
  %d = sub <vscale x 4 x i32> %a, %b
  %r = select <vscale x 4 x i1> %m, <vscale x 4 x i32> %d, <vscale x 4 x i32> %b
  ret <vscale x 4 x i32> %r
}

define <vscale x 4 x i32> @keeps_neither(<vscale x 4 x i1> %m, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b, <vscale x 4 x i32> %c) nounwind {
  %d = sub <vscale x 4 x i32> %a, %b
  %r = select <vscale x 4 x i1> %m, <vscale x 4 x i32> %d, <vscale x 4 x i32> %c
  ret <vscale x 4 x i32> %r
}

define <vscale x 4 x float> @adds_negative_zero(<vscale x 4 x i1> %m, <vscale x 4 x float> %a, <vscale x 4 x float> %b) nounwind {
  %s = select <vscale x 4 x i1> %m, <vscale x 4 x float> %b, <vscale x 4 x float> splat (float -0.0)
  %r = fadd <vscale x 4 x float> %a, %s
  ret <vscale x 4 x float> %r
}

define <vscale x 4 x float> @adds_positive_zero(<vscale x 4 x i1> %m, <vscale x 4 x float> %a, <vscale x 4 x float> %b) nounwind {
  %s = select <vscale x 4 x i1> %m, <vscale x 4 x float> %b, <vscale x 4 x float> zeroinitializer
  %r = fadd <vscale x 4 x float> %a, %s
  ret <vscale x 4 x float> %r
}

define <vscale x 4 x i32> @reverses_to_save_a_prefix(<vscale x 4 x i32> %b, <vscale x 4 x i32> %a) nounwind {
  %q = sdiv <vscale x 4 x i32> %a, %b
  %r = add <vscale x 4 x i32> %q, %a
  ret <vscale x 4 x i32> %r
}

define <vscale x 8 x i16> @immediates(<vscale x 8 x i16> %a) nounwind {
  %b = add <vscale x 8 x i16> %a, splat (i16 -512)
  %c = call <vscale x 8 x i16> @llvm.smin(<vscale x 8 x i16> %b, <vscale x 8 x i16> splat (i16 -100))
  %r = xor <vscale x 8 x i16> %c, splat (i16 4080)
  ret <vscale x 8 x i16> %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  keeps_first:
;    sub z0.s, p0/m, z0.s, z1.s
;    ret
;  keeps_second:
;    subr z0.s, p0/m, z0.s, z1.s
;    ret
;  keeps_neither:
;    sub z0.s, z0.s, z1.s
;    sel z0.s, p0, z0.s, z2.s
;    ret
;  adds_negative_zero:
;    fadd z0.s, p0/m, z0.s, z1.s
;    ret
;  adds_positive_zero:
;    mov z2.b, #0
;    sel z1.s, p0, z1.s, z2.s
;    fadd z0.s, z0.s, z1.s
;    ret
;  reverses_to_save_a_prefix:
;    ptrue p0.b
;    sdivr z0.s, p0/m, z0.s, z1.s
;    add z0.s, z0.s, z1.s
;    ret
;  immediates:
;    add z0.h, z0.h, #65024
;    smin z0.h, z0.h, #-100
;    eor z0.h, z0.h, #0xff0
;    ret
