; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; SNAPSHOT: -mtriple=thumbv7m-none-eabi
define i32 @shifted_operand(i32 %a, i32 %b) {
  %shifted = shl i32 %b, 3
  %result = sub i32 %shifted, %a
  ret i32 %result
}

define i32 @literal(i32 %a) {
  %result = xor i32 %a, 305419896
  ret i32 %result
}

define i32 @insert_field(i32 %a, i32 %b) {
  %kept = and i32 %a, -4081
  %shifted = shl i32 %b, 4
  %field = and i32 %shifted, 4080
  %result = or i32 %kept, %field
  ret i32 %result
}

define i32 @multiply_halves(i16 %a, i32 %b, i32 %sum) {
  %low = sext i16 %a to i32
  %top = ashr i32 %b, 16
  %product = mul i32 %low, %top
  %result = add i32 %product, %sum
  ret i32 %result
}

define i32 @saturate(i32 %a) {
  %above = call i32 @llvm.smax.i32(i32 %a, i32 -128)
  %result = call i32 @llvm.smin.i32(i32 %above, i32 127)
  ret i32 %result
}

define i32 @clamp_to_other_range(i32 %a) {
  %above = call i32 @llvm.smax.i32(i32 %a, i32 -127)
  %result = call i32 @llvm.smin.i32(i32 %above, i32 127)
  ret i32 %result
}

define i64 @accumulate(i64 %sum, i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %result = add i64 %product, %sum
  ret i64 %result
}

define i64 @long_shift(i64 %a) {
  %result = lshr i64 %a, 5
  ret i64 %result
}

define i64 @one_comparison_for_both_words(i64 %a, i64 %b) {
  %less = icmp slt i64 %a, %b
  %result = select i1 %less, i64 %a, i64 %b
  ret i64 %result
}

define double @through_a_double(i64 %bits) {
  %result = bitcast i64 %bits to double
  ret double %result
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
;  shifted_operand:
;    rsb.w r0, r0, r1, lsl #3
;    bx lr
;  literal:
;    ldr r1, .LCPI1_1
;    eors r0, r1
;    bx lr
;  .LCPI1_1:
;    .long 305419896
;  insert_field:
;    bfi r0, r1, #4, #8
;    bx lr
;  multiply_halves:
;    smlabt r0, r0, r1, r2
;    bx lr
;  saturate:
;    ssat r0, #8, r0
;    bx lr
;  clamp_to_other_range:
;    cmn.w r0, #127
;    it le
;    mvnle r0, #126
;    cmp r0, #127
;    it ge
;    movge r0, #127
;    bx lr
;  accumulate:
;    smlal r0, r1, r2, r3
;    bx lr
;  long_shift:
;    lsrl r0, r1, #5
;    bx lr
;  one_comparison_for_both_words:
;    cmp r0, r2
;    sbcs.w r12, r1, r3
;    csel r0, r0, r2, lt
;    csel r1, r1, r3, lt
;    bx lr
;  through_a_double:
;    vmov d0, r0, r1
;    bx lr

;;; sieve-llc -mtriple=thumbv7m-none-eabi
;  shifted_operand:
;    rsb.w r0, r0, r1, lsl #3
;    bx lr
;  literal:
;    ldr r1, .LCPI1_1
;    eors r0, r1
;    bx lr
;  .LCPI1_1:
;    .long 305419896
;  insert_field:
;    bfi r0, r1, #4, #8
;    bx lr
;  multiply_halves:
;    sxth r0, r0
;    asrs r1, r1, #16
;    mla r0, r0, r1, r2
;    bx lr
;  saturate:
;    ssat r0, #8, r0
;    bx lr
;  clamp_to_other_range:
;    cmn.w r0, #127
;    it le
;    mvnle r0, #126
;    cmp r0, #127
;    it ge
;    movge r0, #127
;    bx lr
;  accumulate:
;    smlal r0, r1, r2, r3
;    bx lr
;  long_shift:
;    lsrs r2, r1, #5
;    lsrs r0, r0, #5
;    orr.w r0, r0, r1, lsl #27
;    mov r1, r2
;    bx lr
;  one_comparison_for_both_words:
;    cmp r0, r2
;    sbcs.w r12, r1, r3
;    itt lt
;    movlt r2, r0
;    movlt r3, r1
;    mov r0, r2
;    mov r1, r3
;    bx lr
;  through_a_double:
;    bx lr
