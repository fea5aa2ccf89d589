; An intrinsic whose feature is off.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define i32 @checksum(i32 %a, i32 %b) {
  %r = call i32 @llvm.aarch64.crc32b(i32 %a, i32 %b)
  ret i32 %r
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  missing-feature.ll:4:1: error: in function 'checksum': not supported: the intrinsic 'llvm.aarch64.crc32b' without the feature 'crc'
;    |
;  4 | define i32 @checksum(i32 %a, i32 %b) {
;    | ^^^^^^
