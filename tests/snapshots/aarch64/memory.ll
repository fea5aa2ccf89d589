; Address modes, pairs and increments.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

@near = dso_local global [4 x i64] zeroinitializer, align 8
@packed = dso_local global i64 0, align 1
@far = external global i32

define i32 @indexed(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %q
  ret i32 %r
}

define i8 @large_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 70000
  %r = load i8, ptr %q
  ret i8 %r
}

define i64 @global() {
  %r = load i64, ptr getelementptr (i8, ptr @near, i64 16)
  ret i64 %r
}

define i64 @unaligned_global() {
  %r = load i64, ptr @packed, align 1
  ret i64 %r
}

define i32 @through_the_got() {
  %r = load i32, ptr @far
  ret i32 %r
}

define i64 @pair(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %q
  %b = load i64, ptr %p
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @store_keeps_loads_apart(ptr %p, ptr %o) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %q
  store i64 0, ptr %o
  %b = load i64, ptr %p
  %r = sub i64 %a, %b
  ret i64 %r
}

define void @volatile_is_not_paired(ptr %p, i64 %a) {
  %q = getelementptr i8, ptr %p, i64 8
  store volatile i64 %a, ptr %p
  store volatile i64 %a, ptr %q
  ret void
}

define ptr @post_increment(ptr %s) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %s, %entry ], [ %n, %loop ]
  %n = getelementptr i8, ptr %p, i64 1
  %b = load i8, ptr %p
  %c = icmp eq i8 %b, 0
  br i1 %c, label %done, label %loop
done:
  ret ptr %n
}

define void @update_in_place(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = xor i32 %old, 1
  store i32 %new, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  %c = icmp eq ptr %next, %end
  br i1 %c, label %done, label %loop
done:
  ret void
}

define void @clear_16(ptr %p) {
  store <4 x i32> zeroinitializer, ptr %p
  ret void
}

define void @clear_32(ptr %p) {
  store <8 x i32> zeroinitializer, ptr %p
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  indexed:
;    ldr w0, [x0, w1, sxtw #2]
;    ret
;  large_offset:
;    add x0, x0, #17, lsl #12
;    ldrb w0, [x0, #368]
;    ret
;  global:
;    adrp x0, near+16
;    ldr x0, [x0, :lo12:near+16]
;    ret
;  unaligned_global:
;    adrp x0, packed
;    add x0, x0, :lo12:packed
;    ldr x0, [x0]
;    ret
;  through_the_got:
;    adrp x0, :got:far
;    ldr x0, [x0, :got_lo12:far]
;    ldr w0, [x0]
;    ret
;  pair:
;    ldp x0, x1, [x0]
;    sub x0, x1, x0
;    ret
;  store_keeps_loads_apart:
;    ldr x2, [x0, #8]
;    str xzr, [x1]
;    ldr x0, [x0]
;    sub x0, x2, x0
;    ret
;  volatile_is_not_paired:
;    str x1, [x0]
;    str x1, [x0, #8]
;    ret
;  post_increment:
;  .LBB8_2:
;    ldrb w1, [x0], #1
;    cbnz w1, .LBB8_2
;    ret
;  update_in_place:
;  .LBB9_2:
;    ldr w2, [x0], #4
;    eor w2, w2, #0x1
;    stur w2, [x0, #-4]
;    cmp x0, x1
;    b.ne .LBB9_2
;    ret
;  clear_16:
;    stp xzr, xzr, [x0]
;    ret
;  clear_32:
;    movi v0.2d, #0000000000000000
;    stp q0, q0, [x0]
;    ret
;    .bss
;  near:
;    .zero 32
;  packed:
;    .xword 0
