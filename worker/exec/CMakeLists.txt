cg_library(cg_exec USES cg_proto PkgConfig::DW)
