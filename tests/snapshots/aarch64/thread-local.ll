; Each model of thread-local storage.
; SNAPSHOT: -mtriple=aarch64-linux-gnu
; SNAPSHOT: -mtriple=aarch64-linux-gnu -relocation-model=pic

@own = dso_local thread_local global i32 0
@other = external thread_local global i32

define ptr @own_address() {
  %r = call ptr @llvm.threadlocal.address(ptr @own)
  ret ptr %r
}

define ptr @other_address() {
  %r = call ptr @llvm.threadlocal.address(ptr @other)
  ret ptr %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  own_address:
;    mrs x0, TPIDR_EL0
;    add x0, x0, #:tprel_hi12:own, lsl #12
;    add x0, x0, :tprel_lo12_nc:own
;    ret
;  other_address:
;    mrs x0, TPIDR_EL0
;    adrp x1, :gottprel:other
;    ldr x1, [x1, :gottprel_lo12:other]
;    add x0, x0, x1
;    ret
;  own:
;    .word 0

;;; sieve-llc -mtriple=aarch64-linux-gnu -relocation-model=pic
;  own_address:
;    str x30, [sp, #-16]!
;    adrp x0, :tlsdesc:own
;    ldr x1, [x0, :tlsdesc_lo12:own]
;    add x0, x0, :tlsdesc_lo12:own
;    .tlsdesccall own; blr x1
;    mrs x1, TPIDR_EL0
;    add x0, x1, x0
;    ldr x30, [sp], #16
;    ret
;  other_address:
;    str x30, [sp, #-16]!
;    adrp x0, :tlsdesc:other
;    ldr x1, [x0, :tlsdesc_lo12:other]
;    add x0, x0, :tlsdesc_lo12:other
;    .tlsdesccall other; blr x1
;    mrs x1, TPIDR_EL0
;    add x0, x1, x0
;    ldr x30, [sp], #16
;    ret
;  own:
;    .word 0
