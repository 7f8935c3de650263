; The IEEE 754-2019 maximum. A target without floating-point hardware needs a library call for it.
define double @larger(double %a, double %b) {
  %max = call double @llvm.maximum.f64(double %a, double %b)
  ret double %max
}

declare double @llvm.maximum.f64(double, double)
