cg_library(cg_catalog USES cg_store cg_exec cg_corpus cg_crash cg_proto)
