cg_library(cg_retarget USES cg_proto)
