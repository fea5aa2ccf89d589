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
