; Chains of shifts, masks and extensions that are one instruction, and some that are not.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define i32 @extract(i32 %a) {
  %s = lshr i32 %a, 5
  %r = and i32 %s, 127
  ret i32 %r
}

define i64 @extract_signed(i64 %a) {
  %s = lshr i64 %a, 20
  %t = trunc i64 %s to i8
  %r = sext i8 %t to i64
  ret i64 %r
}

define i64 @place(i32 %a) {
  %x = zext i32 %a to i64
  %r = shl i64 %x, 9
  ret i64 %r
}

define i32 @move_takes_two(i32 %a) {
  %s = lshr i32 %a, 5
  %r = and i32 %s, 240
  ret i32 %r
}

define i32 @insert(i32 %a, i32 %b) {
  %h = and i32 %a, -4081
  %s = shl i32 %b, 4
  %m = and i32 %s, 4080
  %r = or i32 %h, %m
  ret i32 %r
}

define i32 @hole_is_too_wide(i32 %a, i32 %b) {
  %h = and i32 %a, -65521
  %s = shl i32 %b, 4
  %m = and i32 %s, 4080
  %r = or i32 %h, %m
  ret i32 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  extract:
;    ubfx w0, w0, #5, #7
;    ret
;  extract_signed:
;    sbfx x0, x0, #20, #8
;    ret
;  place:
;    ubfiz x0, x0, #9, #32
;    ret
;  move_takes_two:
;    lsr w0, w0, #5
;    and w0, w0, #0xf0
;    ret
;  insert:
;    bfi w0, w1, #4, #8
;    ret
;  hole_is_too_wide:
;    and w0, w0, #0xffff000f
;    bfi w0, w1, #4, #8
;    ret
