cg_library(cg_retarget USES cg_crash cg_proto)
