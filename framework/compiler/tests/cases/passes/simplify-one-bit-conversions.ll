; A signed bit holds only -1 and 0, so a positive number saturates to 0.
; opt: --passes simplify
; shows @main

define i32 @main() {
  %large = call i1 @llvm.fptosi.sat.i1.f64(double 1.0e10)
  %one = call i1 @llvm.fptosi.sat.i1.f32(float 1.0)
  %negative = call i1 @llvm.fptosi.sat.i1.f64(double -3.0)
  %unsigned = call i1 @llvm.fptoui.sat.i1.f64(double 3.0)
  %any = or i1 %large, %one
  %all = and i1 %negative, %unsigned
  %status = select i1 %all, i1 %any, i1 true
  %wide = zext i1 %status to i32
  ret i32 %wide
}
