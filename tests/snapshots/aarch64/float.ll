; Scalar floating point.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define double @short_constant() {
  ret double 1.5
}

define float @moved_constant() {
  ret float 1000.0
}

define double @pooled_constant() {
  ret double 0.1
}

define double @fused(double %a, double %b, double %c) {
  %n = fneg double %a
  %r = call double @llvm.fma.f64(double %n, double %b, double %c)
  ret double %r
}

define double @negated_fused_keeps_its_zero(double %a, double %b, double %c) {
  %f = call double @llvm.fma.f64(double %a, double %b, double %c)
  %r = fneg double %f
  ret double %r
}

define i32 @floor_to_integer(float %a) {
  %f = call float @llvm.floor.f32(float %a)
  %r = fptosi float %f to i32
  ret i32 %r
}

define i64 @to_fixed_point(double %a) {
  %f = fmul double %a, 256.0
  %r = fptosi double %f to i64
  ret i64 %r
}

define float @byte_to_float(ptr %p) {
  %b = load i8, ptr %p
  %r = uitofp i8 %b to float
  ret float %r
}

define float @signed_byte_to_float(ptr %p) {
  %b = load i8, ptr %p
  %r = sitofp i8 %b to float
  ret float %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  short_constant:
;    fmov d0, #1.50000000
;    ret
;  moved_constant:
;    mov w16, #1148846080
;    fmov s0, w16
;    ret
;  pooled_constant:
;    adrp x16, .LCPI2_0
;    ldr d0, [x16, :lo12:.LCPI2_0]
;    ret
;  .LCPI2_0:
;    .xword 4591870180066957722
;  fused:
;    fmsub d0, d0, d1, d2
;    ret
;  negated_fused_keeps_its_zero:
;    fmadd d0, d0, d1, d2
;    fneg d0, d0
;    ret
;  floor_to_integer:
;    fcvtms w0, s0
;    ret
;  to_fixed_point:
;    fcvtzs x0, d0, #8
;    ret
;  byte_to_float:
;    ldr b0, [x0]
;    ucvtf s0, s0
;    ret
;  signed_byte_to_float:
;    ldrsb w0, [x0]
;    scvtf s0, w0
;    ret
