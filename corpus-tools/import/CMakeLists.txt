cg_library(cg_import USES cg_proto cg_crash cg_corpus cg_exec)
