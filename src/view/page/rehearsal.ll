; What most code is made of, as clang and rustc write it. See rehearsal.rs.

target triple = "x86_64-unknown-linux-gnu"

%struct.item = type { ptr, ptr, i64, i8 }
%"struct.deck::Card" = type { i64, i8, double }

$_ZN4deck5scoreEPKcl = comdat any

@table = internal constant [4 x i32] [i32 3, i32 0, i32 9, i32 27], align 16
@"anon.5f.0" = private unnamed_addr constant <{ ptr, [8 x i8] }> <{ ptr @.str, [8 x i8] c"\07\00\00\00\00\00\00\00" }>, align 8
@.str = private unnamed_addr constant [8 x i8] c"kind %d\00", align 1

define dso_local i64 @total(ptr noundef %0, ptr noundef %1, i32 noundef %2) #0 {
  %4 = alloca i64, align 8
  %5 = alloca ptr, align 8
  %6 = alloca ptr, align 8
  %7 = alloca i32, align 4
  %8 = alloca i64, align 8
  %9 = alloca i32, align 4
  store ptr %0, ptr %5, align 8
  store ptr %1, ptr %6, align 8
  store i32 %2, ptr %7, align 4
  store i64 0, ptr %8, align 8
  store i32 0, ptr %9, align 4
  br label %10

10:                                               ; preds = %59, %3
  %11 = load ptr, ptr %5, align 8
  %12 = icmp ne ptr %11, null
  br i1 %12, label %13, label %17

13:                                               ; preds = %10
  %14 = load i32, ptr %9, align 4
  %15 = load i32, ptr %7, align 4
  %16 = icmp slt i32 %14, %15
  br label %17

17:                                               ; preds = %13, %10
  %18 = phi i1 [ false, %10 ], [ %16, %13 ]
  br i1 %18, label %19, label %65

19:                                               ; preds = %17
  %20 = load ptr, ptr %5, align 8
  %21 = getelementptr inbounds nuw %struct.item, ptr %20, i32 0, i32 3
  %22 = load i8, ptr %21, align 8
  %23 = zext i8 %22 to i32
  %24 = and i32 %23, 3
  switch i32 %24, label %50 [
    i32 0, label %25
    i32 1, label %32
  ]

25:                                               ; preds = %19
  %26 = load ptr, ptr %5, align 8
  %27 = getelementptr inbounds nuw %struct.item, ptr %26, i32 0, i32 2
  %28 = load i64, ptr %27, align 8
  %29 = shl i64 %28, 2
  %30 = load i64, ptr %8, align 8
  %31 = add nsw i64 %30, %29
  store i64 %31, ptr %8, align 8
  br label %55

32:                                               ; preds = %19
  %33 = load ptr, ptr %5, align 8
  %34 = getelementptr inbounds nuw %struct.item, ptr %33, i32 0, i32 1
  %35 = load ptr, ptr %34, align 8
  %36 = load i32, ptr %9, align 4
  %37 = sext i32 %36 to i64
  %38 = getelementptr inbounds i8, ptr %35, i64 %37
  %39 = load ptr, ptr %6, align 8
  %40 = call i32 @compare(ptr noundef %38, ptr noundef %39)
  %41 = icmp ne i32 %40, 0
  br i1 %41, label %42, label %43

42:                                               ; preds = %32
  br label %45

43:                                               ; preds = %32
  %44 = load i32, ptr %7, align 4
  br label %45

45:                                               ; preds = %43, %42
  %46 = phi i32 [ 1, %42 ], [ %44, %43 ]
  %47 = sext i32 %46 to i64
  %48 = load i64, ptr %8, align 8
  %49 = sub nsw i64 %48, %47
  store i64 %49, ptr %8, align 8
  br label %55

50:                                               ; preds = %19
  %51 = load ptr, ptr %5, align 8
  %52 = getelementptr inbounds nuw %struct.item, ptr %51, i32 0, i32 3
  %53 = load i8, ptr %52, align 8
  %54 = zext i8 %53 to i32
  call void (ptr, ...) @fail(ptr noundef @.str, i32 noundef %54)
  store i64 -1, ptr %4, align 8
  br label %67

55:                                               ; preds = %45, %25
  %56 = load i64, ptr %8, align 8
  %57 = load ptr, ptr %5, align 8
  %58 = getelementptr inbounds nuw %struct.item, ptr %57, i32 0, i32 2
  store i64 %56, ptr %58, align 8
  br label %59

59:                                               ; preds = %55
  %60 = load i32, ptr %9, align 4
  %61 = add nsw i32 %60, 1
  store i32 %61, ptr %9, align 4
  %62 = load ptr, ptr %5, align 8
  %63 = getelementptr inbounds nuw %struct.item, ptr %62, i32 0, i32 0
  %64 = load ptr, ptr %63, align 8
  store ptr %64, ptr %5, align 8
  br label %10

65:                                               ; preds = %17
  %66 = load i64, ptr %8, align 8
  store i64 %66, ptr %4, align 8
  br label %67

67:                                               ; preds = %65, %50
  %68 = load i64, ptr %4, align 8
  ret i64 %68
}

define dso_local i64 @optimized(ptr noundef captures(address_is_null) %0, ptr noundef %1, i32 noundef %2) local_unnamed_addr {
  %4 = icmp eq ptr %0, null
  %5 = icmp slt i32 %2, 1
  %6 = or i1 %4, %5
  br i1 %6, label %40, label %7

7:                                                ; preds = %3
  %8 = zext nneg i32 %2 to i64
  br label %9

9:                                                ; preds = %7, %32
  %10 = phi i64 [ 0, %7 ], [ %35, %32 ]
  %11 = phi i64 [ 0, %7 ], [ %33, %32 ]
  %12 = phi ptr [ %0, %7 ], [ %36, %32 ]
  %13 = getelementptr inbounds nuw i8, ptr %12, i64 24
  %14 = load i8, ptr %13, align 8, !tbaa !0
  %15 = zext i8 %14 to i32
  %16 = and i32 %15, 3
  switch i32 %16, label %31 [
    i32 0, label %17
    i32 1, label %22
  ]

17:                                               ; preds = %9
  %18 = getelementptr inbounds nuw i8, ptr %12, i64 16
  %19 = load i64, ptr %18, align 8, !tbaa !0
  %20 = shl i64 %19, 2
  %21 = add nsw i64 %20, %11
  br label %32

22:                                               ; preds = %9
  %23 = getelementptr inbounds nuw i8, ptr %12, i64 8
  %24 = load ptr, ptr %23, align 8, !tbaa !0
  %25 = getelementptr inbounds nuw i8, ptr %24, i64 %10
  %26 = tail call i32 @compare(ptr noundef %25, ptr noundef %1)
  %27 = icmp eq i32 %26, 0
  %28 = select i1 %27, i32 %2, i32 1
  %29 = zext nneg i32 %28 to i64
  %30 = sub nsw i64 %11, %29
  br label %32

31:                                               ; preds = %9
  tail call void (ptr, ...) @fail(ptr noundef nonnull @.str, i32 noundef %15)
  br label %40

32:                                               ; preds = %22, %17
  %33 = phi i64 [ %21, %17 ], [ %30, %22 ]
  %34 = getelementptr inbounds nuw i8, ptr %12, i64 16
  store i64 %33, ptr %34, align 8, !tbaa !0
  %35 = add nuw nsw i64 %10, 1
  %36 = load ptr, ptr %12, align 8, !tbaa !0
  %37 = icmp eq ptr %36, null
  %38 = icmp samesign uge i64 %35, %8
  %39 = select i1 %37, i1 true, i1 %38
  br i1 %39, label %40, label %9

40:                                               ; preds = %32, %3, %31
  %41 = phi i64 [ -1, %31 ], [ 0, %3 ], [ %33, %32 ]
  ret i64 %41
}

define linkonce_odr noundef range(i64 0, 99) i64 @_ZN4deck5scoreEPKcl(ptr noundef nonnull align 8 dereferenceable(16) %this, i64 noundef %low) unnamed_addr #1 comdat align 2 personality ptr @__gxx_personality_v0 {
entry:
  %this.addr = alloca ptr, align 8
  %card = alloca %"struct.deck::Card", align 8
  store ptr %this, ptr %this.addr, align 8
  call void @llvm.lifetime.start.p0(ptr nonnull %card) #2
  call void @_ZN4deck4dealEl(ptr dead_on_unwind writable sret(%"struct.deck::Card") align 8 %card, i64 noundef %low)
  br label %for.body

for.body:                                         ; preds = %entry, %for.body
  %i = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %sum = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i32], ptr @table, i64 0, i64 %i
  %0 = load i32, ptr %arrayidx, align 4, !tbaa !0
  %mul = mul nsw i32 %0, 5
  %add = xor i32 %sum, %mul
  %inc = add nuw i64 %i, 1
  %cmp = icmp ult i64 %inc, 4
  br i1 %cmp, label %for.body, label %for.end, !llvm.loop !2

for.end:                                          ; preds = %for.body
  %weight = getelementptr inbounds nuw %"struct.deck::Card", ptr %card, i32 0, i32 2
  %conv = sitofp i32 %add to double
  %1 = load double, ptr %weight, align 8
  %div = fmul double %1, %conv
  store double %div, ptr %weight, align 8
  %this1 = load ptr, ptr %this.addr, align 8
  %call = invoke noundef zeroext i1 @_ZN4deck4showEd(ptr noundef %this1, double noundef 3.000000e+00)
          to label %invoke.cont unwind label %lpad

invoke.cont:                                      ; preds = %for.end
  %2 = load <2 x i64>, ptr %this1, align 8
  store <2 x i64> %2, ptr %card, align 8
  %rem = urem i64 %low, 99
  %cond = select i1 %call, i64 %rem, i64 0
  call void @llvm.lifetime.end.p0(ptr nonnull %card) #2
  ret i64 %cond

lpad:                                             ; preds = %for.end
  %3 = landingpad { ptr, i32 }
          cleanup
  %4 = extractvalue { ptr, i32 } %3, 0
  call void @llvm.memset.p0.i64(ptr align 8 %4, i8 0, i64 16, i1 false)
  resume { ptr, i32 } %3
}

; core::iter::Step::next
define internal fastcc { ptr, i64 } @"_ZN4core4iter13Step$LT$T$GT$4next17h0123456789abcdefE"(ptr noalias align 8 %self, i64 %n) unnamed_addr #1 {
start:
  %_2 = alloca [24 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %_2, ptr align 8 %self, i64 24, i1 false)
  %0 = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %n, i64 1)
  %_3.0 = extractvalue { i64, i1 } %0, 0
  %_3.1 = extractvalue { i64, i1 } %0, 1
  br i1 %_3.1, label %panic, label %bb1

bb1:                                              ; preds = %start
  %1 = getelementptr inbounds i8, ptr %_2, i64 16
  %2 = load i8, ptr %1, align 8, !range !4, !noundef !5
  %_4 = trunc nuw i8 %2 to i1
  br i1 %_4, label %bb2, label %bb3

bb2:                                              ; preds = %bb1
  %3 = call { ptr, i64 } @"_ZN4core3fmt5write17hfedcba9876543210E"(ptr align 8 @"anon.5f.0", i64 %_3.0)
  ret { ptr, i64 } %3

bb3:                                              ; preds = %bb1
  %_5 = ptrtoint ptr %self to i64
  %_6 = lshr exact i64 %_5, 3
  %_7 = call i64 @llvm.umin.i64(i64 %_6, i64 %_3.0)
  %4 = insertvalue { ptr, i64 } poison, ptr %self, 0
  %5 = insertvalue { ptr, i64 } %4, i64 %_7, 1
  ret { ptr, i64 } %5

panic:                                            ; preds = %start
  call void (ptr, ...) @fail(ptr align 8 @"anon.5f.0") #2
  unreachable
}

declare i32 @compare(ptr noundef, ptr noundef)
declare void @fail(ptr noundef, ...)
declare void @_ZN4deck4dealEl(ptr dead_on_unwind writable sret(%"struct.deck::Card") align 8, i64 noundef)
declare noundef zeroext i1 @_ZN4deck4showEd(ptr noundef, double noundef)
declare { ptr, i64 } @"_ZN4core3fmt5write17hfedcba9876543210E"(ptr align 8, i64)
declare i32 @__gxx_personality_v0(...)
declare void @llvm.lifetime.start.p0(ptr captures(none))
declare void @llvm.lifetime.end.p0(ptr captures(none))
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg)
declare { i64, i1 } @llvm.uadd.with.overflow.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)

attributes #0 = { noinline nounwind uwtable "frame-pointer"="all" }
attributes #1 = { uwtable "target-cpu"="x86-64" "target-features"="+sse,+sse2" }
attributes #2 = { nounwind }

!0 = !{!1, !1, i64 0}
!1 = !{!"omnipotent char", !6, i64 0}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.mustprogress"}
!4 = !{i8 0, i8 2}
!5 = !{}
!6 = !{!"Simple C/C++ TBAA"}
