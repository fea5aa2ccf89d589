; Exclusive loops, library calls and single instructions.
; SNAPSHOT: -mtriple=aarch64-linux-gnu
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+outline-atomics
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+lse,+rcpc

define i32 @subtract(ptr %p, i32 %v) {
  %r = atomicrmw sub ptr %p, i32 %v acq_rel
  ret i32 %r
}

define i8 @minimum(ptr %p, i8 %v) {
  %r = atomicrmw min ptr %p, i8 %v monotonic
  ret i8 %r
}

define i64 @exchange_if(ptr %p, i64 %a, i64 %b) {
  %x = cmpxchg ptr %p, i64 %a, i64 %b seq_cst seq_cst
  %r = extractvalue { i64, i1 } %x, 0
  ret i64 %r
}

define i16 @acquire(ptr %p) {
  %r = load atomic i16, ptr %p acquire, align 2
  ret i16 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  subtract:
;    ldaxr w2, [x0]
;    sub w3, w2, w1
;    stlxr w16, w3, [x0]
;    cbnz w16, .-12
;    mov x0, x2
;    ret
;  minimum:
;    sbfx w1, w1, #0, #8
;    ldxrb w2, [x0]
;    cmp w1, w2, sxtb
;    csel w3, w2, w1, ge
;    stxrb w16, w3, [x0]
;    cbnz w16, .-16
;    mov x0, x2
;    ret
;  exchange_if:
;    ldaxr x3, [x0]
;    cmp x3, x1
;    b.ne .+12
;    stlxr w16, x2, [x0]
;    cbnz w16, .-16
;    mov x0, x3
;    ret
;  acquire:
;    ldarh w0, [x0]
;    ret

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+outline-atomics
;  subtract:
;    str x30, [sp, #-16]!
;    neg w1, w1
;    mov x2, x1
;    mov x1, x0
;    mov x0, x2
;    bl __aarch64_ldadd4_acq_rel
;    ldr x30, [sp], #16
;    ret
;  minimum:
;    sbfx w1, w1, #0, #8
;    ldxrb w2, [x0]
;    cmp w1, w2, sxtb
;    csel w3, w2, w1, ge
;    stxrb w16, w3, [x0]
;    cbnz w16, .-16
;    mov x0, x2
;    ret
;  exchange_if:
;    str x30, [sp, #-16]!
;    mov x3, x1
;    mov x1, x2
;    mov x2, x0
;    mov x0, x3
;    bl __aarch64_cas8_acq_rel
;    ldr x30, [sp], #16
;    ret
;  acquire:
;    ldarh w0, [x0]
;    ret

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+lse,+rcpc
;  subtract:
;    neg w1, w1
;    ldaddal w1, w0, [x0]
;    ret
;  minimum:
;    ldsminb w1, w0, [x0]
;    ret
;  exchange_if:
;    casal x1, x2, [x0]
;    mov x0, x1
;    ret
;  acquire:
;    ldaprh w0, [x0]
;    ret
