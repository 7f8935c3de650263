cg_library(cg_proto EXCEPT link.c USES PkgConfig::ZSTD)
