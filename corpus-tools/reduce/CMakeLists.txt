cg_library(cg_filing USES cg_reduce cg_catalog cg_store cg_exec cg_retarget cg_corpus cg_crash cg_proto)
