; Comparisons, selects and branches.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

define i1 @adjusted_constant(i32 %a) {
  %c = icmp ult i32 %a, 8193
  ret i1 %c
}

define i32 @chain(i32 %a, i32 %b, i32 %x, i32 %y) {
  %c = icmp sgt i32 %a, 100
  %d = icmp ult i32 %b, 7
  %e = and i1 %c, %d
  %r = select i1 %e, i32 %x, i32 %y
  ret i32 %r
}

define i1 @ordered_unequal(double %a, double %b) {
  %c = fcmp one double %a, %b
  ret i1 %c
}

define i64 @increment_if(i64 %a, i64 %b) {
  %c = icmp eq i64 %a, %b
  %x = zext i1 %c to i64
  %r = add i64 %a, %x
  ret i64 %r
}

define i64 @one_comparison_for_two(i64 %a, i64 %b, i64 %x) {
  %c = icmp ult i64 %a, %b
  %s = select i1 %c, i64 %a, i64 %x
  %t = select i1 %c, i64 %x, i64 %b
  %r = udiv i64 %s, %t
  ret i64 %r
}

define i64 @subtraction_sets_flags(i64 %a, i64 %b) {
  %d = sub i64 %a, %b
  %c = icmp slt i64 %a, %b
  %r = select i1 %c, i64 %b, i64 %d
  ret i64 %r
}

define i64 @overflow_would_mislead(i64 %a, i64 %b) {
  %s = add i64 %a, %b
  %c = icmp sgt i64 %s, 0
  %r = select i1 %c, i64 %s, i64 %b
  ret i64 %r
}

define void @branch_on_bit(i64 %a, ptr %p) {
  %m = and i64 %a, 1099511627776
  %c = icmp ne i64 %m, 0
  br i1 %c, label %yes, label %no
yes:
  store i8 0, ptr %p
  br label %no
no:
  ret void
}

define void @branch_on_sign(i8 %a, ptr %p) {
  %c = icmp sgt i8 %a, -1
  br i1 %c, label %yes, label %no
yes:
  store i8 0, ptr %p
  br label %no
no:
  ret void
}

define void @branch_on_two_bits(i32 %a, ptr %p) {
  %m = and i32 %a, 6
  %c = icmp eq i32 %m, 0
  br i1 %c, label %yes, label %no
yes:
  store i8 0, ptr %p
  br label %no
no:
  ret void
}

define i1 @wide_compare(i128 %a, i128 %b) {
  %c = icmp sgt i128 %a, %b
  ret i1 %c
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  adjusted_constant:
;    cmp w0, #2, lsl #12
;    cset w0, ls
;    ret
;  chain:
;    cmp w0, #100
;    ccmp w1, #7, #2, gt
;    csel w0, w2, w3, lo
;    ret
;  ordered_unequal:
;    fcmp d0, d1
;    fccmp d0, d1, #1, ne
;    cset w0, vc
;    ret
;  increment_if:
;    cmp x0, x1
;    cinc x0, x0, eq
;    ret
;  one_comparison_for_two:
;    cmp x0, x1
;    csel x0, x0, x2, lo
;    csel x1, x2, x1, lo
;    udiv x0, x0, x1
;    ret
;  subtraction_sets_flags:
;    subs x0, x0, x1
;    csel x0, x1, x0, lt
;    ret
;  overflow_would_mislead:
;    add x0, x0, x1
;    cmp x0, #0
;    csel x0, x0, x1, gt
;    ret
;  branch_on_bit:
;    tbz x0, #40, .LBB7_2
;    strb wzr, [x1]
;  .LBB7_2:
;    ret
;  branch_on_sign:
;    tbnz w0, #7, .LBB8_2
;    strb wzr, [x1]
;  .LBB8_2:
;    ret
;  branch_on_two_bits:
;    tst w0, #0x6
;    b.ne .LBB9_2
;    strb wzr, [x1]
;  .LBB9_2:
;    ret
;  wide_compare:
;    cmp x2, x0
;    sbcs xzr, x3, x1
;    cset w0, lt
;    ret
