; A constant branch picks one entry of a cycle that has two. The other entry is still reached, from inside the cycle.
define i32 @by_branch() noinline nounwind {
entry:
  br i1 true, label %add, label %double
add:
  %x = phi i32 [4, %entry], [%doubled, %double]
  %added = add i32 %x, 1
  %more = icmp ult i32 %added, 1000
  br i1 %more, label %double, label %done
double:
  %y = phi i32 [5, %entry], [%added, %add]
  %doubled = mul i32 %y, 2
  br label %add
done:
  ret i32 %added
}

define i32 @by_switch() noinline nounwind {
entry:
  switch i8 3, label %add [i8 4, label %double]
add:
  %x = phi i32 [0, %entry], [%doubled, %double]
  %added = add i32 %x, 1
  %more = icmp ult i32 %added, 1000
  br i1 %more, label %double, label %done
double:
  %y = phi i32 [1, %entry], [%added, %add]
  %doubled = mul i32 %y, 2
  br label %add
done:
  ret i32 %added
}

define i32 @main() nounwind {
  %branched = call i32 @by_branch()
  %switched = call i32 @by_switch()
  %one = xor i32 %branched, 1535
  %other = xor i32 %switched, 1023
  %wrong = or i32 %one, %other
  %failed = icmp ne i32 %wrong, 0
  %status = zext i1 %failed to i32
  ret i32 %status
}
