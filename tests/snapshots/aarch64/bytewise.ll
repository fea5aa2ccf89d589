; Numbers that are read or written a byte at a time, and ranges of characters.
; SNAPSHOT: -mtriple=aarch64-linux-gnu
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+strict-align

define i32 @read_big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %x, 8
  %r = or i32 %s, %y
  ret i32 %r
}

define i32 @read_around_a_store(ptr %p, ptr %o) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  store i8 0, ptr %o
  %b = load i8, ptr %q
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = shl i32 %x, 8
  %r = or i32 %s, %y
  ret i32 %r
}

define void @write_little_endian(ptr %p, i32 %v) {
  %q = getelementptr i8, ptr %p, i64 1
  %s = lshr i32 %v, 8
  %a = trunc i32 %v to i8
  %b = trunc i32 %s to i8
  store i8 %a, ptr %p
  store i8 %b, ptr %q
  ret void
}

define void @write_with_a_gap(ptr %p, i32 %v) {
  %q = getelementptr i8, ptr %p, i64 1
  %s = lshr i32 %v, 16
  %a = trunc i32 %v to i8
  %b = trunc i32 %s to i8
  store i8 %a, ptr %p
  store i8 %b, ptr %q
  ret void
}

define i1 @is_letter(i8 zeroext %c) {
  %d = add i8 %c, -97
  %r = icmp ult i8 %d, 26
  ret i1 %r
}

define i1 @range_wraps(i8 zeroext %c) {
  %d = add i8 %c, 6
  %r = icmp ult i8 %d, 26
  ret i1 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  read_big_endian:
;    ldrh w0, [x0]
;    rev w0, w0
;    lsr w0, w0, #16
;    ret
;  read_around_a_store:
;    ldrb w2, [x0]
;    strb wzr, [x1]
;    ldrb w0, [x0, #1]
;    orr w0, w0, w2, lsl #8
;    ret
;  write_little_endian:
;    strh w1, [x0]
;    ret
;  write_with_a_gap:
;    lsr w2, w1, #16
;    strb w1, [x0]
;    strb w2, [x0, #1]
;    ret
;  is_letter:
;    sub w0, w0, #97
;    cmp w0, #26
;    cset w0, lo
;    ret
;  range_wraps:
;    add w0, w0, #6
;    and w0, w0, #0xff
;    cmp w0, #26
;    cset w0, lo
;    ret

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+strict-align
;  read_big_endian:
;    ldrb w1, [x0]
;    ldrb w0, [x0, #1]
;    orr w0, w0, w1, lsl #8
;    ret
;  read_around_a_store:
;    ldrb w2, [x0]
;    strb wzr, [x1]
;    ldrb w0, [x0, #1]
;    orr w0, w0, w2, lsl #8
;    ret
;  write_little_endian:
;    lsr w2, w1, #8
;    strb w1, [x0]
;    strb w2, [x0, #1]
;    ret
;  write_with_a_gap:
;    lsr w2, w1, #16
;    strb w1, [x0]
;    strb w2, [x0, #1]
;    ret
;  is_letter:
;    sub w0, w0, #97
;    cmp w0, #26
;    cset w0, lo
;    ret
;  range_wraps:
;    add w0, w0, #6
;    and w0, w0, #0xff
;    cmp w0, #26
;    cset w0, lo
;    ret
