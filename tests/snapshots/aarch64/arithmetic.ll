; Immediates, shifted and extended operands, and multiplications.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define i64 @constant_in_two() {
  ret i64 -6148914691236517205
}

define i64 @add_24_bits(i64 %a) {
  %r = add i64 %a, 1193046
  ret i64 %r
}

define i64 @add_extended(i64 %a, i32 %b) {
  %x = sext i32 %b to i64
  %s = shl i64 %x, 2
  %r = add i64 %s, %a
  ret i64 %r
}

define i64 @extension_shifted_too_far(i64 %a, i32 %b) {
  %x = sext i32 %b to i64
  %s = shl i64 %x, 5
  %r = add i64 %s, %a
  ret i64 %r
}

define i32 @and_not_rotated(i32 %a, i32 %b) {
  %x = call i32 @llvm.fshl.i32(i32 %b, i32 %b, i32 7)
  %n = xor i32 %x, -1
  %r = and i32 %n, %a
  ret i32 %r
}

define i32 @masked_amount(i32 %a, i32 %b) {
  %m = and i32 %b, 31
  %r = shl i32 %a, %m
  ret i32 %r
}

define i32 @narrower_mask_stays(i32 %a, i32 %b) {
  %m = and i32 %b, 15
  %r = shl i32 %a, %m
  ret i32 %r
}

define i64 @times_nine(i64 %a) {
  %r = mul i64 %a, 9
  ret i64 %r
}

define i64 @long_multiply_add(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

define i64 @mixed_signs_are_not_long(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = zext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i32 @remainder(i32 %a, i32 %b) {
  %r = srem i32 %a, %b
  ret i32 %r
}

define i64 @extension_is_free(i32 %a, i32 %b) {
  %s = add i32 %a, %b
  %r = zext i32 %s to i64
  ret i64 %r
}

define i64 @argument_is_extended(i32 %a) {
  %r = zext i32 %a to i64
  ret i64 %r
}

define i128 @wide_add(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

define i64 @extension_of_an_exact_shift(i64 %a, i32 %b) {
  %s = shl nsw i32 %b, 2
  %x = sext i32 %s to i64
  %r = add i64 %a, %x
  ret i64 %r
}

define i64 @extension_of_a_wrapping_shift(i64 %a, i32 %b) {
  %s = shl i32 %b, 2
  %x = sext i32 %s to i64
  %r = add i64 %a, %x
  ret i64 %r
}

define void @mask_of_a_stored_byte(ptr %p, i8 %a) {
  %r = or i8 %a, -127
  store i8 %r, ptr %p
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  constant_in_two:
;    mov x0, #-6148914691236517206
;    movk x0, #43691
;    ret
;  add_24_bits:
;    add x0, x0, #291, lsl #12
;    add x0, x0, #1110
;    ret
;  add_extended:
;    add x0, x0, w1, sxtw #2
;    ret
;  extension_shifted_too_far:
;    sxtw x1, w1
;    add x0, x0, x1, lsl #5
;    ret
;  and_not_rotated:
;    bic w0, w0, w1, ror #25
;    ret
;  masked_amount:
;    lsl w0, w0, w1
;    ret
;  narrower_mask_stays:
;    and w1, w1, #0xf
;    lsl w0, w0, w1
;    ret
;  times_nine:
;    add x0, x0, x0, lsl #3
;    ret
;  long_multiply_add:
;    smaddl x0, w0, w1, x2
;    ret
;  mixed_signs_are_not_long:
;    sxtw x0, w0
;    mov w1, w1
;    mul x0, x0, x1
;    ret
;  remainder:
;    sdiv w2, w0, w1
;    msub w0, w2, w1, w0
;    ret
;  extension_is_free:
;    add w0, w0, w1
;    ret
;  argument_is_extended:
;    mov w0, w0
;    ret
;  wide_add:
;    adds x0, x0, x2
;    adc x1, x1, x3
;    ret
;  extension_of_an_exact_shift:
;    add x0, x0, w1, sxtw #2
;    ret
;  extension_of_a_wrapping_shift:
;    lsl w1, w1, #2
;    add x0, x0, w1, sxtw
;    ret
;  mask_of_a_stored_byte:
;    orr w1, w1, #0x81818181
;    strb w1, [x0]
;    ret
