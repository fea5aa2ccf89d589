; A search on a byte, a jump table, and a computed goto.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

declare void @use(i32)

define void @search(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 3, label %case0
    i8 40, label %case1
    i8 90, label %case2
    i8 -100, label %case3
  ]
case0:
  tail call void @use(i32 0)
  ret void
case1:
  tail call void @use(i32 1)
  ret void
case2:
  tail call void @use(i32 2)
  ret void
case3:
  tail call void @use(i32 3)
  ret void
done:
  ret void
}

define void @table(i32 %x) {
entry:
  switch i32 %x, label %done [
    i32 1, label %case0
    i32 2, label %case1
    i32 3, label %case2
    i32 4, label %case3
    i32 5, label %case4
    i32 6, label %case5
    i32 7, label %case6
  ]
case0:
  tail call void @use(i32 0)
  ret void
case1:
  tail call void @use(i32 1)
  ret void
case2:
  tail call void @use(i32 2)
  ret void
case3:
  tail call void @use(i32 3)
  ret void
case4:
  tail call void @use(i32 4)
  ret void
case5:
  tail call void @use(i32 5)
  ret void
case6:
  tail call void @use(i32 6)
  ret void
done:
  ret void
}

define i64 @threaded(ptr %code) {
entry:
  br label %dispatch
dispatch:
  %p = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %twice ]
  %v = phi i64 [ 0, %entry ], [ %sum, %add ], [ %product, %twice ]
  %next = getelementptr ptr, ptr %p, i64 1
  %to = load ptr, ptr %p
  indirectbr ptr %to, [label %add, label %twice, label %stop]
add:
  %sum = add i64 %v, 1
  br label %dispatch
twice:
  %product = shl i64 %v, 1
  br label %dispatch
stop:
  ret i64 %v
}

@program = constant [3 x ptr] [ptr blockaddress(@threaded, %add), ptr blockaddress(@threaded, %twice), ptr blockaddress(@threaded, %stop)]

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  search:
;    and w0, w0, #0xff
;    cmp w0, #156
;    b.ge .LBB0_2
;    cmp w0, #3
;    b.eq .LBB0_3
;    cmp w0, #40
;    b.eq .LBB0_5
;    cmp w0, #90
;    b.ne .LBB0_8
;    mov w0, #2
;    b use
;  .LBB0_3:
;    mov w0, #0
;    b use
;  .LBB0_5:
;    mov w0, #1
;    b use
;  .LBB0_2:
;    b.ne .LBB0_8
;    mov w0, #3
;    b use
;  .LBB0_8:
;    ret
;  table:
;    cmp w0, #7
;    b.hi .LBB1_1
;    mov w0, w0
;    adrp x1, .LJTI1_0
;    add x1, x1, :lo12:.LJTI1_0
;    adr x16, .Llabel1_0
;    ldrb w0, [x1, x0]
;    add x0, x16, x0, lsl #2
;    br x0
;  .LBB1_1:
;  .Llabel1_0:
;    ret
;  .LBB1_5:
;    mov w0, #0
;    b use
;  .LBB1_7:
;    mov w0, #1
;    b use
;  .LBB1_9:
;    mov w0, #2
;    b use
;  .LBB1_11:
;    mov w0, #3
;    b use
;  .LBB1_13:
;    mov w0, #4
;    b use
;  .LBB1_15:
;    mov w0, #5
;    b use
;  .LBB1_17:
;    mov w0, #6
;    b use
;  .LJTI1_0:
;    .byte (.LBB1_1-.Llabel1_0)>>2
;    .byte (.LBB1_5-.Llabel1_0)>>2
;    .byte (.LBB1_7-.Llabel1_0)>>2
;    .byte (.LBB1_9-.Llabel1_0)>>2
;    .byte (.LBB1_11-.Llabel1_0)>>2
;    .byte (.LBB1_13-.Llabel1_0)>>2
;    .byte (.LBB1_15-.Llabel1_0)>>2
;    .byte (.LBB1_17-.Llabel1_0)>>2
;  threaded:
;    mov w1, #0
;    ldr x2, [x0], #8
;    br x2
;  .LBB2_3:
;    add x1, x1, #1
;    ldr x2, [x0], #8
;    br x2
;  .LBB2_5:
;    lsl x1, x1, #1
;    ldr x2, [x0], #8
;    br x2
;  .LBB2_7:
;    mov x0, x1
;    ret
;    .set .Lblock4_2, .LBB2_3
;    .set .Lblock4_3, .LBB2_5
;    .set .Lblock4_4, .LBB2_7
;  program:
;    .xword .Lblock4_2
;    .xword .Lblock4_3
;    .xword .Lblock4_4
