; SNAPSHOT: -mtriple=thumbebv8.1m.main-none-eabi -mcpu=cortex-m55
define i64 @high_word_first(i64 %a, ptr %from) {
  %b = load i64, ptr %from
  %result = add i64 %a, %b
  ret i64 %result
}

define double @double_in_core_registers(double %a) {
  %result = fadd double %a, 0.1
  ret double %result
}

define arm_aapcs_vfpcc <4 x i32> @vector_as_vldm_loads_it(<4 x i32> %a) {
  %result = add <4 x i32> %a, %a
  ret <4 x i32> %result
}

define <8 x i16> @vector_in_core_registers(<8 x i16> %a) {
  %result = add <8 x i16> %a, %a
  ret <8 x i16> %result
}

;;; sieve-llc -mtriple=thumbebv8.1m.main-none-eabi -mcpu=cortex-m55
;  high_word_first:
;    ldrd r2, r3, [r2]
;    adds r1, r1, r3
;    adcs r0, r2
;    bx lr
;  double_in_core_registers:
;    vmov d0, r1, r0
;    vldr d1, .LCPI1_1
;    vadd.f64 d0, d0, d1
;    vmov r1, r0, d0
;    bx lr
;  .LCPI1_1:
;    .long 1069128089
;    .long 2576980378
;  vector_as_vldm_loads_it:
;    vrev64.32 q1, q0
;    vadd.i32 q0, q1, q1
;    vrev64.32 q1, q0
;    vmov q0, q1
;    bx lr
;  vector_in_core_registers:
;    vmov q0[2], q0[0], r0, r2
;    vmov q0[3], q0[1], r1, r3
;    vrev32.16 q0, q0
;    vadd.i16 q0, q0, q0
;    vrev32.16 q0, q0
;    vmov r0, r1, d0
;    vmov r2, r3, d1
;    bx lr
