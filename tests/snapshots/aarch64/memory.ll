; Address modes, pairs and increments.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

@near = dso_local global [4 x i64] zeroinitializer, align 8
@packed = dso_local global i64 0, align 1
@far = external global i32

define i32 @indexed(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %q
  ret i32 %r
}

define i8 @large_offset(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 70000
  %r = load i8, ptr %q
  ret i8 %r
}

define i64 @global() {
  %r = load i64, ptr getelementptr (i8, ptr @near, i64 16)
  ret i64 %r
}

define i64 @unaligned_global() {
  %r = load i64, ptr @packed, align 1
  ret i64 %r
}

define i32 @through_the_got() {
  %r = load i32, ptr @far
  ret i32 %r
}

define i64 @pair(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %q
  %b = load i64, ptr %p
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @store_keeps_loads_apart(ptr %p, ptr %o) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load i64, ptr %q
  store i64 0, ptr %o
  %b = load i64, ptr %p
  %r = sub i64 %a, %b
  ret i64 %r
}

define void @volatile_is_not_paired(ptr %p, i64 %a) {
  %q = getelementptr i8, ptr %p, i64 8
  store volatile i64 %a, ptr %p
  store volatile i64 %a, ptr %q
  ret void
}

define ptr @post_increment(ptr %s) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %s, %entry ], [ %n, %loop ]
  %n = getelementptr i8, ptr %p, i64 1
  %b = load i8, ptr %p
  %c = icmp eq i8 %b, 0
  br i1 %c, label %done, label %loop
done:
  ret ptr %n
}
