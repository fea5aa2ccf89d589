; A search on a byte, a jump table, and a computed goto.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

declare void @use(i32)

define void @search(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 3, label %case0
    i8 40, label %case1
    i8 90, label %case2
    i8 -100, label %case3
  ]
case0:
  tail call void @use(i32 0)
  ret void
case1:
  tail call void @use(i32 1)
  ret void
case2:
  tail call void @use(i32 2)
  ret void
case3:
  tail call void @use(i32 3)
  ret void
done:
  ret void
}

define void @table(i32 %x) {
entry:
  switch i32 %x, label %done [
    i32 1, label %case0
    i32 2, label %case1
    i32 3, label %case2
    i32 4, label %case3
    i32 5, label %case4
    i32 6, label %case5
    i32 7, label %case6
  ]
case0:
  tail call void @use(i32 0)
  ret void
case1:
  tail call void @use(i32 1)
  ret void
case2:
  tail call void @use(i32 2)
  ret void
case3:
  tail call void @use(i32 3)
  ret void
case4:
  tail call void @use(i32 4)
  ret void
case5:
  tail call void @use(i32 5)
  ret void
case6:
  tail call void @use(i32 6)
  ret void
done:
  ret void
}

define i64 @threaded(ptr %code) {
entry:
  br label %dispatch
dispatch:
  %p = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %twice ]
  %v = phi i64 [ 0, %entry ], [ %sum, %add ], [ %product, %twice ]
  %next = getelementptr ptr, ptr %p, i64 1
  %to = load ptr, ptr %p
  indirectbr ptr %to, [label %add, label %twice, label %stop]
add:
  %sum = add i64 %v, 1
  br label %dispatch
twice:
  %product = shl i64 %v, 1
  br label %dispatch
stop:
  ret i64 %v
}

@program = constant [3 x ptr] [ptr blockaddress(@threaded, %add), ptr blockaddress(@threaded, %twice), ptr blockaddress(@threaded, %stop)]
