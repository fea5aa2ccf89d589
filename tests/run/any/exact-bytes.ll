; Accesses of odd sizes touch exactly their own bytes.

define void @copy_i24(ptr %to, ptr %from) nounwind {
  %value = load i24, ptr %from, align 1
  store i24 %value, ptr %to, align 1
  ret void
}

define void @copy_i104(ptr %to, ptr %from) nounwind {
  %value = load i104, ptr %from, align 1
  store i104 %value, ptr %to, align 1
  ret void
}

define void @copy_v7i8(ptr %to, ptr %from) nounwind {
  %value = load <7 x i8>, ptr %from, align 1
  store <7 x i8> %value, ptr %to, align 1
  ret void
}

define void @copy_v3f16(ptr %to, ptr %from) nounwind {
  %value = load <3 x half>, ptr %from, align 1
  store <3 x half> %value, ptr %to, align 1
  ret void
}

define void @copy_v11i16(ptr %to, ptr %from) nounwind {
  %value = load <11 x i16>, ptr %from, align 1
  store <11 x i16> %value, ptr %to, align 1
  ret void
}

define void @copy_v3i24(ptr %to, ptr %from) nounwind {
  %value = load <3 x i24>, ptr %from, align 1
  store <3 x i24> %value, ptr %to, align 1
  ret void
}

define void @copy_v16i1(ptr %to, ptr %from) nounwind {
  %value = load <16 x i1>, ptr %from, align 1
  store <16 x i1> %value, ptr %to, align 1
  ret void
}

define void @copy_masked_v5i16(ptr %to, ptr %from) nounwind {
  %value = call <6 x i16> @llvm.masked.load(ptr align 2 %from, <6 x i1> <i1 1, i1 1, i1 1, i1 1, i1 1, i1 0>, <6 x i16> poison)
  call void @llvm.masked.store(<6 x i16> %value, ptr align 2 %to, <6 x i1> <i1 1, i1 1, i1 1, i1 1, i1 1, i1 0>)
  ret void
}
