; SNAPSHOT-ERROR: -mtriple=thumbv8m.main-none-eabi
define void @caller(ptr %callee) {
  call void %callee() "cmse_nonsecure_call"
  ret void
}

;;; sieve-llc -mtriple=thumbv8m.main-none-eabi
;  non-secure-call.ll:2:1: error: in function 'caller': not supported: the attribute "cmse_nonsecure_call" on this target
;    |
;  2 | define void @caller(ptr %callee) {
;    | ^^^^^^
