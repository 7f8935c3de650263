cg_library(cg_corpus USES cg_proto cg_crash PkgConfig::ARCHIVE)
