; Frames of each shape, with their unwind rules.
; SNAPSHOT-ALL: -mtriple=aarch64-linux-gnu

declare void @use(ptr)

define void @small() "frame-pointer"="non-leaf" {
  %x = alloca [32 x i8]
  call void @use(ptr %x)
  ret void
}

define void @large() {
  %x = alloca [70000 x i8]
  call void @use(ptr %x)
  ret void
}

define void @probed() "probe-stack"="inline-asm" {
  %x = alloca [70000 x i8]
  call void @use(ptr %x)
  ret void
}

define void @aligned_and_dynamic(i64 %n) {
  %y = alloca i8, align 64
  %x = alloca i8, i64 %n
  call void @use(ptr %y)
  call void @use(ptr %x)
  ret void
}

define void @scalable() "target-features"="+sve" {
  %y = alloca i64
  %x = alloca <vscale x 4 x i32>
  call void @use(ptr %y)
  call void @use(ptr %x)
  ret void
}

define void @hardened(ptr %x) "sign-return-address"="non-leaf" "branch-target-enforcement" {
  call void @use(ptr %x)
  ret void
}

define void @marked_leaf() "sign-return-address"="non-leaf" "branch-target-enforcement" {
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;    .text
;    .arch armv8-a+fp+simd+fp16+sve
;    .text
;    .globl small
;    .p2align 2
;    .type small,@function
;  small:
;  .Lfunc_begin0:
;    .cfi_startproc
;    stp x29, x30, [sp, #-48]!
;    .cfi_def_cfa_offset 48
;    mov x29, sp
;    .cfi_def_cfa_register w29
;    .cfi_offset w29, -48
;    .cfi_offset w30, -40
;    add x0, sp, #16
;    bl use
;    ldp x29, x30, [sp], #48
;    .cfi_def_cfa wsp, 0
;    .cfi_restore w29
;    .cfi_restore w30
;    ret
;  .Lfunc_end0:
;    .size small, .Lfunc_end0-small
;    .cfi_endproc
;
;    .text
;    .globl large
;    .p2align 2
;    .type large,@function
;  large:
;  .Lfunc_begin1:
;    .cfi_startproc
;    str x30, [sp, #-16]!
;    .cfi_def_cfa_offset 16
;    .cfi_offset w30, -16
;    sub sp, sp, #17, lsl #12
;    .cfi_def_cfa_offset 69648
;    sub sp, sp, #368
;    .cfi_def_cfa_offset 70016
;    mov x0, sp
;    bl use
;    add sp, sp, #17, lsl #12
;    .cfi_def_cfa_offset 384
;    add sp, sp, #368
;    .cfi_def_cfa_offset 16
;    ldr x30, [sp], #16
;    .cfi_def_cfa_offset 0
;    .cfi_restore w30
;    ret
;  .Lfunc_end1:
;    .size large, .Lfunc_end1-large
;    .cfi_endproc
;
;    .text
;    .globl probed
;    .p2align 2
;    .type probed,@function
;  probed:
;  .Lfunc_begin2:
;    .cfi_startproc
;    str x30, [sp, #-16]!
;    .cfi_def_cfa_offset 16
;    .cfi_offset w30, -16
;    sub x16, sp, #17, lsl #12
;    sub x16, x16, #368
;    .cfi_def_cfa w16, 70016
;    sub sp, sp, #1, lsl #12
;    cmp sp, x16
;    b.le .+12
;    str xzr, [sp]
;    b .-16
;    mov sp, x16
;    ldr xzr, [sp]
;    .cfi_def_cfa_register wsp
;    mov x0, sp
;    bl use
;    add sp, sp, #17, lsl #12
;    .cfi_def_cfa_offset 384
;    add sp, sp, #368
;    .cfi_def_cfa_offset 16
;    ldr x30, [sp], #16
;    .cfi_def_cfa_offset 0
;    .cfi_restore w30
;    ret
;  .Lfunc_end2:
;    .size probed, .Lfunc_end2-probed
;    .cfi_endproc
;
;    .text
;    .globl aligned_and_dynamic
;    .p2align 2
;    .type aligned_and_dynamic,@function
;  aligned_and_dynamic:
;  .Lfunc_begin3:
;    .cfi_startproc
;    stp x29, x30, [sp, #-32]!
;    .cfi_def_cfa_offset 32
;    stp x19, x20, [sp, #16]
;    mov x29, sp
;    .cfi_def_cfa_register w29
;    .cfi_offset w29, -32
;    .cfi_offset w30, -24
;    .cfi_offset w19, -16
;    .cfi_offset w20, -8
;    sub x16, sp, #16
;    and sp, x16, #0xffffffffffffffc0
;    mov x19, sp
;    add x0, x0, #15
;    and x0, x0, #0xfffffffffffffff0
;    mov x1, sp
;    sub x20, x1, x0
;    mov sp, x20
;    mov x0, x19
;    bl use
;    mov x0, x20
;    bl use
;    mov sp, x29
;    ldp x19, x20, [sp, #16]
;    ldp x29, x30, [sp], #32
;    .cfi_def_cfa wsp, 0
;    .cfi_restore w29
;    .cfi_restore w30
;    .cfi_restore w19
;    .cfi_restore w20
;    ret
;  .Lfunc_end3:
;    .size aligned_and_dynamic, .Lfunc_end3-aligned_and_dynamic
;    .cfi_endproc
;
;    .text
;    .globl scalable
;    .p2align 2
;    .type scalable,@function
;  scalable:
;  .Lfunc_begin4:
;    .cfi_startproc
;    str x30, [sp, #-16]!
;    .cfi_def_cfa_offset 16
;    .cfi_offset w30, -16
;    sub sp, sp, #16
;    .cfi_def_cfa_offset 32
;    addvl sp, sp, #-1
;    .cfi_escape 0x0f, 0x0d, 0x92, 0x1f, 0x00, 0x11, 0x20, 0x22, 0x11, 0x08, 0x92, 0x2e, 0x00, 0x1e, 0x22
;    mov x0, sp
;    bl use
;    add x0, sp, #16
;    bl use
;    add sp, sp, #16
;    .cfi_escape 0x0f, 0x0d, 0x92, 0x1f, 0x00, 0x11, 0x10, 0x22, 0x11, 0x08, 0x92, 0x2e, 0x00, 0x1e, 0x22
;    addvl sp, sp, #1
;    .cfi_def_cfa wsp, 16
;    ldr x30, [sp], #16
;    .cfi_def_cfa_offset 0
;    .cfi_restore w30
;    ret
;  .Lfunc_end4:
;    .size scalable, .Lfunc_end4-scalable
;    .cfi_endproc
;
;    .text
;    .globl hardened
;    .p2align 2
;    .type hardened,@function
;  hardened:
;  .Lfunc_begin5:
;    .cfi_startproc
;    paciasp
;    .cfi_negate_ra_state
;    str x30, [sp, #-16]!
;    .cfi_def_cfa_offset 16
;    .cfi_offset w30, -16
;    bl use
;    ldr x30, [sp], #16
;    .cfi_def_cfa_offset 0
;    .cfi_restore w30
;    autiasp
;    .cfi_negate_ra_state
;    ret
;  .Lfunc_end5:
;    .size hardened, .Lfunc_end5-hardened
;    .cfi_endproc
;
;    .text
;    .globl marked_leaf
;    .p2align 2
;    .type marked_leaf,@function
;  marked_leaf:
;  .Lfunc_begin6:
;    .cfi_startproc
;    bti c
;    ret
;  .Lfunc_end6:
;    .size marked_leaf, .Lfunc_end6-marked_leaf
;    .cfi_endproc
;
;    .section ".note.GNU-stack","",@progbits
