; SNAPSHOT: -mtriple=thumbv7em-none-eabi
declare i32 @callee(i32)

define void @predicated_store(ptr %to, i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  br i1 %less, label %store, label %done
store:
  store i32 %a, ptr %to
  br label %done
done:
  ret void
}

define i32 @branch_on_zero(i32 %a) {
  %zero = icmp eq i32 %a, 0
  br i1 %zero, label %done, label %call
call:
  %value = call i32 @callee(i32 %a)
  %result = add i32 %value, 1
  ret i32 %result
done:
  ret i32 7
}

define void @copy_pairs(ptr %to, ptr %from, i32 %count) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %source = phi ptr [ %from, %entry ], [ %source.next, %loop ]
  %target = phi ptr [ %to, %entry ], [ %target.next, %loop ]
  %pair = load i64, ptr %source
  store i64 %pair, ptr %target
  %source.next = getelementptr i64, ptr %source, i32 1
  %target.next = getelementptr i64, ptr %target, i32 1
  %next = add i32 %left, -1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i64 @unaligned_pair_stays_apart(ptr %from) {
  %pair = load i64, ptr %from, align 2
  ret i64 %pair
}

define i32 @table_branch(i32 %a) {
  switch i32 %a, label %other [ i32 0, label %zero  i32 1, label %one  i32 2, label %two  i32 4, label %four ]
zero:
  ret i32 9
one:
  %result = tail call i32 @callee(i32 1)
  ret i32 %result
two:
  ret i32 1000
four:
  ret i32 -1
other:
  ret i32 %a
}

define i32 @fenced_update(ptr %word) {
  %old = atomicrmw add ptr %word, i32 1 seq_cst
  ret i32 %old
}

define void @handler() "interrupt"="" {
  call i32 @callee(i32 0)
  ret void
}

;;; sieve-llc -mtriple=thumbv7em-none-eabi
;  predicated_store:
;    cmp r1, r2
;    it lo
;    strlo r1, [r0]
;    bx lr
;  branch_on_zero:
;    cbz r0, .LBB1_1
;    push {r4, lr}
;    bl callee
;    adds r0, #1
;    pop {r4, pc}
;  .LBB1_1:
;    movs r0, #7
;    bx lr
;  copy_pairs:
;  .LBB2_2:
;    ldrd r3, r12, [r1], #8
;    subs r2, #1
;    strd r3, r12, [r0], #8
;    bne .LBB2_2
;    bx lr
;  unaligned_pair_stays_apart:
;    ldr r2, [r0]
;    ldr r1, [r0, #4]
;    mov r0, r2
;    bx lr
;  table_branch:
;    cmp r0, #4
;    bhi .LBB4_1
;    tbb [pc, r0]
;  .LJTI4_0:
;    .byte (.LBB4_4-.LJTI4_0)>>1
;    .byte (.LBB4_6-.LJTI4_0)>>1
;    .byte (.LBB4_8-.LJTI4_0)>>1
;    .byte (.LBB4_1-.LJTI4_0)>>1
;    .byte (.LBB4_11-.LJTI4_0)>>1
;  .LBB4_4:
;    movs r0, #9
;    bx lr
;  .LBB4_6:
;    movs r0, #1
;    b.w callee
;  .LBB4_8:
;    mov.w r0, #1000
;    bx lr
;  .LBB4_1:
;    bx lr
;  .LBB4_11:
;    mov.w r0, #4294967295
;    bx lr
;  fenced_update:
;    dmb sy
;    movs r1, #1
;  .Llabel5_0:
;    ldrex r2, [r0]
;    add.w r3, r2, r1
;    strex r12, r3, [r0]
;    cmp.w r12, #0
;    bne .Llabel5_0
;  .Llabel5_1:
;    dmb sy
;    mov r0, r2
;    bx lr
;  handler:
;    push {r4, r5, r7, lr}
;    add r7, sp, #8
;    mov r4, sp
;    bfc r4, #0, #3
;    mov sp, r4
;    movs r0, #0
;    bl callee
;    sub.w r4, r7, #8
;    mov sp, r4
;    pop {r4, r5, r7, pc}
