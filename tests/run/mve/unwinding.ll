; The unwinder passes through frames of every shape.
; CFLAGS: -funwind-tables
; LINK: -Tpicolibcpp.ld -Wl,--no-merge-exidx-entries
declare void @unwind()
declare void @keep(ptr)

define void @saves_floats() uwtable {
  call void asm sideeffect "vmov d9, r0, r0", "~{d9},~{d10},~{r5},~{r10}"()
  call void @unwind()
  ret void
}

define void @large() uwtable {
  %array = alloca [5000 x i8]
  call void @keep(ptr %array)
  call void @saves_floats()
  ret void
}

define void @variadic(i32 %count, ...) uwtable {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  call void @keep(ptr %list)
  call void @large()
  ret void
}

define void @outermost(i32 %bytes) uwtable {
  %aligned = alloca i32, align 64
  %dynamic = alloca i8, i32 %bytes
  call void @keep(ptr %aligned)
  call void @keep(ptr %dynamic)
  call void asm sideeffect "", "~{r8},~{r11},~{d8}"()
  call void (i32, ...) @variadic(i32 1, i32 2)
  ret void
}
