; An intrinsic whose feature is off.
; SNAPSHOT-ERROR: -mtriple=aarch64-linux-gnu

define i32 @checksum(i32 %a, i32 %b) {
  %r = call i32 @llvm.aarch64.crc32b(i32 %a, i32 %b)
  ret i32 %r
}
