; The most that a function can have to save, and a register that is set aside.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+reserve-x18

declare void @use()

define preserve_allcc void @saves_everything() "frame-pointer"="all" {
  call void asm sideeffect "", "~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26},~{x27},~{x28}"()
  call void @use()
  ret void
}

define i64 @platform_register() {
  %r = call i64 @llvm.read_register.i64(metadata !0)
  ret i64 %r
}

!0 = !{!"x18"}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+reserve-x18
;  saves_everything:
;    sub sp, sp, #544
;    stp x29, x30, [sp]
;    stp x9, x10, [sp, #16]
;    stp x11, x12, [sp, #32]
;    stp x13, x14, [sp, #48]
;    stp x15, x19, [sp, #64]
;    stp x20, x21, [sp, #80]
;    stp x22, x23, [sp, #96]
;    stp x24, x25, [sp, #112]
;    stp x26, x27, [sp, #128]
;    str x28, [sp, #144]
;    stp q8, q9, [sp, #160]
;    stp q10, q11, [sp, #192]
;    stp q12, q13, [sp, #224]
;    stp q14, q15, [sp, #256]
;    stp q16, q17, [sp, #288]
;    stp q18, q19, [sp, #320]
;    stp q20, q21, [sp, #352]
;    stp q22, q23, [sp, #384]
;    stp q24, q25, [sp, #416]
;    stp q26, q27, [sp, #448]
;    stp q28, q29, [sp, #480]
;    stp q30, q31, [sp, #512]
;    mov x29, sp
;    bl use
;    ldp q30, q31, [sp, #512]
;    ldp q28, q29, [sp, #480]
;    ldp q26, q27, [sp, #448]
;    ldp q24, q25, [sp, #416]
;    ldp q22, q23, [sp, #384]
;    ldp q20, q21, [sp, #352]
;    ldp q18, q19, [sp, #320]
;    ldp q16, q17, [sp, #288]
;    ldp q14, q15, [sp, #256]
;    ldp q12, q13, [sp, #224]
;    ldp q10, q11, [sp, #192]
;    ldp q8, q9, [sp, #160]
;    ldr x28, [sp, #144]
;    ldp x26, x27, [sp, #128]
;    ldp x24, x25, [sp, #112]
;    ldp x22, x23, [sp, #96]
;    ldp x20, x21, [sp, #80]
;    ldp x15, x19, [sp, #64]
;    ldp x13, x14, [sp, #48]
;    ldp x11, x12, [sp, #32]
;    ldp x9, x10, [sp, #16]
;    ldp x29, x30, [sp]
;    add sp, sp, #544
;    ret
;  platform_register:
;    mov x0, x18
;    ret
