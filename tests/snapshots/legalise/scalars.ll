; Scalars that no register holds, or that no instruction computes in.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define i1 @compare_narrow(i8 signext %a, i8 signext %b) {
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

define i8 @saturate_narrow(i8 %a, i8 %b) {
  %r = call i8 @llvm.sadd.sat(i8 %a, i8 %b)
  ret i8 %r
}

define i32 @load_three_bytes(ptr %p) {
  %x = load i24, ptr %p
  %r = sext i24 %x to i32
  ret i32 %r
}

define i128 @long_product(i64 %a, i64 %b) {
  %x = sext i64 %a to i128
  %y = sext i64 %b to i128
  %r = mul i128 %x, %y
  ret i128 %r
}

define i128 @shift_by_variable(i128 %a, i128 %b) {
  %r = ashr i128 %a, %b
  ret i128 %r
}

define i128 @divide(i128 %a, i128 %b) {
  %r = udiv i128 %a, %b
  ret i128 %r
}

define half @half_sum(half %a, half %b) {
  %r = fadd half %a, %b
  ret half %r
}

define i1 @quad_comparison(fp128 %a, fp128 %b) {
  %r = fcmp uge fp128 %a, %b
  ret i1 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  compare_narrow:
;    cmp w0, w1
;    cset w0, lo
;    ret
;  saturate_narrow:
;    sxtb w0, w0
;    add w0, w0, w1, sxtb
;    cmp w0, #127
;    mov w1, #127
;    csel w0, w0, w1, lt
;    cmn w0, #128
;    mov w1, #-128
;    csel w0, w0, w1, gt
;    ret
;  load_three_bytes:
;    ldrh w1, [x0]
;    ldrb w0, [x0, #2]
;    orr w0, w1, w0, lsl #16
;    sbfx w0, w0, #0, #24
;    ret
;  long_product:
;    mul x2, x0, x1
;    smulh x1, x0, x1
;    mov x0, x2
;    ret
;  shift_by_variable:
;    asr x3, x1, x2
;    asr x4, x1, #63
;    lsr x0, x0, x2
;    lsl x1, x1, #1
;    mvn w5, w2
;    lsl x1, x1, x5
;    orr x0, x0, x1
;    tst x2, #0x40
;    csel x1, x4, x3, ne
;    csel x0, x3, x0, ne
;    ret
;  divide:
;    str x30, [sp, #-16]!
;    bl __udivti3
;    ldr x30, [sp], #16
;    ret
;  half_sum:
;    fcvt s0, h0
;    fcvt s1, h1
;    fadd s0, s0, s1
;    fcvt h0, s0
;    ret
;  quad_comparison:
;    str x30, [sp, #-16]!
;    bl __lttf2
;    cmp w0, #0
;    cset w0, pl
;    ldr x30, [sp], #16
;    ret
