; SNAPSHOT-ERROR: -mtriple=thumbv8.1m.main-none-eabi -mcpu=cortex-m85
define void @hardened() "sign-return-address"="all" {
  ret void
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabi -mcpu=cortex-m85
;  signed-return-address.ll:2:1: error: in function 'hardened': not supported: the attribute "sign-return-address" on this target
;    |
;  2 | define void @hardened() "sign-return-address"="all" {
;    | ^^^^^^
