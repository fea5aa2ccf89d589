; A reload inside a tail-predicated loop is predicated too, and zeroes the inactive lanes of an accumulator.
; These twelve reductions need spills.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define dso_local void @moments(ptr noalias noundef writeonly captures(none) %0, ptr noundef readonly captures(none) %1, ptr noundef readonly captures(none) %2, ptr noundef readonly captures(none) %3, ptr noundef readonly captures(none) %4, i32 noundef %5) local_unnamed_addr #0 {
  %7 = icmp sgt i32 %5, 0
  br i1 %7, label %8, label %82

8:                                                ; preds = %6
  %9 = add nuw i32 %5, 3
  %10 = and i32 %9, -4
  br label %11

11:                                               ; preds = %11, %8
  %12 = phi i32 [ 0, %8 ], [ %76, %11 ]
  %13 = phi <4 x i32> [ zeroinitializer, %8 ], [ %73, %11 ]
  %14 = phi <4 x i32> [ zeroinitializer, %8 ], [ %74, %11 ]
  %15 = phi <4 x i32> [ zeroinitializer, %8 ], [ %75, %11 ]
  %16 = phi i32 [ 0, %8 ], [ %43, %11 ]
  %17 = phi i32 [ 0, %8 ], [ %47, %11 ]
  %18 = phi i32 [ 0, %8 ], [ %51, %11 ]
  %19 = phi i32 [ 0, %8 ], [ %55, %11 ]
  %20 = phi i32 [ 0, %8 ], [ %59, %11 ]
  %21 = phi i32 [ 0, %8 ], [ %63, %11 ]
  %22 = phi i32 [ 0, %8 ], [ %66, %11 ]
  %23 = phi i32 [ 0, %8 ], [ %69, %11 ]
  %24 = phi i32 [ 0, %8 ], [ %72, %11 ]
  %25 = tail call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %12, i32 %5)
  %26 = getelementptr inbounds nuw i32, ptr %1, i32 %12
  %27 = tail call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %26, <4 x i1> %25, <4 x i32> poison)
  %28 = getelementptr inbounds nuw i32, ptr %2, i32 %12
  %29 = tail call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %28, <4 x i1> %25, <4 x i32> poison)
  %30 = mul nsw <4 x i32> %29, %27
  %31 = getelementptr inbounds nuw i32, ptr %3, i32 %12
  %32 = tail call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %31, <4 x i1> %25, <4 x i32> poison)
  %33 = mul nsw <4 x i32> %32, %27
  %34 = getelementptr inbounds nuw i32, ptr %4, i32 %12
  %35 = tail call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %34, <4 x i1> %25, <4 x i32> poison)
  %36 = mul nsw <4 x i32> %35, %27
  %37 = tail call <4 x i32> @llvm.smax.v4i32(<4 x i32> %15, <4 x i32> %30)
  %38 = tail call <4 x i32> @llvm.smax.v4i32(<4 x i32> %14, <4 x i32> %33)
  %39 = tail call <4 x i32> @llvm.smax.v4i32(<4 x i32> %13, <4 x i32> %36)
  %40 = mul nsw <4 x i32> %36, %29
  %41 = select <4 x i1> %25, <4 x i32> %40, <4 x i32> zeroinitializer
  %42 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %41)
  %43 = add i32 %16, %42
  %44 = mul nsw <4 x i32> %33, %35
  %45 = select <4 x i1> %25, <4 x i32> %44, <4 x i32> zeroinitializer
  %46 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %45)
  %47 = add i32 %17, %46
  %48 = mul nsw <4 x i32> %30, %32
  %49 = select <4 x i1> %25, <4 x i32> %48, <4 x i32> zeroinitializer
  %50 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %49)
  %51 = add i32 %18, %50
  %52 = mul nsw <4 x i32> %36, %35
  %53 = select <4 x i1> %25, <4 x i32> %52, <4 x i32> zeroinitializer
  %54 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %53)
  %55 = add i32 %19, %54
  %56 = mul nsw <4 x i32> %33, %32
  %57 = select <4 x i1> %25, <4 x i32> %56, <4 x i32> zeroinitializer
  %58 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %57)
  %59 = add i32 %20, %58
  %60 = mul nsw <4 x i32> %30, %29
  %61 = select <4 x i1> %25, <4 x i32> %60, <4 x i32> zeroinitializer
  %62 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %61)
  %63 = add i32 %21, %62
  %64 = select <4 x i1> %25, <4 x i32> %36, <4 x i32> zeroinitializer
  %65 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %64)
  %66 = add i32 %22, %65
  %67 = select <4 x i1> %25, <4 x i32> %33, <4 x i32> zeroinitializer
  %68 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %67)
  %69 = add i32 %23, %68
  %70 = select <4 x i1> %25, <4 x i32> %30, <4 x i32> zeroinitializer
  %71 = tail call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %70)
  %72 = add i32 %24, %71
  %73 = select <4 x i1> %25, <4 x i32> %39, <4 x i32> %13
  %74 = select <4 x i1> %25, <4 x i32> %38, <4 x i32> %14
  %75 = select <4 x i1> %25, <4 x i32> %37, <4 x i32> %15
  %76 = add nuw i32 %12, 4
  %77 = icmp eq i32 %76, %10
  br i1 %77, label %78, label %11

78:                                               ; preds = %11
  %79 = tail call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %75)
  %80 = tail call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %74)
  %81 = tail call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %73)
  br label %82

82:                                               ; preds = %78, %6
  %83 = phi i32 [ 0, %6 ], [ %69, %78 ]
  %84 = phi i32 [ 0, %6 ], [ %66, %78 ]
  %85 = phi i32 [ 0, %6 ], [ %63, %78 ]
  %86 = phi i32 [ 0, %6 ], [ %59, %78 ]
  %87 = phi i32 [ 0, %6 ], [ %55, %78 ]
  %88 = phi i32 [ 0, %6 ], [ %51, %78 ]
  %89 = phi i32 [ 0, %6 ], [ %47, %78 ]
  %90 = phi i32 [ 0, %6 ], [ %43, %78 ]
  %91 = phi i32 [ 0, %6 ], [ %79, %78 ]
  %92 = phi i32 [ 0, %6 ], [ %80, %78 ]
  %93 = phi i32 [ 0, %6 ], [ %81, %78 ]
  %94 = phi i32 [ 0, %6 ], [ %72, %78 ]
  store i32 %94, ptr %0, align 4
  %95 = getelementptr inbounds nuw i8, ptr %0, i32 4
  store i32 %83, ptr %95, align 4
  %96 = getelementptr inbounds nuw i8, ptr %0, i32 8
  store i32 %84, ptr %96, align 4
  %97 = getelementptr inbounds nuw i8, ptr %0, i32 12
  store i32 %85, ptr %97, align 4
  %98 = getelementptr inbounds nuw i8, ptr %0, i32 16
  store i32 %86, ptr %98, align 4
  %99 = getelementptr inbounds nuw i8, ptr %0, i32 20
  store i32 %87, ptr %99, align 4
  %100 = getelementptr inbounds nuw i8, ptr %0, i32 24
  store i32 %88, ptr %100, align 4
  %101 = getelementptr inbounds nuw i8, ptr %0, i32 28
  store i32 %89, ptr %101, align 4
  %102 = getelementptr inbounds nuw i8, ptr %0, i32 32
  store i32 %90, ptr %102, align 4
  %103 = getelementptr inbounds nuw i8, ptr %0, i32 36
  store i32 %91, ptr %103, align 4
  %104 = getelementptr inbounds nuw i8, ptr %0, i32 40
  store i32 %92, ptr %104, align 4
  %105 = getelementptr inbounds nuw i8, ptr %0, i32 44
  store i32 %93, ptr %105, align 4
  ret void
}

declare <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32, i32) #1

declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr captures(none), <4 x i1>, <4 x i32>) #2

declare <4 x i32> @llvm.smax.v4i32(<4 x i32>, <4 x i32>) #3

declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>) #1

declare i32 @llvm.vector.reduce.smax.v4i32(<4 x i32>) #1

attributes #0 = { nofree noinline norecurse nosync nounwind memory(argmem: readwrite) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="cortex-m55" "target-features"="+armv8.1-m.main,+dsp,+fp-armv8d16,+fp-armv8d16sp,+fp16,+fp64,+fullfp16,+hwdiv,+lob,+mve,+mve.fp,+ras,+thumb-mode,+vfp2,+vfp2sp,+vfp3d16,+vfp3d16sp,+vfp4d16,+vfp4d16sp,-aes,-bf16,-cdecp0,-cdecp1,-cdecp2,-cdecp3,-cdecp4,-cdecp5,-cdecp6,-cdecp7,-crc,-crypto,-d32,-dotprod,-fp-armv8,-fp-armv8sp,-fp16fml,-hwdiv-arm,-i8mm,-neon,-pacbti,-sb,-sha2,-vfp3,-vfp3sp,-vfp4,-vfp4sp" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

