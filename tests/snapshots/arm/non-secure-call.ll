; SNAPSHOT-ERROR: -mtriple=thumbv8m.main-none-eabi
define void @caller(ptr %callee) {
  call void %callee() "cmse_nonsecure_call"
  ret void
}
