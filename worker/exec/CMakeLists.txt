cg_library(cg_exec USES cg_proto cg_crash cg_retarget stdc++ PkgConfig::DW)
