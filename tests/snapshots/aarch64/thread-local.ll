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
